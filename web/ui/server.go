// Package ui holds what the portal and the console share: routing, the request context, forms, rendering and assets.
// A handler reads a form, calls services and renders a template; validation and authorization belong to the services.
//
// There is no cookie, because browsers may block it in an embedded portal. A request without a token gets the shell, a
// document without data, whose script reads the token from the URL fragment and fetches the same URL with it as a
// bearer token. Another site cannot make a browser send that header, so CSRF is impossible.
package ui

import (
	"context"
	"html/template"
	"io/fs"
	"net/http"
	"net/url"
	"sync"
	"time"

	"github.com/labstack/echo/v4"
	"github.com/labstack/echo/v4/middleware"

	"github.com/surehook/surehook/internal/httpserver"
	"github.com/surehook/surehook/internal/httpserver/admission"
	"github.com/surehook/surehook/internal/model/apperr"
	"github.com/surehook/surehook/internal/service"
	"github.com/surehook/surehook/internal/telemetry"
)

// Server serves the assets and the mounted routes.
type Server struct {
	Router *echo.Echo
	// RootPath is the path of the public URL, and the prefix of every link.
	RootPath string
	// Operations lists the routes that require a token, each as "METHOD path".
	Operations []string

	services     *service.Services
	pipeline     httpserver.Pipeline
	assets       assets
	getTemplates func() *template.Template
}

// NewServer returns a server without mounted routes. The templates/*.html of all templateFiles form one set.
func NewServer(services *service.Services, publicURL string, pipeline httpserver.Pipeline, templateFiles ...fs.FS) *Server {
	public, _ := url.Parse(publicURL) // validated with the settings
	s := &Server{
		Router: echo.New(), RootPath: public.EscapedPath(), services: services, pipeline: pipeline, assets: loadAssets(),
		getTemplates: sync.OnceValue(func() *template.Template { return parseTemplates(templateFiles) }),
	}
	s.Router.HTTPErrorHandler = s.serveErrorShell
	s.Router.Pre(middleware.RemoveTrailingSlash(), setSecurityHeaders)
	s.Router.Use(recordRoute, middleware.GzipWithConfig(middleware.GzipConfig{Level: 1, MinLength: 1024}))
	s.Router.GET("/", func(c echo.Context) error { return s.ServeShell(c, Shell{}) })
	s.Router.GET("/assets/:version/*", s.assets.serveFile)
	return s
}

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) { s.Router.ServeHTTP(w, r) }

func recordRoute(next echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) error {
		// Other methods are arbitrary client input, which would make the metric's cardinality unbounded.
		if method := c.Request().Method; c.Path() != "" && (method == http.MethodGet || method == http.MethodPost) {
			telemetry.Of(c.Response()).Route = method + " " + c.Path()
		}
		return next(c)
	}
}

func setSecurityHeaders(next echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) error {
		header := c.Response().Header()
		header.Set("Content-Security-Policy", "default-src 'none'; frame-ancestors 'none'; sandbox")
		header.Set("Cache-Control", "no-store")
		header.Set("Referrer-Policy", "no-referrer")
		header.Set("X-Content-Type-Options", "nosniff")
		header.Set("X-Robots-Tag", "noindex")
		return next(c)
	}
}

// maxFormBytes fits the largest payload after URL encoding.
const maxFormBytes = 4 << 20

// Handler handles an authenticated request.
type Handler func(*RequestContext) error

// Route is a handler with its method, path and limits.
type Route struct {
	method, path string
	isPage       bool
	handle       Handler
	policy       httpserver.Policy
}

// Page returns a route that renders a full page. Only these have a shell.
func Page(path string, handle Handler) Route {
	return Route{method: http.MethodGet, path: path, isPage: true, handle: handle}
}

// Fragment returns a route that responds with part of a page, a dialog or a file.
func Fragment(path string, handle Handler) Route {
	return Route{method: http.MethodGet, path: path, handle: handle}
}

// Action returns a route that accepts a form.
func Action(path string, handle Handler) Route {
	return Route{method: http.MethodPost, path: path, handle: handle, policy: httpserver.Policy{Body: admission.BodyLimits{MaxBytes: maxFormBytes}}}
}

// WithTimeout replaces httpserver.DefaultTimeout.
func (r Route) WithTimeout(timeout time.Duration) Route {
	r.policy.Timeout = timeout
	return r
}

// WithClass replaces admission.ClassStandard.
func (r Route) WithClass(class admission.RequestClass) Route {
	r.policy.Class = class
	return r
}

// Mount adds routes under prefix. serveShell handles page requests without a token. resolveScope runs before each
// handler: it checks that the path belongs to the caller, and loads the tenant or application that it names.
func (s *Server) Mount(prefix string, serveShell echo.HandlerFunc, resolveScope Handler, routes []Route) {
	for _, route := range routes {
		s.Operations = append(s.Operations, route.method+" "+prefix+route.path)
		s.Router.Add(route.method, prefix+route.path, func(c echo.Context) error {
			token := httpserver.GetBearerToken(c.Request())
			if token == "" && route.isPage {
				return serveShell(c)
			}
			c.Response().Header().Set(versionHeader, s.assets.version)
			rc := &RequestContext{Request: s.pipeline.NewRequest(c), server: s}
			defer rc.Close()
			if err := rc.runRoute(token, resolveScope, route); err != nil {
				return rc.respondError(apperr.From(err), route.isPage)
			}
			return nil
		})
	}
}

func (rc *RequestContext) runRoute(token string, resolveScope Handler, route Route) error {
	if token == "" {
		return apperr.New(apperr.Unauthenticated, "open this page from its link")
	}
	ctx, cancel := context.WithTimeout(rc.Ctx, httpserver.DefaultTimeout)
	defer cancel()
	caller, err := rc.server.services.Auth.Authenticate(ctx, token)
	if err != nil {
		return err
	}
	if err := rc.Admit(caller, route.policy); err != nil {
		return err
	}
	rc.Echo.Response().Before(rc.BeginResponse)
	if err := resolveScope(rc); err != nil {
		return err
	}
	rc.Form = Form{values: rc.Echo.QueryParams(), now: rc.Now()}
	if route.method == http.MethodPost {
		rc.Form.values, err = url.ParseQuery(string(rc.Body))
		if err != nil {
			return apperr.New(apperr.BadRequest, "the form could not be read")
		}
	}
	return route.handle(rc)
}
