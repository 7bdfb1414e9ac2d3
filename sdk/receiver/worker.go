package receiver

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"runtime/debug"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/riverqueue/river"
)

type worker struct {
	river.WorkerDefaults[jobArgs]
	receiver *Receiver
	handler  Handler
}

// Work returns nil only if the event is done. Other results make River retry, snooze or cancel the job.
func (w *worker) Work(ctx context.Context, job *river.Job[jobArgs]) error {
	config := w.receiver.config
	event := Event{Key: job.Args.Key, Attempt: job.Attempt, schema: config.Schema}
	err := w.runAttempt(ctx, &event)
	if err == nil {
		return nil
	}
	if errors.Is(ctx.Err(), context.Canceled) {
		// The process is stopping. River does not count the attempt if it gets exactly this error.
		return ctx.Err()
	}

	parked, isParked := errors.AsType[parkedError](err)
	if isParked && time.Since(job.CreatedAt) < config.MaxPark {
		return river.JobSnooze(parked.delay)
	}
	if isParked {
		err = Permanent(fmt.Errorf("after %s still %w", config.MaxPark, err))
	}

	// Pass only the text: River would act on a wrapped snooze or cancellation, and a NUL would fail the write of a whole
	// batch of results.
	failure := errors.New(strings.ReplaceAll(err.Error(), "\x00", "\uFFFD"))
	log := config.Logger.With("webhook_id", event.ID, "attempt", job.Attempt, "error", failure)
	if errors.As(err, new(permanentError)) || job.Attempt >= job.MaxAttempts {
		log.ErrorContext(ctx, "receiver: an event is now a dead letter")
		return river.JobCancel(failure)
	}
	log.WarnContext(ctx, "receiver: an event failed and will be tried again")
	return failure
}

// runAttempt loads event and runs the handler, unless the event is done.
func (w *worker) runAttempt(ctx context.Context, event *Event) error {
	r := w.receiver
	// The timeouts make Postgres release the event's lock if this process is suspended or disconnected.
	begin := fmt.Sprintf(`BEGIN; SET LOCAL idle_in_transaction_session_timeout = %[1]d; SET LOCAL statement_timeout = %[1]d`,
		(r.config.Timeout + time.Second).Milliseconds())

	return pgx.BeginTxFunc(ctx, r.pool, pgx.TxOptions{BeginQuery: begin}, func(tx pgx.Tx) error {
		// The event is marked first, so no effect can commit without the mark. A second
		// worker waits here for the first, and finds no row if that one commits.
		err := tx.QueryRow(ctx, r.expandSQL(`
			UPDATE {schema}.events event SET done_at = now(), body = NULL
			FROM {schema}.events stored
			WHERE event.key = $1 AND event.done_at IS NULL AND stored.key = event.key
			RETURNING stored.webhook_id, stored.body, stored.unsigned, stored.received_at`),
			event.Key).Scan(&event.ID, &event.Body, &event.Unsigned, &event.ReceivedAt)
		if errors.Is(err, pgx.ErrNoRows) {
			return nil
		}
		if err != nil {
			return err
		}
		if err := w.callHandler(ctx, handlerTx{tx}, *event); err != nil {
			return err
		}
		// After a ROLLBACK sent as SQL the commit would succeed, with nothing in it.
		if tx.Conn().PgConn().TxStatus() == 'I' {
			return errEndedTx
		}
		return nil
	})
}

func (w *worker) callHandler(ctx context.Context, tx pgx.Tx, event Event) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
		}
	}()
	return w.handler(ctx, tx, event)
}

func (w *worker) NextRetry(job *river.Job[jobArgs]) time.Time {
	return time.Now().Add(computeBackoff(w.receiver.config.RetryDelay, job.Attempt))
}

// computeBackoff returns the delay after the given number of failures.
func computeBackoff(initialDelay time.Duration, failures int) time.Duration {
	delay := min(math.Ldexp(float64(initialDelay), failures-1), float64(max(initialDelay, time.Hour)))
	return time.Duration(delay * (0.8 + 0.4*rand.Float64()))
}
