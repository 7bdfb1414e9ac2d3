// Package console serves a tenant's pages. It shows an application through the portal's pages.
package console

import (
	"embed"
	"html/template"
	"slices"
	"time"

	"github.com/labstack/echo/v4"

	"github.com/surehook/surehook/internal/httpserver/admission"
	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/internal/model/access"
	"github.com/surehook/surehook/internal/model/apperr"
	"github.com/surehook/surehook/internal/model/id"
	"github.com/surehook/surehook/internal/service"
	"github.com/surehook/surehook/web/portal"
	"github.com/surehook/surehook/web/ui"
)

//go:embed templates
var Templates embed.FS

type handlers struct {
	*service.Services
	server    *ui.Server
	publicURL string
}

// Mount adds the console to server.
func Mount(server *ui.Server, services *service.Services, publicURL string) {
	const prefix = "/console/:tenant"
	h, portalRoutes := &handlers{services, server, publicURL}, portal.ListRoutes(services)
	server.Mount(prefix, h.serveShell, h.resolveTenant, h.listTenantRoutes())
	server.Mount(prefix+"/apps/:app", h.serveShell, h.resolveApplication, slices.Concat(portalRoutes, h.listApplicationRoutes()))
	server.Mount(prefix+"/operational", h.serveShell, h.resolveApplication, portalRoutes)
}

func (h *handlers) serveShell(c echo.Context) error {
	if _, isValid := id.Tenant.Parse(c.Param("tenant")); !isValid {
		return echo.ErrNotFound
	}
	return h.server.ServeShell(c, ui.Shell{Kind: "console", HomePath: h.server.RootPath + "/console/" + c.Param("tenant")})
}

func (h *handlers) resolveTenant(rc *ui.RequestContext) error {
	if rc.Caller.Actor.Kind != access.ActorConsole || rc.GetParam("tenant") != id.Tenant.Format(rc.Caller.Scope.Tenant) {
		return apperr.NewNotFound("console")
	}
	tenant, err := h.Tenants.Get(rc.Ctx, rc.Caller)
	if err != nil {
		return err
	}
	rc.ConsolePath = h.server.RootPath + "/console/" + rc.GetParam("tenant")
	rc.Site = ui.Site{Name: tenant.Name, Staging: tenant.Environment == model.Staging}
	rc.RenderLayout = func(content template.HTML) (template.HTML, error) {
		return h.server.Render("console-layout", layout{portal.Layout{RequestContext: rc, Content: content}})
	}
	return nil
}

func (h *handlers) resolveApplication(rc *ui.RequestContext) error {
	if err := h.resolveTenant(rc); err != nil {
		return err
	}
	app, err := h.Applications.Get(rc.Ctx, rc.Caller, rc.GetAppRef())
	if err != nil {
		return err
	}
	rc.App = app
	rc.AppPath = rc.BuildAppHref(app)
	return nil
}

type layout struct{ portal.Layout }

type menuGroup struct {
	Title string
	Links []ui.Link
}

func (l layout) Menu() []menuGroup {
	newLink := func(path, label, icon string) ui.Link { return l.NewLink(l.ConsolePath+path, label, icon) }
	apps, types := newLink("/apps", "Applications", "apps"), newLink("/event-types", "Event types", "tag")
	sources := newLink("/sources", "Inbound sources", "inbound")
	if l.App.Kind == model.Source {
		apps.Current = false
		sources.Current = true
	}
	types.Current = types.Current || l.CurrentPath() == l.ConsolePath+"/new-event-type"
	return []menuGroup{
		{"", []ui.Link{newLink("/overview", "Overview", "chart"), newLink("/failing", "Failing endpoints", "alert"), newLink("/dead-letters", "Dead letters", "inbox")}},
		{"Configure", []ui.Link{apps, types, sources, newLink("/operational", "Operational webhooks", "bell")}},
		{"Manage", []ui.Link{
			newLink("/keys", "API keys", "key"), newLink("/links", "Console access", "people"), newLink("/settings", "Settings", "sliders"),
			newLink("/audit", "Audit log", "list"), newLink("/start", "Get started", "flag"),
		}},
	}
}

// Role is the role of the caller's console link.
func (l layout) Role() model.Role {
	switch {
	case l.CanAdminister():
		return model.RoleAdmin
	case l.CanReplay():
		return model.RoleSupport
	default:
		return model.RoleViewer
	}
}

func (h *handlers) listTenantRoutes() []ui.Route {
	return []ui.Route{
		ui.Page("", h.redirectToHome),
		ui.Page("/start", h.showOnboarding),
		ui.Action("/start/application", h.createFirstApplication),
		ui.Action("/start/:app/endpoint", h.createFirstEndpoint),
		ui.Action("/start/:app/message", h.sendFirstMessage),
		ui.Page("/overview", h.showOverview),
		ui.Page("/failing", h.listFailing),
		ui.Page("/dead-letters", h.listDeadLetters),
		ui.Page("/search", h.showSearchResults),
		ui.Page("/apps", h.listApplications),
		ui.Action("/apps", h.createApplication),
		ui.Page("/sources", h.listSources),
		ui.Action("/sources", h.createSource),

		ui.Page("/event-types", h.listEventTypes),
		ui.Page("/new-event-type", h.showNewEventType),
		ui.Action("/event-types", h.createEventType).WithClass(admission.ClassCompute),
		ui.Page("/event-types/:type", portal.NewEventTypeHandler(h.Services, "event-type")),
		ui.Action("/event-types/:type", h.saveEventType).WithClass(admission.ClassCompute),

		ui.Page("/keys", h.listKeys),
		ui.Action("/keys", h.createKey),
		ui.Action("/keys/:key/revoke", h.revokeKey),
		ui.Page("/links", h.listLinks),
		ui.Action("/links", h.createLink),
		ui.Action("/links/:link/revoke", h.revokeLink),

		ui.Page("/settings", h.showSettings),
		ui.Action("/settings/delivery", h.saveSettings),
		ui.Action("/settings/branding", h.saveBranding),
		ui.Page("/audit", h.listAudit),
		ui.Fragment("/audit.csv", h.downloadAudit).WithTimeout(10 * time.Minute).WithClass(admission.ClassExport),
	}
}

func (h *handlers) listApplicationRoutes() []ui.Route {
	return []ui.Route{
		ui.Page("/settings", h.showApplicationSettings),
		ui.Action("/settings", h.saveApplication),
		ui.Action("/portal-link", h.createPortalLink),
		ui.Action("/delete", h.deleteApplication),
		ui.Page("/ingest", h.showSource),
		ui.Action("/ingest/reveal", h.revealSourceURL),
		ui.Action("/ingest/rotate-token", h.rotateSourceToken),
		ui.Action("/ingest/rotate-secret", h.rotateSourceSecret),
	}
}
