package api_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/surehook/surehook/internal/app"
	"github.com/surehook/surehook/internal/model/id"
	"github.com/surehook/surehook/internal/test/apptest"
	"github.com/surehook/surehook/internal/test/testkit"
)

func getAdminPath(tenant *apptest.Client) string {
	return "/admin/tenant/" + id.Tenant.Format(tenant.TenantID)
}

func TestAdmin(t *testing.T) {
	t.Parallel()
	s := apptest.Start(t)

	t.Run("a tenant is created, listed and changed", func(t *testing.T) {
		admin := s.Admin().For(t)
		body := JSON{"name": "Acme", "environment": "staging", "limits": JSON{"maxEndpoints": 5, "maxBacklog": 100}}
		created := admin.With("Idempotency-Key", "acme").Post("/admin/tenant", body).Expect(201)
		assert.Equal(t, created.Body, admin.With("Idempotency-Key", "acme").Post("/admin/tenant", body).Expect(201).Body)
		admin.As(created.String("apiKey")).Get("/app").Expect(200)
		assert.Equal(t, []string{"Acme", "Test"}, admin.Get("/admin/tenant").Expect(200).Strings("data.#.name"))

		path := "/admin/tenant/" + created.String("id")
		admin.Patch(path, JSON{"name": "Acme Ltd", "limits": JSON{"maxEndpoints": nil, "requestsPerSecond": 500}}).Expect(200)
		got := admin.Get(path).Expect(200)
		assert.Equal(t, []string{"Acme Ltd", "staging", "false"}, got.Strings("[name,environment,suspended]"))
		assert.JSONEq(t, `{"requestsPerSecond":500,"maxBacklog":100}`, got.Get("limits").Raw)

		key := admin.Post(path+"/api-key", JSON{"name": "spare", "kind": "read-only"}).Expect(201)
		log := admin.As(key.String("token")).Get("/audit-log?order=ascending").Expect(200)
		assert.Equal(t, []string{"tenant.created", "api_key.created", "tenant.updated", "api_key.created"}, log.Strings("data.#.action"))
		assert.Equal(t, []string{"operator", "operator", "operator", "operator"}, log.Strings("data.#.actor.kind"))
		admin.Delete(getAdminPath(s.Client) + "/api-key/" + key.String("id")).Expect(404)
	})

	t.Run("invalid input reports its field", func(t *testing.T) {
		admin := s.Admin().For(t)
		admin.Post("/admin/tenant", JSON{"name": " "}).ExpectInvalid("body.name")
		admin.Post("/admin/tenant", JSON{"name": "n", "environment": "test"}).ExpectInvalid("body.environment")
		for _, field := range []string{"requestsPerSecond", "maxEndpoints", "maxBacklog"} {
			admin.Post("/admin/tenant", JSON{"name": "n", "limits": JSON{field: 0}}).ExpectInvalid("body.limits." + field)
			admin.Patch(getAdminPath(s.Client), JSON{"limits": JSON{field: 1 << 31}}).ExpectInvalid("body.limits." + field)
		}
		admin.Get("/admin/tenant/nonsense").Expect(404)
		admin.Get("/admin/tenant/" + id.Tenant.Format(id.New()) + "/usage").Expect(404)
	})

	t.Run("the admin API is disabled without a token", func(t *testing.T) {
		t.Parallel()
		node := s.Join(apptest.APIOnly, func(o *app.Options) { o.Settings.AdminToken = "" })
		node.Admin().For(t).Get("/admin/tenant").Expect(401)
		_, err := node.Server.Services.Auth.AuthenticateOperator("")
		assert.Error(t, err)
	})

	t.Run("a deletion revokes credentials and erases the tenant", func(t *testing.T) {
		t.Parallel()
		admin, tenant, db := s.Admin().For(t), s.NewTenant("Leaving").For(t), s.DB()
		app := tenant.NewApp()
		app.NewEndpoint(testkit.NewReceiver(t, testkit.RespondWith(200)).URL, JSON{"paused": true})
		app.Send()
		portal := newPortalClient(tenant, app, nil)

		admin.Delete(getAdminPath(tenant)).Expect(204)
		waitForRejection(t, time.Now(), tenant, "/app", 401)
		portal.Get(app.Path).Expect(401)
		admin.Get(getAdminPath(tenant)).Expect(404)
		admin.Delete(getAdminPath(tenant)).Expect(404)
		assert.NotContains(t, admin.Get("/admin/tenant").Strings("data.#.name"), "Leaving")

		var usable int
		require.NoError(t, db.QueryRow(t.Context(), `
			SELECT (SELECT count(*) FROM endpoints WHERE tenant_id = $1 AND (credentials IS NOT NULL OR deleted_at IS NULL))
				+ (SELECT count(*) FROM applications WHERE tenant_id = $1 AND deleted_at IS NULL)
				+ (SELECT count(*) FROM api_keys WHERE tenant_id = $1 AND revoked_at IS NULL)`, tenant.TenantID).Scan(&usable))
		assert.Zero(t, usable)
		var erasing bool
		require.NoError(t, db.QueryRow(t.Context(), `
			SELECT EXISTS (SELECT FROM tasks WHERE tenant_id = $1 AND kind = 'tenant.erase') OR NOT EXISTS (SELECT FROM tenants WHERE id = $1)`,
			tenant.TenantID).Scan(&erasing))
		assert.True(t, erasing)
		s.For(t).Get("/app").Expect(200)
	})

	t.Run("the rate limit is shared by a tenant's API keys only", func(t *testing.T) {
		t.Parallel()
		admin, tenant := s.Admin().For(t), s.NewTenant("Eager").For(t)
		app := tenant.NewApp()
		portal := newPortalClient(tenant, app, nil)
		keys := []*apptest.Client{
			tenant.As(tenant.Post("/api-key", JSON{"name": "a"}).String("token")), tenant.As(tenant.Post("/api-key", JSON{"name": "b"}).String("token")),
		}
		admin.Patch(getAdminPath(tenant), JSON{"limits": JSON{"requestsPerSecond": 2}}).Expect(200)

		start, acceptedCount, requestCount := time.Now(), 0, 0
		var rejection apptest.Response
		testkit.WaitUntil(t, "five rejections", func() bool {
			if response := keys[requestCount%2].Get("/app"); response.Status == 200 {
				acceptedCount++
			} else {
				rejection = response.Expect(429)
			}
			requestCount++
			return requestCount-acceptedCount == 5
		})
		assert.LessOrEqual(t, float64(acceptedCount), 2+2*time.Since(start).Seconds())
		assert.Equal(t, "1", rejection.Header.Get("Retry-After"))
		portal.Get(app.Path).Expect(200)
		s.For(t).Get("/app").Expect(200)
		testkit.WaitUntil(t, "the rate limit to reset", func() bool { return keys[0].Get("/app").Status == 200 })
	})
}

func TestSuspensionRejectsCredentialsAndPausesDeliveries(t *testing.T) {
	t.Parallel()
	s, receiver := apptest.Start(t, apptest.APIOnly), testkit.NewReceiver(t, testkit.RespondWith(200))
	admin, app := s.Admin(), s.NewApp()
	endpoint, portal := app.NewEndpoint(receiver.URL), newPortalClient(s.Client, app, nil)
	message := app.Send()

	assert.True(t, admin.Patch(getAdminPath(s.Client), JSON{"suspended": true}).Expect(200).Get("suspended").Bool())
	assert.Contains(t, waitForRejection(t, time.Now(), s.Client, "/app", 403).String("detail"), "suspended")
	portal.Get(app.Path).Expect(403)
	admin.Get(getAdminPath(s.Client) + "/usage").Expect(200)

	// Delivery of another tenant's later message shows that the worker has polled.
	s.Join(apptest.BothRoles)
	otherApp := s.NewTenant("Neighbour").NewApp()
	otherApp.NewEndpoint(testkit.NewReceiver(t, testkit.RespondWith(200)).URL).WaitStatus(otherApp.Send(), "success")
	assert.Zero(t, receiver.Count())

	admin.Patch(getAdminPath(s.Client), JSON{"suspended": false}).Expect(200)
	endpoint.WaitStatus(message, "success")
	portal.Get(app.Path).Expect(200)
	assert.Equal(t, []string{"tenant.resumed", "tenant.suspended"}, s.Get("/audit-log?limit=2").Strings("data.#.action"))
}
