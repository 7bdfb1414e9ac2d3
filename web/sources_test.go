package web_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/surehook/surehook/internal/model"
)

func (s fixture) testSourceWithoutSecret(t *testing.T) {
	c := s.newTenant(t, "No secret")
	p := c.openTab(appendPath(c.createConsoleLink("Founder", model.RoleAdmin), "/sources"))
	p.click("New source")
	p.fill("Name", "Payments")
	p.click("Create source")
	p.waitForText("Every request is rejected")
	p.click("Set secret…")
	p.fill("Signing secret", "placeholder")
	p.click("Save secret")
	p.click("Change…")
	p.fill("New secret", "real")
	p.click("Change secret")
	p.waitUntil("the dialog to close", `!document.querySelector("dialog[open]")`)

	assert.Len(t, c.Get("/audit-log").Strings(`data.#(action=="source.secret.rotated")#.id`), 2)
	source := c.Get("/ingest/api/v1/source").Expect(200).Get("data.0")
	assert.True(t, source.Get("hasSecret").Bool())
	assert.Empty(t, source.Get("oldSecretsUntil").String(), "a secret that never verified a request gets no grace period")
}

func (s fixture) testSourceLargePayload(t *testing.T) {
	c := s.newTenant(t, "Large payload")
	source := c.NewSource()
	message := source.Ingest(nil, strings.Repeat("payload\n", 256<<10)).Expect(200).String("id")
	p := c.openTab(appendPath(c.createConsoleLink("Founder", model.RoleAdmin), "/apps/"+source.ID+"/messages/"+message))
	p.waitForText("Download the payload to see all of it")
	assert.Less(t, len(p.getElementText("#payload")), 128<<10)
}
