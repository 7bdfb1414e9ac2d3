package receiver

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
)

// deadLetterPageSize is small because each dead letter includes its body.
const deadLetterPageSize = 50

var (
	// ErrNotFound means that no event has the key.
	ErrNotFound = errors.New("receiver: no event has this key")
	// ErrDone means that the event was handled or discarded, and never runs again.
	ErrDone = errors.New("receiver: the event is done")
	// ErrNotDead means that the event is still being tried.
	ErrNotDead = errors.New("receiver: the event is not a dead letter")
)

// DeadLetter is an event that is no longer tried. It is kept until it is replayed
// or discarded.
type DeadLetter struct {
	Event
	// Error is the text of the last failure.
	Error    string
	FailedAt time.Time
}

// DeadLetters yields the events that were dead letters when the loop began,
// earliest queued first. The loop may replay or discard them as it goes. An error
// is the last thing yielded.
func (r *Receiver) DeadLetters(ctx context.Context) iter.Seq2[DeadLetter, error] {
	return func(yield func(DeadLetter, error) bool) {
		// A replay makes a job with a higher id, so this bound ends a loop that
		// replays events which fail again.
		var after, last int64
		err := r.pool.QueryRow(ctx, r.expandSQL(`SELECT coalesce(max(id), 0) FROM {schema}.river_job`)).Scan(&last)
		for err == nil {
			var page []DeadLetter
			page, after, err = r.listDeadLetterPage(ctx, after, last)
			for _, letter := range page {
				if !yield(letter, nil) {
					return
				}
			}
			if err == nil && len(page) < deadLetterPageSize {
				return
			}
		}
		yield(DeadLetter{}, fmt.Errorf("receiver: list dead letters: %w", err))
	}
}

func (r *Receiver) listDeadLetterPage(ctx context.Context, after, last int64) (page []DeadLetter, next int64, err error) {
	rows, _ := r.pool.Query(ctx, r.expandSQL(`
		SELECT job.id, key, webhook_id, body, unsigned, received_at, job.attempt, job.finalized_at,
		       coalesce(job.errors[cardinality(job.errors)]->>'error', '')
		FROM {schema}.river_job job JOIN {schema}.events ON key = job.args->>'key'
		WHERE `+jobIsDead+` AND done_at IS NULL AND job.id > $1 AND job.id <= $2
		ORDER BY job.id LIMIT $3`), after, last, deadLetterPageSize)
	page, err = pgx.CollectRows(rows, func(row pgx.CollectableRow) (DeadLetter, error) {
		d := DeadLetter{schema: r.config.Schema}
		err := row.Scan(&next, &d.Key, &d.ID, &d.Body, &d.Unsigned, &d.ReceivedAt, &d.Attempt, &d.FailedAt, &d.Error)
		d.Error = strings.TrimPrefix(d.Error, "JobCancelError: ")
		return d, err
	})
	return page, next, err
}

// Replay tries an event again now, with all its attempts, whether it is a dead
// letter, parked or waiting for a retry. One that is running is left to run. An
// event that is done never runs again: the error is [ErrDone].
func (r *Receiver) Replay(ctx context.Context, key string) error {
	return r.withUnfinishedEvent(ctx, key, func(tx pgx.Tx) error { return r.requeue(ctx, tx, key, jobIsIdle) })
}

// Discard marks a dead letter done without handling it. Its key stays stored, so duplicates from the sender are dropped.
func (r *Receiver) Discard(ctx context.Context, key string) error {
	return r.withUnfinishedEvent(ctx, key, func(tx pgx.Tx) error {
		deleted, err := r.dequeue(ctx, tx, key, jobIsDead)
		if err != nil {
			return err
		}
		if !deleted {
			return ErrNotDead
		}
		_, err = tx.Exec(ctx, r.expandSQL(`UPDATE {schema}.events SET done_at = now(), body = NULL WHERE key = $1`), key)
		return err
	})
}

func (r *Receiver) withUnfinishedEvent(ctx context.Context, key string, change func(pgx.Tx) error) error {
	return pgx.BeginTxFunc(ctx, r.pool, pgx.TxOptions{IsoLevel: pgx.ReadCommitted}, func(tx pgx.Tx) error {
		var done bool
		err := tx.QueryRow(ctx, r.expandSQL(`SELECT done_at IS NOT NULL FROM {schema}.events WHERE key = $1`), key).Scan(&done)
		switch {
		case errors.Is(err, pgx.ErrNoRows):
			return ErrNotFound
		case err != nil:
			return err
		case done:
			return ErrDone
		}
		return change(tx)
	})
}

// Backlog counts the events that are not done.
type Backlog struct {
	// Pending events are queued, running, parked or waiting for a retry.
	Pending int
	// Oldest is how long ago the oldest pending event was received.
	Oldest time.Duration
	// Dead is the number of dead letters.
	Dead int
}

// Backlog returns figures to alert on, for all the processes that share the schema.
func (r *Receiver) Backlog(ctx context.Context) (Backlog, error) {
	var backlog Backlog
	err := r.pool.QueryRow(ctx, r.expandSQL(`
		SELECT count(*) - count(finalized_at), count(finalized_at),
		       coalesce(now() - min(received_at) FILTER (WHERE finalized_at IS NULL), '0')
		FROM {schema}.river_job job JOIN {schema}.events ON key = job.args->>'key'
		WHERE job.state <> 'completed' AND done_at IS NULL`)).Scan(&backlog.Pending, &backlog.Dead, &backlog.Oldest)
	if err != nil {
		return Backlog{}, fmt.Errorf("receiver: count the backlog: %w", err)
	}
	return backlog, nil
}
