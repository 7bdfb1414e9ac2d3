package sending

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/internal/model/apperr"
)

const (
	backlogCountTTL = time.Second
	// backlogShareCount divides the capacity that remains under maxBacklog. A process accepts one share and then
	// counts again, so up to this many processes together stay within the limit without sharing other state.
	backlogShareCount = 8
)

// backlogCounter enforces one tenant's maxBacklog in this process.
type backlogCounter struct {
	// uncommitted is the number of reserved deliveries whose commit has not finished.
	uncommitted atomic.Int64

	mu sync.Mutex
	backlogCount
}

// backlogCount is the result of the last count of a tenant's backlog.
type backlogCount struct {
	countedAt          time.Time
	limit              int64
	uncommittedAtCount int64
	full               bool
	// quota is how many more deliveries this process may accept before it counts again.
	quota int64
}

func (c *backlogCounter) needsRecount(limit int64) bool {
	switch {
	case limit != c.limit || time.Since(c.countedAt) > backlogCountTTL:
		return true
	case c.full:
		// A reservation that was counted may have ended without being stored.
		return c.uncommitted.Load() < c.uncommittedAtCount
	default:
		return c.quota <= 0
	}
}

// reserveBacklog counts deliveries as uncommitted until release is called. It returns a RateLimited error while the
// tenant's backlog is at its limit, unless ignoreLimit is set.
func (s *Service) reserveBacklog(ctx context.Context, tenant *model.Tenant, deliveryCount int64, ignoreLimit bool) (release func(), _ error) {
	limit := tenant.Limits.MaxBacklog
	if limit == 0 {
		return func() {}, nil
	}
	counter := &s.getTenantState(tenant.ID).backlog
	counter.mu.Lock()
	defer counter.mu.Unlock()
	if counter.needsRecount(limit) {
		// Read before the stored count, so that a commit in between is counted twice and never missed.
		uncommitted := counter.uncommitted.Load()
		if err := s.deps.Counters.RollUp(ctx); err != nil {
			return nil, err
		}
		stored, err := s.deps.History.CountBacklog(ctx, s.deps.AcceptDB, tenant.ID)
		if err != nil {
			return nil, err
		}
		remaining := limit - stored - uncommitted
		counter.backlogCount = backlogCount{
			countedAt: time.Now(), limit: limit, uncommittedAtCount: uncommitted, full: remaining <= 0, quota: remaining / backlogShareCount,
		}
	}
	if counter.full && !ignoreLimit {
		return nil, apperr.New(apperr.RateLimited, "this tenant's backlog of pending deliveries is at its limit (maxBacklog=%d); try again later", limit)
	}
	counter.quota -= deliveryCount
	counter.uncommitted.Add(deliveryCount)
	return func() { counter.uncommitted.Add(-deliveryCount) }, nil
}
