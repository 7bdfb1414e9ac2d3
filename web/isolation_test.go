package web_test

import (
	"maps"
	"net/url"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/surehook/surehook/internal/httpserver"
	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/internal/model/access"
	"github.com/surehook/surehook/internal/model/id"
	"github.com/surehook/surehook/internal/model/providers"
	"github.com/surehook/surehook/internal/service/endpoints"
	"github.com/surehook/surehook/internal/service/portalaccess"
	"github.com/surehook/surehook/internal/service/replay"
	"github.com/surehook/surehook/internal/service/sources"
	"github.com/surehook/surehook/internal/test/apptest"
	"github.com/surehook/surehook/internal/test/testkit"
	"github.com/surehook/surehook/web"
)

// tenantFixture is a tenant with a link for each role.
type tenantFixture struct {
	testTenant
	name, receiver         string
	caller                 access.Caller
	viewer, support, admin string
}

// appFixture is an application with one resource of each type, and its portal tokens.
type appFixture struct {
	// ids fill in a route's parameters.
	ids                       map[string]string
	secret                    string
	full, replaying, readOnly string
}

func must[T any](t *testing.T) func(T, error) T {
	return func(value T, err error) T {
		t.Helper()
		require.NoError(t, err)
		return value
	}
}

func (s fixture) newTenantFixture(t *testing.T, name string) tenantFixture {
	e := tenantFixture{testTenant: s.newTenant(t, name), name: name, receiver: testkit.NewReceiver(t, nil).URL}
	e.caller = must[access.Caller](t)(s.Server.Services.Auth.Authenticate(t.Context(), e.Token))
	link := func(role model.Role) string { return getToken(e.createConsoleLink(name, role)) }
	e.viewer, e.support, e.admin = link(model.RoleViewer), link(model.RoleSupport), link(model.RoleAdmin)
	e.Post("/event-type", JSON{"name": name, "description": name}).Expect(201)
	return e
}

func (e tenantFixture) newAppFixture(kind model.AppKind) appFixture {
	t, ctx, services := e.t, e.t.Context(), e.s.Server.Services
	ref := model.AppRef{Kind: kind}
	switch kind {
	case model.Customer:
		ref.Name = e.NewApp(JSON{"name": e.name}).ID
	case model.Source:
		ref = must[sources.Source](t)(services.Sources.Create(ctx, e.caller, sources.Fields{Name: e.name, Provider: providers.GitHub, Secret: "first"})).Ref()
	case model.Operational:
	}
	h := appFixture{secret: model.NewSecret().Reveal()}
	endpoint := must[model.Endpoint](t)(services.Endpoints.Create(ctx, e.caller, ref, endpoints.Fields{URL: e.receiver, Description: e.name}, endpoints.InitialCredentials{Secret: &h.secret}))
	endpointRef := model.EndpointRef{App: ref, Name: id.Endpoint.Format(endpoint.ID)}
	// A test send to an endpoint is a message with a delivery that waits, since no worker runs.
	message := must[model.Message](t)(services.Sending.SendExample(ctx, e.caller, endpointRef, "surehook.ping", 0))
	task := must[model.Task](t)(services.Replay.Start(ctx, e.caller, endpointRef, replay.Request{Kind: model.TaskRecover, Period: model.Period{Since: time.Now()}}))
	link, _, err := services.Tenants.CreateLink(ctx, e.caller, model.ConsoleLink{Name: e.name, Role: model.RoleViewer})
	require.NoError(t, err)
	h.ids = map[string]string{
		":tenant": id.Tenant.Format(e.TenantID), ":app": ref.Name, ":endpoint": endpointRef.Name, ":message": id.Message.Format(message.ID),
		":task": id.Task.Format(task.ID), ":type": e.name, ":link": id.ConsoleLink.Format(link.ID), ":receiver": e.receiver,
		":key": e.Post("/api-key", JSON{"name": e.name}).Expect(201).String("id"),
	}
	if kind != model.Operational {
		createToken := func(rights model.PortalRights) string {
			return must[portalaccess.Link](t)(services.PortalAccess.CreateToken(ctx, e.caller, ref, portalaccess.Request{PortalRights: rights})).Token
		}
		h.full, h.readOnly = createToken(model.PortalRights{}), createToken(model.PortalRights{ReadOnly: true})
		h.replaying = createToken(model.PortalRights{Capabilities: []model.Capability{model.CreateAttempts}})
	}
	return h
}

var parameter = regexp.MustCompile(`:[a-z]+`)

// accessChecker requests the routes below one prefix with each kind of credential.
type accessChecker struct {
	t                     *testing.T
	owner, otherTenant    tenantFixture
	kind                  model.AppKind
	own, sibling, foreign appFixture
}

func (w *accessChecker) sendAs(method, path string, r accessRule, ids map[string]string, token string) pageResponse {
	substitute := func(text string) string {
		return parameter.ReplaceAllStringFunc(text, func(name string) string { return ids[name] })
	}
	address := w.owner.URL + substitute(path)
	if method == "GET" {
		return sendRequest(w.t, address+"?"+r.values+"#"+token, nil)
	}
	return sendRequest(w.t, address+"#"+token, must[url.Values](w.t)(url.ParseQuery(substitute(r.values))))
}

func (w *accessChecker) checkRoute(method, path string, r accessRule) {
	t, operation, inPortal := w.t, method+" "+path, strings.HasPrefix(path, "/portal")
	getTokens := func() [3]string { return [3]string{w.owner.viewer, w.owner.support, w.owner.admin} }
	unauthorizedTokens := map[string]string{
		"another tenant's admin": w.otherTenant.admin, "another tenant's portal": w.foreign.full, "a sibling's portal": w.sibling.full, "an API key": w.owner.Token,
	}
	if inPortal {
		getTokens = func() [3]string { return [3]string{w.own.readOnly, w.own.replaying, w.own.full} }
	} else if w.own.full != "" {
		unauthorizedTokens["the application's portal"] = w.own.full
	}
	for description, token := range unauthorizedTokens {
		response := w.sendAs(method, path, r, w.own.ids, token)
		assert.Equal(t, 404, response.status, "%s for %s", operation, description)
		assert.NotContains(t, response.body, w.owner.name, "%s for %s", operation, description)
	}
	assert.Equal(t, 401, w.sendAs(method, path, r, w.own.ids, "invalid-token").status, operation)
	// A cross-site request can only be one without a token.
	if response := w.sendAs(method, path, r, w.own.ids, ""); response.status != 401 {
		assert.Equal(t, "GET", method, "%s without a token", operation)
		assert.Contains(t, response.body, `class="container skeleton"`, "%s without a token", operation)
	}

	for _, name := range parameter.FindAllString(path, -1) {
		others := []appFixture{w.foreign}
		if name == ":endpoint" || name == ":message" || inPortal && (name == ":app" || name == ":task") {
			others = append(others, w.sibling)
		}
		for _, other := range others {
			ids := maps.Clone(w.own.ids)
			ids[name] = other.ids[name]
			assert.Equal(t, 404, w.sendAs(method, path, r, ids, getTokens()[writeAccess]).status, "%s with another's %s", operation, name)
		}
	}

	for level := range writeAccess + 1 {
		response, expectedStatus := w.sendAs(method, path, r, w.own.ids, getTokens()[level]), 200
		if r.appKind != "" && r.appKind != string(w.kind) {
			assert.Contains(t, []int{403, 404}, response.status, operation)
			continue
		} else if level < r.required {
			expectedStatus = 403
		}
		assert.Equal(t, expectedStatus, response.status, "%s with access level %d: %.200q", operation, level, response.body)
		assert.Equal(t, "no-store", response.header.Get("Cache-Control"), operation)
		assert.NotContains(t, response.body, w.otherTenant.name, operation)
		if level < writeAccess {
			assert.NotContains(t, response.body, w.own.secret, operation)
			assert.NotContains(t, response.body, sources.IngestPath+"/", operation)
		}
		if r.consumesFixture && response.status == 200 {
			w.own = w.owner.newAppFixture(w.kind)
		}
	}
}

// TestEveryRouteIsTenantIsolated also fails for a route without an accessRule.
func TestEveryRouteIsTenantIsolated(t *testing.T) {
	t.Parallel()
	s := fixture{Surehook: apptest.Start(t, apptest.APIOnly)}
	const console = "/console/:tenant"
	mounts := []struct {
		path  string
		rules map[string]accessRule
		kinds []model.AppKind
	}{
		{"/portal/:app", getApplicationRules(), []model.AppKind{model.Customer, model.Source}},
		{console + "/apps/:app", getApplicationRules(), []model.AppKind{model.Customer, model.Source}},
		{console + "/operational", getApplicationRules(), []model.AppKind{model.Operational}},
		{console, getConsoleRules(), []model.AppKind{model.Customer}},
	}
	unchecked := web.New(s.Server.Services, s.URL, httpserver.Pipeline{}).Operations
	for _, mount := range mounts {
		var own, others []string
		for _, operation := range unchecked {
			if method, path, _ := strings.Cut(operation, " "); strings.HasPrefix(path, mount.path) {
				require.Contains(t, mount.rules, method+" "+strings.TrimPrefix(path, mount.path), "%s has no rule", operation)
				own = append(own, operation)
			} else {
				others = append(others, operation)
			}
		}
		require.NotEmpty(t, own, mount.path)
		unchecked = others
		for _, kind := range mount.kinds {
			t.Run(string(kind)+" at "+mount.path, func(t *testing.T) {
				t.Parallel()
				w := &accessChecker{t: t, kind: kind, owner: s.newTenantFixture(t, "Owner"), otherTenant: s.newTenantFixture(t, "Outsider")}
				w.own, w.sibling, w.foreign = w.owner.newAppFixture(kind), w.owner.newAppFixture(model.Customer), w.otherTenant.newAppFixture(model.Customer)
				for _, operation := range own {
					method, path, _ := strings.Cut(operation, " ")
					w.checkRoute(method, path, mount.rules[method+" "+strings.TrimPrefix(path, mount.path)])
				}
			})
		}
	}
	assert.Empty(t, unchecked)
}
