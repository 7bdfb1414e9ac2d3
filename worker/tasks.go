package worker

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/internal/model/apperr"
	"github.com/surehook/surehook/internal/model/clock"
	"github.com/surehook/surehook/internal/model/id"
	"github.com/surehook/surehook/internal/store"
	"github.com/surehook/surehook/internal/telemetry/logs"
	"github.com/surehook/surehook/worker/scheduler"
)

const (
	taskPollInterval = time.Second
	stepTimeout      = time.Minute
	// maxStepFailures consecutive failures end a public task, so that its user sees the failure and can restart it.
	maxStepFailures = 10
	maxStepBackoff  = 10 * time.Minute
	// maxBackoffShift keeps the exponential backoff from overflowing.
	maxBackoffShift = 16
)

// startTaskRunners starts one runner, so that any number of tasks load Postgres with at most one connection. Email
// has a second runner, because its steps can wait long for the SMTP server.
func (w *Worker) startTaskRunners(ctx context.Context) {
	kinds := slices.DeleteFunc(slices.Collect(maps.Keys(w.Steps)), func(kind model.TaskKind) bool { return kind == model.TaskEmail })
	getDelay := func(stepDuration time.Duration) time.Duration {
		return scheduler.ComputeTaskDelay(int(w.dispatcher.backoffLevel.Load()), stepDuration, int(w.leases.peerCount.Load()))
	}
	w.loops.Go(func() { w.runTasks(ctx, kinds, w.taskSignal, getDelay) })
	if w.Steps[model.TaskEmail] != nil {
		getNoDelay := func(time.Duration) time.Duration { return 0 }
		w.loops.Go(func() { w.runTasks(ctx, []model.TaskKind{model.TaskEmail}, nil, getNoDelay) })
	}
}

func (w *Worker) runTasks(ctx context.Context, kinds []model.TaskKind, taskStarted <-chan struct{}, getDelay func(stepDuration time.Duration) time.Duration) {
	var previousTenant id.ID
	for ctx.Err() == nil {
		startedAt := time.Now()
		if err := w.runStep(ctx, kinds, &previousTenant); err == nil {
			_ = clock.Sleep(ctx, getDelay(time.Since(startedAt)))
		} else {
			// NotFound means that no task is due. Outages are logged by the fetch loop.
			if !apperr.Is(err, apperr.NotFound) && !apperr.Is(err, apperr.Unavailable) {
				w.Log.Error("cannot run a task", "error", err)
			}
			select {
			case <-taskStarted:
			case <-time.After(taskPollInterval):
			case <-ctx.Done():
			}
		}
	}
}

// runStep runs one step of a task of the tenant after previousTenant, and advances previousTenant. Each tenant gets
// one step in a rotation, however many tasks it has.
func (w *Worker) runStep(parent context.Context, kinds []model.TaskKind, previousTenant *id.ID) error {
	ctx, cancel := context.WithTimeout(parent, stepTimeout)
	defer cancel()
	var task model.Task
	err := w.Pools.Requests.RunTx(ctx, func(tx *store.Tx) (err error) {
		task, err = w.Queue.LockNextTask(ctx, tx, kinds, *previousTenant)
		if err != nil {
			return err
		}
		*previousTenant = task.Tenant
		updated := task
		progress, err := w.Steps[task.Kind](ctx, tx, &updated)
		updated.Count += progress.Count
		updated.Failures = 0
		switch {
		case err != nil:
			return err
		case !progress.Done:
			return w.Queue.SaveTask(ctx, tx, updated, progress.Delay)
		case progress.Failed:
			return w.endTask(ctx, tx, updated, model.TaskFailed)
		default:
			return w.endTask(ctx, tx, updated, model.TaskFinished)
		}
	})
	if err == nil || task.ID.IsZero() || parent.Err() != nil {
		return err
	}
	logs.Error(w.Log, "a step of a task failed", err, "task", id.Task.Format(task.ID), "kind", task.Kind)
	return w.recordStepFailure(parent, task.ID)
}

// recordStepFailure reschedules a task with exponential backoff. It needs a new transaction, because the step's has rolled back.
func (w *Worker) recordStepFailure(ctx context.Context, failed id.ID) error {
	ctx, cancel := context.WithTimeout(ctx, queryTimeout)
	defer cancel()
	return w.Pools.Requests.RunTx(ctx, func(tx *store.Tx) error {
		task, err := w.Queue.LockTask(ctx, tx, failed)
		if err != nil {
			return err
		}
		task.Failures++
		if task.Failures >= maxStepFailures && isPublicTask(task) {
			return w.endTask(ctx, tx, task, model.TaskFailed)
		}
		return w.Queue.SaveTask(ctx, tx, task, min(errorDelay<<min(task.Failures, maxBackoffShift), maxStepBackoff))
	})
}

func (w *Worker) endTask(ctx context.Context, tx *store.Tx, task model.Task, status model.TaskStatus) error {
	if !isPublicTask(task) {
		return w.Queue.DeleteTask(ctx, tx, task.ID)
	}
	task.Status = status
	if err := w.Queue.SaveTask(ctx, tx, task, 0); err != nil {
		return err
	}
	return w.Queue.EmitEvents(ctx, tx, model.NewTaskEvent(task))
}

func isPublicTask(task model.Task) bool {
	return slices.Contains(model.ListPublicTaskKinds(), task.Kind)
}
