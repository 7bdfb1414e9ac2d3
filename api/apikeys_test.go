package api_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/surehook/surehook/internal/test/apptest"
	"github.com/surehook/surehook/internal/test/testkit"
)

// waitForRejection polls path until it returns status. It fails if a request that starts over a second after changedAt
// succeeds.
func waitForRejection(t *testing.T, changedAt time.Time, client *apptest.Client, path string, status int) (rejection apptest.Response) {
	t.Helper()
	testkit.WaitUntil(t, "the credential to be rejected", func() bool {
		start := time.Now()
		rejection = client.Get(path)
		if rejection.Status != 200 {
			return true
		}
		require.Less(t, start.Sub(changedAt), time.Second, "the credential still works")
		return false
	})
	return rejection.Expect(status)
}

func TestAPIKeys(t *testing.T) {
	t.Parallel()
	s := apptest.Start(t, apptest.APIOnly)

	t.Run("the token is shown once and stored nowhere", func(t *testing.T) {
		tenant := s.NewTenant("Keys").For(t)
		created := tenant.With("Idempotency-Key", "k").Post("/api-key", JSON{"name": "CI", "expiresAt": "2999-01-01T01:00:00+01:00"}).Expect(201)
		assert.Equal(t, "full", created.String("kind"))
		assert.Equal(t, "2999-01-01T00:00:00Z", created.String("expiresAt"))

		list := tenant.As(created.String("token")).Get("/api-key").Expect(200)
		assert.Equal(t, []string{"CI", "first"}, list.Strings("data.#.name"))
		assert.Equal(t, created.String("id"), list.String("data.0.id"))
		assert.NotContains(t, string(list.Body), created.String("token"))
		second := tenant.Get("/api-key?iterator=" + tenant.Get("/api-key?limit=1").String("iterator"))
		assert.Equal(t, []string{"first"}, second.Strings("data.#.name"))

		var stored int
		require.NoError(t, s.DB().QueryRow(t.Context(), `
			SELECT count(*) FROM (SELECT token_hash FROM api_keys UNION ALL SELECT response FROM idempotency_keys) v (bytes)
			WHERE position($1::bytea IN bytes) > 0`, []byte(created.String("token"))).Scan(&stored))
		assert.Zero(t, stored)
	})

	t.Run("invalid input reports its field", func(t *testing.T) {
		tenant := s.For(t)
		tenant.Post("/api-key", JSON{}).ExpectInvalid("body.name")
		tenant.Post("/api-key", JSON{"name": strings.Repeat("n", 257)}).ExpectInvalid("body.name")
		tenant.Post("/api-key", JSON{"name": "n", "kind": "root"}).ExpectInvalid("body.kind")
		tenant.Post("/api-key", JSON{"name": "n", "expiresAt": "2020-01-01T00:00:00Z"}).ExpectInvalid("body.expiresAt")
		tenant.Post("/api-key", JSON{"name": "n", "expiresAt": "9999-12-31T23:59:59-01:00"}).ExpectInvalid("body.expiresAt")
		tenant.Delete("/api-key/nonsense").Expect(404)
	})

	t.Run("a revoked key is rejected on every node", func(t *testing.T) {
		t.Parallel()
		tenant := s.NewTenant("Revoking").For(t)
		created := tenant.Post("/api-key", JSON{"name": "leaked"}).Expect(201)
		otherNode := s.Join().For(t).As(created.String("token"))
		otherNode.Get("/app").Expect(200)

		tenant.Delete("/api-key/" + created.String("id")).Expect(204)
		assert.Contains(t, waitForRejection(t, time.Now(), otherNode, "/app", 401).String("detail"), "revoked")

		revokedAt := tenant.Get("/api-key").String("data.0.revokedAt")
		assert.NotEmpty(t, revokedAt)
		tenant.Delete("/api-key/" + created.String("id")).Expect(204)
		assert.Equal(t, revokedAt, tenant.Get("/api-key").String("data.0.revokedAt"))
		assert.Equal(t, 1, tenant.Get("/audit-log").Int(`data.#(action=="api_key.revoked")#|#`))
	})

	t.Run("a key expires", func(t *testing.T) {
		t.Parallel()
		created := s.For(t).Post("/api-key", JSON{"name": "brief", "expiresAt": time.Now().Add(time.Hour)}).Expect(201)
		expiring := s.For(t).As(created.String("token"))
		expiring.Get("/app").Expect(200)

		_, err := s.DB().Exec(t.Context(), `UPDATE api_keys SET expires_at = now() WHERE name = 'brief'`)
		require.NoError(t, err)
		assert.Contains(t, waitForRejection(t, time.Now(), expiring, "/app", 401).String("detail"), "expired at")
	})
}
