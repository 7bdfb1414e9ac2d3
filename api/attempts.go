package api

import (
	"net/http"
	"strings"

	"github.com/surehook/surehook/api/wire"
	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/internal/model/id"
)

const (
	// triggerManual is the triggerType of an attempt that a user requested.
	triggerManual      = 1
	maxStatusCodeClass = 500
)

func (a *API) listEndpointAttempts(r *request) (response, error) {
	q := r.query()
	query := q.getAttemptQuery()
	return respondList(q, descending, func(page model.PageRequest) (model.Page[model.MessageAttempt], error) {
		return r.services.History.ListEndpointAttempts(r.Ctx, r.Caller, r.getEndpointRef(), query, page)
	}, newAttemptConverter(query))
}

func (a *API) listMessageAttempts(r *request) (response, error) {
	q := r.query()
	endpoint, query := q.getString("endpoint_id"), q.getAttemptQuery()
	return respondList(q, descending, func(page model.PageRequest) (model.Page[model.MessageAttempt], error) {
		return r.services.History.ListMessageAttempts(r.Ctx, r.Caller, r.getAppRef(), r.getParam("message"), endpoint, query, page)
	}, newAttemptConverter(query))
}

func (a *API) getAttempt(r *request) (response, error) {
	attempt, err := r.services.History.GetAttempt(r.Ctx, r.Caller, r.getAppRef(), r.getParam("message"), r.getParam("attempt"))
	if err != nil {
		return response{}, err
	}
	return respond(http.StatusOK, toAttemptOut(attempt, true))
}

func (q *query) getAttemptQuery() model.AttemptQuery {
	return model.AttemptQuery{
		MessageQuery: q.getMessageQuery(), Status: q.getStatus(),
		CodeClass: q.getInt("status_code_class", 0, maxStatusCodeClass), WithMessage: q.getBool("with_msg", false),
	}
}

func newAttemptConverter(query model.AttemptQuery) func(model.MessageAttempt) wire.AttemptOut {
	return func(item model.MessageAttempt) wire.AttemptOut {
		out := toAttemptOut(item.Attempt, query.WithContent)
		if query.WithMessage {
			out.Msg = new(toMessageOut(item.Message, query.WithContent))
		}
		return out
	}
}

func toAttemptOut(attempt model.Attempt, withContent bool) wire.AttemptOut {
	status := model.StatusFailed
	if attempt.Succeeded() {
		status = model.StatusSucceeded
	}
	out := wire.AttemptOut{
		ID: id.Attempt.Format(attempt.ID), MsgID: id.Message.Format(attempt.Message), EndpointID: id.Endpoint.Format(attempt.Endpoint),
		URL: attempt.URL, Timestamp: attempt.ID.Time(), Status: int(status), StatusText: wire.StatusText(status.String()),
		Response: formatResponseBody(attempt.Response, withContent), ResponseStatusCode: attempt.StatusCode, ResponseDurationMs: attempt.Duration.Milliseconds(),
		Failure: nilIfZero(wire.Failure(attempt.Failure)), Cause: nilIfZero(attempt.Cause),
	}
	if attempt.Manual {
		out.TriggerType = triggerManual
	}
	return out
}

// formatResponseBody converts a response body, which may be binary or truncated within a character, to valid UTF-8.
func formatResponseBody(response []byte, withContent bool) string {
	switch {
	case !withContent:
		return "{}"
	case response == nil:
		return "EXPUNGED"
	default:
		return strings.ToValidUTF8(string(response), "\uFFFD")
	}
}
