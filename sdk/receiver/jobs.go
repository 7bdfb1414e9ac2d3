package receiver

import (
	"context"

	"github.com/jackc/pgx/v5"
)

// jobArgs is a River job's arguments. They exclude the body, because River stores them as jsonb, which normalizes some JSON
// and rejects some.
type jobArgs struct {
	Key string `json:"key"`
}

func (jobArgs) Kind() string { return "surehook_event" }

// Conditions on a row of river_job named job. The first spells out finalized_at
// so that River's partial index serves it.
const (
	jobIsDead = `job.state IN ('cancelled', 'discarded') AND job.finalized_at IS NOT NULL`
	jobIsIdle = `job.state NOT IN ('running', 'completed')`
)

func (r *Receiver) enqueue(ctx context.Context, tx pgx.Tx, key string) error {
	_, err := r.queue.InsertTx(ctx, tx, jobArgs{Key: key}, nil)
	return err
}

// dequeue deletes an event's job if it meets condition, and reports whether it did.
func (r *Receiver) dequeue(ctx context.Context, tx pgx.Tx, key, condition string) (bool, error) {
	tag, err := tx.Exec(ctx, r.expandSQL(`
		DELETE FROM {schema}.river_job job WHERE job.args @> jsonb_build_object('key', $1::text) AND `+condition), key)
	return tag.RowsAffected() > 0, err
}

// requeue replaces an event's job, if it meets condition, with one that is due now
// and has all its attempts. River's JobRetry would grant only one more.
func (r *Receiver) requeue(ctx context.Context, tx pgx.Tx, key, condition string) error {
	if deleted, err := r.dequeue(ctx, tx, key, condition); !deleted {
		return err
	}
	return r.enqueue(ctx, tx, key)
}
