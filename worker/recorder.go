package worker

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/surehook/surehook/internal/lists"
	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/internal/model/apperr"
	"github.com/surehook/surehook/internal/model/clock"
	"github.com/surehook/surehook/internal/model/id"
	"github.com/surehook/surehook/internal/telemetry"
	"github.com/surehook/surehook/internal/telemetry/logs"
	"github.com/surehook/surehook/worker/scheduler"
)

const (
	resultsPerBatch = 1000
	// batchDelay lets results share a transaction. Results that block other rows or a user are not delayed.
	batchDelay    = 25 * time.Millisecond
	recordTimeout = 4 * queryTimeout
)

// recorder stores results in batches, and retries for as long as the database is unavailable.
type recorder struct {
	*Options
	events *eventQueue
	leases *leaseManager

	mu      sync.Mutex
	pending []*scheduler.Delivery
	// nonEmpty is signaled for any result, and urgent for one that skips batchDelay.
	nonEmpty, urgent chan struct{}
}

func newRecorder(options *Options, events *eventQueue, leases *leaseManager) *recorder {
	return &recorder{Options: options, events: events, leases: leases, nonEmpty: make(chan struct{}, 1), urgent: make(chan struct{}, 1)}
}

func (r *recorder) addDeliveries(deliveries []*scheduler.Delivery) {
	if len(deliveries) == 0 {
		return
	}
	isUrgent := slices.ContainsFunc(deliveries, func(d *scheduler.Delivery) bool {
		return d.Pending.OrderKey != nil || d.Pending.Class == model.ClassManual || d.Attempt == nil
	})
	r.mu.Lock()
	r.pending = append(r.pending, deliveries...)
	isUrgent = isUrgent || len(r.pending) >= resultsPerBatch
	r.mu.Unlock()
	signal(r.nonEmpty)
	if isUrgent {
		signal(r.urgent)
	}
}

func (r *recorder) run(ctx context.Context) {
	for {
		select {
		case <-r.nonEmpty:
		case <-ctx.Done():
			return
		}
		select {
		case <-r.urgent:
		case <-time.After(batchDelay):
		}
		if batch := r.takeBatch(); len(batch) > 0 {
			r.recordBatch(ctx, batch)
			r.events.post(func(b *eventBatch) { b.recorded = append(b.recorded, batch...) })
		}
	}
}

// takeBatch returns deliveries that were admitted under the same lease.
func (r *recorder) takeBatch() []*scheduler.Delivery {
	r.mu.Lock()
	defer r.mu.Unlock()
	size := 0
	for size < min(len(r.pending), resultsPerBatch) && r.pending[size].Worker == r.pending[0].Worker {
		size++
	}
	batch := r.pending[:size:size]
	r.pending = slices.Clone(r.pending[size:])
	if len(r.pending) > 0 {
		signal(r.nonEmpty)
		signal(r.urgent)
	}
	return batch
}

// recordBatch isolates a result that the database rejects by bisection, and stores it without its attempt and event.
func (r *recorder) recordBatch(ctx context.Context, batch []*scheduler.Delivery) {
	err := r.writeWithRetries(ctx, batch)
	switch {
	case err == nil || ctx.Err() != nil:
	case len(batch) > 1:
		r.recordBatch(ctx, batch[:len(batch)/2])
		r.recordBatch(ctx, batch[len(batch)/2:])
	default:
		d := batch[0]
		logs.Error(r.Log, "cannot record a result", err,
			"message", id.Message.Format(d.Pending.Message), "endpoint", id.Endpoint.Format(d.Pending.Endpoint))
		if d.Attempt != nil || d.Event != nil {
			d.Attempt = nil
			d.Event = nil
			r.recordBatch(ctx, batch)
		} else {
			_ = clock.Sleep(ctx, errorDelay) // the row stays pending and is sent again
		}
	}
}

// writeWithRetries returns when the database has accepted or rejected batch, or ctx has ended.
func (r *recorder) writeWithRetries(ctx context.Context, batch []*scheduler.Delivery) error {
	for isRetry := false; ; isRetry = true {
		err := r.writeBatch(ctx, batch, isRetry)
		r.Telemetry.CountWorkerError(telemetry.OperationRecord, err)
		if !apperr.Is(err, apperr.Unavailable) || clock.Sleep(ctx, errorDelay) != nil {
			return err
		}
	}
}

func (r *recorder) writeBatch(ctx context.Context, batch []*scheduler.Delivery, isRetry bool) error {
	ctx, cancel := context.WithTimeout(ctx, recordTimeout)
	defer cancel()
	// The failed write may have committed. Row updates are idempotent, but inserts of attempts are not.
	if i := slices.IndexFunc(batch, func(d *scheduler.Delivery) bool { return d.Attempt != nil }); isRetry && i >= 0 {
		if isRecorded, err := r.Queue.IsAttemptRecorded(ctx, batch[i].Attempt); isRecorded || err != nil {
			return err
		}
	}
	results := lists.Map(batch, func(d *scheduler.Delivery) *model.Result { return &d.Result })
	applied, isLeaseHeld, err := r.Queue.RecordResults(ctx, batch[0].Worker, results)
	if err != nil {
		return err
	}
	if !isLeaseHeld {
		r.leases.handleLeaseLoss(batch[0].Worker)
	}
	for i, d := range batch {
		d.IsApplied = applied[i]
		if d.IsApplied {
			r.Telemetry.CountResult(ctx, &d.Result)
		}
	}
	return nil
}
