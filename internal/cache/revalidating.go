package cache

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/maypok86/otter/v2"
	"golang.org/x/sync/semaphore"

	"github.com/surehook/surehook/internal/model/apperr"
	"github.com/surehook/surehook/internal/model/flowcontrol"
	"github.com/surehook/surehook/internal/model/id"
)

const (
	// maxAge counts from the start of a load, so it bounds how long a change on another node takes to apply.
	maxAge = 900 * time.Millisecond
	// refreshAge starts the next load in the background, so that a busy key never waits for one.
	refreshAge  = 600 * time.Millisecond
	loadTimeout = 3 * time.Second
	// maxConcurrentLoads bounds the database connections of each semaphore.
	maxConcurrentLoads = 2
	maxEntries         = 50_000
)

// RefreshGroup names the entries that are refreshed one at a time, so that a tenant with thousands of entries does
// not fill the queue of a shared semaphore.
type RefreshGroup struct {
	Tenant id.ID
	Kind   string
	// IsUrgent is set if accepting messages depends on the entries. Their refreshes have a separate semaphore.
	IsUrgent bool
}

// Loader reads a value from the database. isUrgent is set only for the refresh of an entry in an urgent group.
type Loader[V any] func(ctx context.Context, isUrgent bool) (V, RefreshGroup, error)

// Revalidating caches credentials and similar values for at most maxAge. Expired entries stay cached so that
// previously valid keys use separate semaphores, which a flood of invalid keys cannot occupy.
type Revalidating[K comparable, V any] struct {
	entries                                        Of[K, *entry[V]]
	uncachedPermits, refreshPermits, urgentPermits *semaphore.Weighted
	groupLocks                                     *flowcontrol.KeyedSemaphore[RefreshGroup]

	// mu guards activeLoads, and orders the writes to entries.
	mu          sync.Mutex
	activeLoads map[K]*activeLoad[V]
}

type entry[V any] struct {
	value         V
	group         RefreshGroup
	loadStartedAt time.Time
}

type activeLoad[V any] struct {
	done  chan struct{}
	entry *entry[V]
	err   error
}

// NewRevalidating returns an empty cache.
func NewRevalidating[K comparable, V any]() *Revalidating[K, V] {
	return &Revalidating[K, V]{
		entries:         otter.Must(&otter.Options[K, *entry[V]]{MaximumSize: maxEntries}),
		uncachedPermits: semaphore.NewWeighted(maxConcurrentLoads),
		refreshPermits:  semaphore.NewWeighted(maxConcurrentLoads),
		urgentPermits:   semaphore.NewWeighted(maxConcurrentLoads),
		groupLocks:      flowcontrol.NewKeyedSemaphore[RefreshGroup](1),
		activeLoads:     map[K]*activeLoad[V]{},
	}
}

// Get returns a value whose load started less than maxAge before the call. Concurrent calls for key share one load.
func (c *Revalidating[K, V]) Get(ctx context.Context, key K, load Loader[V]) (zero V, _ error) {
	calledAt := time.Now()
	if cached, found := c.entries.GetIfPresent(key); found && calledAt.Sub(cached.loadStartedAt) < maxAge {
		if calledAt.Sub(cached.loadStartedAt) >= refreshAge {
			c.startLoad(key, load)
		}
		return cached.value, nil
	}
	ctx, cancel := context.WithTimeout(ctx, loadTimeout)
	defer cancel()
	// A slow load that started before the call may return an expired value, and is then repeated.
	for {
		active := c.startLoad(key, load)
		select {
		case <-ctx.Done():
			return zero, newTimeoutError(ctx.Err())
		case <-active.done:
		}
		if active.err != nil {
			return zero, active.err
		}
		if calledAt.Sub(active.entry.loadStartedAt) < maxAge {
			return active.entry.value, nil
		}
	}
}

// Invalidate removes key. Later calls of Get do not see the result of a load that is already running.
func (c *Revalidating[K, V]) Invalidate(key K) {
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.activeLoads, key)
	c.entries.Invalidate(key)
}

// startLoad starts a load of key, or returns the one that is running.
func (c *Revalidating[K, V]) startLoad(key K, load Loader[V]) *activeLoad[V] {
	c.mu.Lock()
	defer c.mu.Unlock()
	if active := c.activeLoads[key]; active != nil {
		return active
	}
	active := &activeLoad[V]{done: make(chan struct{})}
	c.activeLoads[key] = active
	go func() {
		defer close(active.done)
		active.entry, active.err = c.loadEntry(key, load)
		c.mu.Lock()
		defer c.mu.Unlock()
		if c.activeLoads[key] != active {
			return
		}
		delete(c.activeLoads, key)
		if active.err == nil {
			c.entries.Set(key, active.entry)
		} else if !apperr.Is(active.err, apperr.Unavailable) {
			c.entries.Invalidate(key)
		}
	}()
	return active
}

func (c *Revalidating[K, V]) loadEntry(key K, load Loader[V]) (_ *entry[V], err error) {
	// Many requests may wait for this load, so it is not canceled with the one that started it.
	ctx, cancel := context.WithTimeout(context.Background(), loadTimeout)
	defer cancel()
	permits := c.uncachedPermits
	if previous, found := c.entries.GetIfPresent(key); found {
		unlock, err := c.groupLocks.Acquire(ctx, previous.group)
		if err != nil {
			return nil, newTimeoutError(err)
		}
		defer unlock()
		permits = c.refreshPermits
		if previous.group.IsUrgent {
			permits = c.urgentPermits
		}
	}
	if err := permits.Acquire(ctx, 1); err != nil {
		return nil, newTimeoutError(err)
	}
	defer permits.Release(1)

	loaded := &entry[V]{loadStartedAt: time.Now()}
	loaded.value, loaded.group, err = load(ctx, permits == c.urgentPermits)
	return loaded, err
}

func newTimeoutError(cause error) error {
	detail := fmt.Sprintf("the token lookup in the database timed out (timeout=%s); try again", loadTimeout)
	return &apperr.Error{Code: apperr.Unavailable, Detail: detail, Cause: cause}
}
