package sending

import (
	"context"
	"runtime"

	"github.com/surehook/surehook/internal/model/access"
	"github.com/surehook/surehook/internal/model/apperr"
	"github.com/surehook/surehook/internal/model/flowcontrol"
	"github.com/surehook/surehook/internal/model/id"
)

const (
	// maxBatchesPerTenant limits a tenant's concurrent batches in one process. Each holds a connection.
	maxBatchesPerTenant = 2
	maxTenantStates     = 100_000
)

// tenantState is this process's state for one tenant's limits.
type tenantState struct {
	backlog backlogCounter
	// fanOutCommitter stores the tenant's messages that have more than maxSharedRecipients.
	fanOutCommitter *committer
}

func (s *Service) getTenantState(tenant id.ID) *tenantState {
	state, _ := s.tenants.ComputeIfAbsent(tenant, func() (*tenantState, bool) {
		return &tenantState{fanOutCommitter: newFanOutCommitter(s.committer.deps, s.fanOutPermits)}, false
	})
	return state
}

// newCPUPermits limits each tenant's filters and schemas to half of the CPUs, so that other tenants' requests do
// not queue behind them in the Go scheduler.
func newCPUPermits() *flowcontrol.KeyedSemaphore[id.ID] {
	return flowcontrol.NewKeyedSemaphore[id.ID](max(1, runtime.GOMAXPROCS(0)/2))
}

func (s *Service) acquireCPUPermit(ctx context.Context, tenant id.ID) (release func(), err error) {
	release, err = s.cpuPermits.Acquire(ctx, tenant)
	if err != nil {
		return nil, apperr.New(apperr.Unavailable, "timed out waiting for the filters and schemas of this tenant's other messages; send fewer concurrently")
	}
	return release, nil
}

// AcquireBatchSlot waits until the caller's tenant may store another batch. It is called before SendBatch, and
// before a transaction is begun for it, so that one tenant's batches cannot hold all the connections.
func (s *Service) AcquireBatchSlot(ctx context.Context, caller access.Caller) (release func(), err error) {
	release, err = s.batchPermits.Acquire(ctx, caller.Scope.Tenant)
	if err != nil {
		return nil, apperr.New(apperr.Unavailable, "timed out waiting for this tenant's other batches (max concurrent=%d); send fewer concurrently", maxBatchesPerTenant)
	}
	return release, nil
}
