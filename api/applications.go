package api

import (
	"cmp"
	"net/http"

	"github.com/surehook/surehook/api/wire"
	"github.com/surehook/surehook/internal/model"
)

func (a *API) applicationRoutes() []route {
	return []route{
		get(basePath+"/app", a.listApplications),
		post(basePath+"/app", a.createApplication),
		get(appPath, a.getApplication),
		put(appPath, withMembers(a.putApplication)),
		patch(appPath, withBody(a.patchApplication)),
		remove(appPath, a.deleteApplication),
	}
}

func (a *API) listApplications(r *request) (response, error) {
	q := r.query()
	filter := model.ApplicationFilter{
		WithEndpoints:  q.getBool("exclude_apps_with_no_endpoints", false),
		NotAllDisabled: q.getBool("exclude_apps_with_disabled_endpoints", false),
	}
	return respondList(q, ascending, func(page model.PageRequest) (model.Page[model.Application], error) {
		return r.services.Applications.List(r.Ctx, r.Caller, filter, page)
	}, toApplicationOut)
}

func (a *API) createApplication(r *request) (response, error) {
	q := r.query()
	getIfExists := q.getBool("get_if_exists", false)
	in, err := decode[wire.ApplicationIn](r)
	if err := cmp.Or(q.err(), err); err != nil {
		return response{}, err
	}
	var app model.Application
	created := true
	if getIfExists {
		app, created, err = r.services.Applications.CreateOrGet(r.Ctx, r.Caller, toApplicationFields(in))
	} else {
		app, err = r.services.Applications.Create(r.Ctx, r.Caller, toApplicationFields(in))
	}
	if err != nil {
		return response{}, err
	}
	r.responseApp = model.CustomerApp(app.PublicID())
	return respond(getUpsertStatus(created), toApplicationOut(app))
}

func (a *API) getApplication(r *request) (response, error) {
	app, err := r.services.Applications.Get(r.Ctx, r.Caller, r.getAppRef())
	return respondResult(http.StatusOK, app, err, toApplicationOut)
}

func (a *API) putApplication(r *request, in wire.ApplicationIn, members bodyMembers) (response, error) {
	app, created, err := r.services.Applications.Put(r.Ctx, r.Caller, r.getAppRef(), valueOrZero(in.UID), func(fields *model.ApplicationFields) {
		stored := *fields
		*fields = toApplicationFields(in)
		keepIfAbsent(&fields.ContactEmails, stored.ContactEmails, members, "contactEmails")
	})
	return respondResult(getUpsertStatus(created), app, err, toApplicationOut)
}

func (a *API) patchApplication(r *request, in wire.ApplicationPatch) (response, error) {
	app, err := r.services.Applications.Update(r.Ctx, r.Caller, r.getAppRef(), func(fields *model.ApplicationFields) {
		setIfPresent(&fields.Name, in.Name)
		setOrClear(&fields.UID, in.UID)
		setLimit(&fields.ThrottleRate, in.RateLimit, in.ThrottleRate)
		setOrClear((*map[string]string)(&fields.Metadata), in.Metadata)
		setOrClear(&fields.ContactEmails, in.ContactEmails)
	})
	return respondResult(http.StatusOK, app, err, toApplicationOut)
}

func (a *API) deleteApplication(r *request) (response, error) {
	return respondNoContent(r.services.Applications.Delete(r.Ctx, r.Caller, r.getAppRef()))
}

func toApplicationFields(in wire.ApplicationIn) model.ApplicationFields {
	return model.ApplicationFields{
		Name: in.Name, UID: valueOrZero(in.UID), ThrottleRate: toLimit(cmp.Or(in.ThrottleRate, in.RateLimit)),
		Metadata: in.Metadata, ContactEmails: in.ContactEmails,
	}
}

func toApplicationOut(app model.Application) wire.ApplicationOut {
	return wire.ApplicationOut{
		ID: app.PublicID(), UID: nilIfZero(app.UID), Name: app.Name, Metadata: app.Metadata, ContactEmails: app.ContactEmails,
		ThrottleRate: nilIfZero(app.ThrottleRate), RateLimit: nilIfZero(app.ThrottleRate),
		CreatedAt: app.ID.Time(), UpdatedAt: app.UpdatedAt.UTC(),
	}
}
