package web_test

import (
	"flag"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/internal/test/testkit"
)

var screenshots = flag.String("screenshots", "", "save every page in this directory: light, dark and at a phone's width")

// pageCase is a page, an optional control to click, and text that appears when the page is ready.
type pageCase struct{ name, path, click, expectedText string }

func (c sampleTenant) listPortalCases() []pageCase {
	healthy, failing := "/endpoints/"+c.healthy.ID, "/endpoints/"+c.failing.ID
	return []pageCase{
		{"endpoints", "/endpoints", "", "Accounting sync"},
		{"new-endpoint", "/endpoints/new", "Only the ones", "any added later"},
		{"endpoint", failing, "", "Every attempt has failed since"},
		{"replay", failing, "Replay failed", "7 messages will be sent"},
		{"test", healthy, "Send test", "One signed request"},
		{"disabled", "/endpoints/" + c.disabled.ID, "", "because it answered 410 Gone"},
		{"attempts", failing + "/attempts", "", "503 Service Unavailable"},
		{"secret", healthy + "/secret", "Reveal", "="},
		{"endpoint-settings", failing + "/settings", "", "X-Environment"},
		{"advanced", "/endpoints/" + c.paused.ID + "/advanced", "OAuth2", "Token URL"},
		{"messages", "/messages", "", "1 of 2 endpoints"},
		{"no-match", "/messages?status=4&period=custom", "", "Nothing matches"},
		{"message", "/messages/" + c.message, "", "Next retry in"},
		{"catalog", "/catalog", "", "Money is on its way"},
		{"catalog-entry", "/catalog/invoice.paid", "", "data.lines[].description"},
		{"not-found", "/messages/nothing", "", "Message not found"},
	}
}

func (c sampleTenant) listConsoleCases() []pageCase {
	return []pageCase{
		{"overview", "/overview", "", "Kestrel Logistics"},
		{"failing", "/failing", "", "old.harbor.example"},
		{"dead-letters", "/dead-letters", "", "Harbor Supply"},
		{"search", "/search?q=harbor", "", "erp.harbor.example"},
		{"first-run-done", "/start", "", "What to do next"},
		{"applications", "/apps", "", "2 failing"},
		{"application", "/apps/" + c.app.ID + "/endpoints", "", "Data warehouse"},
		{"application-settings", "/apps/" + c.app.ID + "/settings", "", "Portal link"},
		{"event-types", "/event-types", "", "Deprecated"},
		{"event-type", "/event-types/invoice.paid", "", "Schema version"},
		{"sources", "/sources", "New source", "Signing secret"},
		{"source", "/apps/" + c.source + "/ingest", "", "Last rejected"},
		{"operational", "/operational/endpoints", "", "No endpoints yet"},
		{"keys", "/keys", "", "Billing service"},
		{"links", "/links", "New link", "Sees no secret"},
		{"settings", "/settings", "", "Retry schedule"},
		{"audit", "/audit", "", "Console link created"},
	}
}

// testEveryPage checks each page in light mode at desktop width, and in dark mode at phone width.
func (s fixture) testEveryPage(t *testing.T) {
	axe, err := os.ReadFile("testdata/node_modules/axe-core/axe.min.js")
	require.NoError(t, err, "run make test, or npm ci in web/testdata")
	c := s.newSampleTenant(t)
	consoleHome, _, _ := strings.Cut(s.newTenant(t, "Left").createConsoleLink("Nobody", model.RoleViewer), "#")
	newTenant := s.newTenant(t, "Beginner")
	newTenant.NewApp().NewEndpoint(testkit.NewReceiver(t, nil).URL)
	for link, cases := range map[string][]pageCase{
		c.portal: c.listPortalCases(), c.console: c.listConsoleCases(),
		newTenant.createConsoleLink("Founder", model.RoleAdmin): {
			{"first-run", "/start", "", "Waiting for the first message"}, {"overview-empty", "/overview", "", "No endpoint is failing"},
		},
		c.emptyPortal + "x":                         {{"expired", "/endpoints", "", "This link has expired"}},
		consoleHome + "#no-such-console-link-token": {{"signed-out", "/overview", "", "expired or been revoked"}},
	} {
		t.Run(cases[0].name, func(t *testing.T) {
			t.Parallel()
			home, _, _ := strings.Cut(link, "#")
			p := newTab(t, s.browser).navigate(appendPath(link, cases[0].path))
			p.waitForText(cases[0].expectedText)
			evaluate[chromedp.Void](p, string(axe))
			for i, view := range cases {
				if i > 0 {
					evaluate[chromedp.Void](p, `{ const a = document.createElement("a"); a.href = %s; document.body.append(a); a.click(); a.remove() }`, home+view.path)
				}
				if view.click != "" {
					p.click(view.click)
				}
				p.waitUntil("the page to load", `!document.querySelector("[data-loading]")`)
				p.waitForText(view.expectedText)
				p.checkAccessibility(view.name)
			}
		})
	}
}

func (p *tab) checkAccessibility(name string) {
	p.t.Helper()
	const violations = `axe.run(%s).then(({violations}) => violations
		.filter((v) => ["serious", "critical"].includes(v.impact)).flatMap((v) => v.nodes.map((n) => v.id + ": " + n.html + " " + n.failureSummary)))`
	assert.Empty(p.t, evaluate[[]string](p, violations, JSON{"resultTypes": []string{"violations"}, "preload": false}), name)
	p.saveScreenshot(name + "-light")
	p.setColorScheme("dark")
	p.saveScreenshot(name + "-dark")
	p.resize(375, 740)
	assert.Empty(p.t, evaluate[[]string](p, violations, JSON{
		"resultTypes": []string{"violations"}, "preload": false, "runOnly": []string{"color-contrast", "scrollable-region-focusable"},
	}), "%s in dark, on a phone", name)
	assert.True(p.t, evaluate[bool](p, `document.documentElement.scrollWidth <= 375`), "%s is wider than a phone", name)
	p.setColorScheme("light")
	p.saveScreenshot(name + "-phone")
	p.resize(1280, 900)
}

func (p *tab) saveScreenshot(name string) {
	p.t.Helper()
	if *screenshots == "" {
		return
	}
	image, err := chromedp.Run(p.ctx, chromedp.FullScreenshot(100))
	require.NoError(p.t, err)
	require.NoError(p.t, os.WriteFile(filepath.Join(*screenshots, name+".png"), image, 0o644))
}
