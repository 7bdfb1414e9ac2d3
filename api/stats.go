package api

import (
	"net/http"

	"github.com/surehook/surehook/api/wire"
)

func (a *API) getEndpointStats(r *request) (response, error) {
	q := r.query()
	period := q.getPeriod("since", "until")
	if err := q.err(); err != nil {
		return response{}, err
	}
	counts, err := r.services.History.GetDeliveryStats(r.Ctx, r.Caller, r.getEndpointRef(), period)
	if err != nil {
		return response{}, err
	}
	return respond(http.StatusOK, wire.EndpointStats{
		Success: counts.Succeeded, Pending: counts.Pending, Fail: counts.Failed, Sending: counts.Sending, Canceled: counts.Canceled,
	})
}

func (a *API) getEndpointAttemptStats(r *request) (response, error) {
	q := r.query()
	period := q.getPeriod("since", "until")
	if err := q.err(); err != nil {
		return response{}, err
	}
	counts, err := r.services.History.GetAttemptStats(r.Ctx, r.Caller, r.getEndpointRef(), period)
	if err != nil {
		return response{}, err
	}
	// Only deliveries are canceled: an attempt that has begun succeeds or fails.
	return respond(http.StatusOK, wire.AttemptStats{Success: counts.Succeeded, Fail: counts.Failed})
}
