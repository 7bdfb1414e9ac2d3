package api

import (
	"cmp"
	"encoding/json/jsontext"
	"net/http"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/surehook/surehook/api/wire"
	"github.com/surehook/surehook/internal/httpserver"
	"github.com/surehook/surehook/internal/lists"
	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/internal/model/access"
	"github.com/surehook/surehook/internal/model/apperr"
	"github.com/surehook/surehook/internal/model/id"
	"github.com/surehook/surehook/internal/service/sending"
)

const maxBatchBytes = 16 << 20

func (a *API) sendRoutes() []route {
	return []route{
		{method: http.MethodPost, path: appPath + "/msg", handle: a.sendMessage, ownIdempotency: true},
		{method: http.MethodPost, path: basePath + "/msg/batch", handle: a.sendBatch, ownIdempotency: true, maxBody: maxBatchBytes},
		postQuery(appPath+"/msg/precheck/active", withBody(a.precheckMessage)),
		{method: http.MethodPost, path: endpointPath + "/send-example", handle: a.sendExample, ownIdempotency: true},
	}
}

func (a *API) sendMessage(r *request) (response, error) {
	q := r.query()
	withContent := q.getBool("with_content", true)
	in, err := decode[wire.MessageIn](r)
	if err := cmp.Or(q.err(), err); err != nil {
		return response{}, err
	}
	sendRequest, err := toSendRequest(r.getAppRef(), in)
	if err != nil {
		return response{}, err
	}
	sendRequest.Message.TraceParent = r.exchange.TraceParent()
	message, err := r.services.Sending.Send(r.Ctx, r.Caller, sendRequest, r.idempotency)
	if err != nil {
		return response{}, err
	}
	r.exchange.Accepted(message.ID)
	return respond(http.StatusAccepted, toMessageOut(message, withContent))
}

func toSendRequest(app model.AppRef, in wire.MessageIn) (sending.Request, error) {
	sendRequest := sending.Request{
		App: app, RetentionDays: in.PayloadRetentionPeriod, RetentionHours: in.PayloadRetentionHours,
		Message: model.Message{
			EventType: in.EventType, EventID: valueOrZero(in.EventID), Payload: in.Payload, Channels: in.Channels, Tags: in.Tags,
			OrderingKey: valueOrZero(in.OrderingKey), DeliverAt: valueOrZero(in.DeliverAt),
		},
	}
	if in.Application != nil {
		sendRequest.NewApp = new(toApplicationFields(*in.Application))
	}
	raw := valueOrZero(in.TransformationsParams)
	if raw.RawPayload != nil {
		sendRequest.Message.Payload = []byte(*raw.RawPayload)
		sendRequest.Message.ContentType = "application/json"
	}
	for name, header := range raw.Headers {
		if !strings.EqualFold(name, "content-type") || raw.RawPayload == nil {
			return sendRequest, apperr.NewInvalidField("transformationsParams.headers", "only content-type is supported, and only with rawPayload")
		}
		sendRequest.Message.ContentType = cmp.Or(header, sendRequest.Message.ContentType)
	}
	return sendRequest, nil
}

// sendBatch waits for a slot before the Idempotency-Key's transaction begins, so that it holds no connection while it
// waits.
func (a *API) sendBatch(r *request) (response, error) {
	if err := r.Caller.Require(access.Send); err != nil {
		return response{}, err
	}
	release, err := r.services.Sending.AcquireBatchSlot(r.Ctx, r.Caller)
	if err != nil {
		return response{}, err
	}
	defer release()
	return a.handleOnce(route{handle: a.acceptBatch}, r)
}

func (a *API) acceptBatch(r *request) (response, error) {
	items, err := decodeBatch(r)
	traceParent := r.exchange.TraceParent()
	for i := range items {
		items[i].Request.Message.TraceParent = traceParent
	}
	if err == nil {
		err = r.services.Sending.SendBatch(r.Ctx, r.Caller, items)
	}
	if err != nil {
		return response{}, err
	}
	for i := range items {
		if items[i].Err == nil {
			r.exchange.Accepted(items[i].Message.ID)
		}
	}
	r.responseApp = findBatchApp(items)
	return respond(http.StatusOK, wire.BatchOut{Results: lists.Map(items, toBatchResult)})
}

// decodeBatch sets Item.Err for each message that cannot be decoded, so that the others are still sent.
func decodeBatch(r *request) ([]sending.Item, error) {
	type undecoded struct {
		Messages []jsontext.Value `json:"messages"`
	}
	batch, err := decode[undecoded](r)
	if err != nil {
		return nil, err
	}
	return lists.Map(batch.Messages[:min(len(batch.Messages), sending.MaxBatch+1)], func(message jsontext.Value) (item sending.Item) {
		in, err := decodeJSON[wire.BatchMessage](message)
		if err == nil && in.App == "" {
			err = apperr.NewInvalidField("app", "is required")
		}
		item.Err = err
		if err == nil {
			item.Request, item.Err = toSendRequest(model.CustomerApp(in.App), wire.MessageIn{
				EventType: in.EventType, EventID: in.EventID, Payload: in.Payload, Channels: in.Channels, Tags: in.Tags,
				OrderingKey: in.OrderingKey, DeliverAt: in.DeliverAt, Application: in.Application, TransformationsParams: in.TransformationsParams,
				PayloadRetentionPeriod: in.PayloadRetentionPeriod, PayloadRetentionHours: in.PayloadRetentionHours,
			})
		}
		return item
	}), nil
}

func toBatchResult(item sending.Item) wire.BatchResult {
	if item.Err == nil {
		return wire.BatchResult{Status: http.StatusAccepted, ID: new(id.Message.Format(item.Message.ID)), Timestamp: new(item.Message.ID.Time())}
	}
	rejection := apperr.From(item.Err)
	return wire.BatchResult{Status: httpserver.GetStatus(rejection.Code), Code: new(string(rejection.Code)), Detail: &rejection.Detail, ID: nilIfZero(rejection.ExistingID)}
}

func (a *API) precheckMessage(r *request, in wire.PrecheckIn) (response, error) {
	active, err := r.services.Sending.Precheck(r.Ctx, r.Caller, r.getAppRef(), in.EventType, in.Channels)
	if err != nil {
		return response{}, err
	}
	return respond(http.StatusOK, wire.PrecheckOut{Active: active})
}

// sendExample reads the payload from the stored message, so that the idempotency record has no copy that outlives an erasure.
func (a *API) sendExample(r *request) (response, error) {
	result, err := a.handleOnce(route{handle: withBody(a.acceptExample)}, r)
	if err != nil {
		return response{}, err
	}
	message, err := a.services.History.GetMessage(r.Ctx, r.Caller, r.getAppRef(), gjson.GetBytes(result.body, "id").Str, true)
	if err != nil {
		return response{}, err
	}
	return respond(http.StatusAccepted, toMessageOut(message, true))
}

func (a *API) acceptExample(r *request, in wire.ExampleIn) (response, error) {
	message, err := r.services.Sending.SendExample(r.Ctx, r.Caller, r.getEndpointRef(), in.EventType, valueOrZero(in.ExampleIndex))
	if err != nil {
		return response{}, err
	}
	return respond(http.StatusAccepted, toMessageOut(message, false))
}
