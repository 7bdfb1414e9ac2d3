package worker

import (
	"cmp"
	"context"
	"maps"
	"sync"
	"time"

	"github.com/surehook/surehook/internal/model/apperr"
	"github.com/surehook/surehook/internal/model/clock"
	"github.com/surehook/surehook/internal/model/id"
	"github.com/surehook/surehook/internal/service/endpoints"
	"github.com/surehook/surehook/internal/telemetry/logs"
	"github.com/surehook/surehook/worker/scheduler"
)

// healthFlushInterval coalesces the writes of an endpoint whose requests alternate between failure and success.
const healthFlushInterval = 200 * time.Millisecond

type healthWrite struct {
	scheduler.HealthChange
	// rejected is set after a non-transient database error, which may be permanent.
	rejected bool
}

// healthWriter stores health changes asynchronously, keeping only the latest for each endpoint.
type healthWriter struct {
	*Options
	wake chan struct{}

	mu      sync.Mutex
	pending map[id.ID]healthWrite
}

func newHealthWriter(options *Options) *healthWriter {
	return &healthWriter{Options: options, wake: make(chan struct{}, 1), pending: map[id.ID]healthWrite{}}
}

// addChange replaces the endpoint's pending change, but keeps its actions if both belong to the same epoch.
func (h *healthWriter) addChange(change scheduler.HealthChange) {
	h.mu.Lock()
	if previous := h.pending[change.Target.Endpoint.ID]; previous.State.Epoch == change.State.Epoch {
		change.DisabledReason = cmp.Or(previous.DisabledReason, change.DisabledReason)
		change.HasRecovered = previous.HasRecovered || change.HasRecovered
	}
	h.pending[change.Target.Endpoint.ID] = healthWrite{HealthChange: change}
	h.mu.Unlock()
	signal(h.wake)
}

// hasPendingChange reports whether a change to the endpoint's health is waiting to be stored.
func (h *healthWriter) hasPendingChange(endpoint id.ID) bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	write, found := h.pending[endpoint]
	return found && !write.rejected
}

func (h *healthWriter) run(ctx context.Context) {
	for {
		select {
		case <-h.wake:
			h.flush(ctx)
			_ = clock.Sleep(ctx, healthFlushInterval)
		case <-ctx.Done():
			return
		}
	}
}

// flush stores the pending changes. One that fails stays pending, and the next flush retries it.
func (h *healthWriter) flush(ctx context.Context) {
	h.mu.Lock()
	writes := maps.Clone(h.pending)
	h.mu.Unlock()
	for endpoint, write := range writes {
		err := h.saveWrite(ctx, write)
		if apperr.Is(err, apperr.Unavailable) {
			signal(h.wake)
			return
		}
		rejected := err != nil && !apperr.Is(err, apperr.NotFound)
		if rejected {
			logs.Error(h.Log, "cannot store an endpoint's health", err, "endpoint", id.Endpoint.Format(endpoint))
		}
		h.completeWrite(write, rejected)
	}
}

func (h *healthWriter) saveWrite(ctx context.Context, write healthWrite) error {
	ctx, cancel := context.WithTimeout(ctx, queryTimeout)
	defer cancel()
	return h.Endpoints.SaveHealth(ctx, h.Pools.Delivery, write.Target, endpoints.HealthChange{State: write.State, DisabledReason: write.DisabledReason, Recovered: write.HasRecovered})
}

// completeWrite removes write from pending or marks it as rejected, unless a newer write has replaced it.
func (h *healthWriter) completeWrite(write healthWrite, rejected bool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	switch endpoint := write.Target.Endpoint.ID; {
	case h.pending[endpoint] != write:
	case rejected:
		write.rejected = true
		h.pending[endpoint] = write
	default:
		delete(h.pending, endpoint)
	}
}
