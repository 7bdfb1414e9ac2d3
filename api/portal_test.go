package api_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/golang-jwt/jwt/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/surehook/surehook/internal/app"
	"github.com/surehook/surehook/internal/model/access"
	"github.com/surehook/surehook/internal/test/apptest"
)

func newPortalClient(tenant *apptest.Client, app apptest.App, body JSON) *apptest.Client {
	return tenant.As(tenant.Post("/auth/app-portal-access/"+app.ID, body).Expect(200).String("token"))
}

func parsePortalClaims(t *testing.T, token string) jwt.RegisteredClaims {
	var claims jwt.RegisteredClaims
	_, _, err := jwt.NewParser().ParseUnverified(token, &claims)
	require.NoError(t, err)
	return claims
}

func TestPortalAccess(t *testing.T) {
	t.Parallel()
	s := apptest.Start(t, apptest.APIOnly, func(o *app.Options) { o.Settings.PublicURL = "https://example.com/hooks/" })

	t.Run("the link carries the token in its fragment", func(t *testing.T) {
		tenant := s.For(t)
		app := tenant.NewApp()
		link := tenant.Post("/auth/app-portal-access/"+app.ID, nil).Expect(200)
		assert.Equal(t, "https://example.com/hooks/portal/"+app.ID+"#"+link.String("token"), link.String("url"))
		assert.Equal(t, app.ID, tenant.As(link.String("token")).Get(app.Path).Expect(200).String("id"))

		assert.WithinDuration(t, time.Now().Add(7*24*time.Hour), parsePortalClaims(t, link.String("token")).ExpiresAt.Time, time.Minute)
		shortLived := newPortalClient(tenant, app, JSON{"expiry": 3600})
		assert.WithinDuration(t, time.Now().Add(time.Hour), parsePortalClaims(t, shortLived.Token).ExpiresAt.Time, time.Minute)
	})

	t.Run("a source's logout is audited under the source's id", func(t *testing.T) {
		tenant := s.NewTenant("with a source").For(t)
		source := tenant.NewSource()
		tenant.As(tenant.Post(source.Path+"/dashboard", nil).Expect(200).String("token")).Post("/auth/logout", nil).Expect(204)
		entry := tenant.Get("/audit-log?limit=1").Expect(200)
		assert.Equal(t, "portal_token.revoked", entry.String("data.0.action"))
		assert.Equal(t, source.ID, entry.String("data.0.appId"))
	})

	t.Run("any flag that an event type can have can be given to a token", func(t *testing.T) {
		tenant := s.For(t)
		app, flags := tenant.NewApp(), []string{"plan:pro+"}
		tenant.Post("/event-type", JSON{"name": "flagged", "description": "", "featureFlags": flags}).Expect(201)
		newPortalClient(tenant, app, nil).Get("/event-type/flagged").Expect(404)
		newPortalClient(tenant, app, JSON{"featureFlags": flags}).Get("/event-type/flagged").Expect(200)
	})

	t.Run("capabilities become permissions", func(t *testing.T) {
		const secrets = access.Read | access.ReadSecrets | access.ManageSecrets
		app := s.For(t).NewApp()
		for body, expected := range map[string]access.Permission{
			`{}`:                            secrets | access.ManageEndpoints | access.Replay,
			`{"capabilities":["ViewBase"]}`: access.Read,
			`{"capabilities":["ManageTransformations"]}`:                           access.Read,
			`{"capabilities":["ViewEndpointSecret"]}`:                              access.Read | access.ReadSecrets,
			`{"capabilities":["ManageEndpointSecret"]}`:                            secrets,
			`{"capabilities":["ManageEndpoint"]}`:                                  secrets | access.ManageEndpoints,
			`{"capabilities":["CreateAttempts"]}`:                                  access.Read | access.Replay,
			`{"readOnly":true}`:                                                    access.Read,
			`{"readOnly":true,"capabilities":["ManageEndpoint","CreateAttempts"]}`: access.Read | access.ReadSecrets,
		} {
			token := s.For(t).Post("/auth/app-portal-access/"+app.ID, body).Expect(200).String("token")
			caller, err := s.Server.Services.Auth.Authenticate(t.Context(), token)
			require.NoError(t, err)
			assert.Equal(t, expected, caller.Permissions, body)
		}
		caller, err := s.Server.Services.Auth.Authenticate(t.Context(), newPortalClient(s.For(t), app, JSON{"featureFlags": []string{"beta"}}).Token)
		require.NoError(t, err)
		assert.Equal(t, []string{"beta"}, caller.FeatureFlags)
	})

	t.Run("an application is created only if it is unknown", func(t *testing.T) {
		tenant := s.For(t)
		tenant.Post("/auth/app-portal-access/acme", nil).Expect(404)
		tenant.Post("/auth/app-portal-access/acme", JSON{"application": JSON{"name": "Acme", "uid": "other"}}).ExpectInvalid("body.application.uid")
		tenant.Post("/auth/app-portal-access/acme", JSON{"application": JSON{"name": "Acme", "uid": "acme"}}).Expect(200)
		created := tenant.Get("/app/acme").Expect(200)
		tenant.Post("/auth/app-portal-access/"+created.String("id"), JSON{"application": JSON{"name": "Renamed", "uid": "acme"}}).Expect(200)
		assert.Equal(t, "Acme", tenant.Get("/app/acme").String("name"))
	})

	t.Run("invalid input reports its field", func(t *testing.T) {
		tenant := s.For(t)
		app := tenant.NewApp()
		createPath, expirePath := "/auth/app-portal-access/"+app.ID, "/auth"+app.Path+"/expire-all"
		// The last would be an hour, had it overflowed as nanoseconds.
		for _, expiry := range []int{0, 3599, 604801, 1<<55 + 3600} {
			tenant.Post(createPath, JSON{"expiry": expiry}).ExpectInvalid("body.expiry")
		}
		tenant.Post(createPath, JSON{"capabilities": []string{"Everything"}}).ExpectInvalid("body.capabilities")
		tenant.Post(createPath, JSON{"sessionId": "a\x00"}).ExpectInvalid("body.sessionId")
		tenant.Post(createPath, JSON{"featureFlags": slices.Repeat([]string{"f"}, 101)}).ExpectInvalid("body.featureFlags")
		tenant.Post(expirePath, JSON{"expiry": -1}).ExpectInvalid("body.expiry")
		tenant.Post(expirePath, JSON{"sessionIds": []string{"a\x00"}}).ExpectInvalid("body.sessionIds")
	})

	t.Run("logout revokes only its own token", func(t *testing.T) {
		t.Parallel()
		app := s.For(t).NewApp()
		first, second, third := newPortalClient(s.For(t), app, nil), newPortalClient(s.For(t), app, nil), newPortalClient(s.For(t), app, nil)
		first.With("Idempotency-Key", "same").Post("/auth/logout", nil).Expect(204)
		second.With("Idempotency-Key", "same").Post("/auth/logout", nil).Expect(204)
		changed := time.Now()
		assert.Contains(t, waitForRejection(t, changed, first, app.Path, 401).String("detail"), "ask for a new link")
		waitForRejection(t, changed, second, app.Path, 401)
		third.Get(app.Path).Expect(200)
	})

	t.Run("expire-all revokes the sessions that it names, or all", func(t *testing.T) {
		t.Parallel()
		tenant := s.For(t)
		app, other := tenant.NewApp(), tenant.NewApp()
		ann, bob := newPortalClient(tenant, app, JSON{"sessionId": "ann"}), newPortalClient(tenant, app, JSON{"sessionId": "bob"})
		otherAppPortal := newPortalClient(tenant, other, JSON{"sessionId": "ann"})

		tenant.Post("/auth"+app.Path+"/expire-all", JSON{"sessionIds": []string{"ann"}}).Expect(204)
		ann.Get(app.Path).Expect(401)
		bob.Get(app.Path).Expect(200)

		tenant.Post("/auth"+app.Path+"/expire-all", nil).Expect(204)
		waitForRejection(t, time.Now(), bob, app.Path, 401)
		otherAppPortal.Get(other.Path).Expect(200)
		newPortalClient(tenant, app, JSON{"sessionId": "ann"}).Get(app.Path).Expect(200)
	})

	t.Run("a grace period shortens a token's lifetime and never extends it", func(t *testing.T) {
		tenant, db := s.For(t), s.DB()
		app := tenant.NewApp()
		portal := newPortalClient(tenant, app, JSON{"sessionId": "grace"})
		for _, grace := range []int{600, 1 << 60} {
			tenant.Post("/auth"+app.Path+"/expire-all", JSON{"expiry": grace}).Expect(204)
			var expiresAt time.Time
			require.NoError(t, db.QueryRow(t.Context(), `SELECT expires_at FROM portal_tokens WHERE session_id = 'grace'`).Scan(&expiresAt))
			assert.WithinDuration(t, time.Now().Add(10*time.Minute), expiresAt, time.Minute)
		}
		portal.Get(app.Path).Expect(200)
	})

	t.Run("a token is revoked with its application, even if the uid is reused", func(t *testing.T) {
		tenant := s.For(t)
		app := tenant.NewApp(JSON{"uid": "reused"})
		portal := newPortalClient(tenant, app, nil)
		tenant.Delete(app.Path).Expect(204)
		tenant.NewApp(JSON{"uid": "reused"})
		portal.Get("/app/reused").Expect(401)
	})

	t.Run("expired rows are removed", func(t *testing.T) {
		app, db := s.For(t).NewApp(), s.DB()
		live := newPortalClient(s.For(t), app, JSON{"sessionId": "cleanup"})
		_, err := db.Exec(t.Context(), `INSERT INTO portal_tokens (id, app_id, session_id, read_only, expires_at)
			SELECT gen_random_uuid(), app_id, session_id, false, now() FROM portal_tokens, generate_series(1, 2500) WHERE session_id = 'cleanup'`)
		require.NoError(t, err)

		require.NoError(t, s.Server.Services.PortalAccess.PeriodicJobs()[0].Run(t.Context()))
		var remainingCount int
		require.NoError(t, db.QueryRow(t.Context(), `SELECT count(*) FROM portal_tokens WHERE session_id = 'cleanup'`).Scan(&remainingCount))
		assert.Equal(t, 1, remainingCount)
		live.Get(app.Path).Expect(200)
	})

	t.Run("no token reaches the log or the audit log", func(t *testing.T) {
		token := newPortalClient(s.For(t), s.For(t).NewApp(), nil).Token
		signature := token[strings.LastIndex(token, ".")+1:]
		assert.NotContains(t, s.Log()+string(s.For(t).Get("/audit-log/export").Expect(200).Body), signature)
	})
}
