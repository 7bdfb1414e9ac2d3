package sending

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/maypok86/otter/v2"

	"github.com/surehook/surehook/internal/cache"
	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/internal/model/apperr"
	"github.com/surehook/surehook/internal/model/flowcontrol"
	"github.com/surehook/surehook/internal/model/id"
	"github.com/surehook/surehook/internal/store"
	"github.com/surehook/surehook/internal/store/configdb"
)

const (
	routeCacheBytes = 128 << 20
	// Estimates of retained heap, excluding the contents of strings.
	routeOverheadBytes    = 1024
	endpointOverheadBytes = 512
	stringOverheadBytes   = 24

	// maxLoadsPerTenant bounds the connections that one tenant's route loads can hold.
	maxLoadsPerTenant = 3
	// maxCheapComparisons is the most subscription comparisons that a message may need without a CPU permit.
	maxCheapComparisons = 1000
)

// route is the configuration needed to route an application's messages. It is cached without expiry, because each
// commit checks its revision.
type route struct {
	revision, tenantVersion int64
	tenant                  model.Tenant
	app                     id.ID
	// erasedBefore is the application's ErasedBefore.
	erasedBefore id.ID
	endpointSet
	// stale is set once a commit has found that revision is outdated.
	stale atomic.Bool
	// checkedAt is the start of the last query that returned revision. The key's load lock guards it.
	checkedAt time.Time
}

// endpointSet is immutable, and shared by successive routes until their application's version changes.
type endpointSet struct {
	endpoints     []model.Endpoint
	retainedBytes int
	// cpuIntensive is set if there are filters, or more than maxCheapComparisons subscriptions.
	cpuIntensive bool
}

func newEndpointSet(endpoints []model.Endpoint) endpointSet {
	set, comparisonCount := endpointSet{endpoints: endpoints, retainedBytes: cap(endpoints) * endpointOverheadBytes}, 0
	for i := range endpoints {
		endpoint := &endpoints[i]
		comparisonCount += 1 + len(endpoint.EventTypes) + len(endpoint.Channels)
		set.retainedBytes += len(endpoint.Filter) + sumStringBytes(endpoint.EventTypes) + sumStringBytes(endpoint.Channels)
		set.cpuIntensive = set.cpuIntensive || endpoint.Filter != "" || comparisonCount > maxCheapComparisons
	}
	return set
}

func sumStringBytes(values []string) (bytes int) {
	for _, value := range values {
		bytes += stringOverheadBytes + len(value)
	}
	return bytes
}

type routeKey struct {
	scope model.Scope
	app   model.AppRef
}

// routeCache loads routes, and holds them within routeCacheBytes.
type routeCache struct {
	config      *configdb.Store
	entries     cache.Of[routeKey, *route]
	loadLocks   *flowcontrol.KeyedSemaphore[routeKey]
	loadPermits *flowcontrol.KeyedSemaphore[id.ID]
}

func newRouteCache(config *configdb.Store) *routeCache {
	return &routeCache{
		config: config, loadLocks: flowcontrol.NewKeyedSemaphore[routeKey](1), loadPermits: flowcontrol.NewKeyedSemaphore[id.ID](maxLoadsPerTenant),
		entries: otter.Must(&otter.Options[routeKey, *route]{
			MaximumWeight: routeCacheBytes,
			// The cap keeps a very large route from being evicted immediately and reloaded for every message.
			Weigher: func(_ routeKey, r *route) uint32 {
				return uint32(min(routeOverheadBytes+r.retainedBytes, routeCacheBytes/2))
			},
		}),
	}
}

// getCached returns nil unless key has a route that is not known to be stale.
func (c *routeCache) getCached(key routeKey) *route {
	if r, cached := c.entries.GetIfPresent(key); cached && !r.stale.Load() {
		return r
	}
	return nil
}

// markStale records that a commit rejected revision. A route that was loaded since is not affected.
func (c *routeCache) markStale(key routeKey, revision int64) {
	if r := c.getCached(key); r != nil && r.revision == revision {
		r.stale.Store(true)
	}
}

// getCurrent returns a route that reflects every write committed before notBefore. While the revision is unchanged
// that is the cached route itself, at the cost of one single-row query, which concurrent calls share.
func (c *routeCache) getCurrent(ctx context.Context, db store.Querier, key routeKey, notBefore time.Time) (*route, error) {
	unlock, err := c.loadLocks.Acquire(ctx, key)
	if err != nil {
		return nil, store.Unavailable(err)
	}
	defer unlock()
	if r := c.getCached(key); r != nil && r.checkedAt.After(notBefore) {
		return r, nil
	}
	release, err := c.loadPermits.Acquire(ctx, key.scope.Tenant)
	if err != nil {
		return nil, store.Unavailable(err)
	}
	defer release()
	return c.loadRoute(ctx, db, key)
}

func (c *routeCache) loadRoute(ctx context.Context, db store.Querier, key routeKey) (*route, error) {
	startedAt := time.Now()
	configuration, err := c.config.GetConfiguration(ctx, db, key.scope, key.app)
	if apperr.Is(err, apperr.NotFound) {
		c.entries.Invalidate(key)
	}
	if err != nil {
		return nil, err
	}
	loaded := &route{
		revision: configuration.Revision, tenantVersion: configuration.TenantVersion,
		tenant: configuration.Tenant, app: configuration.App.ID, erasedBefore: configuration.App.ErasedBefore, checkedAt: startedAt,
	}
	previous, cached := c.entries.GetIfPresent(key)
	switch {
	case !cached || previous.app != loaded.app || previous.getAppVersion() != loaded.getAppVersion():
		endpoints, err := c.config.ListRoutingEndpoints(ctx, db, loaded.app)
		if err != nil {
			return nil, err
		}
		loaded.endpointSet = newEndpointSet(endpoints)
	case previous.revision != loaded.revision || previous.stale.Load():
		loaded.endpointSet = previous.endpointSet
	default:
		previous.checkedAt = startedAt
		return previous, nil
	}
	c.entries.Set(key, loaded)
	return loaded, nil
}

func (r *route) getAppVersion() int64 { return r.revision - r.tenantVersion }
