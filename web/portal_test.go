package web_test

import (
	"encoding/json"
	"fmt"
	"html"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/internal/test/testkit"
)

func (s fixture) testFixEndpoint(t *testing.T) {
	c := s.newTenant(t, "Fixing")
	for _, name := range []string{"invoice.paid", "invoice.sent", "user.created"} {
		c.Post("/event-type", JSON{"name": name, "description": ""}).Expect(201)
	}
	app := c.NewApp()
	receiver := testkit.NewReceiver(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/right" {
			http.Error(w, "no such route", http.StatusNotFound)
		}
	})
	p := c.openTab(c.createPortalLink(app, nil))
	p.waitForText("No endpoints yet")
	p.click("Add endpoint")
	p.fill("URL", "ftp://127.0.0.1/")
	p.click("Only the ones")
	p.click("invoiceAll of these")
	p.click("Add endpoint")
	assert.Regexp(t, `^(The )?URL must start with`, p.getElementText(".field:has([aria-invalid]) .error"))
	p.saveScreenshot("form-error")
	p.fill("URL", receiver.URL+"/wrong")
	p.click("Add endpoint")
	p.waitForText("Endpoint added", "No messages yet")
	assert.Equal(t, []string{"invoice.*"}, c.Get(app.Path+"/endpoint").Strings("data.0.eventTypes"))

	p.click("Send test")
	p.click("Send test event")
	p.waitForText("404 Not Found", "Check the path in the URL", "no such route")
	p.saveScreenshot("test-result")
	p.click("Close")

	first, second, third := app.Send(JSON{"eventId": "first"}), app.Send(JSON{"eventId": "second"}), app.Send(JSON{"eventId": "third"})
	p.waitForText("first", "third", "Every attempt has failed since")
	p.waitUntil("all to have failed", `document.querySelectorAll("td .badge.failure").length == 4`)

	p.click("Settings")
	p.fill("URL", receiver.URL+"/right")
	p.click("Save changes")
	p.waitForText("Endpoint saved")
	p.fill("Name", "Authorization")
	p.fill("Value", "Bearer s3cret")
	p.click("Add header")
	p.waitForText("Authorization: hidden")
	p.saveScreenshot("headers")
	assert.NotContains(t, evaluate[string](p, `document.documentElement.outerHTML`), "s3cret")

	p.click("Messages")
	p.fill("Find by", "second")
	p.pressKeys(kb.Enter)
	p.waitForText("No retries left", "404 Not Found")
	p.click("Replay all that failed")
	p.waitForText("2 messages will be sent")
	p.click("Replay messages")
	p.waitForText("2 of 2 delivered")
	p.saveScreenshot("replay-done")
	p.click("Done")

	p.click("Messages")
	p.fill("Status", "Failed")
	p.waitUntil("only what failed", `document.querySelector("tbody").innerText.includes("first") && !document.body.innerText.includes("second")`)
	p.click("invoice.paid")
	p.click("Replay")
	p.waitForText("Delivered", "200 OK")

	var delivered []string
	for _, request := range receiver.Requests() {
		if request.Target == "/right" {
			delivered = append(delivered, request.ID())
			assert.Equal(t, "Bearer s3cret", request.Header.Get("Authorization"))
		}
	}
	assert.ElementsMatch(t, []string{first, second, third}, delivered)
}

func (s fixture) testRotateSecret(t *testing.T) {
	c, receiver := s.newTenant(t, "Rotating"), testkit.NewReceiver(t, nil)
	app := c.NewApp()
	endpoint := app.NewEndpoint(receiver.URL)
	sendAndCapture := func() testkit.Request {
		endpoint.WaitStatus(app.Send(), "success")
		return receiver.Requests()[receiver.Count()-1]
	}
	p := c.openTab(appendPath(c.createPortalLink(app, nil), "/endpoints/"+endpoint.ID+"/secret"))
	p.waitForText("Verify a request")
	assert.NotContains(t, evaluate[string](p, `document.documentElement.outerHTML`), endpoint.Secret)
	p.click("Reveal")
	assert.Equal(t, endpoint.Secret, p.getElementText("[data-secret]"))

	p.click("Rotate secret")
	p.fill("Keep the old secret", "3 days")
	p.click("Rotate secret")
	second := p.getElementText("dialog [data-secret]")
	p.click("Done")
	p.waitForText("Previous secret Ends in 3 days")
	assert.NotContains(t, p.getBodyText(), endpoint.Secret, "the page no longer offers the old secret as the current one")
	request := sendAndCapture()
	assert.NoError(t, request.Verify(endpoint.Secret))
	assert.NoError(t, request.Verify(second))

	p.click("End now")
	p.click("End old secrets")
	p.waitForText("Only the current secret signs now")
	assert.Error(t, sendAndCapture().Verify(endpoint.Secret))

	p.click("My secret leaked")
	p.click("Replace it now")
	p.waitForText("Remove the old secret from your receiver")
	p.saveScreenshot("secret-leaked")
	request = sendAndCapture()
	assert.NoError(t, request.Verify(p.getElementText("dialog [data-secret]")))
	assert.Error(t, request.Verify(second))
}

func (s fixture) testRecoverDisabled(t *testing.T) {
	c, receiver := s.newTenant(t, "Recovering"), testkit.NewReceiver(t, nil)
	app := c.NewApp()
	endpoint := app.NewEndpoint(receiver.URL)
	endpoint.WaitStatus(app.Send(), "success")
	p := c.openTab(appendPath(c.createPortalLink(app, nil), "/endpoints/"+endpoint.ID))

	receiver.Respond(testkit.RespondWith(410))
	missed := []string{app.Send()}
	p.waitForText("Disabled since", "because it answered 410 Gone")
	missed = append(missed, app.Send(), app.Send())
	endpoint.WaitStats("fail", 3)

	receiver.Respond(nil)
	p.click("Enable and send what was missed")
	p.waitForText("3 messages will be sent")
	p.click("Enable and send")
	p.waitForText("3 of 3 delivered")
	p.click("Done")
	p.waitForText("Healthy")
	var resent []string
	for _, request := range receiver.Requests()[2:] {
		resent = append(resent, request.ID())
	}
	assert.ElementsMatch(t, missed, resent)

	p.click("More actions")
	p.click("Pause")
	p.fill("How long", "1 hour")
	p.click("Pause endpoint")
	p.waitForText("Paused until")
	waiting := app.Send()
	p.click("Resume now")
	endpoint.WaitStatus(waiting, "success")
	p.click("More actions")
	p.click("Delete")
	p.click("Delete endpoint")
	p.waitForText("No endpoints yet")
}

func (s fixture) testReadOnlyAndExpired(t *testing.T) {
	c := s.newTenant(t, "Looking")
	app := c.NewApp()
	endpoint := app.NewEndpoint(testkit.NewReceiver(t, nil).URL)
	p := c.openTab(appendPath(c.createPortalLink(app, JSON{"readOnly": true}), "/endpoints/"+endpoint.ID+"/secret"))
	p.waitForText("Read‑only", "does not let you see secrets")
	assert.Zero(t, evaluate[int](p, `document.querySelectorAll("main :is([data-post], [data-show], [data-dialog])").length`))

	// The server must reject the form even though its button is hidden.
	p.click("Advanced")
	p.fill("Filter", "false")
	evaluate[chromedp.Void](p, `document.querySelector("#filter form").requestSubmit()`)
	p.waitForText("Your link may not change endpoints")
	assert.Empty(t, c.Get(endpoint.Path).String("filter"))

	p.click("Messages")
	p.waitForText("No messages yet")
	c.Post("/auth/app/"+app.ID+"/expire-all", JSON{"expiry": 0}).Expect(204)
	p.waitForText("This link has expired", "Go back to Looking")
	assert.Zero(t, evaluate[int](p, `sessionStorage.length`))
}

func (s fixture) testEmbedded(t *testing.T) {
	c := s.newTenant(t, "Embedding")
	receiver := testkit.NewReceiver(t, nil)
	left, right := c.NewApp(JSON{"name": "Left"}), c.NewApp(JSON{"name": "Right"})
	leftLink, rightLink := c.createPortalLink(left, nil), c.createPortalLink(right, JSON{"readOnly": true})
	newHost := func() string {
		host := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			_, _ = fmt.Fprintf(w, `<!doctype html><iframe sandbox="allow-scripts allow-same-origin allow-forms allow-downloads" width=600 height=800 src="%s"></iframe><iframe width=600 height=800 src="%s"></iframe>`,
				leftLink, html.EscapeString(rightLink+"&theme=dark"))
		}))
		t.Cleanup(host.Close)
		return strings.Replace(host.URL, "127.0.0.1", "localhost", 1) // cross-site to Surehook
	}
	listed, unlisted := newHost(), newHost()
	const logo = "data:image/svg+xml;base64,PHN2ZyB4bWxucz0iaHR0cDovL3d3dy53My5vcmcvMjAwMC9zdmciIHdpZHRoPSI5IiBoZWlnaHQ9IjkiLz4="
	c.Patch("/settings/branding", JSON{"embedOrigins": []string{listed}, "displayName": "Branded", "color": "#FFCC00", "logo": logo}).Expect(200)
	home := func(link string) string { address, _, _ := strings.Cut(link, "#"); return address }

	host := c.openTab(listed)
	one, other := host.attachFrame(home(leftLink)), host.attachFrame(home(rightLink))
	one.waitForText("Branded", "Left", "No endpoints yet")
	other.waitForText("Right", "Read‑only")
	assert.Empty(t, evaluate[string](one, `document.cookie = "third=party; SameSite=None; Secure"; document.cookie`), "cookies are blocked here")
	assert.Equal(t, "dark", evaluate[string](other, `getComputedStyle(document.documentElement).colorScheme`))
	assert.Equal(t, "rgb(255, 204, 0)", evaluate[string](one, `getComputedStyle(document.querySelector(".primary")).backgroundColor`))
	one.waitUntil("the logo to load", `document.querySelector(".brand img").naturalWidth == 9`)

	one.click("Add endpoint")
	one.fill("URL", receiver.URL)
	one.click("Add endpoint")
	one.waitForText("Endpoint added")
	for frame, expectedText := range map[*tab]string{one: "Send test", other: "Read‑only"} {
		evaluate[chromedp.Void](frame, `window.before = true; setTimeout(() => location.reload())`)
		frame.waitUntil("the frame to reload", `!window.before`)
		frame.waitForText(expectedText)
	}
	assert.Equal(t, []int{1, 0}, []int{c.Get(left.Path + "/endpoint").Int("data.#"), c.Get(right.Path + "/endpoint").Int("data.#")})

	unlistedTab := newTab(t, s.browser)
	console := chromedp.Console(unlistedTab.ctx)
	deadline := time.AfterFunc(testkit.Timeout, func() { _ = chromedp.Cancel(unlistedTab.ctx) })
	defer deadline.Stop()
	unlistedTab.navigate(unlisted)
	for message, err := range console {
		require.NoError(t, err, "the browser should have blocked the frames")
		if strings.Contains(message.Text, "frame-ancestors") {
			return
		}
	}
	t.Error("the browser should have blocked the frames")
}

func (s fixture) testMarkupIsEscaped(t *testing.T) {
	const markup = `"'><img src=x class=injected></textarea></template>`
	c, receiver := s.newTenant(t, markup), testkit.NewReceiver(t, newFixedHandler(500, markup+"\x00\xff"))
	c.Post("/event-type", JSON{"name": "invoice.paid", "description": markup, "schemas": JSON{"1": JSON{
		"properties": JSON{markup: JSON{"description": markup, "enum": []string{markup}}}, "examples": []string{markup},
	}}}).Expect(201)
	app := c.NewApp(JSON{"name": markup})
	endpoint := app.NewEndpoint(receiver.URL+`/?q="'><img/class=injected>`, JSON{"description": markup, "headers": JSON{"X-Note": markup}})
	quoted, err := json.Marshal(markup)
	require.NoError(t, err)
	tagged := `"<img class=injected>"`
	message := app.Send(JSON{"payload": json.RawMessage(`{"z":9007199254740993,"a":1.0,"a":` + string(quoted) + `}`), "orderingKey": markup})
	raw := c.Post(app.Path+"/msg", `{"eventType":"invoice.paid","payload":{`+tagged+`:`+tagged+`}}`).Expect(202).String("id")
	endpoint.WaitStats("fail", 2)

	portal, console := c.createPortalLink(app, nil), c.createConsoleLink(markup, model.RoleAdmin)
	p := c.openTab(appendPath(portal, "/messages/"+message))
	p.waitForText(`"z": 9007199254740993, "a": 1.0, "a":`, markup+`\x00\xff`)
	assert.Contains(t, evaluate[string](p, `document.title`), markup)

	endpointPath := "/endpoints/" + endpoint.ID
	for link, paths := range map[string][]string{
		portal: {"/endpoints", endpointPath, endpointPath + "/attempts", endpointPath + "/settings", endpointPath + "/replay", endpointPath + "/test", "/messages?find=%3Cimg/class=injected%3E",
			"/messages/" + message, "/messages/" + raw, "/catalog", "/catalog/invoice.paid"},
		console: {"/overview", "/dead-letters", "/search?q=%3Cimg", "/apps", "/apps/" + app.ID + "/settings", "/event-types/invoice.paid", "/links", "/settings", "/audit", "/start"},
	} {
		for _, path := range paths {
			page := sendRequest(t, appendPath(link, path), nil)
			require.Equal(t, 200, page.status, path)
			assert.Contains(t, page.body, "injected", path)
			assert.NotContains(t, page.body, "<img", path)
		}
	}
	shell, _, _ := strings.Cut(portal, "#")
	assert.NotContains(t, sendRequest(t, shell, nil).body, "<img")
}

func (s fixture) testKeyboardAndHistory(t *testing.T) {
	c, receiver := s.newTenant(t, "Typing"), testkit.NewReceiver(t, nil)
	app := c.NewApp()
	link := c.createPortalLink(app, nil)
	p := newTab(t, s.browser)
	_, err := chromedp.Call(p.ctx, emulation.SetTimezoneOverride, emulation.SetTimezoneOverrideParams{TimezoneID: "Asia/Kathmandu"})
	require.NoError(t, err)
	p.navigate(link).waitForText("No endpoints yet")
	tabTo := func(name string) {
		t.Helper()
		for range 20 {
			p.pressKeys(kb.Tab)
			if evaluate[bool](p, `{ const e = document.activeElement; e != document.body && (e.labels?.[0] ?? e).innerText.trim().startsWith(%s) }`, name) {
				return
			}
		}
		t.Fatalf("Tab does not reach %q", name)
	}
	tabTo("Add endpoint")
	p.pressKeys(kb.Enter)
	p.waitForText("Events to send")
	tabTo("URL")
	p.pressKeys(receiver.URL + kb.Enter)
	p.waitForText("Endpoint added")
	tabTo("Send test")
	p.pressKeys(kb.Enter)
	p.waitForText("One signed request")
	p.pressKeys(kb.Enter)
	p.waitForText("200 OK")
	p.pressKeys(kb.Escape)
	p.waitUntil("the focus to return", `document.activeElement.innerText.trim() == "Send test"`)

	sent, err := time.Parse(time.RFC3339, c.Get(app.Path+"/msg").String("data.0.timestamp"))
	require.NoError(t, err)
	assert.Contains(t, p.getElementText("td time"), sent.In(time.FixedZone("", (5*60+45)*60)).Format(":04:05"))

	evaluate[chromedp.Void](p, `history.back()`)
	p.waitForText("Events to send")
	p.runActions(chromedp.Reload())
	p.waitForText("Events to send")
	address, _, _ := strings.Cut(link, "#")
	p.openInNewTab("/messages").waitForText("surehook.ping")
	c.openTab(address + "/catalog").waitForText("You need a link")
	history, err := chromedp.Run(p.ctx, chromedp.NavigationEntries())
	require.NoError(t, err)
	for _, entry := range history.Entries {
		assert.NotContains(t, entry.URL, getToken(link))
	}
	assert.Empty(t, evaluate[[]string](p, `performance.getEntriesByType("resource").map((r) => r.name)
		.filter((url) => !url.startsWith(location.origin + "/hooks/") || url.includes(%s))`, getToken(link)))
}

func (s fixture) testAdvanced(t *testing.T) {
	c := s.newTenant(t, "Tuning")
	c.Patch("/settings", JSON{"retrySchedule": []int{3600}}).Expect(200)
	app := c.NewApp()
	endpoint := app.NewEndpoint(testkit.NewReceiver(t, testkit.FailFirst(1)).URL)
	p := c.openTab(appendPath(c.createPortalLink(app, nil), "/endpoints/"+endpoint.ID+"/advanced"))

	p.fill("Filter", "payload.amount >")
	p.click("Try filter")
	assert.Contains(t, p.getElementText("#filter .error"), "Filter ")
	p.fill("Filter", "payload.amount > 5000")
	p.click("Try filter")
	p.waitForText("Would not be sent")
	p.saveScreenshot("filter-result")
	p.fill("Filter", "payload.amount > 10")

	// Saving one form preserves unsaved input in another.
	p.fill("Requests a second", "500")
	p.click("In order for each key")
	p.click("Save delivery")
	p.waitForText("Delivery settings saved")
	p.click("Save filter")
	p.waitForText("Filter saved")
	saved := c.Get(endpoint.Path)
	assert.Equal(t, []string{"500", "key", "payload.amount > 10"}, []string{saved.String("throttleRate"), saved.String("ordering"), saved.String("filter")})

	endpoint.WaitStatus(app.Send(JSON{"orderingKey": "order-7"}), "sending")
	blockedMessage := app.Send(JSON{"orderingKey": "order-7"})
	p.click("Advanced")
	p.waitForText("Holding up the line", "order-7")
	p.click("Skip")
	endpoint.WaitStatus(blockedMessage, "success")
}
