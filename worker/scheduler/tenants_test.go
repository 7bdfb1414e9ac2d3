package scheduler

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/internal/model/id"
)

// tenantQueuesFixture starts one request for each endpoint that it serves, and completes none.
type tenantQueuesFixture struct {
	tenantQueues
	now time.Time
}

func (f *tenantQueuesFixture) addEndpoints(tenant id.ID, count int) {
	loaded := &model.Target{}
	loaded.Tenant.ID = tenant
	for range count {
		f.addEndpoint(&endpointQueue{target: &Target{Target: loaded}}, f.now)
	}
}

func (f *tenantQueuesFixture) serveUntilLimited(backoffLevel int) map[id.ID]int {
	requestCounts := map[id.ID]int{}
	for f.hasQuota(f.now, backoffLevel) {
		f.serveEndpoints(f.now, backoffLevel, func(q *endpointQueue, _ int) int {
			requestCounts[q.target.Tenant.ID]++
			f.countRequest(&Delivery{Target: q.target.Target, admittedAt: f.now, slots: slotReservation{slotCount: 1}})
			return 1
		})
	}
	return requestCounts
}

func TestBacklogIsLimitedOnlyWhileAnotherTenantIsActive(t *testing.T) {
	t.Parallel()
	busy, other, limit := id.ID{1}, id.ID{2}, recentRequestsPerCPU*2
	f := &tenantQueuesFixture{tenantQueues: newTenantQueues(2), now: time.Now()}
	f.addEndpoints(busy, 20*limit)
	assert.Equal(t, 20*limit, f.serveUntilLimited(0)[busy], "with one active tenant")

	f.addEndpoints(busy, 20*limit)
	f.addEndpoints(other, 1)
	requestCounts := f.serveUntilLimited(0)
	assert.Equal(t, 1, requestCounts[other])
	assert.LessOrEqual(t, requestCounts[busy], limit)

	f.addEndpoints(other, 1)
	assert.Equal(t, map[id.ID]int{other: 1}, f.serveUntilLimited(0), "while the busy tenant is at its limit")

	f.now = f.now.Add(2 * recentRequestAge)
	assert.Empty(t, f.serveUntilLimited(maxBackoffLevel), "during backoff, requests count for longer")
	assert.Positive(t, f.serveUntilLimited(0)[busy], "requests to a slow endpoint stop counting")

	f.now = f.now.Add(2 * tenantIdleTimeout)
	f.deleteIdle(f.now)
	f.serveUntilLimited(0)
	assert.Empty(t, f.waiting, "after the other tenant has become idle")
}
