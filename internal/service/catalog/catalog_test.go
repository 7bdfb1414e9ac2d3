package catalog_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/internal/model/access"
	"github.com/surehook/surehook/internal/test/apptest"
	"github.com/surehook/surehook/internal/test/testkit"
)

type JSON = apptest.JSON

func TestMain(m *testing.M) { testkit.Main(m) }

// TestCatalog gives each case a tenant of its own on one server.
func TestCatalog(t *testing.T) {
	t.Parallel()
	s := apptest.Start(t, apptest.APIOnly)
	for name, test := range map[string]func(*testing.T, *apptest.Surehook, *apptest.Client){
		"lifecycle": testLifecycle, "paging": testPagination, "concurrent creates": testConcurrentCreates, "invalid event types": testInvalidEventTypes,
		"feature flags": testFeatureFlags, "size": testCatalogSizeLimit, "examples": testExamples,
		"archived types": testArchivedTypesAreRejected, "validation": testPayloadValidation, "bounded validation": testValidationLimits,
		"import": testImport, "import options": testImportOptions, "import JSON": testImportJSON, "invalid documents": testInvalidDocuments,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, s, s.NewTenant(name).For(t))
		})
	}
}

func registerEventType(c *apptest.Client, name, schemas string) apptest.Response {
	return c.Post("/event-type", `{"name": "`+name+`", "description": "", "schemas": `+schemas+`}`)
}

func testLifecycle(t *testing.T, s *apptest.Surehook, c *apptest.Client) {
	const path, schemas = "/event-type/invoice.paid", `{"1":{"type":"object","examples":[{"z":9007199254740993,"a":1.0}]}}`
	created := c.Post("/event-type", `{"name": "invoice.paid", "description": "Paid", "groupName": "Billing", "schemas": `+schemas+`}`).Expect(201)
	assert.Equal(t, schemas, created.Get("schemas").Raw)
	assert.Equal(t, created.Body, c.Get(path).Expect(200).Body)
	registerEventType(c, "invoice.paid", "null").Expect(409)
	s.For(t).Get(path).Expect(404)

	patched := c.Patch(path, JSON{"deprecated": true, "groupName": nil}).Expect(200)
	assert.True(t, patched.Get("deprecated").Bool())
	assert.False(t, patched.Get("groupName").Exists())
	assert.Equal(t, schemas, patched.Get("schemas").Raw)
	assert.False(t, c.Get("/event-type").Get("data.0.schemas").Exists())
	assert.Equal(t, schemas, c.Get("/event-type?with_content=true").Get("data.0.schemas").Raw)

	replaced := c.Put(path, JSON{"description": "Replaced"}).Expect(200)
	assert.False(t, replaced.Get("deprecated").Bool() || replaced.Get("schemas").Exists())
	assert.Equal(t, created.String("createdAt"), replaced.String("createdAt"))

	c.Delete(path).Expect(204)
	assert.True(t, c.Get(path).Expect(200).Get("archived").Bool())
	assert.Zero(t, c.Get("/event-type").Int("data.#"))
	assert.Equal(t, 1, c.Get("/event-type?include_archived=true").Int("data.#"))
	assert.False(t, registerEventType(c, "invoice.paid", "null").Expect(201).Get("archived").Bool())

	c.Delete(path + "?expunge=true").Expect(204)
	for _, missing := range []string{path, "/event-type/%00", "/event-type/%ff"} {
		c.Get(missing).Expect(404)
		c.Patch(missing, JSON{}).Expect(404)
		c.Delete(missing).Expect(404)
		c.Delete(missing + "?expunge=true").Expect(404)
	}
	c.Put(path, JSON{"description": "Again"}).Expect(201)
	c.Put("/event-type/import", JSON{"description": "Not the import route"}).Expect(201)
	c.Put("/event-type/a%20b", JSON{"description": ""}).ExpectInvalid("path.name")

	assert.Subset(t, c.Get("/audit-log").Strings("data.#.action"),
		[]string{"event_type.created", "event_type.updated", "event_type.archived", "event_type.deleted"})
}

func testPagination(t *testing.T, _ *apptest.Surehook, c *apptest.Client) {
	for _, name := range []string{"b", "a.b", "Z", "a", "c"} {
		registerEventType(c, name, "null").Expect(201)
	}
	first := c.Get("/event-type?limit=2")
	second := c.Get("/event-type?limit=2&iterator=" + first.String("iterator"))
	assert.Equal(t, []string{"Z", "a"}, first.Strings("data.#.name"))
	assert.Equal(t, []string{"a.b", "b"}, second.Strings("data.#.name"))
	assert.Equal(t, []string{"Z", "a"}, c.Get("/event-type?limit=2&iterator="+second.String("prevIterator")).Strings("data.#.name"))
	assert.Equal(t, []string{"c", "b"}, c.Get("/event-type?limit=2&order=descending").Strings("data.#.name"))
	c.Get("/event-type?iterator=00").ExpectInvalid("query.iterator")
}

func testConcurrentCreates(t *testing.T, _ *apptest.Surehook, c *apptest.Client) {
	statuses := make([]int, 20)
	var calls sync.WaitGroup
	for i := range statuses {
		calls.Go(func() { statuses[i] = registerEventType(c, "one", "null").Status })
	}
	calls.Wait()
	counts := map[int]int{}
	for _, status := range statuses {
		counts[status]++
	}
	assert.Equal(t, map[int]int{201: 1, 409: 19}, counts)
}

func testInvalidEventTypes(t *testing.T, _ *apptest.Surehook, c *apptest.Client) {
	c.Post("/event-type", JSON{"description": ""}).ExpectInvalid("body.name")
	registerEventType(c, "invoice.*", "null").ExpectInvalid("body.name")
	c.Post("/event-type", JSON{"name": "a", "description": "\x00"}).ExpectInvalid("body.description")
	c.Post("/event-type", JSON{"name": "a", "description": "", "featureFlags": []string{""}}).ExpectInvalid("body.featureFlags")

	host := testkit.NewReceiver(t, nil)
	file := filepath.Join(t.TempDir(), "schema.json")
	require.NoError(t, os.WriteFile(file, []byte(`{"type": "object"}`), 0o600))
	var versions []string
	for i := range 21 {
		versions = append(versions, fmt.Sprintf(`"%d": {}`, i))
	}
	for _, invalid := range []struct{ schemas, location, cause string }{
		{`{"1": {"type": "objet"}}`, "body.schemas.1", "#.type"},
		{`{"1": {"properties": {"a": {"minimum": "1"}}}}`, "body.schemas.1", "#.properties.a.minimum"},
		{`{"1": {"items": {"minimum": "1"}}}`, "body.schemas.1", "/items/minimum: got string, want number"},
		{`{"1": {"pattern": "(?=a)"}}`, "body.schemas.1", "pattern"},
		{`{"1": 5}`, "body.schemas.1", "not a valid JSON Schema"},
		{`{"1": null}`, "body.schemas.1", "not a valid JSON Schema"},
		{`{"1": {"$ref": "#/definitions/missing"}}`, "body.schemas.1", "not found"},
		{`{"1": {"$ref": "` + host.URL + `/schema"}}`, "body.schemas.1", "external references are not allowed"},
		{`{"1": {"$schema": "` + host.URL + `/draft"}}`, "body.schemas.1", "external references are not allowed"},
		{`{"1": {"$ref": "file://` + file + `"}}`, "body.schemas.1", "external references are not allowed"},
		{`{"1": {"$ref": "other.json"}}`, "body.schemas.1", "external references are not allowed"},
		{`{"a b": {}}`, "body.schemas", "version"},
		{`{"1": {"type": "object", "type": "array"}}`, "body.schemas", "duplicate"},
		{`{"1": {"maximum": 1e999999}}`, "body.schemas", "exponent"},
		{`{` + strings.Join(versions, ",") + `}`, "body.schemas", "20 versions"},
		{`{"1": {"title": "` + strings.Repeat("x", 256<<10) + `"}}`, "body.schemas", "256 KiB"},
		{`{"1": {"allOf": [` + strings.Repeat("{},", 5000) + `true]}}`, "body.schemas", "5000 objects"},
		{`{"1": ` + strings.Repeat(`{"not":`, 100) + `{}` + strings.Repeat("}", 101), "body.schemas", "too deeply"},
	} {
		response := registerEventType(c, "a", invalid.schemas).ExpectInvalid(invalid.location)
		assert.Contains(t, response.String("detail.0.msg"), invalid.cause, "%.100s", invalid.schemas)
	}
	assert.Zero(t, host.Count())
	assert.Zero(t, c.Get("/event-type").Int("data.#"))
}

func testFeatureFlags(t *testing.T, _ *apptest.Surehook, c *apptest.Client) {
	registerEventType(c, "open", "null").Expect(201)
	c.Post("/event-type", JSON{"name": "secret", "description": "", "featureFlags": []string{"beta", "vip"}}).Expect(201)
	app := c.NewApp()
	portal := func(flags ...string) *apptest.Client {
		return c.As(c.Post("/auth/app-portal-access/"+app.ID, JSON{"featureFlags": flags}).Expect(200).String("token"))
	}
	subscription := JSON{"url": testkit.NewReceiver(t, nil).URL, "eventTypes": []string{"secret"}}

	for _, without := range []*apptest.Client{portal(), portal("other")} {
		assert.Equal(t, []string{"open"}, without.Get("/event-type").Strings("data.#.name"))
		without.Get("/event-type/secret").Expect(404)
		without.Post(app.Path+"/endpoint", subscription).ExpectInvalid("body.eventTypes")
	}
	with := portal("vip")
	assert.Equal(t, []string{"open", "secret"}, with.Get("/event-type").Strings("data.#.name"))
	with.Get("/event-type/secret").Expect(200)
	with.Post(app.Path+"/endpoint", subscription).Expect(201)
	with.Delete("/event-type/secret").Expect(403)
	with.Post("/event-type/import/openapi", JSON{"specRaw": "webhooks: {a: {post: {}}}", "dryRun": true}).Expect(403)
}

func testCatalogSizeLimit(t *testing.T, s *apptest.Surehook, c *apptest.Client) {
	_, err := s.DB().Exec(t.Context(), `
		INSERT INTO event_types (tenant_id, name, description) SELECT $1, n::text, '' FROM generate_series(1, 9999) n`, c.TenantID)
	require.NoError(t, err)
	registerEventType(c, "last", "null").Expect(201)
	assert.Contains(t, registerEventType(c, "extra", "null").Expect(400).String("detail"), "10000 event types")
	c.Get("/event-type/extra").Expect(404)
	c.Delete("/event-type/last").Expect(204)
}

func testExamples(t *testing.T, s *apptest.Surehook, c *apptest.Client) {
	registerEventType(c, "many", `{"9": {"examples": ["old"]}, "10": {"examples": [{"z": 9007199254740993, "a": 1.0}, [2], null]}}`).Expect(201)
	registerEventType(c, "single", `{"1": {"example": {"a": 1}}}`).Expect(201)
	registerEventType(c, "none", `{"1": true}`).Expect(201)
	registerEventType(c, "archived", `{"1": {"examples": [1]}}`).Expect(201)
	c.Delete("/event-type/archived").Expect(204)

	for _, test := range []struct {
		eventType              string
		index                  int
		payload, expectedError string
	}{
		{eventType: "many", payload: `{"z":9007199254740993,"a":1.0}`},
		{eventType: "many", index: 1, payload: `[2]`},
		{eventType: "single", payload: `{"a":1}`},
		{eventType: "svix.ping", payload: `{"type":"svix.ping","data":{"success":true}}`},
		{eventType: "surehook.ping", payload: `{"type":"surehook.ping","data":{"success":true}}`},
		{eventType: "many", index: 2, expectedError: "is null"},
		{eventType: "many", index: 3, expectedError: "exampleIndex: must be from 0 to 2"},
		{eventType: "many", index: -1, expectedError: "exampleIndex: must be from 0 to 2"},
		{eventType: "none", expectedError: "has no examples"},
		{eventType: "archived", expectedError: "is archived"},
		{eventType: "unknown", expectedError: "eventType: must be a registered"},
	} {
		payload, err := s.Server.Services.Catalog.GetExample(t.Context(), access.Caller{Scope: model.Scope{Tenant: c.TenantID}}, test.eventType, test.index)
		assert.Equal(t, test.payload, string(payload))
		if test.expectedError != "" {
			assert.ErrorContains(t, err, test.expectedError)
		}
	}
}
