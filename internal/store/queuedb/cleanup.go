package queuedb

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/internal/model/id"
	"github.com/surehook/surehook/internal/store"
)

// A method here that takes a limit deletes up to that many rows, and reports whether there may be more. It starts at cursor and
// advances it, so that a batch does not scan the dead rows of earlier batches.

// DeleteExpiredIdempotencyKeys removes the idempotency keys of requests other than sends whose window has passed.
func (s *Store) DeleteExpiredIdempotencyKeys(ctx context.Context, tx *store.Tx, cursor *time.Time, limit int) (bool, error) {
	return deleteBatch(ctx, tx, cursor, limit, "idempotency_keys", "created_at", `message_id IS NULL AND created_at < now() - $3::interval`, model.IdempotencyWindow)
}

// DeleteExpiredSendKeys removes the idempotency keys of sends whose window has passed.
func (s *Store) DeleteExpiredSendKeys(ctx context.Context, tx *store.Tx, cursor *id.ID, limit int) (bool, error) {
	return deleteBatch(ctx, tx, cursor, limit, "idempotency_keys", "message_id", `message_id < $3 AND created_at < now() - $4::interval`,
		id.Floor(s.clock.Now().Add(-model.IdempotencyWindow)), model.IdempotencyWindow)
}

// DeleteSendKeys removes the idempotency keys of the sends that stored these messages.
func (s *Store) DeleteSendKeys(ctx context.Context, tx *store.Tx, messages []id.ID) error {
	return store.ExecByIndex(ctx, tx, `DELETE FROM idempotency_keys WHERE message_id = ANY ($1)`, messages)
}

// DeleteApplicationKeys removes up to limit of an application's other idempotency keys, and reports whether there may be more.
func (s *Store) DeleteApplicationKeys(ctx context.Context, tx *store.Tx, app id.ID, limit int) (bool, error) {
	return deleteBatch(ctx, tx, new(app), limit, "idempotency_keys", "app_id", `app_id = $3`, app)
}

// DeleteExpiredEventIDs frees the eventIds of all messages below one.
func (s *Store) DeleteExpiredEventIDs(ctx context.Context, tx *store.Tx, below id.ID, cursor *id.ID, limit int) (bool, error) {
	return deleteBatch(ctx, tx, cursor, limit, "event_ids", "message_id", `message_id < $3`, below)
}

// DeleteApplicationEventIDs removes an application's eventIds.
func (s *Store) DeleteApplicationEventIDs(ctx context.Context, tx *store.Tx, app id.ID, cursor *string, limit int) (bool, error) {
	return deleteBatch(ctx, tx, cursor, limit, "event_ids", "event_id", `app_id = $3`, app)
}

// DeleteEndedTasks removes the tasks that ended before a time.
func (s *Store) DeleteEndedTasks(ctx context.Context, tx *store.Tx, before time.Time, cursor *id.ID, limit int) (bool, error) {
	return deleteBatch(ctx, tx, cursor, limit, "tasks", "id", `id < $3 AND status <> `+store.TaskRunningSQL+` AND updated_at < $4`, id.Floor(before), before)
}

// deleteBatch deletes rows in the order of the indexed column key. It skips locked rows, so it cannot deadlock with a send.
func deleteBatch[Key any](ctx context.Context, tx *store.Tx, cursor *Key, limit int, table, key, condition string, args ...any) (bool, error) {
	keys, err := store.QueryByIndex(ctx, tx, pgx.RowTo[Key], `
		WITH selected AS MATERIALIZED (
			SELECT ctid, `+key+` FROM `+table+` WHERE `+key+` >= $1 AND `+condition+` ORDER BY `+key+` LIMIT $2 FOR UPDATE SKIP LOCKED
		), removed AS (DELETE FROM `+table+` WHERE ctid = ANY (ARRAY(SELECT ctid FROM selected)))
		SELECT `+key+` FROM selected`, append([]any{*cursor, limit}, args...)...)
	if err != nil || len(keys) == 0 {
		return false, err
	}
	*cursor = keys[len(keys)-1]
	return len(keys) == limit, nil
}

// DeleteOtherTasks deletes up to limit tasks of scope, other than except, and reports whether any remain. It skips a task whose
// step is in progress.
func (s *Store) DeleteOtherTasks(ctx context.Context, tx *store.Tx, scope model.Scope, except id.ID, limit int) (bool, error) {
	const others = `FROM tasks WHERE tenant_id = $1 AND (app_id = $2 OR $3) AND id <> $4`
	args := []any{scope.Tenant, scope.App, scope.App.IsZero(), except}
	var more bool
	batch := store.NewIndexScanBatch()
	batch.Queue(`DELETE FROM tasks WHERE ctid = ANY (ARRAY(SELECT ctid `+others+` LIMIT $5 FOR UPDATE SKIP LOCKED))`, append(args, limit)...)
	batch.Queue(`SELECT EXISTS (SELECT `+others+`)`, args...).QueryRow(func(row pgx.Row) error { return row.Scan(&more) })
	err := tx.Send(ctx, batch)
	return more, err
}
