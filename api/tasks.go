package api

import (
	"net/http"

	"github.com/surehook/surehook/api/wire"
	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/internal/model/id"
)

func (a *API) listTasks(r *request) (response, error) {
	q := r.query()
	filter := model.TaskFilter{Status: model.TaskStatus(q.getString("status")), Kind: model.TaskKind(q.getString("task"))}
	return respondList(q, descending, func(page model.PageRequest) (model.Page[model.Task], error) {
		return r.services.History.ListTasks(r.Ctx, r.Caller, filter, page)
	}, toTaskOut)
}

func (a *API) getTask(r *request) (response, error) {
	task, err := r.services.History.GetTask(r.Ctx, r.Caller, r.getParam("task"))
	return respondResult(http.StatusOK, task, err, toTaskOut)
}

func toTaskOut(task model.Task) wire.TaskOut {
	progress := task.Progress()
	return wire.TaskOut{
		ID: id.Task.Format(task.ID), Task: wire.TaskKind(task.Kind), Status: wire.TaskStatus(task.Status),
		Data: wire.TaskData{MessagesSent: progress.MessagesSent, MessagesPurged: progress.MessagesPurged}, UpdatedAt: task.UpdatedAt.UTC(),
	}
}
