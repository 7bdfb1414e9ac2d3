// Package relay sends the rows of a tenant's outbox table through the batch API.
//
// Every batch is the head of the table, in order, and a row is deleted only once it has been accepted. There is no
// cursor, so a late commit cannot be skipped. The API rejects a duplicate eventId, so any relay may send the head at
// any time without duplicating or reordering messages. The lease therefore only avoids redundant work, and no lock or
// transaction spans statements.
package relay

import (
	"context"
	"crypto/rand"
	"errors"
	"log/slog"
	"time"

	"github.com/surehook/surehook/sdk/client"
	"github.com/surehook/surehook/sdk/outbox"
)

const (
	// minPollInterval follows a poll that found rows. It doubles, up to Options.Poll, while polls are empty.
	minPollInterval = 10 * time.Millisecond
	// An empty poll is slow while a long transaction blocks vacuum. The relay then waits slowPollFactor times the
	// poll's duration, up to maxSlowPollDelay.
	slowPollFactor   = 4
	maxSlowPollDelay = 2 * time.Second

	minRetryDelay = 100 * time.Millisecond
	maxRetryDelay = 5 * time.Second
	// batchTimeout limits one relayBatch call, in case the database or the API stops responding.
	batchTimeout    = 30 * time.Second
	shutdownTimeout = 5 * time.Second
)

// Options configures Run.
type Options struct {
	// DatabaseURL is the tenant's Postgres.
	DatabaseURL string
	Table       outbox.Table
	CreateTable bool
	// API should not retry: the relay does.
	API *client.Client
	// Poll is the maximum interval between polls of an empty outbox.
	Poll time.Duration
	// Lease is how long the other relays wait for an unresponsive one.
	Lease time.Duration
	// Listen is the address for metrics and health checks, or empty for none.
	Listen string
	Log    *slog.Logger
}

type relay struct {
	Options
	table   *table
	lease   *lease
	metrics *metrics
	// batchRows is halved when a whole request fails, and grows after a success. That finds a size that a proxy
	// accepts, and isolates a row that causes its batch to fail.
	batchRows int
}

// Run relays until ctx is canceled. It returns an error only if it cannot start; later errors are retried.
func Run(ctx context.Context, options Options) error {
	if options.Poll <= 0 || options.Lease <= 0 {
		return errors.New("--poll and --lease must be above zero")
	}
	table, err := openTable(ctx, options)
	if err != nil {
		return err
	}
	defer table.pool.Close()
	lease := &lease{table: table, holder: rand.Text(), duration: options.Lease}
	r := &relay{Options: options, table: table, lease: lease, metrics: newMetrics(table), batchRows: maxBatchRows}
	if r.Listen != "" {
		stop, err := r.metrics.serve(r.Listen)
		if err != nil {
			return err
		}
		defer stop()
	}
	r.Log.Info("started", "table", r.Table)

	// The batch in flight may finish, so that the next relay need not send it again.
	workCtx, cancelWork := context.WithCancel(context.WithoutCancel(ctx))
	defer cancelWork()
	context.AfterFunc(ctx, func() { time.AfterFunc(shutdownTimeout, cancelWork) })
	r.loop(workCtx, ctx.Done())
	r.lease.release(workCtx)
	return nil
}

func (r *relay) loop(ctx context.Context, stop <-chan struct{}) {
	var pollInterval, retryDelay time.Duration
	for {
		start := time.Now()
		completedCount, more, err := r.relayBatch(ctx)
		if completedCount > 0 {
			pollInterval, retryDelay = 0, 0
		}
		var delay time.Duration
		switch {
		case err != nil:
			retryDelay = min(max(2*retryDelay, minRetryDelay), maxRetryDelay)
			delay = retryDelay
			if apiErr, ok := errors.AsType[*client.Error](err); ok {
				delay = max(delay, min(apiErr.RetryAfter, time.Minute))
			}
			r.Log.Warn("cannot relay; the rows wait in the outbox", "error", err.Error(), "retry_in", delay.String())
			r.lease.release(ctx) // another relay may have a better key or network
		case !more:
			pollInterval = min(max(2*pollInterval, minPollInterval), r.Poll)
			delay = pollInterval
			if completedCount == 0 {
				delay = max(pollInterval, min(slowPollFactor*time.Since(start), maxSlowPollDelay))
			}
		}
		select {
		case <-stop:
			return
		case <-time.After(delay):
		}
	}
}

// relayBatch sends one batch if rows are pending and this relay holds the lease. It returns the number of rows that it
// deleted or set aside, and whether more are known to be pending.
func (r *relay) relayBatch(ctx context.Context) (completedCount int, more bool, err error) {
	ctx, cancel := context.WithTimeout(ctx, batchTimeout)
	defer cancel()
	if !r.lease.isFresh() {
		// Checking before acquiring the lease means that an idle relay writes nothing.
		if pending, err := r.table.hasPendingRows(ctx); !pending {
			return 0, false, err
		}
		if acquired, err := r.lease.acquire(ctx); !acquired {
			return 0, false, err
		}
	}
	rows, more, err := r.table.readHead(ctx, r.batchRows)
	if err != nil || len(rows) == 0 {
		return 0, false, err
	}
	results, sendErr := r.sendRows(ctx, rows)
	if err := r.table.recordResults(ctx, results); err != nil {
		return 0, false, err
	}
	for _, result := range results {
		r.metrics.rows.WithLabelValues(string(result.outcome)).Inc()
		if result.outcome == setAside {
			// The reason may quote the payload, so it stays in the table.
			r.Log.Warn("a row was refused and is set aside; see its refusal column", "id", result.row.ID)
		}
	}
	return len(results), more || len(results) < len(rows), sendErr
}
