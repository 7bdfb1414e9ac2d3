// Package portal serves the pages of one application: its endpoints, messages and event catalog. The console mounts
// them too.
package portal

import (
	"context"
	"embed"
	"html/template"
	"net/http"
	"slices"

	"github.com/labstack/echo/v4"

	"github.com/surehook/surehook/internal/httpserver"
	"github.com/surehook/surehook/internal/httpserver/admission"
	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/internal/model/access"
	"github.com/surehook/surehook/internal/model/apperr"
	"github.com/surehook/surehook/internal/model/id"
	"github.com/surehook/surehook/internal/service"
	"github.com/surehook/surehook/internal/service/endpoints"
	"github.com/surehook/surehook/internal/service/tenants"
	"github.com/surehook/surehook/web/ui"
)

//go:embed templates
var Templates embed.FS

// maxAnonymousQueries leaves the remaining database connections to authenticated requests.
const maxAnonymousQueries = 2

// portal handles what precedes a page's handler: the shell, the logo and the authorization of the path.
type portal struct {
	*service.Services
	server *ui.Server
	// anonymousSlots is a semaphore for the queries of requests without a token.
	anonymousSlots chan struct{}
}

// Mount adds the portal to server.
func Mount(server *ui.Server, services *service.Services) {
	p := portal{services, server, make(chan struct{}, maxAnonymousQueries)}
	server.Router.GET("/logo/:tenant/:version", p.serveLogo)
	server.Mount("/portal/:app", p.serveShell, p.resolveApplication, ListRoutes(services))
}

func (p portal) resolveApplication(rc *ui.RequestContext) error {
	if rc.Caller.Actor.Kind != access.ActorPortal {
		return apperr.NewNotFound("application")
	}
	app, err := p.Applications.Get(rc.Ctx, rc.Caller, rc.GetAppRef())
	if err != nil {
		return err
	}
	branding, err := p.Tenants.GetBrandingSummary(rc.Ctx, app.ID)
	if err != nil {
		return err
	}
	rc.App = app
	rc.AppPath = p.server.RootPath + "/portal/" + app.PublicID()
	rc.Site = p.newSite(branding)
	rc.RenderLayout = func(content template.HTML) (template.HTML, error) {
		return p.server.Render("portal-layout", Layout{rc, content})
	}
	return nil
}

// Layout is the data of a layout template.
type Layout struct {
	*ui.RequestContext
	Content template.HTML
}

// AppTabs are the links to the application's pages.
func (l Layout) AppTabs() []ui.Link {
	newTab := func(path, label string) ui.Link { return l.NewLink(l.AppPath+path, label, "") }
	tabs := []ui.Link{newTab("/endpoints", "Endpoints"), newTab("/messages", "Messages")}
	if l.App.Kind != model.Source {
		tabs = append(tabs, newTab("/catalog", "Event catalog"))
	} else if l.ConsolePath != "" {
		tabs = slices.Insert(tabs, 0, newTab("/ingest", "Ingest"))
	}
	if l.ConsolePath != "" && l.App.Kind != model.Operational {
		tabs = append(tabs, newTab("/settings", "Settings"))
	}
	return tabs
}

func (p portal) newSite(branding tenants.BrandingSummary) ui.Site {
	site := ui.Site{Name: branding.Name, Staging: branding.Environment == model.Staging}
	if branding.LogoVersion != "" {
		site.Logo = p.server.RootPath + "/logo/" + id.Tenant.Format(branding.Tenant) + "/" + branding.LogoVersion
	}
	return site
}

// runAnonymousQuery runs query while it holds one of slots.
func runAnonymousQuery[T any](c echo.Context, slots chan struct{}, query func(context.Context) (T, error)) (zero T, _ error) {
	ctx, cancel := context.WithTimeout(c.Request().Context(), httpserver.DefaultTimeout)
	defer cancel()
	select {
	case slots <- struct{}{}:
		defer func() { <-slots }()
		return query(ctx)
	case <-ctx.Done():
		return zero, apperr.New(apperr.Unavailable, "no slot for an anonymous query within %s (max %d)", httpserver.DefaultTimeout, cap(slots))
	}
}

func (p portal) serveShell(c echo.Context) error {
	app, isValid := id.Application.Parse(c.Param("app"))
	if !isValid {
		app, isValid = id.Source.Parse(c.Param("app"))
	}
	if !isValid {
		return echo.ErrNotFound
	}
	branding, err := runAnonymousQuery(c, p.anonymousSlots, func(ctx context.Context) (tenants.BrandingSummary, error) {
		return p.Tenants.GetBrandingSummary(ctx, app)
	})
	// A deleted application gets an unbranded shell, which then reports an expired link.
	if err != nil && !apperr.Is(err, apperr.NotFound) {
		return err
	}
	return p.server.ServeShell(c, ui.Shell{
		Kind: "portal", HomePath: p.server.RootPath + "/portal/" + c.Param("app"), Site: p.newSite(branding),
		Palette: buildPaletteCSS(branding.Color), EmbedOrigins: branding.EmbedOrigins,
	})
}

func (p portal) serveLogo(c echo.Context) error {
	logo, err := runAnonymousQuery(c, p.anonymousSlots, func(ctx context.Context) (model.Image, error) {
		return p.Tenants.GetLogo(ctx, c.Param("tenant"), c.Param("version"))
	})
	if err != nil {
		return err
	}
	header := c.Response().Header()
	header.Set("Cache-Control", ui.CacheImmutable)
	// The sandbox prevents a directly opened SVG from running a script in this origin.
	header.Set("Content-Security-Policy", "default-src 'none'; style-src 'unsafe-inline'; sandbox")
	return c.Blob(http.StatusOK, logo.MediaType, logo.Content)
}

type handlers struct{ *service.Services }

// ListRoutes returns the routes below an application.
func ListRoutes(services *service.Services) []ui.Route {
	const endpoint, message = "/endpoints/:endpoint", "/messages/:message"
	h := &handlers{services}
	return []ui.Route{
		ui.Page("", func(rc *ui.RequestContext) error { return rc.Redirect(rc.AppPath + "/endpoints") }),
		ui.Page("/endpoints", h.listEndpoints),
		ui.Page("/endpoints/new", h.showNewEndpoint),
		ui.Action("/endpoints", h.createEndpoint),
		ui.Page(endpoint, h.withEndpointPage(h.showEndpoint)),
		ui.Page(endpoint+"/attempts", h.withEndpointPage(h.listAttempts)),
		ui.Page(endpoint+"/settings", h.withEndpointPage(h.showEndpointSettings)),
		ui.Action(endpoint+"/settings", h.saveEndpoint),
		ui.Action(endpoint+"/headers", h.setHeader),
		ui.Action(endpoint+"/headers/remove", h.removeHeader),
		ui.Action(endpoint+"/pause", h.pauseEndpoint),
		ui.Action(endpoint+"/resume", h.resumeEndpoint),
		ui.Action(endpoint+"/disable", h.disableEndpoint),
		ui.Action(endpoint+"/enable", h.enableEndpoint),
		ui.Action(endpoint+"/delete", h.deleteEndpoint),

		ui.Page(endpoint+"/secret", h.withEndpointPage(h.showSecret)),
		ui.Action(endpoint+"/secret/reveal", h.revealSecret),
		ui.Action(endpoint+"/secret/rotate", h.rotateSecret),
		ui.Action(endpoint+"/secret/end-old", h.revokeOldSecrets),

		ui.Page(endpoint+"/advanced", h.withEndpointPage(h.showAdvanced)),
		ui.Action(endpoint+"/advanced/delivery", h.saveDelivery),
		ui.Action(endpoint+"/advanced/filter", h.saveFilter),
		ui.Action(endpoint+"/advanced/filter/try", h.testFilter).WithClass(admission.ClassCompute),
		ui.Action(endpoint+"/advanced/auth", h.saveAuth),
		ui.Action(endpoint+"/advanced/verify", h.verifyEndpoint).WithTimeout(endpoints.MaxChallengeTime + httpserver.DefaultTimeout).WithClass(admission.ClassOutbound),

		ui.Fragment(endpoint+"/test", h.showTestDialog),
		ui.Action(endpoint+"/test", h.sendTest),
		ui.Fragment(endpoint+"/test/:message", h.showTestResult),

		ui.Fragment(endpoint+"/replay", h.showReplayDialog),
		ui.Fragment(endpoint+"/replay/count", h.countReplay),
		ui.Action(endpoint+"/replay", h.startReplay),
		ui.Action(endpoint+"/enable-and-replay", h.enableAndReplay),
		ui.Fragment(endpoint+"/replay/:task", h.showReplayProgress),
		ui.Action(endpoint+message+"/resend", h.resendMessage),
		ui.Action(endpoint+message+"/skip", h.skipMessage),

		ui.Page("/messages", h.listMessages),
		ui.Page(message, h.showMessage),
		ui.Fragment(message+"/payload", h.downloadPayload),

		ui.Page("/catalog", h.showCatalog),
		ui.Page("/catalog/:type", NewEventTypeHandler(services, "catalog-entry")),
	}
}
