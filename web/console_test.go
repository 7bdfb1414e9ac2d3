package web_test

import (
	"strings"
	"testing"

	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/assert"

	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/internal/test/testkit"
)

func (s fixture) testConsole(t *testing.T) {
	c, receiver := s.newTenant(t, "Starting"), testkit.NewReceiver(t, testkit.FailFirst(1))
	link := c.createConsoleLink("Founder", model.RoleAdmin)
	p := c.openTab(link)
	p.waitForText("Deliver your first webhook")
	p.fill("Name", "First customer")
	p.click("Create application")
	p.fill("URL", receiver.URL)
	p.click("Add endpoint")
	p.click("Send it from here")
	p.waitForText("Not delivered yet")

	p.click("Dead letters")
	p.waitForText("greeting.sent", "First customer")
	p.click("Replay this message")
	p.waitForText("No dead letters")
	p.click("Get started")
	p.waitForText("The endpoint answered 200 OK", "What to do next")

	p.fill("Search for", receiver.Requests()[0].ID())
	p.pressKeys(kb.Enter)
	p.click("greeting.sent")
	p.waitForText(`"hello": "world"`)

	p.click("API keys")
	p.click("New key")
	p.fill("Name", "Reports")
	p.click("Read only")
	p.click("Create key")
	reader := c.As(p.getElementText("dialog [data-secret]"))
	reader.Get("/app").Expect(200)
	reader.Post("/app", JSON{"name": "No"}).Expect(403)
	p.click("Done")

	p.click("Settings")
	p.fill("Retry schedule", "30s, soon")
	p.click("Save delivery")
	p.waitForText("Retry schedule must be written like")
	p.fill("Retry schedule", "30s, 2h")
	p.click("Save delivery")
	p.waitForText("Settings saved")
	assert.Equal(t, []string{"30", "7200"}, c.Get("/settings").Strings("retrySchedule"))

	p.click("Console access")
	p.click("New link")
	p.fill("Name", "Night shift")
	p.click("Support")
	p.click("Create link")
	support := p.getElementText("dialog [data-secret]")
	assert.Equal(t, 200, sendRequest(t, appendPath(support, "/overview"), nil).status)
	p.click("Done")
	p.waitForText("Night shift")
	p.click("Revoke")
	p.waitForText("Revoke “Night shift”?")
	p.click("Revoke for good")
	testkit.WaitUntil(t, "the link to stop working", func() bool { return sendRequest(t, appendPath(support, "/overview"), nil).status == 401 })

	// The console's token persists until sign-out.
	home, _, _ := strings.Cut(link, "#")
	p.navigate(home+"/audit").waitForText("Console link revoked", "Founder")
	p.click("Sign out")
	p.navigate(home + "/audit").waitForText("Open your link to sign in")
}

func (s fixture) testInvalidLink(t *testing.T) {
	c := s.newTenant(t, "Staying")
	link := c.createConsoleLink("Founder", model.RoleAdmin)
	home, _, _ := strings.Cut(link, "#")
	p := c.openTab(link)
	p.waitForText("Deliver your first webhook")
	p.navigate(home + "/keys#no-such-console-link-token").waitForText("expired or been revoked")
	p.navigate(home+"/audit").waitForText("Console link created", "Founder")
}

func (s fixture) testSourceDropsDuplicates(t *testing.T) {
	c := s.newTenant(t, "Receiving")
	link := appendPath(c.createConsoleLink("Founder", model.RoleAdmin), "/sources")
	for field, value := range map[string]string{"ID header": "X-Event", "ID pointers": "/id, /state"} {
		p := c.openTab(link)
		p.click("New source")
		p.fill("Name", field)
		p.fill("Provider", "Unsigned")
		p.fill(field, value)
		p.click("Create source")
		p.click("Reveal")
		source := c.NewSource()
		source.IngestURL = p.getElementText("#ingest-url [data-secret]")
		for range 2 {
			source.Ingest(map[string]string{"X-Event": "1", "Content-Type": "application/json"}, `{"id":1,"state":"paid"}`)
		}
		p.waitForText("Accepted 1 Repeats dropped 1")
		assert.Equal(t, source.IngestURL, p.getElementText("#ingest-url [data-secret]"), "after the page has refreshed itself")
	}
	assert.Len(t, c.Get("/audit-log").Strings(`data.#(action=="source.token.viewed")#.id`), 2, "one for each Reveal")
}
