package queuedb

import (
	"context"
	"encoding/json/v2"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/internal/model/apperr"
	"github.com/surehook/surehook/internal/model/id"
	"github.com/surehook/surehook/internal/store"
)

const taskColumns = `id, tenant_id, app_id, kind, status, state, count, failure_count, updated_at`

// StartTask stores a task about a scope, with its first state, and wakes a worker once that has committed.
// The state of a task about an endpoint must have the member Endpoint, by which enforceTaskLimit groups tasks.
func (s *Store) StartTask[State any](ctx context.Context, tx *store.Tx, scope model.Scope, kind model.TaskKind, state State) (model.Task, error) {
	encoded, err := json.Marshal(state)
	if err != nil {
		return model.Task{}, err
	}
	if err := s.enforceTaskLimit(ctx, tx, scope.App, kind, encoded); err != nil {
		return model.Task{}, err
	}
	task, err := store.QueryOne(ctx, tx, "task", pgx.RowToStructByPos[model.Task],
		`INSERT INTO tasks (id, tenant_id, app_id, kind, state) VALUES ($1, $2, $3, $4, $5) RETURNING `+taskColumns,
		s.clock.NewID(), scope.Tenant, scope.App, kind, encoded)
	if err == nil {
		tx.AfterCommit(s.notifier.NotifyTaskStarted)
	}
	return task, err
}

// LockNextTask locks a due task of these kinds until the transaction ends: the one that has been due longest, of the
// first tenant after previousTenant in cyclic id order. If there is none, that is a NotFound error.
// kinds must be either TaskEmail alone, or exclude it.
func (s *Store) LockNextTask(ctx context.Context, tx *store.Tx, kinds []model.TaskKind, previousTenant id.ID) (model.Task, error) {
	task, err := s.lockDueTaskAfter(ctx, tx, kinds, previousTenant)
	if apperr.Is(err, apperr.NotFound) && !previousTenant.IsZero() {
		return s.lockDueTaskAfter(ctx, tx, kinds, id.ID{})
	}
	return task, err
}

func (s *Store) lockDueTaskAfter(ctx context.Context, tx *store.Tx, kinds []model.TaskKind, tenant id.ID) (model.Task, error) {
	return store.QueryOne(ctx, tx, "task", pgx.RowToStructByPos[model.Task], `
		SELECT `+taskColumns+` FROM tasks
		WHERE status = `+store.TaskRunningSQL+` AND (kind = `+store.TaskEmailSQL+`) = $3 AND tenant_id > $2 AND due_at <= now() AND kind = ANY ($1)
		ORDER BY tenant_id, due_at LIMIT 1 FOR UPDATE SKIP LOCKED`, kinds, tenant, slices.Contains(kinds, model.TaskEmail))
}

// LockTask locks and returns a running task, waiting for any step in progress. It returns a NotFound error if the task has ended.
func (s *Store) LockTask(ctx context.Context, tx *store.Tx, task id.ID) (model.Task, error) {
	return store.QueryOne(ctx, tx, "task", pgx.RowToStructByPos[model.Task],
		`SELECT `+taskColumns+` FROM tasks WHERE id = $1 AND status = `+store.TaskRunningSQL+` FOR UPDATE`, task)
}

// SaveTask stores a step's progress, and makes the task due after pause.
func (s *Store) SaveTask(ctx context.Context, tx *store.Tx, task model.Task, pause time.Duration) error {
	_, err := tx.Exec(ctx, `
		UPDATE tasks SET status = $2, state = $3, count = $4, failure_count = $5, due_at = clock_timestamp() + $6::interval, updated_at = now()
		WHERE id = $1`, task.ID, task.Status, task.State, task.Count, task.Failures, pause)
	return err
}

func (s *Store) DeleteTask(ctx context.Context, tx *store.Tx, task id.ID) error {
	_, err := tx.Exec(ctx, `DELETE FROM tasks WHERE id = $1`, task)
	return err
}

func selectPublicTasks(scope model.Scope, args *store.Args) string {
	sql := `SELECT ` + taskColumns + ` FROM tasks WHERE tenant_id = ` + args.Add(scope.Tenant) + ` AND kind = ANY (` + args.Add(model.ListPublicTaskKinds()) + `)`
	if !scope.App.IsZero() {
		sql += ` AND app_id = ` + args.Add(scope.App)
	}
	return sql
}

// GetPublicTask returns a task inside the scope, if it is of a kind that users see.
func (s *Store) GetPublicTask(ctx context.Context, db store.Querier, scope model.Scope, task id.ID) (model.Task, error) {
	var args store.Args
	sql := selectPublicTasks(scope, &args) + ` AND id = ` + args.Add(task)
	return store.QueryOne(ctx, db, "task", pgx.RowToStructByPos[model.Task], sql, args...)
}

// ListPublicTasks lists the tasks inside the scope that are of a kind that users see.
func (s *Store) ListPublicTasks(ctx context.Context, db store.Querier, scope model.Scope, filter model.TaskFilter, page model.PageRequest) (model.Page[model.Task], error) {
	var args store.Args
	sql := selectPublicTasks(scope, &args)
	if filter.Status != "" {
		sql += ` AND status = ` + args.Add(filter.Status)
	}
	if filter.Kind != "" {
		sql += ` AND kind = ` + args.Add(filter.Kind)
	}
	return store.PaginateByID(ctx, db, page, "id", func(task model.Task) id.ID { return task.ID }, pgx.RowToStructByPos[model.Task], sql, args)
}
