package ui

import (
	"html/template"
	"slices"
	"strings"
	"time"

	"github.com/surehook/surehook/internal/httpserver"
	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/internal/model/access"
	"github.com/surehook/surehook/internal/model/id"
)

// RequestContext is the state of one request. Every page's data embeds it, so templates use its fields and methods.
type RequestContext struct {
	httpserver.Request
	Form Form
	// ConsolePath is the prefix of console links. It is empty in the portal.
	ConsolePath string
	// AppPath is the prefix of links to App's pages. It is empty on tenant-level pages.
	AppPath string
	App     model.Application
	Site    Site
	// RenderLayout wraps a page's content in the navigation. It is nil until the path has been authorized.
	RenderLayout func(content template.HTML) (template.HTML, error)

	server *Server
}

// Site is the tenant's branding in the page header.
type Site struct {
	Name, Logo string
	Staging    bool
}

// Link is an entry in a menu or a row of tabs.
type Link struct {
	Href, Label, Icon string
	Current           bool
}

// NewLink marks the link as current if this page is at or below href.
func (rc *RequestContext) NewLink(href, label, icon string) Link {
	return Link{href, label, icon, strings.HasPrefix(rc.CurrentPath()+"/", href+"/")}
}

// Now returns the time to compare stored times with.
func (rc *RequestContext) Now() time.Time { return rc.server.services.Clock.Now() }

// GetParam returns a path parameter. No valid name needs unescaping.
func (rc *RequestContext) GetParam(name string) string { return rc.Echo.Param(name) }

func (rc *RequestContext) GetQuery(name string) string { return rc.Echo.QueryParam(name) }

// GetAppRef returns the application in the path, or the operational one if there is none.
func (rc *RequestContext) GetAppRef() model.AppRef {
	name := rc.GetParam("app")
	if name == "" {
		return model.AppRef{Kind: model.Operational}
	}
	if _, isSource := id.Source.Parse(name); isSource {
		return model.SourceApp(name)
	}
	return model.CustomerApp(name)
}

func (rc *RequestContext) GetEndpointRef() model.EndpointRef {
	return model.EndpointRef{App: rc.GetAppRef(), Name: rc.GetParam("endpoint")}
}

// CurrentPath is the public path of this page.
func (rc *RequestContext) CurrentPath() string {
	return rc.server.RootPath + rc.Echo.Request().URL.Path
}

// BuildAppHref returns the prefix of an application's pages in the console.
func (rc *RequestContext) BuildAppHref(app model.Application) string {
	if app.Kind == model.Operational {
		return rc.ConsolePath + "/operational"
	}
	return rc.ConsolePath + "/apps/" + app.PublicID()
}

// BuildFilterHref returns the first page of this list with one query parameter set, or removed if value is empty.
func (rc *RequestContext) BuildFilterHref(name, value string) string {
	query := rc.Echo.Request().URL.Query()
	query.Del(cursorKey)
	query.Del(name)
	if value != "" {
		query.Set(name, value)
	}
	return strings.TrimSuffix(rc.CurrentPath()+"?"+query.Encode(), "?")
}

// IsFiltered reports whether the query has a list filter.
func (rc *RequestContext) IsFiltered() bool {
	return slices.ContainsFunc([]string{"status", "type", "endpoint", "period", "find"}, rc.Form.Has)
}

// These only select the controls to show. The services enforce permissions.

func (rc *RequestContext) CanEdit() bool        { return rc.Caller.Can(access.ManageEndpoints) }
func (rc *RequestContext) CanReplay() bool      { return rc.Caller.Can(access.Replay) }
func (rc *RequestContext) CanReadSecrets() bool { return rc.Caller.Can(access.ReadSecrets) }
func (rc *RequestContext) CanRotate() bool      { return rc.Caller.Can(access.ManageSecrets) }
func (rc *RequestContext) CanAdminister() bool  { return rc.Caller.Can(access.Administer) }
