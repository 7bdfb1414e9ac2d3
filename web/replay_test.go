package web_test

import (
	"net/url"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/surehook/surehook/internal/test/testkit"
)

func (s fixture) testReplayRejected(t *testing.T) {
	c := s.newTenant(t, "Rejected")
	endpoint := c.NewApp().NewEndpoint(testkit.NewReceiver(t, testkit.RespondWith(500)).URL)
	endpoint.WaitStatus(endpoint.App.Send(), "fail")
	p := c.openTab(appendPath(c.createPortalLink(endpoint.App, nil), "/endpoints/"+endpoint.ID))
	p.click("Replay failed")
	p.fill("Which messages", "Since a time")
	p.getElementText("[data-preview] .error")
	assert.True(t, evaluate[bool](p, `document.querySelector("dialog .primary").disabled`), "there is no count")

	c.Patch(endpoint.Path, JSON{"paused": true}).Expect(200)
	p.fill("Which messages", "All that failed")
	p.click("Replay messages")
	p.waitForText("1 waiting")
	c.Delete(endpoint.Path).Expect(204)
	assert.Equal(t, "Endpoint not found.", p.getElementText("dialog .error"))
	assert.False(t, evaluate[bool](p, `!!document.querySelector("[data-poll]")`))
}

func (s fixture) testReplayPartialCount(t *testing.T) {
	c := s.newTenant(t, "Many")
	app := c.NewApp()
	endpoint := app.NewEndpoint(testkit.NewReceiver(t, nil).URL, JSON{"disabled": true})
	missed := app.SendMany(3002, nil)
	count := appendPath(c.createPortalLink(app, nil), "/endpoints/"+endpoint.ID+"/replay/count")
	assert.Contains(t, sendRequest(t, count, nil).body, "<b>3,002 messages</b>")
	c.Delete(app.Path + "/msg/" + missed[3001] + "/content").Expect(204)
	assert.Contains(t, sendRequest(t, count, nil).body, "<b>At least 3,000 messages</b>")
}

func (s fixture) testReplayCanceled(t *testing.T) {
	c, receiver := s.newTenant(t, "Erasing"), testkit.NewReceiver(t, testkit.RespondWith(500))
	app := c.NewApp()
	endpoint := app.NewEndpoint(receiver.URL)
	link := c.createPortalLink(app, nil)
	startReplay := func() (waitForProgress func(text string)) {
		poll := findSubmatches(`data-poll="/hooks([^"]+)"`, sendRequest(t, appendPath(link, "/endpoints/"+endpoint.ID+"/replay"), url.Values{"period": {"1h"}}).body)
		require.Len(t, poll, 1)
		root, _, _ := strings.Cut(link, "/portal/")
		return func(text string) {
			testkit.WaitUntil(t, text, func() bool { return strings.Contains(sendRequest(t, root+poll[0]+"#"+getToken(link), nil).body, text) })
		}
	}
	erased := app.Send()
	app.Send()
	endpoint.WaitStats("fail", 2)
	receiver.Respond(nil)
	c.Patch(endpoint.Path, JSON{"paused": true}).Expect(200)
	waitForProgress := startReplay()
	waitForProgress("2 waiting")
	c.Delete(app.Path + "/msg/" + erased + "/content").Expect(204)
	c.Patch(endpoint.Path, JSON{"paused": false}).Expect(200)
	waitForProgress("0 waiting, 0 failed, 1 canceled")
	waitForProgress("1 of 2 delivered")

	// Earlier cancellations do not affect a later replay's counts.
	receiver.Respond(testkit.RespondWith(500))
	endpoint.WaitStatus(app.Send(), "fail")
	receiver.Respond(nil)
	startReplay()("1 of 1 delivered")
}
