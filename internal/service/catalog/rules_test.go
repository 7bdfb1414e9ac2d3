package catalog_test

import (
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/surehook/surehook/internal/test/apptest"
)

// newSender returns a function that sends a payload to a new application.
func newSender(c *apptest.Client) func(eventType, payload string) apptest.Response {
	path := c.NewApp().Path + "/msg"
	return func(eventType, payload string) apptest.Response {
		return c.Post(path, `{"eventType": "`+eventType+`", "payload": `+payload+`}`)
	}
}

func enablePayloadValidation(c *apptest.Client) {
	c.Patch("/settings", JSON{"validatePayloads": true}).Expect(200)
}

func testArchivedTypesAreRejected(_ *testing.T, _ *apptest.Surehook, c *apptest.Client) {
	send := newSender(c)
	send("a", `{}`).Expect(202)
	registerEventType(c, "a", "null").Expect(201)
	send("a", `{}`).Expect(202)
	c.Delete("/event-type/a").Expect(204)
	send("a", `{}`).ExpectInvalid("body.eventType")
	registerEventType(c, "a", "null").Expect(201)
	send("a", `{}`).Expect(202)
}

func testPayloadValidation(t *testing.T, _ *apptest.Surehook, c *apptest.Client) {
	registerEventType(c, "order", `{"v1.9": false, "v1.10": {
		"type": "object", "required": ["id"], "additionalProperties": false,
		"properties": {"id": {"type": "integer", "maximum": 9007199254740992}, "lines": {"items": {"$ref": "#/definitions/line"}}},
		"definitions": {"line": {"properties": {"unit.price": {"type": "number"}}}}}}`).Expect(201)
	registerEventType(c, "pair", `{"1": {"$schema": "https://json-schema.org/draft/2020-12/schema", "prefixItems": [{"type": "string"}]}}`).Expect(201)
	send := newSender(c)
	send("order", `{}`).Expect(202)

	enablePayloadValidation(c)
	send("unregistered", `{}`).Expect(202)
	send("order", `{"id": 9007199254740992, "lines": [{"unit.price": 1.5}]}`).Expect(202)
	send("order", `{}`).ExpectInvalid("body.payload.id")
	send("order", `[]`).ExpectInvalid("body.payload")
	send("order", `{"id": 9007199254740993}`).ExpectInvalid("body.payload.id")
	send("order", `{"id": 1, "extra": 1}`).ExpectInvalid("body.payload.extra")
	send("pair", `[1]`).ExpectInvalid("body.payload.0")
	wrong := send("order", `{"id": 1, "lines": [{}, {"unit.price": "free"}]}`).Expect(422)
	assert.Equal(t, []string{"body", "payload", "lines", "1", "unit.price"}, wrong.Strings("detail.0.loc"))
	assert.Contains(t, wrong.String("detail.0.msg"), "want number")
	assert.Equal(t, 20, send("order", `{"id": 1, "lines": [`+strings.Repeat(`{"unit.price": ""},`, 500)+`{}]}`).Expect(422).Int("detail.#"))

	path := c.NewApp().Path + "/msg"
	sendRaw := func(contentType, body string) apptest.Response {
		raw := JSON{"rawPayload": body}
		if contentType != "" {
			raw["headers"] = JSON{"content-type": contentType}
		}
		return c.Post(path, JSON{"eventType": "order", "payload": JSON{}, "transformationsParams": raw})
	}
	for _, contentType := range []string{"", "application/json", "Application/JSON ; charset=utf-8", "application/ld+json"} {
		sendRaw(contentType, " {\"id\": 1}\n").Expect(202)
		sendRaw(contentType, `{"id": "1"}`).ExpectInvalid("body.payload.id")
		sendRaw(contentType, `{"id": 1} {}`).ExpectInvalid("body.payload")
		sendRaw(contentType, `id=1`).ExpectInvalid("body.payload")
	}
	sendRaw("text/plain", `{"id": "1"}`).Expect(202)

	var sends sync.WaitGroup
	for range 10 {
		sends.Go(func() { assert.Equal(t, 202, send("order", `{"id": 1}`).Status) })
		sends.Go(func() { assert.Equal(t, 422, send("order", `{"id": "1"}`).Status) })
	}
	sends.Wait()

	c.Patch("/event-type/order", JSON{"schemas": nil}).Expect(200)
	send("order", `{}`).Expect(202)
}

func testValidationLimits(t *testing.T, _ *apptest.Surehook, c *apptest.Client) {
	enablePayloadValidation(c)
	registerEventType(c, "branching", `{"1": {"$schema": "https://json-schema.org/draft/2020-12/schema",
		"allOf": [{"items": {"$ref": "#"}}, {"items": {"$ref": "#"}}], "minimum": 0}}`).Expect(201)
	registerEventType(c, "cyclic", `{"1": {"$ref": "#"}}`).Expect(201)
	choices := []string{`"a"`, "1"}
	for i := range 5000 {
		choices = append(choices, fmt.Sprintf(`"%d!"`, i))
	}
	registerEventType(c, "choice", `{"1": {"items": {"enum": [`+strings.Join(choices, ",")+`]}}}`).Expect(201)
	nested := func(depth int) string { return strings.Repeat("[", depth) + strings.Repeat("]", depth) }

	send := newSender(c)
	for _, test := range []struct{ eventType, payload, cause string }{
		{"branching", nested(60), "exceeds the validation limit"},
		{"branching", nested(200), "deep"},
		{"branching", `1e999999`, "exponent"},
		{"cyclic", `{}`, "cycle"},
	} {
		assert.Contains(t, send(test.eventType, test.payload).ExpectInvalid("body.payload").String("detail.0.msg"), test.cause)
	}
	send("branching", nested(5)).Expect(202)
	send("choice", `[`+strings.Repeat(`"4999!",`, 10_000)+`1]`).Expect(202)
	send("choice", `["a", 1.0]`).Expect(202)
	send("choice", `["a", "1"]`).ExpectInvalid("body.payload.1")
}

// With a 503, an outbox relay would retry the payload indefinitely.
func TestPayloadOverStepLimitIsRejectedAsInvalid(t *testing.T) {
	t.Parallel()
	s := apptest.Start(t, apptest.APIOnly)
	enablePayloadValidation(s.Client)
	registerEventType(s.Client, "slow", `{"1": {"pattern": "`+strings.Repeat(`[ab]{1,1000}`, 40)+`c"}}`).Expect(201)
	item := `{"app": "` + s.NewApp().ID + `", "eventType": "slow", "payload": "` + strings.Repeat("a", 100_000) + `"}`
	batch := s.Post("/msg/batch", `{"messages": [`+item+`]}`).Expect(200)
	assert.Equal(t, 422, batch.Int("results.0.status"))
	assert.Contains(t, batch.String("results.0.detail"), "exceeds the validation limit")
}
