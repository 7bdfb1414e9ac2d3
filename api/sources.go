package api

import (
	"cmp"
	"net/http"
	"slices"

	"github.com/surehook/surehook/api/wire"
	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/internal/model/apperr"
	"github.com/surehook/surehook/internal/model/providers"
	"github.com/surehook/surehook/internal/service/sources"
)

const (
	sourcesPath = "/ingest" + basePath + "/source"
	sourcePath  = sourcesPath + "/:source"
)

func (a *API) sourceRoutes() []route {
	routes := []route{
		get(sourcesPath, a.listSources),
		post(sourcesPath, withBody(a.createSource)),
		get(sourcePath, a.getSource),
		put(sourcePath, withMembers(a.putSource)),
		remove(sourcePath, a.deleteSource),
		post(sourcePath+"/token/rotate", withBody(a.rotateSourceToken)),
		post(sourcePath+"/secret/rotate", withBody(a.rotateSourceSecret)),
		post(sourcePath+"/dashboard", withBody(a.createSourcePortalAccess)),
		post(sourcePath+"/dashboard/expire-all", withBody(a.expirePortalTokens)),
	}
	// A source is stored as an application, and shares these routes with it.
	const endpoint, message = "/endpoint/:endpoint", "/msg/:message"
	shared := []string{
		"/endpoint", endpoint, endpoint + "/secret", endpoint + "/secret/rotate", endpoint + "/secret/previous", endpoint + "/headers",
		endpoint + "/auth", endpoint + "/msg", endpoint + "/stats", endpoint + "/recover", endpoint + "/replay-missing", endpoint + "/bulk-replay",
		"/msg", message, message + "/content", message + "/endpoint", message + "/attempt/:attempt", message + endpoint + "/resend",
		"/attempt" + endpoint, "/attempt" + message, "/dead-letter", endpoint + "/blocked", message + endpoint + "/skip",
	}
	return append(routes, rebaseRoutes(slices.Concat(a.endpointRoutes(), a.historyRoutes(), a.replayRoutes(), a.erasureRoutes()), sourcePath, shared...)...)
}

func (a *API) listSources(r *request) (response, error) {
	return respondList(r.query(), descending, func(pageRequest model.PageRequest) (model.Page[sources.Source], error) {
		page, err := r.services.Sources.List(r.Ctx, r.Caller, pageRequest)
		if err == nil {
			page.Items, err = a.withIngestURLs(r, page.Items...)
		}
		return page, err
	}, toSourceOut)
}

func (a *API) createSource(r *request, in wire.SourceIn) (response, error) {
	fields, err := toSourceFields(in)
	if err != nil {
		return response{}, err
	}
	fields.Provider = cmp.Or(fields.Provider, providers.None)
	source, err := r.services.Sources.Create(r.Ctx, r.Caller, fields)
	if err != nil {
		return response{}, err
	}
	r.responseApp = model.SourceApp(source.PublicID())
	return respond(http.StatusCreated, toSourceOut(source))
}

func (a *API) getSource(r *request) (response, error) {
	source, err := r.services.Sources.Get(r.Ctx, r.Caller, r.getParam("source"))
	if err != nil {
		return response{}, err
	}
	return a.respondSource(r, source)
}

func (a *API) respondSource(r *request, source sources.Source) (response, error) {
	shown, err := a.withIngestURLs(r, source)
	if err != nil {
		return response{}, err
	}
	return respond(http.StatusOK, toSourceOut(shown[0]))
}

// withIngestURLs adds the ingest URLs if the caller may read them. Svix's clients expect them in every response.
func (a *API) withIngestURLs(r *request, found ...sources.Source) ([]sources.Source, error) {
	revealed, err := r.services.Sources.RevealURLs(r.Ctx, r.Caller, found...)
	if apperr.Is(err, apperr.Forbidden) {
		return found, nil
	}
	return revealed, err
}

func (a *API) putSource(r *request, in wire.SourceIn, members bodyMembers) (response, error) {
	fields, err := toSourceFields(in)
	if err != nil {
		return response{}, err
	}
	if fields.Provider == "" {
		// Put reports any other error.
		if old, err := r.services.Sources.Get(r.Ctx, r.Caller, r.getParam("source")); err == nil && toSourceType(old.Provider) != wire.SourceTypeGenericWebhook {
			return response{}, apperr.NewInvalidField("provider", "is required to change the source from %s; none would verify nothing", old.Provider)
		}
	}
	configMembers, err := decodeJSON[bodyMembers](members["config"])
	if err != nil {
		return response{}, err
	}
	fields.KeepOptions = func(options *providers.Options, stored providers.Options) {
		keepSourceOptions(options, stored, configMembers)
	}
	source, created, err := r.services.Sources.Put(r.Ctx, r.Caller, r.getParam("source"), fields, providers.None)
	if err != nil {
		return response{}, err
	}
	if created {
		return respond(http.StatusCreated, toSourceOut(source))
	}
	return a.respondSource(r, source)
}

func (a *API) deleteSource(r *request) (response, error) {
	return respondNoContent(r.services.Sources.Delete(r.Ctx, r.Caller, r.getParam("source")))
}

func (a *API) rotateSourceToken(r *request, in wire.SourceTokenRotateIn) (response, error) {
	source, err := r.services.Sources.RotateToken(r.Ctx, r.Caller, r.getParam("source"), in.GracePeriodSeconds)
	if err != nil {
		return response{}, err
	}
	return respond(http.StatusOK, wire.SourceTokenOut{IngestURL: source.IngestURL})
}

func (a *API) rotateSourceSecret(r *request, in wire.SourceSecretRotateIn) (response, error) {
	_, err := r.services.Sources.RotateSecret(r.Ctx, r.Caller, r.getParam("source"), in.Secret, in.GracePeriodSeconds)
	return respondNoContent(err)
}

// createSourcePortalAccess rejects the fields that apply only to an application's portal link.
func (a *API) createSourcePortalAccess(r *request, _ wire.SourcePortalAccessIn) (response, error) {
	return withBody(a.createPortalAccess)(r)
}
