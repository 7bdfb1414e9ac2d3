package web_test

import (
	"context"
	"io"
	"log/slog"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/surehook/surehook/internal/app"
	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/internal/test/apptest"
	"github.com/surehook/surehook/internal/test/testkit"
)

type JSON = apptest.JSON

func TestMain(m *testing.M) { testkit.Main(m) }

// fixture is a server, with an optional browser, that tests share. Each test creates its own tenant.
type fixture struct {
	*apptest.Surehook
	browser context.Context
}

// TestInBrowser serves under a sub-path, so that a link without the prefix fails.
func TestInBrowser(t *testing.T) {
	t.Parallel()
	address := testkit.ReserveAddress(t)
	s := fixture{browser: startBrowser(t), Surehook: apptest.Start(t, func(o *app.Options) {
		o.Settings.Listen, o.Settings.PublicURL, o.Settings.LogLevel = address, "http://"+address+"/hooks", slog.LevelDebug
	})}
	t.Cleanup(func() {
		require.Contains(t, s.Log(), "/portal/:app", "requests are logged")
		require.NotRegexp(t, `eyJ[\w-]+\.|shl_|shk_|whsec_`, s.Log())
	})
	for name, test := range map[string]func(*testing.T){
		"every page":            s.testEveryPage,
		"fix an endpoint":       s.testFixEndpoint,
		"rotate a secret":       s.testRotateSecret,
		"recover":               s.testRecoverDisabled,
		"read-only and expired": s.testReadOnlyAndExpired,
		"embedded":              s.testEmbedded,
		"markup is escaped":     s.testMarkupIsEscaped,
		"keyboard and history":  s.testKeyboardAndHistory,
		"advanced settings":     s.testAdvanced,
		"console":               s.testConsole,
		"invalid link":          s.testInvalidLink,
		"source duplicates":     s.testSourceDropsDuplicates,
		"source without secret": s.testSourceWithoutSecret,
		"source large payload":  s.testSourceLargePayload,
		"replay rejected":       s.testReplayRejected,
		"replay partial count":  s.testReplayPartialCount,
		"replay canceled":       s.testReplayCanceled,
	} {
		t.Run(name, func(t *testing.T) { t.Parallel(); test(t) })
	}
}

// testTenant is a tenant with a full API key.
type testTenant struct {
	*apptest.Client
	t *testing.T
	s fixture
}

// newTenant makes a tenant whose failed deliveries are not retried.
func (s fixture) newTenant(t *testing.T, name string) testTenant {
	t.Helper()
	client := s.NewTenant(name).For(t)
	client.Patch("/settings", JSON{"retrySchedule": []int{}}).Expect(200)
	return testTenant{client, t, s}
}

func (c testTenant) createPortalLink(app apptest.App, rights JSON) string {
	c.t.Helper()
	return c.Post("/auth/app-portal-access/"+app.ID, rights).Expect(200).String("url")
}

func (c testTenant) createConsoleLink(name string, role model.Role) string {
	c.t.Helper()
	services := c.s.Server.Services
	caller, err := services.Auth.Authenticate(c.t.Context(), c.Token)
	require.NoError(c.t, err)
	_, link, err := services.Tenants.CreateLink(c.t.Context(), caller, model.ConsoleLink{Name: name, Role: role})
	require.NoError(c.t, err)
	return link
}

func (c testTenant) openTab(link string) *tab {
	c.t.Helper()
	return newTab(c.t, c.s.browser).navigate(link)
}

// appendPath inserts path before the fragment of link.
func appendPath(link, path string) string { return strings.Replace(link, "#", path+"#", 1) }

func getToken(link string) string { _, token, _ := strings.Cut(link, "#"); return token }

type pageResponse struct {
	status int
	header http.Header
	body   string
}

// sendRequest requests link with its fragment as the bearer token. It uses POST if form is not nil.
func sendRequest(t *testing.T, link string, form url.Values) pageResponse {
	t.Helper()
	address, token, _ := strings.Cut(link, "#")
	method := http.MethodGet
	if form != nil {
		method = http.MethodPost
	}
	request, err := http.NewRequestWithContext(t.Context(), method, address, strings.NewReader(form.Encode()))
	require.NoError(t, err)
	if token != "" {
		request.Header.Set("Authorization", "Bearer "+token)
	}
	response, err := http.DefaultClient.Do(request)
	require.NoError(t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	require.NoError(t, err)
	return pageResponse{response.StatusCode, response.Header, string(body)}
}
