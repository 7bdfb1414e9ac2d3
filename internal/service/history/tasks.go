package history

import (
	"context"

	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/internal/model/access"
	"github.com/surehook/surehook/internal/model/apperr"
	"github.com/surehook/surehook/internal/model/id"
)

// GetTask returns a background task. A caller that is scoped to an application sees only its tasks.
func (s *Service) GetTask(ctx context.Context, caller access.Caller, name string) (model.Task, error) {
	if err := caller.Require(access.Read); err != nil {
		return model.Task{}, err
	}
	task, ok := id.Task.Parse(name)
	if !ok {
		return model.Task{}, apperr.NewNotFound("task")
	}
	return s.deps.Queue.GetPublicTask(ctx, s.deps.DB, caller.Scope, task)
}

// ListTasks returns a page of the background tasks that the caller can see.
func (s *Service) ListTasks(ctx context.Context, caller access.Caller, filter model.TaskFilter, page model.PageRequest) (zero model.Page[model.Task], err error) {
	if err := caller.Require(access.Read); err != nil {
		return zero, err
	}
	if err := model.CheckChoice(filter.Status, model.TaskRunning, model.TaskFinished, model.TaskFailed); filter.Status != "" && err != nil {
		return zero, wrapQueryError("status", err)
	}
	if err := model.CheckChoice(filter.Kind, model.ListPublicTaskKinds()...); filter.Kind != "" && err != nil {
		return zero, wrapQueryError("task", err)
	}
	return s.deps.Queue.ListPublicTasks(ctx, s.deps.DB, caller.Scope, filter, page)
}
