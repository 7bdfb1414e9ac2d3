package api

import (
	"time"

	"github.com/surehook/surehook/api/wire"
	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/internal/model/id"
	"github.com/surehook/surehook/internal/service/history"
)

func (a *API) listEndpointMessages(r *request) (response, error) {
	q := r.query()
	query := model.DeliveryQuery{MessageQuery: q.getMessageQuery(), Status: q.getStatus()}
	return respondList(q, descending, func(page model.PageRequest) (model.Page[model.EndpointMessage], error) {
		return r.services.History.ListEndpointMessages(r.Ctx, r.Caller, r.getEndpointRef(), query, page)
	}, func(item model.EndpointMessage) endpointMessageOut {
		return endpointMessageOut{toMessageOut(item.Message, query.WithContent), toProgressOut(item.DeliveryProgress)}
	})
}

func (a *API) listMessageEndpoints(r *request) (response, error) {
	q := r.query()
	return respondList(q, ascending, func(page model.PageRequest) (model.Page[history.MessageEndpoint], error) {
		return r.services.History.ListMessageEndpoints(r.Ctx, r.Caller, r.getAppRef(), r.getParam("message"), page)
	}, func(item history.MessageEndpoint) messageEndpointOut {
		return messageEndpointOut{a.toEndpointOut(item.Endpoint), toProgressOut(item.DeliveryProgress)}
	})
}

// The contract adds the same fields to a message and to an endpoint. Its generated types repeat all the others.
type (
	endpointMessageOut struct {
		wire.MessageOut
		progressOut
	}
	messageEndpointOut struct {
		wire.EndpointOut
		progressOut
	}
	progressOut struct {
		Status      int        `json:"status"`
		StatusText  string     `json:"statusText"`
		Reason      string     `json:"reason,omitzero"`
		NextAttempt *time.Time `json:"nextAttempt,omitzero"`
	}
)

func toProgressOut(p model.DeliveryProgress) progressOut {
	return progressOut{Status: int(p.Status), StatusText: p.Status.String(), Reason: string(p.Reason), NextAttempt: nilIfZeroTime(p.NextAttempt)}
}

func (a *API) listDeadLetters(r *request) (response, error) {
	q := r.query()
	period := q.getPeriod("after", "before")
	return respondList(q, descending, func(page model.PageRequest) (model.Page[model.DeadLetter], error) {
		return r.services.History.ListDeadLetters(r.Ctx, r.Caller, period, page)
	}, toDeadLetterOut)
}

func (a *API) listApplicationDeadLetters(r *request) (response, error) {
	q := r.query()
	period := q.getPeriod("after", "before")
	return respondList(q, descending, func(page model.PageRequest) (model.Page[model.DeadLetter], error) {
		return r.services.History.ListApplicationDeadLetters(r.Ctx, r.Caller, r.getAppRef(), period, page)
	}, toDeadLetterOut)
}

func toDeadLetterOut(letter model.DeadLetter) wire.DeadLetter {
	return wire.DeadLetter{
		AppID: letter.AppKind.Prefix().Format(letter.App), EndpointID: id.Endpoint.Format(letter.Endpoint),
		MsgID: id.Message.Format(letter.Message), EventType: letter.EventType, EventID: nilIfZero(letter.EventID),
		Reason: wire.Reason(letter.Reason), Timestamp: letter.Message.Time(), FailedAt: letter.FailedAt.UTC(),
	}
}

func (a *API) listBlockedKeys(r *request) (response, error) {
	q := r.query()
	key := q.getString("ordering_key")
	return respondList(q, ascending, func(page model.PageRequest) (model.Page[model.BlockedKey], error) {
		return r.services.History.ListBlockedKeys(r.Ctx, r.Caller, r.getEndpointRef(), key, page)
	}, func(blocked model.BlockedKey) wire.BlockedKey {
		return wire.BlockedKey{
			OrderingKey: nilIfZero(blocked.OrderingKey), MsgID: id.Message.Format(blocked.Message),
			Attempts: blocked.Attempts, NextAttempt: nilIfZeroTime(blocked.NextAttempt), Waiting: blocked.Waiting,
		}
	})
}
