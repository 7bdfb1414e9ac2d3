package api

import (
	"net/http"

	"github.com/surehook/surehook/api/wire"
	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/internal/service/replay"
)

func (a *API) replayRoutes() []route {
	const deliveryPath = messagePath + "/endpoint/:endpoint"
	routes := []route{post(deliveryPath+"/resend", a.resendMessage), post(deliveryPath+"/skip", a.skipDelivery)}
	add := func(path string, kind model.TaskKind) {
		routes = append(routes, post(path, withReplayRequest(kind, a.startReplay)), postQuery(path+"/count", withReplayRequest(kind, a.countReplay)))
	}
	add(endpointPath+"/recover", model.TaskRecover)
	add(endpointPath+"/replay-missing", model.TaskReplayMissing)
	add(endpointPath+"/bulk-replay", model.TaskBulkReplay)
	return routes
}

func (a *API) resendMessage(r *request) (response, error) {
	if err := r.services.Replay.Resend(r.Ctx, r.Caller, r.getEndpointRef(), r.getParam("message")); err != nil {
		return response{}, err
	}
	return respond(http.StatusAccepted, wire.Empty{})
}

func (a *API) skipDelivery(r *request) (response, error) {
	return respondNoContent(r.services.Replay.Skip(r.Ctx, r.Caller, r.getEndpointRef(), r.getParam("message")))
}

func (a *API) startReplay(r *request, replayRequest replay.Request) (response, error) {
	task, err := r.services.Replay.Start(r.Ctx, r.Caller, r.getEndpointRef(), replayRequest)
	return respondResult(http.StatusAccepted, task, err, toTaskOut)
}

func (a *API) countReplay(r *request, replayRequest replay.Request) (response, error) {
	count, err := r.services.Replay.Count(r.Ctx, r.Caller, r.getEndpointRef(), replayRequest)
	if err != nil {
		return response{}, err
	}
	return respond(http.StatusOK, wire.CountOut{Count: count.Messages, AtLeast: count.AtLeast})
}

// withReplayRequest is withBody for a replay, whose body type depends on kind.
func withReplayRequest(kind model.TaskKind, handle func(*request, replay.Request) (response, error)) handler {
	if kind != model.TaskBulkReplay {
		return withBody(func(r *request, in wire.ReplayIn) (response, error) {
			return handle(r, replay.Request{Kind: kind, Period: model.Period{Since: in.Since, Until: valueOrZero(in.Until)}})
		})
	}
	return withBody(func(r *request, in wire.BulkReplayIn) (response, error) {
		return handle(r, replay.Request{Kind: kind, Period: model.Period{Since: in.Since, Until: valueOrZero(in.Until)}, Filter: replay.Filter{
			EventTypes: in.EventTypes, Channel: valueOrZero(in.Channel), Tag: valueOrZero(in.Tag), Status: in.Status, StatusCodeClass: in.StatusCodeClass,
		}})
	})
}
