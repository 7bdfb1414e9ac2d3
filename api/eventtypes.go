package api

import (
	"encoding/json/jsontext"
	"net/http"
	"slices"
	"time"

	"github.com/surehook/surehook/api/wire"
	"github.com/surehook/surehook/internal/lists"
	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/internal/service/catalog"
)

const importTimeout = 30 * time.Second

func (a *API) eventTypeRoutes() []route {
	const collectionPath, itemPath = basePath + "/event-type", basePath + "/event-type/:name"
	return []route{
		get(collectionPath, a.listEventTypes),
		post(collectionPath, withBody(a.createEventType)),
		get(itemPath, a.getEventType),
		put(itemPath, withBody(a.putEventType)),
		patch(itemPath, withBody(a.patchEventType)),
		remove(itemPath, a.deleteEventType),
		{method: http.MethodPost, path: collectionPath + "/import/openapi", handle: withBody(a.importEventTypes), timeout: importTimeout, ownIdempotency: true},
	}
}

func (a *API) listEventTypes(r *request) (response, error) {
	q := r.query()
	filter := catalog.Filter{WithArchived: q.getBool("include_archived", false), WithSchemas: q.getBool("with_content", false)}
	if status := q.getString("archive_status"); status != "" {
		q.check("archive_status", model.CheckChoice(status, "active", "archived", "all"))
		filter.WithArchived = status != "active"
		filter.ExcludeActive = status == "archived"
	}
	return respondList(q, ascending, func(page model.PageRequest) (model.Page[model.EventType], error) {
		return r.services.Catalog.List(r.Ctx, r.Caller, filter, page)
	}, toEventTypeOut)
}

func (a *API) createEventType(r *request, in wire.EventTypeIn) (response, error) {
	eventType, err := r.services.Catalog.Create(r.Ctx, r.Caller, in.Name, toEventTypeFields(wire.EventTypePut{
		Description: in.Description, Archived: in.Archived, Deprecated: in.Deprecated,
		Schemas: in.Schemas, FeatureFlags: in.FeatureFlags, GroupName: in.GroupName,
	}))
	return respondResult(http.StatusCreated, eventType, err, toEventTypeOut)
}

func (a *API) getEventType(r *request) (response, error) {
	eventType, err := r.services.Catalog.Get(r.Ctx, r.Caller, r.getParam("name"))
	return respondResult(http.StatusOK, eventType, err, toEventTypeOut)
}

func (a *API) putEventType(r *request, in wire.EventTypePut) (response, error) {
	eventType, created, err := r.services.Catalog.Put(r.Ctx, r.Caller, r.getParam("name"), toEventTypeFields(in))
	return respondResult(getUpsertStatus(created), eventType, err, toEventTypeOut)
}

func (a *API) patchEventType(r *request, in wire.EventTypePatch) (response, error) {
	eventType, err := r.services.Catalog.Update(r.Ctx, r.Caller, r.getParam("name"), func(fields *catalog.Fields) {
		setIfPresent(&fields.Description, in.Description)
		setIfPresent(&fields.Archived, in.Archived)
		setIfPresent(&fields.Deprecated, in.Deprecated)
		setOrClear((*map[string]jsontext.Value)(&fields.Schemas), in.Schemas)
		setOrClear(&fields.FeatureFlags, in.FeatureFlags)
		setOrClear(&fields.GroupName, in.GroupName)
	})
	return respondResult(http.StatusOK, eventType, err, toEventTypeOut)
}

func (a *API) deleteEventType(r *request) (response, error) {
	q := r.query()
	erase := q.getBool("expunge", false)
	if err := q.err(); err != nil {
		return response{}, err
	}
	if erase {
		return respondNoContent(r.services.Catalog.Erase(r.Ctx, r.Caller, r.getParam("name")))
	}
	return respondNoContent(r.services.Catalog.Archive(r.Ctx, r.Caller, r.getParam("name")))
}

// importEventTypes parses the document before the Idempotency-Key's transaction begins, because parsing can be slow.
func (a *API) importEventTypes(r *request, in wire.EventTypeImportIn) (response, error) {
	document, err := r.services.Catalog.ReadOpenAPI(r.Ctx, r.Caller, in.Spec, valueOrZero(in.SpecRaw))
	if err != nil {
		return response{}, err
	}
	options := catalog.ImportOptions{DryRun: valueOrZero(in.DryRun), ReplaceAll: valueOrZero(in.ReplaceAll)}
	return a.handleOnce(route{handle: func(r *request) (response, error) {
		changed, err := r.services.Catalog.Import(r.Ctx, r.Caller, document, options)
		if err != nil {
			return response{}, err
		}
		result := wire.EventTypeImportResult{Modified: lists.Map(changed, func(t model.EventType) string { return t.Name })}
		if options.DryRun {
			result.ToModify = lists.Map(slices.DeleteFunc(changed, func(t model.EventType) bool { return t.Archived }), toImportedEventType)
		}
		return respond(http.StatusOK, wire.EventTypeImportOut{Data: result})
	}}, r)
}

func toImportedEventType(t model.EventType) wire.ImportedEventType {
	return wire.ImportedEventType{
		Name: t.Name, Description: t.Description, Deprecated: t.Deprecated,
		Schemas: catalog.DecodeSchemas(t), FeatureFlags: t.FeatureFlags, GroupName: nilIfZero(t.GroupName),
	}
}

func toEventTypeFields(in wire.EventTypePut) catalog.Fields {
	return catalog.Fields{
		Description: in.Description, Archived: valueOrZero(in.Archived), Deprecated: valueOrZero(in.Deprecated),
		Schemas: in.Schemas, FeatureFlags: in.FeatureFlags, GroupName: valueOrZero(in.GroupName),
	}
}

func toEventTypeOut(t model.EventType) wire.EventTypeOut {
	return wire.EventTypeOut{
		Name: t.Name, Description: t.Description, Archived: t.Archived, Deprecated: t.Deprecated,
		Schemas: catalog.DecodeSchemas(t), FeatureFlags: t.FeatureFlags, GroupName: nilIfZero(t.GroupName),
		CreatedAt: t.CreatedAt.UTC(), UpdatedAt: t.UpdatedAt.UTC(),
	}
}
