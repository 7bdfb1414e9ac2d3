// Package apptest starts an in-process Surehook on real Postgres and Redis, and provides an API client for tests. Every
// response is validated against the OpenAPI document.
package apptest

import (
	"bytes"
	"log/slog"
	"net/netip"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"

	"github.com/surehook/surehook/internal/app"
	"github.com/surehook/surehook/internal/config"
	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/internal/store/keyring"
	"github.com/surehook/surehook/internal/test/testkit"
)

// AdminToken authorizes the admin API of every server that this package starts.
const AdminToken = "an-admin-token-for-the-tests"

var migrated = testkit.Template{Prepare: app.Migrate}

// Surehook is a running server. Its embedded client has a full-access key of the first tenant.
type Surehook struct {
	*Client
	Server  *app.Server
	Options app.Options
	t       testing.TB
	log     *logBuffer
	// expectedError, if set, must be a substring of every logged error.
	expectedError string
}

// Option changes how a Surehook is started.
type Option func(*app.Options)

// Start runs the API and a worker on a new database and Redis server, unless options override them. It allows deliveries to
// loopback, and retries a failed one three times at 20 ms intervals. The test fails if the server logs an error.
func Start(t testing.TB, options ...Option) *Surehook {
	t.Helper()
	settings, err := config.Defaults()
	require.NoError(t, err)
	settings.Listen, settings.AdminToken, settings.AllowHTTP = "127.0.0.1:0", AdminToken, true
	settings.AllowNetworks = []netip.Prefix{netip.MustParsePrefix("127.0.0.0/8"), netip.MustParsePrefix("::1/128")}
	settings.RetrySchedule = []time.Duration{20 * time.Millisecond, 20 * time.Millisecond, 20 * time.Millisecond}
	settings.RetentionDays = 3 // fewer partitions to make

	s := start(t, app.Options{
		Settings: settings, Database: config.Database{SecretKey: keyring.NewKey()},
		Roles: app.Roles{API: true, Worker: true},
	}, options)
	s.Client = s.NewTenant("Test")
	return s
}

// Join starts another node on the same stores, whose client has the same key.
func (s *Surehook) Join(options ...Option) *Surehook {
	s.t.Helper()
	node := start(s.t, s.Options, options)
	node.Client = &Client{t: s.t, URL: node.Server.URL, Token: s.Token, TenantID: s.TenantID}
	return node
}

func start(t testing.TB, chosen app.Options, options []Option) *Surehook {
	t.Helper()
	for _, option := range options {
		option(&chosen)
	}
	if chosen.Database.DatabaseURL == "" {
		chosen.Database.DatabaseURL = migrated.NewDatabase(t)
	}
	if chosen.Redis.RedisURL == "" {
		chosen.Redis.RedisURL = testkit.StartRedis(t).URL()
	}
	s := &Surehook{t: t, Options: chosen, log: &logBuffer{}}
	chosen.Log = slog.New(slog.NewTextHandler(s.log, &slog.HandlerOptions{Level: chosen.Settings.LogLevel}))

	var err error
	s.Server, err = app.Start(t.Context(), chosen)
	require.NoError(t, err)
	t.Cleanup(func() {
		s.Server.Abort()
		for line := range strings.Lines(s.Log()) {
			if strings.Contains(line, "level=ERROR") && (s.expectedError == "" || !strings.Contains(line, s.expectedError)) {
				t.Error("the server logged an error")
			}
		}
		if t.Failed() {
			t.Log("the server's log:\n" + s.Log())
		}
	})
	return s
}

// ExpectError allows logged errors that contain text.
func (s *Surehook) ExpectError(text string) { s.expectedError = text }

// NewTenant creates a tenant and returns a client with its first key.
func (s *Surehook) NewTenant(name string) *Client {
	s.t.Helper()

	tenant, token, err := s.Server.Services.Tenants.Create(s.t.Context(), model.Tenant{Name: name, Environment: model.Production})
	require.NoError(s.t, err)

	return &Client{t: s.t, URL: s.Server.URL, Token: token, TenantID: tenant.ID}
}

// Admin returns a client with the operator's token.
func (s *Surehook) Admin() *Client { return s.As(AdminToken) }

// DB opens a connection to the server's database.
func (s *Surehook) DB() *pgx.Conn {
	s.t.Helper()
	return s.NewInspector(&Client{t: s.t}).Conn
}

// Log returns what the server has logged.
func (s *Surehook) Log() string {
	s.log.mu.Lock()
	defer s.log.mu.Unlock()
	return s.log.text.String()
}

type logBuffer struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (b *logBuffer) Write(line []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.Write(line)
}

// RetrySchedule sets the operator's retry schedule.
func RetrySchedule(delays ...time.Duration) Option {
	return func(o *app.Options) { o.Settings.RetrySchedule = append([]time.Duration{}, delays...) }
}

// APIOnly starts no worker, so that what is sent stays pending.
func APIOnly(o *app.Options) { o.Roles = app.Roles{API: true} }

// BothRoles undoes APIOnly, for a node that joins.
func BothRoles(o *app.Options) { o.Roles = app.Roles{API: true, Worker: true} }
