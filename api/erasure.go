package api

import (
	"net/http"
	"time"

	"github.com/surehook/surehook/api/wire"
)

func (a *API) erasureRoutes() []route {
	bulk := post(appPath+"/msg/bulk-expunge", withBody(a.expungeMessages))
	bulk.timeout = 30 * time.Second // the payloads may total a gigabyte
	return []route{
		remove(messagePath+"/content", a.expungeMessage),
		remove(messagePath+"/attempt/:attempt/content", a.expungeAttempt),
		bulk,
		post(appPath+"/msg/expunge-all-contents", a.expungeAllMessages),
	}
}

func (a *API) expungeMessage(r *request) (response, error) {
	return respondNoContent(r.services.Erasure.ExpungeMessage(r.Ctx, r.Caller, r.getAppRef(), r.getParam("message")))
}

func (a *API) expungeAttempt(r *request) (response, error) {
	return respondNoContent(r.services.Erasure.ExpungeResponse(r.Ctx, r.Caller, r.getAppRef(), r.getParam("message"), r.getParam("attempt")))
}

func (a *API) expungeMessages(r *request, in wire.BulkExpungeIn) (response, error) {
	found, err := r.services.Erasure.ExpungeMessages(r.Ctx, r.Caller, r.getAppRef(), in.IDs)
	if err != nil {
		return response{}, err
	}
	out := wire.BulkExpungeOut{Results: map[string]wire.ExpungeResult{}}
	for i, name := range in.IDs {
		out.Results[name] = wire.ExpungeResultNotFound
		if found[i] {
			out.Results[name] = wire.ExpungeResultExpunged
		}
	}
	return respond(http.StatusOK, out)
}

func (a *API) expungeAllMessages(r *request) (response, error) {
	task, err := r.services.Erasure.ExpungeAll(r.Ctx, r.Caller, r.getAppRef())
	return respondResult(http.StatusAccepted, task, err, toTaskOut)
}
