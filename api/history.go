package api

import (
	"net/http"

	"github.com/surehook/surehook/api/wire"
	"github.com/surehook/surehook/internal/model"
)

func (a *API) historyRoutes() []route {
	return []route{
		getLarge(appPath+"/msg", a.listMessages),
		get(messagePath, a.getMessage),
		getLarge(endpointPath+"/msg", a.listEndpointMessages),
		get(messagePath+"/endpoint", a.listMessageEndpoints),
		get(basePath+"/dead-letter", a.listDeadLetters),
		get(appPath+"/dead-letter", a.listApplicationDeadLetters),
		get(endpointPath+"/blocked", a.listBlockedKeys),
		getLarge(appPath+"/attempt/endpoint/:endpoint", a.listEndpointAttempts),
		getLarge(appPath+"/attempt/msg/:message", a.listMessageAttempts),
		get(messagePath+"/attempt/:attempt", a.getAttempt),
		get(endpointPath+"/stats", a.getEndpointStats),
		get(endpointPath+"/attempt-stats", a.getEndpointAttemptStats),
		get(basePath+"/background-task", a.listTasks),
		get(basePath+"/background-task/:task", a.getTask),
	}
}

func (a *API) listMessages(r *request) (response, error) {
	q := r.query()
	query := q.getMessageQuery()
	return respondList(q, descending, func(page model.PageRequest) (model.Page[model.Message], error) {
		return r.services.History.ListMessages(r.Ctx, r.Caller, r.getAppRef(), query, page)
	}, func(m model.Message) wire.MessageOut { return toMessageOut(m, query.WithContent) })
}

func (a *API) getMessage(r *request) (response, error) {
	q := r.query()
	withContent := q.getBool("with_content", true)
	if err := q.err(); err != nil {
		return response{}, err
	}
	message, err := r.services.History.GetMessage(r.Ctx, r.Caller, r.getAppRef(), r.getParam("message"), withContent)
	if err != nil {
		return response{}, err
	}
	return respond(http.StatusOK, toMessageOut(message, withContent))
}

// getMessageQuery reads the parameters that lists of messages and of attempts share.
func (q *query) getMessageQuery() model.MessageQuery {
	return model.MessageQuery{
		EventTypes: q.getList("event_types"), Channel: q.getString("channel"), Tag: q.getString("tag"),
		Period:      q.getPeriod("after", "before"),
		WithContent: q.getBool("with_content", true),
	}
}

// getStatus returns nil if the parameter is absent.
func (q *query) getStatus() *model.Status {
	number := q.getInt("status", int(model.StatusSucceeded), int(model.StatusCanceled))
	if number == nil {
		return nil
	}
	return new(model.Status(*number))
}
