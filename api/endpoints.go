package api

import (
	"cmp"
	"net/http"
	"slices"
	"time"

	"github.com/surehook/surehook/api/wire"
	"github.com/surehook/surehook/internal/httpserver"
	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/internal/model/id"
	"github.com/surehook/surehook/internal/service/endpoints"
)

func (a *API) endpointRoutes() []route {
	const operationalPath = basePath + "/operational-webhook"
	routes := []route{
		get(endpointPath+"/auth", a.getEndpointAuth),
		put(endpointPath+"/auth", withBody(a.putEndpointAuth)),
		remove(endpointPath+"/auth", a.deleteEndpointAuth),
		postQuery(basePath+"/filter/test", withBody(a.testFilter)),
		{method: http.MethodPost, path: endpointPath + "/verify", handle: a.verifyEndpoint, timeout: endpoints.MaxChallengeTime + httpserver.DefaultTimeout, ownIdempotency: true},
	}
	for _, collectionPath := range []string{appPath + "/endpoint", operationalPath + "/endpoint"} {
		itemPath := collectionPath + "/:endpoint"
		routes = append(routes,
			get(collectionPath, a.listEndpoints),
			post(collectionPath, withBody(a.createEndpoint)),
			get(itemPath, a.getEndpoint),
			put(itemPath, withMembers(a.putEndpoint)),
			patch(itemPath, withMembers(a.patchEndpoint)),
			remove(itemPath, a.deleteEndpoint),
			get(itemPath+"/secret", a.getSecret),
			post(itemPath+"/secret/rotate", withBody(a.rotateSecret)),
			remove(itemPath+"/secret/previous", a.revokeOldSecrets),
			get(itemPath+"/headers", a.getHeaders),
			put(itemPath+"/headers", withMembers(a.putHeaders)),
			patch(itemPath+"/headers", withBody(a.patchHeaders)),
		)
	}
	return append(routes, rebaseRoutes(slices.Concat(a.historyRoutes(), a.replayRoutes()), operationalPath, "/endpoint/:endpoint/msg", "/endpoint/:endpoint/recover")...)
}

func (a *API) listEndpoints(r *request) (response, error) {
	return respondList(r.query(), descending, func(page model.PageRequest) (model.Page[model.Endpoint], error) {
		return r.services.Endpoints.List(r.Ctx, r.Caller, r.getAppRef(), page)
	}, a.toEndpointOut)
}

func (a *API) createEndpoint(r *request, in wire.EndpointIn) (response, error) {
	fields := toEndpointFields(wire.EndpointPut{
		URL: in.URL, UID: in.UID, Description: in.Description, Metadata: in.Metadata, ContactEmails: in.ContactEmails,
		EventTypes: in.EventTypes, FilterTypes: in.FilterTypes, Channels: in.Channels, Filter: in.Filter,
		Format: in.Format, Ordering: in.Ordering, ThrottleRate: in.ThrottleRate, RateLimit: in.RateLimit, MaxConcurrency: in.MaxConcurrency,
		Disabled: in.Disabled, Paused: in.Paused, PausedUntil: in.PausedUntil,
	})
	endpoint, err := r.services.Endpoints.Create(r.Ctx, r.Caller, r.getAppRef(), fields, endpoints.InitialCredentials{
		Secret: in.Secret, Headers: in.Headers, SensitiveHeaders: in.SensitiveHeaders,
	})
	return respondResult(http.StatusCreated, endpoint, err, a.toEndpointOut)
}

func (a *API) getEndpoint(r *request) (response, error) {
	endpoint, err := r.services.Endpoints.Get(r.Ctx, r.Caller, r.getEndpointRef())
	return respondResult(http.StatusOK, endpoint, err, a.toEndpointOut)
}

func (a *API) putEndpoint(r *request, in wire.EndpointPut, members bodyMembers) (response, error) {
	endpoint, created, err := r.services.Endpoints.Put(r.Ctx, r.Caller, r.getEndpointRef(), valueOrZero(in.UID), func(fields *endpoints.Fields) {
		stored := *fields
		*fields = toEndpointFields(in)
		keepEndpointExtensions(fields, stored, members, r.getAppRef().Kind)
	})
	return respondResult(getUpsertStatus(created), endpoint, err, a.toEndpointOut)
}

// keepEndpointExtensions restores the absent fields that Svix's clients lack for an endpoint of this kind of application.
func keepEndpointExtensions(fields *endpoints.Fields, stored endpoints.Fields, members bodyMembers, kind model.AppKind) {
	keepIfAbsent(&fields.ContactEmails, stored.ContactEmails, members, "contactEmails")
	keepIfAbsent(&fields.Filter, stored.Filter, members, "filter")
	keepIfAbsent(&fields.Format, stored.Format, members, "format")
	keepIfAbsent(&fields.Ordering, stored.Ordering, members, "ordering")
	keepIfAbsent(&fields.MaxConcurrency, stored.MaxConcurrency, members, "maxConcurrency")
	if !fields.Paused {
		keepIfAbsent(&fields.Paused, stored.Paused, members, "paused")
	}
	if fields.Paused {
		keepIfAbsent(&fields.PausedUntil, stored.PausedUntil, members, "pausedUntil")
	}
	if kind == model.Source {
		keepIfAbsent(&fields.EventTypes, stored.EventTypes, members, "eventTypes", "filterTypes")
		keepIfAbsent(&fields.Channels, stored.Channels, members, "channels")
	}
}

func (a *API) patchEndpoint(r *request, in wire.EndpointPatch, members bodyMembers) (response, error) {
	if members.isNull("format") {
		in.Format = new(wire.FormatRaw)
	}
	if members.isNull("ordering") {
		in.Ordering = new(wire.OrderingNone)
	}
	if members.isNull("paused") {
		in.Paused = new(false)
	}
	endpoint, err := r.services.Endpoints.Update(r.Ctx, r.Caller, r.getEndpointRef(), func(fields *endpoints.Fields) {
		setIfPresent(&fields.URL, in.URL)
		setOrClear(&fields.UID, in.UID)
		setOrClear(&fields.Description, in.Description)
		setOrClear((*map[string]string)(&fields.Metadata), in.Metadata)
		setOrClear(&fields.ContactEmails, in.ContactEmails)
		setOrClear(&fields.EventTypes, in.FilterTypes)
		setOrClear(&fields.EventTypes, in.EventTypes)
		setOrClear(&fields.Channels, in.Channels)
		setOrClear(&fields.Filter, in.Filter)
		setIfPresent(&fields.Format, (*model.Format)(in.Format))
		setIfPresent(&fields.Ordering, (*model.Ordering)(in.Ordering))
		setLimit(&fields.ThrottleRate, in.RateLimit, in.ThrottleRate)
		setLimit(&fields.MaxConcurrency, in.MaxConcurrency)
		setIfPresent(&fields.Disabled, in.Disabled)
		if in.Paused != nil && !*in.Paused {
			fields.PausedUntil = time.Time{}
		}
		setOrClear(&fields.PausedUntil, in.PausedUntil)
		setPaused(fields, in.Paused)
	})
	return respondResult(http.StatusOK, endpoint, err, a.toEndpointOut)
}

func (a *API) deleteEndpoint(r *request) (response, error) {
	return respondNoContent(r.services.Endpoints.Delete(r.Ctx, r.Caller, r.getEndpointRef()))
}

// verifyEndpoint sends the challenge before the Idempotency-Key's transaction begins, so that it holds no connection.
func (a *API) verifyEndpoint(r *request) (response, error) {
	failure, err := r.services.Endpoints.Verify(r.Ctx, r.Caller, r.getEndpointRef())
	if err != nil {
		return response{}, err
	}
	return a.handleOnce(route{handle: func(*request) (response, error) {
		return respond(http.StatusOK, wire.VerifyOut{Verified: failure == "", Cause: nilIfZero(failure)})
	}}, r)
}

func (a *API) testFilter(r *request, in wire.FilterTestIn) (response, error) {
	result, err := r.services.Endpoints.TestFilter(r.Ctx, r.Caller, in.Filter, model.Message{EventType: in.EventType, Channels: in.Channels, Payload: in.Payload})
	if err != nil {
		return response{}, err
	}
	return respond(http.StatusOK, wire.FilterTestOut{Matches: result.Matches, Error: nilIfZero(result.Failure)})
}

func toEndpointFields(in wire.EndpointPut) endpoints.Fields {
	fields := endpoints.Fields{
		URL: in.URL, UID: valueOrZero(in.UID), Description: valueOrZero(in.Description), Metadata: in.Metadata, ContactEmails: in.ContactEmails,
		EventTypes: in.EventTypes, Channels: in.Channels, Filter: valueOrZero(in.Filter),
		Format: model.Format(valueOrZero(in.Format)), Ordering: model.Ordering(valueOrZero(in.Ordering)),
		ThrottleRate: toLimit(cmp.Or(in.ThrottleRate, in.RateLimit)), MaxConcurrency: toLimit(in.MaxConcurrency),
		Disabled: valueOrZero(in.Disabled), PausedUntil: valueOrZero(in.PausedUntil),
	}
	if in.EventTypes == nil {
		fields.EventTypes = in.FilterTypes
	}
	setPaused(&fields, in.Paused)
	return fields
}

// setPaused treats pausedUntil without paused as a request to pause.
func setPaused(fields *endpoints.Fields, paused *bool) {
	fields.Paused = fields.Paused || !fields.PausedUntil.IsZero()
	setIfPresent(&fields.Paused, paused)
}

func (a *API) toEndpointOut(e model.Endpoint) wire.EndpointOut {
	out := wire.EndpointOut{
		ID: id.Endpoint.Format(e.ID), UID: nilIfZero(e.UID), URL: e.URL, Description: e.Description, Version: 1,
		Metadata: e.Metadata, ContactEmails: e.ContactEmails,
		EventTypes: e.EventTypes, FilterTypes: e.EventTypes, Channels: e.Channels, Filter: nilIfZero(e.Filter),
		Format: wire.Format(e.Format), Ordering: wire.Ordering(e.Ordering),
		ThrottleRate: nilIfZero(e.ThrottleRate), RateLimit: nilIfZero(e.ThrottleRate), MaxConcurrency: nilIfZero(e.MaxConcurrency),
		Disabled: e.Disabled(), DisabledReason: nilIfZero(wire.DisabledReason(e.DisabledReason)), DisabledAt: nilIfZeroTime(e.DisabledAt),
		FailingSince: nilIfZeroTime(e.Health.FailingSince), VerifiedAt: nilIfZeroTime(e.VerifiedAt),
		CreatedAt: e.ID.Time(), UpdatedAt: e.UpdatedAt.UTC(),
	}
	if e.Pause.Active(a.services.Clock.Now()) {
		out.Paused = true
		out.PausedUntil = nilIfZeroTime(e.Pause.Until)
	}
	return out
}
