package web_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/internal/test/apptest"
	"github.com/surehook/surehook/internal/test/testkit"
)

func TestLongRunTabNeverGainsRights(t *testing.T) {
	t.Parallel()
	s := fixture{browser: startBrowser(t), Surehook: apptest.Start(t)}
	t.Run("portal tabs", s.testPortalTabs)
	t.Run("console tabs", s.testConsoleTabs)
	t.Run("portal frames", s.testPortalFrames)
}

// getSessionToken returns the token that the page sends, once it has finished signing in.
func (p *tab) getSessionToken() string {
	p.t.Helper()
	p.waitUntil("the page to render", `!!document.querySelector("#app h1")`)
	return evaluate[string](p, `import(document.querySelector("script[src]").src.replace("app.js", "session.js")).then((m) => m.getToken() ?? "")`)
}

func (p *tab) reloadDocument() *tab {
	p.t.Helper()
	evaluate[chromedp.Void](p, `window.isStale = true; setTimeout(() => location.reload())`)
	p.waitUntil("the document to reload", `!window.isStale`)
	return p
}

// openInNewTab Ctrl-clicks the link whose href ends in pathSuffix, and returns the tab that the browser opens.
func (p *tab) openInNewTab(pathSuffix string) (opened *tab) {
	p.t.Helper()
	p.waitUntil("the link to render", `!!document.querySelector(%s)`, fmt.Sprintf("a[href$=%q]", pathSuffix))
	path := evaluate[string](p, `(() => {
		const link = document.querySelector(%s);
		link.dispatchEvent(new MouseEvent("click", {bubbles: true, cancelable: true, ctrlKey: true, metaKey: true}));
		return link.pathname;
	})()`, fmt.Sprintf("a[href$=%q]", pathSuffix))
	testkit.WaitUntil(p.t, "a new tab at "+path, func() bool {
		targets, err := chromedp.Targets(p.ctx)
		require.NoError(p.t, err)
		for _, target := range targets {
			if target.Type == "page" && strings.Contains(target.URL, path) {
				ctx, closeTab := chromedp.NewContext(p.ctx, chromedp.WithTargetID(target.TargetID))
				p.t.Cleanup(closeTab)
				require.NoError(p.t, chromedp.Do(ctx))
				opened = &tab{t: p.t, ctx: ctx}
			}
		}
		return opened != nil
	})
	return opened
}

func (s fixture) testPortalTabs(t *testing.T) {
	c := s.newTenant(t, "Tabs")
	app := c.NewApp()
	fullLink, readOnlyLink := c.createPortalLink(app, nil), c.createPortalLink(app, JSON{"readOnly": true, "sessionId": "reader"})
	fullTab, readOnlyTab := c.openTab(fullLink), c.openTab(readOnlyLink)
	assert.Equal(t, getToken(fullLink), fullTab.openInNewTab("/catalog").getSessionToken())
	childTab := readOnlyTab.openInNewTab("/messages")
	assert.Equal(t, getToken(readOnlyLink), childTab.getSessionToken())
	assert.Equal(t, getToken(readOnlyLink), childTab.reloadDocument().getSessionToken())

	c.Post("/auth/app/"+app.ID+"/expire-all", JSON{"sessionIds": []string{"reader"}}).Expect(204)
	testkit.WaitUntil(t, "the revocation to apply", func() bool { return sendRequest(t, readOnlyLink, nil).status == http.StatusUnauthorized })
	readOnlyTab.reloadDocument().waitForText("This link has expired")
	assert.Empty(t, readOnlyTab.reloadDocument().getSessionToken())

	fullTab.navigate(readOnlyLink).waitForText("This link has expired")
	assert.Empty(t, fullTab.reloadDocument().getSessionToken(), "a link replaces the tab's earlier token")
}

func (s fixture) testConsoleTabs(t *testing.T) {
	c := s.newTenant(t, "Roles")
	viewerLink, adminLink := c.createConsoleLink("Viewer", model.RoleViewer), c.createConsoleLink("Admin", model.RoleAdmin)
	home, _, _ := strings.Cut(adminLink, "#")
	viewerTab := c.openTab(viewerLink)
	require.Equal(t, getToken(viewerLink), viewerTab.getSessionToken())
	adminTab := c.openTab(adminLink)
	require.Equal(t, getToken(adminLink), adminTab.getSessionToken())

	assert.Equal(t, getToken(viewerLink), viewerTab.openInNewTab("/audit").getSessionToken())
	assert.Equal(t, getToken(viewerLink), viewerTab.reloadDocument().getSessionToken())
	assert.Equal(t, getToken(adminLink), c.openTab(home).getSessionToken(), "a new tab uses the latest sign-in")

	invalidTab := c.openTab(home + "#no-such-console-link-token")
	invalidTab.waitForText("expired or been revoked")
	assert.Empty(t, invalidTab.reloadDocument().getSessionToken())

	viewerTab.click("Sign out")
	adminTab.waitForText("You are signed out")
	assert.Empty(t, adminTab.reloadDocument().getSessionToken())
}

// Frames of one origin in one tab share sessionStorage.
func (s fixture) testPortalFrames(t *testing.T) {
	c := s.newTenant(t, "Frames")
	app := c.NewApp()
	links := []string{appendPath(c.createPortalLink(app, nil), "/catalog"), appendPath(c.createPortalLink(app, JSON{"readOnly": true}), "/messages")}
	host := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = fmt.Fprintf(w, `<!doctype html><iframe src="%s"></iframe><iframe src="%s"></iframe>`, links[0], links[1])
	}))
	t.Cleanup(host.Close)
	origin := strings.Replace(host.URL, "127.0.0.1", "localhost", 1)
	c.Patch("/settings/branding", JSON{"embedOrigins": []string{origin}}).Expect(200)

	hostTab, frames := c.openTab(origin), map[string]*tab{}
	for _, link := range links {
		address, token, _ := strings.Cut(link, "#")
		frames[token] = hostTab.attachFrame(address)
		require.Equal(t, token, frames[token].getSessionToken())
	}
	for token, frame := range frames {
		assert.Equal(t, token, frame.reloadDocument().getSessionToken())
	}
}

func TestPageHidesHeaderValuesWithoutReadSecrets(t *testing.T) {
	t.Parallel()
	c := fixture{Surehook: apptest.Start(t)}.newTenant(t, "Headers")
	app := c.NewApp()
	endpoint := app.NewEndpoint(testkit.NewReceiver(t, nil).URL, JSON{"headers": JSON{"X-Access-Code": "open-sesame"}})
	path := "/endpoints/" + endpoint.ID
	readOnlyPage := sendRequest(t, appendPath(c.createPortalLink(app, JSON{"readOnly": true}), path+"/settings"), nil).body
	assert.Contains(t, readOnlyPage, "X-Access-Code")
	assert.NotContains(t, readOnlyPage, "open-sesame")

	fullLink := c.createPortalLink(app, nil)
	sendRequest(t, appendPath(fullLink, path+"/headers"), map[string][]string{"name": {"X-Pin"}, "value": {"pin-value"}, "sensitive": {"on"}})
	fullPage := sendRequest(t, appendPath(fullLink, path+"/settings"), nil).body
	assert.Contains(t, fullPage, "open-sesame")
	assert.Contains(t, fullPage, "X-Pin")
	assert.NotContains(t, fullPage, "pin-value")
}
