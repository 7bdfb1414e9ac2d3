package importer_test

import (
	"path"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/surehook/surehook/internal/cli/importer"
	"github.com/surehook/surehook/internal/test/apptest"
	"github.com/surehook/surehook/internal/test/testkit"
	"github.com/surehook/surehook/sdk/client"
)

func TestMain(m *testing.M) { testkit.Main(m) }

type JSON = apptest.JSON

// report holds the entries by name, which for an endpoint is app/endpoint.
type report map[string]importer.Entry

func runImport(t *testing.T, from, to *client.Client, options importer.Options) report {
	t.Helper()
	entries := report{}
	require.NoError(t, importer.Run(t.Context(), from, to, options, func(entry importer.Entry) error {
		entries[path.Join(entry.App, entry.Name)] = entry
		return nil
	}))
	return entries
}

// listChanges omits unchanged entries.
func (r report) listChanges() map[string]string {
	changes := map[string]string{}
	for name, entry := range r {
		if entry.Action != importer.Unchanged {
			changes[name] = strings.Join(append([]string{string(entry.Action)}, entry.Changed...), " ")
		}
	}
	return changes
}

func (r report) joinProblems(name string) string { return strings.Join(r[name].Problems, "\n") }

func TestBetweenTenants(t *testing.T) {
	t.Parallel()
	s := apptest.Start(t)
	tenants := func(t *testing.T) (old, target *apptest.Client) {
		return s.NewTenant("Old").For(t), s.NewTenant("New").For(t)
	}

	t.Run("everything is copied, once", func(t *testing.T) {
		old, target := tenants(t)
		receiver := testkit.NewReceiver(t, nil)
		old.Patch("/settings", JSON{"svixHeaders": true, "requestTimeoutSeconds": 5}).Expect(200)
		old.Post("/event-type", JSON{
			"name": "invoice.paid", "description": "Paid", "groupName": "Billing", "featureFlags": []string{"beta"}, "deprecated": true,
			"schemas": JSON{"1": JSON{"type": "object"}},
		}).Expect(201)
		old.Post("/operational-webhook/endpoint", JSON{"url": testkit.NewReceiver(t, nil).URL, "uid": "ops"}).Expect(201)
		endpoint := old.NewApp(JSON{"uid": "acme", "throttleRate": 9, "metadata": JSON{"plan": "gold"}}).NewEndpoint(receiver.URL, JSON{
			"uid": "main", "description": "Main", "eventTypes": []string{"invoice.paid", "user.*"}, "channels": []string{"eu"}, "throttleRate": 5,
			"metadata": JSON{"a": "b"}, "headers": JSON{"X-Team": "red"}, "ordering": "key", "filter": "true", "maxConcurrency": 2,
			"contactEmails": []string{"ops@example.com"},
		})
		bare := old.NewApp()
		off := bare.NewEndpoint(receiver.URL, JSON{"disabled": true, "format": "cloudevents-binary"})
		offPath := "from-" + bare.ID + "/from-" + off.ID

		expected := map[string]string{
			"settings": "updated svixHeaders", "invoice.paid": "created", "acme": "created", "acme/main": "created",
			"from-" + bare.ID: "created", offPath: "created", "ops": "skipped",
		}
		assert.Equal(t, expected, runImport(t, old.SDK(), target.SDK(), importer.Options{DryRun: true}).listChanges())
		assert.Zero(t, target.Get("/app").Int("data.#")+target.Get("/event-type").Int("data.#"))

		first := runImport(t, old.SDK(), target.SDK(), importer.Options{})
		assert.Equal(t, expected, first.listChanges())
		assert.Contains(t, first["settings"].Notes[0], "requestTimeoutSeconds")
		assert.Equal(t, map[string]string{"ops": "skipped"}, runImport(t, old.SDK(), target.SDK(), importer.Options{}).listChanges())

		for _, path := range []string{"/event-type/invoice.paid", "/app/acme", "/app/acme/endpoint/main", "/app/acme/endpoint/main/headers"} {
			before, after := old.Get(path).Expect(200).Get("@this").Map(), target.Get(path).Expect(200).Get("@this").Map()
			for name, value := range before {
				if name != "id" && !strings.HasSuffix(name, "edAt") {
					assert.Equal(t, value.Raw, after[name].Raw, "%s of %s", name, path)
				}
			}
		}
		copied := target.Get("/app/from-" + bare.ID + "/endpoint/" + first[offPath].ID).Expect(200)
		assert.Equal(t, []string{"true", "cloudevents-binary"}, copied.Strings("[disabled,format]"))

		target.Post("/app/acme/msg", JSON{"eventType": "invoice.paid", "payload": JSON{}, "channels": []string{"eu"}}).Expect(202)
		delivery := receiver.Wait(t, 1)[0]
		assert.NoError(t, delivery.Verify(endpoint.Secret))
		assert.Equal(t, delivery.ID(), delivery.Header.Get("Svix-Id"))
	})

	t.Run("a cut-over, one application at a time", func(t *testing.T) {
		old, target := tenants(t)
		receiver := testkit.NewReceiver(t, nil)
		acme := old.NewApp(JSON{"uid": "acme"})
		main := acme.NewEndpoint(receiver.URL, JSON{"uid": "main", "headers": JSON{"X-Old": "1"}})
		old.NewApp(JSON{"uid": "later"}).NewEndpoint(receiver.URL, JSON{"uid": "main"})
		disabled := func(path string) bool { return target.Get("/app/" + path).Expect(200).Get("disabled").Bool() }
		standby, cutover := importer.Options{Standby: true}, importer.Options{Apps: []string{"acme", acme.ID}}

		runImport(t, old.SDK(), target.SDK(), standby)
		assert.True(t, disabled("acme/endpoint/main"))

		secret := old.Post(main.Path+"/secret/rotate", nil).Expect(200).String("key")
		old.Put(main.Path+"/headers", JSON{"headers": JSON{"X-New": "2"}}).Expect(204)
		old.Patch(main.Path, JSON{"url": receiver.URL + "/moved"}).Expect(200)
		gone := acme.NewEndpoint(receiver.URL, JSON{"uid": "gone"})
		assert.Equal(t, map[string]string{"acme/main": "updated disabled url secret headers", "acme/gone": "created"}, runImport(t, old.SDK(), target.SDK(), cutover).listChanges())
		old.Delete(gone.Path).Expect(204)
		assert.Equal(t, map[string]string{"acme/gone": "updated disabled"}, runImport(t, old.SDK(), target.SDK(), cutover).listChanges())
		assert.True(t, disabled("later/endpoint/main"))
		assert.Equal(t, map[string]string{"acme": "skipped"}, runImport(t, old.SDK(), target.SDK(), standby).listChanges())

		target.Post("/app/acme/msg", JSON{"eventType": "a", "payload": JSON{}}).Expect(202)
		delivery := receiver.Wait(t, 1)[0]
		assert.NoError(t, delivery.Verify(secret))
		assert.Equal(t, []string{"/moved", "", "2"}, []string{delivery.Target, delivery.Header.Get("X-Old"), delivery.Header.Get("X-New")})

		target.Patch("/app/acme/endpoint/main", JSON{"description": "The customer's own change"}).Expect(200)
		assert.Contains(t, runImport(t, old.SDK(), target.SDK(), cutover).joinProblems("acme"), "it has messages here")
		cutover.Overwrite = true
		assert.Equal(t, map[string]string{"acme/main": "updated description"}, runImport(t, old.SDK(), target.SDK(), cutover).listChanges())
	})

	t.Run("an endpoint stays disabled until what is hidden has been set", func(t *testing.T) {
		old, target := tenants(t)
		url := testkit.NewReceiver(t, nil).URL
		withPassword := strings.Replace(url, "://", "://user:hunter2@", 1)
		auth := JSON{"oauth2": JSON{"tokenUrl": url, "clientId": "id", "clientSecret": "hunter2"}}
		app := old.NewApp(JSON{"uid": "acme"})
		app.NewEndpoint(url, JSON{"uid": "header", "headers": JSON{"X-Api-Key": "hunter2"}})
		app.NewEndpoint(withPassword, JSON{"uid": "url"})
		old.Put(app.NewEndpoint(url, JSON{"uid": "oauth"}).Path+"/auth", auth).Expect(200)

		first := runImport(t, old.SDK(), target.SDK(), importer.Options{})
		assert.Contains(t, first.joinProblems("acme/header"), "X-Api-Key")
		assert.Contains(t, first.joinProblems("acme/url"), "credentials in its URL")
		assert.Contains(t, first.joinProblems("acme/oauth"), "oauth2")
		assert.Equal(t, []string{"true", "true", "true"}, target.Get("/app/acme/endpoint").Strings("data.#.disabled"))

		target.Patch("/app/acme/endpoint/header/headers", JSON{"headers": JSON{"x-api-key": "hunter2"}}).Expect(204)
		target.Patch("/app/acme/endpoint/url", JSON{"url": withPassword}).Expect(200)
		target.Put("/app/acme/endpoint/oauth/auth", auth).Expect(200)
		assert.Equal(t, map[string]string{"acme/header": "updated disabled", "acme/url": "updated disabled", "acme/oauth": "updated disabled"},
			runImport(t, old.SDK(), target.SDK(), importer.Options{}).listChanges())
	})

	t.Run("invalid arguments stop the import", func(t *testing.T) {
		old, target := tenants(t)
		old.NewApp()
		tryImport := func(from, to *apptest.Client, apps ...string) error {
			return importer.Run(t.Context(), from.SDK(), to.SDK(), importer.Options{Apps: apps}, func(importer.Entry) error { return nil })
		}
		assert.ErrorContains(t, tryImport(old, old), "the same tenant")
		assert.ErrorContains(t, tryImport(old.As("wrong"), target), "the source: GET /api/v1/app: HTTP 401")
		assert.ErrorContains(t, tryImport(old, target.As("wrong")), "the destination: HTTP 401")
		assert.ErrorContains(t, tryImport(old, target, "typo"), "GET /api/v1/app/typo: HTTP 404")
	})
}
