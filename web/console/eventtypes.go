package console

import (
	"cmp"
	"encoding/json"

	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/internal/service/catalog"
	"github.com/surehook/surehook/web/portal"
	"github.com/surehook/surehook/web/ui"
)

func (h *handlers) listEventTypes(rc *ui.RequestContext) error {
	found, err := h.Catalog.List(rc.Ctx, rc.Caller, catalog.Filter{WithArchived: true}, rc.Form.GetAscendingPage(model.DefaultPageSize))
	if err != nil {
		return err
	}
	return rc.RenderPage("event-types", ui.NewListing(rc, found, found.Items))
}

func (h *handlers) showNewEventType(rc *ui.RequestContext) error {
	return rc.RenderPage("event-type", portal.EventTypePage{RequestContext: rc})
}

// readEventType replaces only the schema version that the form names.
func readEventType(f *ui.Form, fields *catalog.Fields) {
	fields.Description = f.GetText("description")
	fields.FeatureFlags = f.GetList("featureFlags")
	fields.Deprecated, fields.Archived = f.Has("deprecated"), f.Has("archived")
	version := cmp.Or(f.GetText("version"), "1")
	if fields.Schemas == nil {
		fields.Schemas = catalog.Schemas{}
	}
	delete(fields.Schemas, version)
	if f.GetText("schemas") != "" {
		fields.Schemas[version] = json.RawMessage(f.GetText("schemas"))
	}
}

func (h *handlers) createEventType(rc *ui.RequestContext) error {
	var fields catalog.Fields
	readEventType(&rc.Form, &fields)
	_, err := h.Catalog.Create(rc.Ctx, rc.Caller, rc.Form.GetText("name"), fields)
	return rc.RespondResultAt(err, "Event type created.", rc.ConsolePath+"/event-types")
}

func (h *handlers) saveEventType(rc *ui.RequestContext) error {
	_, err := h.Catalog.Update(rc.Ctx, rc.Caller, rc.GetParam("type"), func(fields *catalog.Fields) { readEventType(&rc.Form, fields) })
	return rc.RespondResult(err, "Event type saved.")
}
