package auth_test

import (
	"context"
	"log/slog"
	"sync"
	"testing"
	"time"

	"github.com/golang-jwt/jwt/v5"
	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/surehook/surehook/internal/app"
	"github.com/surehook/surehook/internal/config"
	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/internal/model/access"
	"github.com/surehook/surehook/internal/model/apperr"
	"github.com/surehook/surehook/internal/service/auth"
	"github.com/surehook/surehook/internal/service/portalaccess"
	"github.com/surehook/surehook/internal/store/keyring"
	"github.com/surehook/surehook/internal/test/testkit"
)

func TestMain(m *testing.M) { testkit.Main(m) }

// fixture is a Service with a valid API key and a valid portal token, neither of them cached yet.
type fixture struct {
	*auth.Service
	t                *testing.T
	components       *app.Components
	db               *pgx.Conn
	key, portalToken string
}

func newFixture(t *testing.T, url string) *fixture {
	ctx := t.Context()
	settings, err := config.Defaults()
	require.NoError(t, err)
	c, err := app.Open(ctx, app.Options{
		Database: config.Database{DatabaseURL: url, SecretKey: keyring.NewKey()}, Settings: settings, Log: slog.New(slog.DiscardHandler),
	})
	require.NoError(t, err)
	t.Cleanup(c.Close)
	db, err := pgx.Connect(ctx, url)
	require.NoError(t, err)
	t.Cleanup(func() { _ = db.Close(context.Background()) })

	tenant, key, err := c.Services.Tenants.Create(ctx, model.Tenant{Name: "Test"})
	require.NoError(t, err)
	owner := access.Caller{Scope: model.Scope{Tenant: tenant.ID}, Permissions: access.AllPermissions}
	link, err := c.Services.PortalAccess.CreateToken(ctx, owner, model.CustomerApp("acme"),
		portalaccess.Request{Application: &model.ApplicationFields{Name: "Acme", UID: "acme"}})
	require.NoError(t, err)
	// The tenant has no rate limit, so any call to the nil SharedRateLimiter is a failure.
	return &fixture{Service: c.Services.Auth, t: t, components: c, db: db, key: key, portalToken: link.Token}
}

// getErrorCode returns "" for a valid token.
func (f *fixture) getErrorCode(token string) apperr.Code {
	if _, err := f.Authenticate(f.t.Context(), token); err != nil {
		return apperr.From(err).Code
	}
	return ""
}

func (f *fixture) execSQL(sql string) {
	_, err := f.db.Exec(f.t.Context(), sql)
	require.NoError(f.t, err)
}

// countBlockedConnections counts the connections that wait for a lock that the test holds.
func (f *fixture) countBlockedConnections() (n int) {
	require.NoError(f.t, f.db.QueryRow(f.t.Context(),
		`SELECT count(*) FROM pg_locks WHERE NOT granted AND pg_backend_pid() = ANY (pg_blocking_pids(pid))`).Scan(&n))
	return n
}

func TestMalformedAndForgedTokensAreRejected(t *testing.T) {
	t.Parallel()
	f := newFixture(t, testkit.NewDatabase(t))
	key, err := f.components.Config.GetPortalKey(t.Context(), f.components.Pools.Requests)
	require.NoError(t, err)
	sign := func(method jwt.SigningMethod, key any, change func(*jwt.RegisteredClaims)) string {
		var claims jwt.RegisteredClaims
		_, _, err := jwt.NewParser().ParseUnverified(f.portalToken, &claims)
		require.NoError(t, err)
		change(&claims)
		token, err := jwt.NewWithClaims(method, claims).SignedString(key)
		require.NoError(t, err)
		return token
	}
	noChange := func(*jwt.RegisteredClaims) {}

	assert.Empty(t, f.getErrorCode(sign(jwt.SigningMethodHS256, key, noChange)))
	for name, token := range map[string]string{
		"unsigned":          sign(jwt.SigningMethodNone, jwt.UnsafeAllowNoneSignatureType, noChange),
		"wrong algorithm":   sign(jwt.SigningMethodHS512, key, noChange),
		"wrong key":         sign(jwt.SigningMethodHS256, []byte("not the key"), noChange),
		"no expiry":         sign(jwt.SigningMethodHS256, key, func(c *jwt.RegisteredClaims) { c.ExpiresAt = nil }),
		"expired":           sign(jwt.SigningMethodHS256, key, func(c *jwt.RegisteredClaims) { c.ExpiresAt = jwt.NewNumericDate(time.Now()) }),
		"wrong audience":    sign(jwt.SigningMethodHS256, key, func(c *jwt.RegisteredClaims) { c.Audience = nil }),
		"truncated JWT":     f.portalToken[:len(f.portalToken)-1],
		"truncated API key": f.key[:len(f.key)-1],
		"malformed":         "\x00\xff.a.b",
	} {
		assert.Equal(t, apperr.Unauthenticated, f.getErrorCode(token), name)
	}
}

func TestDatabaseOutageIsUnavailableNotUnauthenticated(t *testing.T) {
	t.Parallel()
	postgres := testkit.StartPostgres(t, "fsync=off")
	f := newFixture(t, postgres.URL("postgres"))
	require.Empty(t, f.getErrorCode(f.key))

	postgres.Crash()
	testkit.WaitUntil(t, "the cached key to expire", func() bool { return f.getErrorCode(f.key) != "" })
	assert.Equal(t, apperr.Unavailable, f.getErrorCode(f.key))
	assert.Equal(t, apperr.Unavailable, f.getErrorCode(f.portalToken))

	require.NoError(t, postgres.Start(t.Context()))
	for _, token := range []string{f.key, f.portalToken} {
		testkit.WaitUntil(t, "the token to work again", func() bool {
			errorCode := f.getErrorCode(token)
			require.NotEqual(t, apperr.Unauthenticated, errorCode)
			return errorCode == ""
		})
	}
}

func TestLookupTimeoutIsUnavailable(t *testing.T) {
	t.Parallel()
	f := newFixture(t, testkit.NewDatabase(t))
	f.execSQL(`BEGIN; LOCK tenants`)
	var requests sync.WaitGroup
	for _, token := range []string{f.key, f.key, f.portalToken} {
		requests.Go(func() { assert.Equal(t, apperr.Unavailable, f.getErrorCode(token)) })
	}
	requests.Wait()
}

func TestInvalidTokenFloodDoesNotBlockValidKeys(t *testing.T) {
	t.Parallel()
	f := newFixture(t, testkit.NewDatabase(t))
	require.Empty(t, f.getErrorCode(f.key))
	cachedAt := time.Now()

	// Only portal tokens read this table, so the lookups of the invalid ones block while holding their connections.
	f.execSQL(`BEGIN; LOCK signing_keys`)
	var flood sync.WaitGroup
	for i := range 100 {
		token, err := jwt.New(jwt.SigningMethodHS256).SignedString([]byte{byte(i)})
		require.NoError(t, err)
		flood.Go(func() { assert.NotEmpty(t, f.getErrorCode(token)) })
	}
	testkit.WaitUntil(t, "the flood to reach the database", func() bool { return f.countBlockedConnections() >= 2 })
	assert.Equal(t, 2, f.countBlockedConnections())
	testkit.WaitUntil(t, "the key to have been read again", func() bool {
		startedAt := time.Now()
		require.Empty(t, f.getErrorCode(f.key))
		return startedAt.Sub(cachedAt) > time.Second
	})
	assert.Positive(t, f.countBlockedConnections(), "the key's refresh must not wait for the flood")
	f.execSQL(`ROLLBACK`)
	flood.Wait()
}

func TestSlowLookupDoesNotDelayRevocation(t *testing.T) {
	t.Parallel()
	f := newFixture(t, testkit.NewDatabase(t))
	// A lookup now takes its snapshot, and then blocks on the advisory lock.
	f.execSQL(`ALTER TABLE api_keys RENAME TO stored_keys;
		CREATE VIEW api_keys AS SELECT * FROM stored_keys WHERE pg_advisory_xact_lock_shared(1)::text = '';
		SELECT pg_advisory_lock(1)`)
	var requests sync.WaitGroup
	requests.Go(func() { f.getErrorCode(f.key) })
	testkit.WaitUntil(t, "the read to begin", func() bool { return f.countBlockedConnections() == 1 })
	f.execSQL(`UPDATE stored_keys SET revoked_at = now()`)

	f.execSQL(`SELECT pg_sleep(1)`) // a revocation may take 1 s to apply
	requests.Go(func() { assert.NotEmpty(t, f.getErrorCode(f.key)) })
	f.execSQL(`SELECT pg_sleep(0.1), pg_advisory_unlock(1)`)
	requests.Wait()
	assert.Equal(t, apperr.Unauthenticated, f.getErrorCode(f.key))
}
