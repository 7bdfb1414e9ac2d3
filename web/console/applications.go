package console

import (
	"github.com/surehook/surehook/internal/lists"
	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/internal/model/id"
	"github.com/surehook/surehook/internal/service/history"
	"github.com/surehook/surehook/internal/service/portalaccess"
	"github.com/surehook/surehook/web/ui"
)

type applicationRow struct {
	model.Application
	Endpoints model.EndpointCount
}

func (h *handlers) listApplications(rc *ui.RequestContext) error {
	found, err := h.Applications.List(rc.Ctx, rc.Caller, model.ApplicationFilter{}, rc.Form.GetDescendingPage())
	if err != nil {
		return err
	}
	counts, err := h.Endpoints.CountByApplication(rc.Ctx, rc.Caller, lists.Map(found.Items, func(app model.Application) id.ID { return app.ID }))
	if err != nil {
		return err
	}
	list := ui.NewListing[applicationRow](rc, found, nil)
	for i, app := range found.Items {
		list.Rows = append(list.Rows, applicationRow{app, counts[i]})
	}
	return rc.RenderPage("applications", list)
}

func (h *handlers) createApplication(rc *ui.RequestContext) error {
	app, err := h.Applications.Create(rc.Ctx, rc.Caller, model.ApplicationFields{Name: rc.Form.GetText("name"), UID: rc.Form.GetText("uid")})
	return rc.RespondResultAt(err, "Application created.", rc.BuildAppHref(app)+"/endpoints")
}

func (h *handlers) showApplicationSettings(rc *ui.RequestContext) error {
	return rc.RenderPage("application-settings", rc)
}

func (h *handlers) saveApplication(rc *ui.RequestContext) error {
	rate := rc.Form.GetInt("throttleRate")
	if err := rc.Form.Err(); err != nil {
		return err
	}
	_, err := h.Applications.Update(rc.Ctx, rc.Caller, rc.GetAppRef(), func(f *model.ApplicationFields) {
		f.Name, f.UID = rc.Form.GetText("name"), rc.Form.GetText("uid")
		f.ThrottleRate = rate
		f.ContactEmails = rc.Form.GetList("contactEmails")
	})
	return rc.RespondResult(err, "Saved.")
}

func (h *handlers) deleteApplication(rc *ui.RequestContext) error {
	const notice = "Deleted. Its data is being erased."
	if rc.App.Kind == model.Source {
		return rc.RespondResultAt(h.Sources.Delete(rc.Ctx, rc.Caller, rc.App.PublicID()), notice, rc.ConsolePath+"/sources")
	}
	return rc.RespondResultAt(h.Applications.Delete(rc.Ctx, rc.Caller, rc.GetAppRef()), notice, rc.ConsolePath+"/apps")
}

func (h *handlers) createPortalLink(rc *ui.RequestContext) error {
	request := portalaccess.Request{Lifetime: rc.Form.GetDuration("expiry"), ReadOnly: rc.Form.Has("readOnly")}
	if err := rc.Form.Err(); err != nil {
		return err
	}
	link, err := h.PortalAccess.CreateToken(rc.Ctx, rc.Caller, rc.GetAppRef(), request)
	if err != nil {
		return err
	}
	return rc.RenderFragment("one-time-secret", oneTimeSecret{"Portal link created", link.URL, "Whoever has this link can open this portal until the link expires."})
}

func (h *handlers) showSearchResults(rc *ui.RequestContext) error {
	found, err := h.History.Search(rc.Ctx, rc.Caller, rc.Form.GetText("q"))
	if err != nil {
		return err
	}
	return rc.RenderPage("search", struct {
		*ui.RequestContext
		history.SearchResults
	}{rc, found})
}
