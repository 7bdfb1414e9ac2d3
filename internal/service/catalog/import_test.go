package catalog_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/surehook/surehook/internal/test/apptest"
	"github.com/surehook/surehook/internal/test/testkit"
)

const importPath = "/event-type/import/openapi"

const billingDocument = `
openapi: 3.0.3
x-common: &common {x-svix-group-name: Billing, description: Inherited}
x-webhooks:
  invoice.paid:
    post:
      <<: *common
      description: An invoice was paid
      x-svix-feature-flags: [beta]
      requestBody: {$ref: "#/components/requestBodies/Invoice"}
webhooks:
  Invoice voided:
    post: {operationId: invoice.voided, summary: Voided, deprecated: true, <<: [*common]}
components:
  requestBodies:
    Invoice:
      content:
        application/json; charset=utf-8:
          schema: {$ref: "#/components/schemas/Invoice"}
          examples: {first: {$ref: "#/components/examples/First"}}
  examples:
    First:
      value: {z: 9007199254740993, amount: 1.0, on: 2030-01-31, hex: 0x1F, none: ~, "yes": True, $ref: kept}
  schemas:
    Invoice:
      type: object
      required: [amount]
      properties:
        amount: {type: number, minimum: 0, exclusiveMinimum: true}
        note: {type: string, nullable: true}
        replaces: {$ref: "#/components/schemas/Invoice"}
        payer: {nullable: true, allOf: [{$ref: "#/components/schemas/Party"}]}
        lines: {type: array, items: {$ref: "#/components/schemas/a~1Line"}}
        pair: {prefixItems: [{type: string}], items: false}
      example: {amount: 2}
    Party: {type: object}
    a/Line:
      properties: {sku: {type: string}, parts: {items: {$ref: "#/components/schemas/a~1Line"}}}
    Unused: {type: string}
`

func testImport(t *testing.T, _ *apptest.Surehook, c *apptest.Client) {
	imported := c.Post(importPath, JSON{"specRaw": billingDocument}).Expect(200)
	assert.Equal(t, []string{"invoice.paid", "invoice.voided"}, imported.Strings("data.modified"))

	paid, voided := c.Get("/event-type/invoice.paid"), c.Get("/event-type/invoice.voided")
	assert.JSONEq(t, `["An invoice was paid", "Billing", ["beta"], false]`, paid.Get("[description,groupName,featureFlags,deprecated]").Raw)
	assert.JSONEq(t, `["Inherited", "Billing", true]`, voided.Get("[description,groupName,deprecated,schemas]").Raw)
	assert.Equal(t, `[{"z":9007199254740993,"amount":1.0,"on":"2030-01-31","hex":31,"none":null,"yes":true,"$ref":"kept"},{"amount":2}]`,
		paid.Get("schemas.1.examples").Raw)
	assert.Equal(t, []string{"Party", "a_1Line"}, paid.Strings("schemas.1.definitions.@keys"))

	enablePayloadValidation(c)
	send := newSender(c)
	send("invoice.paid", `{"amount": 1, "note": null, "payer": null, "replaces": {"amount": 1}, "pair": ["a"]}`).Expect(202)
	for payload, location := range map[string]string{
		`{"amount": 0}`:                                     "amount",
		`{"amount": 1, "payer": 1}`:                         "payer",
		`{"amount": 1, "replaces": {}}`:                     "replaces.amount",
		`{"amount": 1, "pair": [1]}`:                        "pair.0",
		`{"amount": 1, "lines": [{"parts": [{"sku": 1}]}]}`: "lines.0.parts.0.sku",
	} {
		send("invoice.paid", payload).ExpectInvalid("body.payload." + location)
	}
	assert.Empty(t, c.Post(importPath, JSON{"specRaw": billingDocument}).Expect(200).Strings("data.modified"))
}

func testImportOptions(t *testing.T, _ *apptest.Surehook, c *apptest.Client) {
	registerEventType(c, "other", "null").Expect(201)
	c.Post("/event-type", JSON{"name": "invoice.voided", "description": "", "archived": true, "featureFlags": []string{"vip"}}).Expect(201)
	before := c.Get("/event-type?include_archived=true").Body

	dry := c.Post(importPath, JSON{"specRaw": billingDocument, "dryRun": true, "replaceAll": true}).Expect(200)
	assert.Equal(t, []string{"invoice.paid", "invoice.voided", "other"}, dry.Strings("data.modified"))
	assert.Equal(t, []string{"invoice.paid", "invoice.voided"}, dry.Strings("data.to_modify.#.name"))
	assert.Equal(t, "object", dry.String("data.to_modify.0.schemas.1.type"))
	assert.Equal(t, before, c.Get("/event-type?include_archived=true").Body)

	keyed := c.With("Idempotency-Key", "k")
	first := keyed.Post(importPath, JSON{"specRaw": billingDocument}).Expect(200)
	assert.Equal(t, first.Body, keyed.Post(importPath, JSON{"specRaw": billingDocument}).Expect(200).Body)
	assert.Equal(t, []string{"invoice.paid", "invoice.voided", "other"}, c.Get("/event-type").Strings("data.#.name"))
	assert.Equal(t, []string{"vip"}, c.Get("/event-type/invoice.voided").Strings("featureFlags"))

	assert.Equal(t, []string{"other"}, c.Post(importPath, JSON{"specRaw": billingDocument, "replaceAll": true}).Expect(200).Strings("data.modified"))
	newSender(c)("other", `{}`).ExpectInvalid("body.eventType")
}

func testImportJSON(t *testing.T, _ *apptest.Surehook, c *apptest.Client) {
	const document = `{"webhooks": {"pet.new": {"post": {"description": "\ud83d\udc36 a\/b", "requestBody": {"content": {"application/json": {
		"example": {"z": 1.0, "a": []},
		"schema": {"$id": "urn:pet", "$ref": "#/$defs/Pet", "$defs": {"Pet": {"required": ["z"]}}}}}}}}}}`
	c.Post(importPath, `{"spec": `+document+`, "specRaw": null}`).Expect(200)
	pet := c.Get("/event-type/pet.new").Expect(200)
	assert.Equal(t, "🐶 a/b", pet.String("description"))
	assert.Equal(t, `{"$ref":"#/definitions/Pet","examples":[{"z":1.0,"a":[]}],"definitions":{"Pet":{"required":["z"]}}}`, pet.Get("schemas.1").Raw)
	assert.Empty(t, c.Post(importPath, JSON{"specRaw": document, "spec": nil}).Expect(200).Strings("data.modified"))

	enablePayloadValidation(c)
	newSender(c)("pet.new", `{}`).ExpectInvalid("body.payload.z")
}

func testInvalidDocuments(t *testing.T, _ *apptest.Surehook, c *apptest.Client) {
	c.Post(importPath, nil).Expect(400)
	c.Post(importPath, JSON{"spec": JSON{}, "specRaw": billingDocument}).Expect(400)
	c.Post(importPath, JSON{"spec": JSON{"paths": JSON{}}, "replaceAll": true}).ExpectInvalid("body.spec")

	host := testkit.NewReceiver(t, nil)
	withSchema := func(schema string) string {
		return "webhooks:\n  good: {post: {}}\n  bad: {post: {requestBody: {content: {application/json: {schema: " + schema + "}}}}}\n"
	}
	aliasBomb := "l0: &l0 [a, a]\n"
	for i := range 60 {
		aliasBomb += fmt.Sprintf("l%d: &l%[1]d [*l%d, *l%[2]d]\n", i+1, i)
	}
	wide := "text: &text " + strings.Repeat("x", 100_000) + "\n" + withSchema("{enum: ["+strings.Repeat("*text, ", 20_000)+"]}")
	for document, cause := range map[string]string{
		"# nothing":      "is empty",
		"just text":      "webhooks or x-webhooks",
		"a: [":           "neither JSON nor YAML",
		"? [a]\n: b":     "key at line 1",
		"a: .inf":        "JSON cannot represent",
		aliasBomb:        "aliases are expanded",
		"a: &a [*a]":     "aliases are expanded",
		"a: &a {<<: *a}": "aliases are expanded",
		strings.Repeat("[", 500) + strings.Repeat("]", 500): "128 deep",
		wide:                          "256 KiB",
		"webhooks: {a: 1}":            "no operation",
		"webhooks: {a b: {post: {}}}": "name: may hold only",
		"webhooks: {a: {post: {}}}\nx-webhooks: {a: {post: {}}}": "is a duplicate",
		"webhooks: {a: {$ref: '#/webhooks/a'}}":                  "is cyclic",
		withSchema("{type: objet}"):                              "not a valid JSON Schema",
		withSchema("[]"):                                         "not a valid JSON Schema",
		withSchema("{$ref: '#/components/schemas/Gone'}"):        "has no target",
		withSchema("{items: {$ref: 'other.yaml#/A'}}"):           "bundle the document",
		withSchema("{$ref: '" + host.URL + "'}"):                 "bundle the document",
	} {
		response := c.Post(importPath, JSON{"specRaw": document}).ExpectInvalid("body.specRaw")
		assert.Contains(t, response.String("detail.0.msg"), cause, "%.200s", document)
	}
	assert.Zero(t, host.Count())
	assert.Zero(t, c.Get("/event-type").Int("data.#"))
}
