package scheduler

import (
	"maps"
	"slices"
	"time"

	"github.com/surehook/surehook/internal/model/id"
)

const (
	// recentRequestsPerCPU, times Config.CPUCount, is shared by the tenants that have ready endpoints.
	recentRequestsPerCPU = 32
	// minRecentRequests is the smallest share of one tenant.
	minRecentRequests = 16
	// maxForegroundBackoffLevel bounds how far backoff slows first attempts. Accepting messages can cause backoff
	// by itself, and delivery must not then fall far behind it.
	maxForegroundBackoffLevel = 2
	// tenantIdleTimeout is how long after its last first attempt a tenant counts as active.
	tenantIdleTimeout = time.Minute
)

// tenantQueues schedules first attempts round-robin by tenant, so that one tenant's sudden backlog (a shared deliverAt,
// the end of a pause, a large fan-out) waits as rows instead of as runnable goroutines ahead of other tenants' messages.
//
// While several tenants are active, each has a limit on its active requests that are younger than recentRequestAge.
type tenantQueues struct {
	recentRequestLimit int
	active             map[id.ID]*tenantQueue
	// waiting are the queues that have endpoints, in the order in which they are served.
	waiting []*tenantQueue
}

type tenantQueue struct {
	endpoints      []*endpointQueue
	recentRequests []*Delivery
	activeAt       time.Time
}

func newTenantQueues(cpuCount int) tenantQueues {
	return tenantQueues{recentRequestLimit: recentRequestsPerCPU * cpuCount, active: map[id.ID]*tenantQueue{}}
}

// addEndpoint requires q.target.
func (t *tenantQueues) addEndpoint(q *endpointQueue, now time.Time) {
	tenant := t.active[q.target.Tenant.ID]
	if tenant == nil {
		tenant = &tenantQueue{}
		t.active[q.target.Tenant.ID] = tenant
	}
	if len(tenant.endpoints) == 0 {
		t.waiting = append(t.waiting, tenant)
	}
	tenant.endpoints = append(tenant.endpoints, q)
	tenant.activeAt = now
}

// countRequest counts a first attempt against its tenant's limit.
func (t *tenantQueues) countRequest(d *Delivery) {
	if tenant := t.active[d.Target.Tenant.ID]; tenant != nil && len(t.active) > 1 {
		tenant.recentRequests = append(tenant.recentRequests, d)
	}
}

// computeRowQuota returns how many rows one fetch may read for a tenant.
func (t *tenantQueues) computeRowQuota(tenant *tenantQueue, now time.Time, backoffLevel int) int {
	if len(t.active) == 1 {
		return foregroundRowsPerFetch
	}
	maxAge := recentRequestAge << min(backoffLevel, maxForegroundBackoffLevel)
	tenant.recentRequests = slices.DeleteFunc(tenant.recentRequests, func(d *Delivery) bool {
		return !d.isRequestActive() || now.Sub(d.admittedAt).Abs() > maxAge
	})
	limit := max(minRecentRequests, t.recentRequestLimit/len(t.waiting))
	// A fetch for only a few rows is not worth its round trip.
	if len(tenant.recentRequests) > limit/2 {
		return 0
	}
	return min(limit-len(tenant.recentRequests), foregroundRowsPerFetch)
}

// hasQuota reports whether any waiting tenant may be served now.
func (t *tenantQueues) hasQuota(now time.Time, backoffLevel int) bool {
	return slices.ContainsFunc(t.waiting, func(tenant *tenantQueue) bool { return t.computeRowQuota(tenant, now, backoffLevel) > 0 })
}

// serveEndpoints dequeues the endpoints of one fetch. planEndpoint gets each with its share of the tenant's quota,
// and returns how many rows it will read. Tenants that were served move to the back.
func (t *tenantQueues) serveEndpoints(now time.Time, backoffLevel int, planEndpoint func(q *endpointQueue, rowShare int) int) {
	remainingRows, remainingEndpoints, servedCount := foregroundRowsPerFetch, endpointsPerFetch, 0
	for ; servedCount < len(t.waiting) && remainingRows > 0 && remainingEndpoints > 0; servedCount++ {
		tenant := t.waiting[servedCount]
		quota := min(t.computeRowQuota(tenant, now, backoffLevel), remainingRows)
		rowShare := divideRows(quota, len(tenant.endpoints))
		for ; quota > 0 && remainingEndpoints > 0 && len(tenant.endpoints) > 0; remainingEndpoints-- {
			rowCount := planEndpoint(tenant.endpoints[0], rowShare)
			tenant.endpoints[0] = nil
			tenant.endpoints = tenant.endpoints[1:]
			quota -= rowCount
			remainingRows -= rowCount
		}
	}
	unfinished := slices.DeleteFunc(t.waiting[:servedCount], func(tenant *tenantQueue) bool { return len(tenant.endpoints) == 0 })
	t.waiting = append(t.waiting[servedCount:], unfinished...)
}

// deleteIdle deletes the queues that have been empty for tenantIdleTimeout.
func (t *tenantQueues) deleteIdle(now time.Time) {
	maps.DeleteFunc(t.active, func(_ id.ID, tenant *tenantQueue) bool {
		return len(tenant.endpoints) == 0 && now.Sub(tenant.activeAt) > tenantIdleTimeout
	})
}
