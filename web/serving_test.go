package web_test

import (
	"fmt"
	"html"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/internal/test/apptest"
	"github.com/surehook/surehook/internal/test/testkit"
)

func findSubmatches(pattern, text string) (found []string) {
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1) {
		found = append(found, html.UnescapeString(match[1]))
	}
	return found
}

// listMessageIDs follows a list of messages to its end, and returns their ids.
func (c testTenant) listMessageIDs(link, path string) (messages []string) {
	c.t.Helper()
	for next := []string{appendPath(link, path)}; len(next) > 0; {
		page := sendRequest(c.t, next[0], nil)
		require.Equal(c.t, 200, page.status)
		messages = append(messages, findSubmatches(`<tr id="(msg_\w+)`, page.body)...)
		next = findSubmatches(`href="([^"]+)" rel="next"`, page.body)
		if len(next) > 0 {
			next[0] = c.URL + next[0] + "#" + getToken(link)
		}
	}
	return messages
}

func TestServing(t *testing.T) {
	t.Parallel()
	s := fixture{Surehook: apptest.Start(t)}

	t.Run("the shell is strict and its assets are named by content", func(t *testing.T) {
		c := s.newTenant(t, "Strict")
		for _, link := range []string{c.createPortalLink(c.NewApp(), nil), c.createConsoleLink("Admin", model.RoleAdmin), c.URL + "/", c.URL + "/nowhere"} {
			address, _, _ := strings.Cut(link, "#")
			shell := sendRequest(t, address, nil)
			policy := shell.header.Get("Content-Security-Policy")
			for _, directive := range []string{"default-src 'none';", "script-src 'self';", "frame-ancestors 'none'", "require-trusted-types-for 'script'"} {
				assert.Contains(t, policy, directive)
			}
			assert.NotContains(t, policy, "unsafe")
			assert.Equal(t, []string{"no-referrer", "no-store", ""},
				[]string{shell.header.Get("Referrer-Policy"), shell.header.Get("Cache-Control"), shell.header.Get("Set-Cookie")})

			stylesheets := findSubmatches(`href="(/assets/\w{12}/app.css)"`, shell.body)
			require.Len(t, stylesheets, 1)
			assert.Contains(t, sendRequest(t, c.URL+stylesheets[0], nil).header.Get("Cache-Control"), "immutable")
		}
		assert.Equal(t, "no-store", sendRequest(t, c.URL+"/assets/older/app.css", nil).header.Get("Cache-Control"))
		assert.Equal(t, 404, sendRequest(t, c.URL+"/nowhere", nil).status)
	})

	t.Run("branding is checked, kept and cleared", func(t *testing.T) {
		c := s.newTenant(t, "Branded")
		for field, values := range map[string][]any{
			"color":        {"red", "#12345", "#123456;}"},
			"logo":         {"https://example.com/logo.png", "data:image/png;base64,PGh0bWw+", "data:image/png;base64,iVBORw0KGgoA" + strings.Repeat("A", 200_000)},
			"embedOrigins": {[]string{"*"}, []string{"https://*.com"}, []string{"https://a.example/path"}, []string{"https://a.example; script-src *"}},
		} {
			for _, value := range values {
				c.Patch("/settings/branding", JSON{field: value}).ExpectInvalid("body." + field)
			}
		}
		const all = `{"displayName":"Shop","color":"#0f766e","logo":"data:image/png;base64,iVBORw0KGgoA","embedOrigins":["https://*.a.example","http://localhost:3000"]}`
		assert.JSONEq(t, all, string(c.Patch("/settings/branding", all).Expect(200).Body))
		assert.JSONEq(t, all, string(c.Patch("/settings/branding", JSON{}).Expect(200).Body))

		address, _, _ := strings.Cut(c.createPortalLink(c.NewApp(), nil), "#")
		shell := sendRequest(t, address, nil)
		assert.True(t, strings.HasSuffix(shell.header.Get("Content-Security-Policy"), "frame-ancestors https://*.a.example http://localhost:3000"))
		logo := c.URL + findSubmatches(`href="(/logo/[^"]+)"`, shell.body)[0]
		assert.Equal(t, "image/png", sendRequest(t, logo, nil).header.Get("Content-Type"))

		cleared := c.Patch("/settings/branding", `{"displayName":null,"color":null,"logo":null,"embedOrigins":null}`).Expect(200)
		assert.JSONEq(t, `{"embedOrigins":[]}`, string(cleared.Body))
		assert.Equal(t, 404, sendRequest(t, logo, nil).status)
	})

	t.Run("a status finds each message once across endpoints", func(t *testing.T) {
		c := s.newTenant(t, "Listing")
		app := c.NewApp()
		good, bad := testkit.NewReceiver(t, nil), testkit.NewReceiver(t, testkit.RespondWith(500))
		everything := app.NewEndpoint(good.URL)
		thirds, halves := app.NewEndpoint(bad.URL, JSON{"filter": "int(payload.n) % 3 == 0"}), app.NewEndpoint(bad.URL, JSON{"filter": "int(payload.n) % 2 == 0"})
		sent := app.SendMany(60, func(i int) JSON { return JSON{"eventType": fmt.Sprint("type.", i%4)} })
		everything.WaitStats("success", 60)
		thirds.WaitStats("fail", 20)
		halves.WaitStats("fail", 30)

		link := c.createPortalLink(app, nil)
		for query, isExpected := range map[string]func(i int) bool{
			"":                               func(int) bool { return true },
			"status=0&period=1h":             func(int) bool { return true },
			"status=2":                       func(i int) bool { return i%2 == 0 || i%3 == 0 },
			"status=2&type=type.1":           func(i int) bool { return i%4 == 1 && i%3 == 0 },
			"status=2&endpoint=" + thirds.ID: func(i int) bool { return i%3 == 0 },
			"status=3":                       func(int) bool { return false },
			"period=custom&until=2001-01-01T00:00:00Z": func(int) bool { return false },
		} {
			var expected []string
			for i, message := range slices.Backward(sent) {
				if isExpected(i) {
					expected = append(expected, message)
				}
			}
			assert.Equal(t, expected, c.listMessageIDs(link, "/messages?"+query), query)
		}
		assert.Contains(t, sendRequest(t, appendPath(link, "/messages?status=9"), nil).body, "must be from 0 to 4")
	})

	t.Run("a download preserves the payload bytes", func(t *testing.T) {
		c := s.newTenant(t, "Exact")
		app := c.NewApp()
		const payload = "{\"z\": 1.0,\r\n \"a\":\"<\\u00e9>\"}"
		message := c.Post(app.Path+"/msg", `{"eventType":"a","payload":`+payload+`}`).Expect(202).String("id")
		assert.Equal(t, payload, sendRequest(t, appendPath(c.createPortalLink(app, nil), "/messages/"+message+"/payload"), nil).body)
	})

	t.Run("search is limited to the tenant", func(t *testing.T) {
		receiver := testkit.NewReceiver(t, nil)
		var console string
		var app apptest.App
		var endpoint apptest.Endpoint
		var message, unsent string
		for _, name := range []string{"Twin", "Searching"} {
			c := s.newTenant(t, name)
			console, app = c.createConsoleLink("Viewer", model.RoleViewer), c.NewApp(JSON{"name": "Blue Heron 100%", "uid": "org_7"})
			unsent = app.Send()
			endpoint = app.NewEndpoint(receiver.URL+"/Hooks", JSON{"uid": "main"})
			message = app.Send(JSON{"eventId": "evt_1"})
		}
		for text, expected := range map[string][]string{
			"org_7": {app.ID}, "blue h": {app.ID}, "HERON": {app.ID}, app.ID: {app.ID}, "0%": {app.ID}, "%%": nil, "evt_": nil,
			"main": {endpoint.ID}, receiver.URL: {endpoint.ID}, "/hooks": {endpoint.ID}, endpoint.ID: {endpoint.ID},
			"evt_1": {message}, " " + message + " ": {message}, unsent: {unsent},
		} {
			page := sendRequest(t, appendPath(console, "/search?q="+url.QueryEscape(text)), nil)
			require.Equal(t, 200, page.status, text)
			assert.Equal(t, expected, findSubmatches(`class="row-link truncate" href="[^"]*/([a-z]+_\w+)(?:/endpoints)?"`, page.body), text)
		}
	})
}
