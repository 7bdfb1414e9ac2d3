package queuedb

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/internal/model/apperr"
	"github.com/surehook/surehook/internal/model/id"
	"github.com/surehook/surehook/internal/store"
)

const (
	// maxRunningPublicTasks applies to each kind, for each endpoint or application.
	maxRunningPublicTasks = 10
	// maxRunningEmailTasks holds an endpoint's last three notices, each to the maximum of 20 recipients.
	maxRunningEmailTasks = 60
)

// siblingTasks selects the running tasks that have the application $1, the kind $2, and the same Endpoint member as
// the state $3. Tasks about a whole application have no such member.
const siblingTasks = ` FROM tasks WHERE status = ` + store.TaskRunningSQL + ` AND app_id = $1 AND kind = $2
	AND coalesce(state->>'Endpoint', '') = coalesce($3::jsonb->>'Endpoint', '')`

// enforceTaskLimit runs before a task is inserted, and bounds the number of its siblings.
func (s *Store) enforceTaskLimit(ctx context.Context, tx *store.Tx, app id.ID, kind model.TaskKind, state []byte) error {
	switch kind {
	case model.TaskEraseApplication, model.TaskEraseTenant:
		return nil // an application or tenant is deleted only once
	case model.TaskEraseResponses:
		return nil // it completes an erasure, which must not be rejected
	case model.TaskExpedite:
		// The new task covers all of the endpoint's rows. The oldest is kept so that one scan always reaches the end.
		return s.deleteSiblingTasks(ctx, tx, app, kind, state, "id", 1)
	case model.TaskEmail:
		return s.deleteSiblingTasks(ctx, tx, app, kind, state, "id DESC", maxRunningEmailTasks-1)
	default:
		return s.checkSiblingTaskCount(ctx, tx, app, kind, state)
	}
}

// deleteSiblingTasks keeps the first keepCount siblings in the given order, and any whose step is in progress.
func (s *Store) deleteSiblingTasks(ctx context.Context, tx *store.Tx, app id.ID, kind model.TaskKind, state []byte, order string, keepCount int) error {
	return store.ExecByIndex(ctx, tx, `
		DELETE FROM tasks WHERE id = ANY (ARRAY(
			SELECT id FROM tasks WHERE id = ANY (ARRAY(SELECT id`+siblingTasks+` ORDER BY `+order+` OFFSET $4)) FOR UPDATE SKIP LOCKED))`,
		app, kind, state, keepCount)
}

// checkSiblingTaskCount returns a RateLimited error at maxRunningPublicTasks. Its lock, held until the transaction
// ends, serializes concurrent starts.
func (s *Store) checkSiblingTaskCount(ctx context.Context, tx *store.Tx, app id.ID, kind model.TaskKind, state []byte) error {
	var siblingCount int
	batch := &pgx.Batch{}
	batch.Queue(`SELECT pg_advisory_xact_lock(hashtextextended(concat($1::uuid, $2::text, $3::jsonb->>'Endpoint'), 0))`, app, kind, state)
	batch.Queue(`SELECT count(*)`+siblingTasks, app, kind, state).QueryRow(func(row pgx.Row) error { return row.Scan(&siblingCount) })
	if err := tx.Send(ctx, batch); err != nil || siblingCount < maxRunningPublicTasks {
		return err
	}
	owner := "endpoint"
	if kind == model.TaskPurgeContent {
		owner = "application"
	}
	return apperr.New(apperr.RateLimited, "this %s already has %d %s tasks running (max %d); retry when one has finished",
		owner, siblingCount, kind, maxRunningPublicTasks)
}
