package relay_test

import (
	"context"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"sync"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/surehook/surehook/internal/cli/relay"
	"github.com/surehook/surehook/internal/test/apptest"
	"github.com/surehook/surehook/internal/test/testkit"
	"github.com/surehook/surehook/sdk/client"
	"github.com/surehook/surehook/sdk/outbox"
)

type JSON = apptest.JSON

func TestMain(m *testing.M) { testkit.Main(m) }

// fixture is a tenant with the application "acme", its one ordered endpoint, and a database that has an outbox.
type fixture struct {
	t        *testing.T
	server   *apptest.Surehook
	tenant   *apptest.Client
	app      apptest.App
	receiver *testkit.Receiver
	database string
	db       *pgx.Conn
}

func newFixture(t *testing.T, s *apptest.Surehook) *fixture {
	f := &fixture{t: t, server: s, tenant: s.NewTenant("Shop").For(t), receiver: testkit.NewReceiver(t, nil), database: testkit.NewDatabase(t)}
	f.app = f.tenant.NewApp(JSON{"uid": "acme"})
	f.app.NewEndpoint(f.receiver.URL, JSON{"ordering": "key"})
	f.db = f.connect()
	f.exec(outbox.DefaultTable.Schema())
	return f
}

func (f *fixture) connect() *pgx.Conn {
	conn, err := pgx.Connect(f.t.Context(), f.database)
	require.NoError(f.t, err)
	f.t.Cleanup(func() { _ = conn.Close(context.Background()) })
	return conn
}

func (f *fixture) exec(sql string, args ...any) {
	f.t.Helper()
	_, err := f.db.Exec(f.t.Context(), sql, args...)
	require.NoError(f.t, err)
}

const insertSQL = `INSERT INTO surehook_outbox (app, event_type, payload) VALUES ('acme', 'order.paid', $1)`

// insertNumbers adds rows whose payloads count up, under that many ordering keys.
func (f *fixture) insertNumbers(first, last, keys int) {
	f.t.Helper()
	f.exec(`INSERT INTO surehook_outbox (app, event_type, payload, ordering_key)
		SELECT 'acme', 'order.paid', n, n % $3 FROM generate_series($1::int, $2::int) n`, first, last, keys)
}

func (f *fixture) countRows(condition string) (n int) {
	f.t.Helper()
	require.NoError(f.t, f.db.QueryRow(f.t.Context(), `SELECT count(*) FROM surehook_outbox WHERE `+condition).Scan(&n))
	return n
}

func (f *fixture) waitDrained() {
	f.t.Helper()
	testkit.WaitUntil(f.t, "the outbox to drain", func() bool { return f.countRows(`refusal IS NULL`) == 0 })
}

func (f *fixture) countAccepted() int {
	rows := f.server.NewInspector(f.tenant)
	return rows.Count(`messages WHERE app_id = $1`, rows.StoredID(f.app.ID))
}

func (f *fixture) waitForBodies(n int) (bodies []string) {
	f.t.Helper()
	for _, request := range f.receiver.Wait(f.t, n) {
		bodies = append(bodies, string(request.Body))
	}
	return bodies
}

func (f *fixture) newOptions(serverURL string) relay.Options {
	api, err := client.New(serverURL, f.tenant.Token, client.WithRetries(0, 0))
	require.NoError(f.t, err)
	return relay.Options{
		DatabaseURL: f.database, Table: outbox.DefaultTable, API: api, Poll: 20 * time.Millisecond, Lease: 5 * time.Second,
		Log: slog.New(slog.NewTextHandler(f.t.Output(), nil)),
	}
}

// start runs a relay until the test ends, or until it is stopped.
func (f *fixture) start(options relay.Options) (stop func()) {
	ctx, cancel := context.WithCancel(f.t.Context())
	var running sync.WaitGroup
	running.Go(func() { assert.NoError(f.t, relay.Run(ctx, options)) })
	stop = func() { cancel(); running.Wait() }
	f.t.Cleanup(stop)
	return stop
}

// startProxy starts a reverse proxy for the API. handle forwards a request by calling upstream.
func (f *fixture) startProxy(handle func(w http.ResponseWriter, r *http.Request, upstream http.Handler)) string {
	target, err := url.Parse(f.tenant.URL)
	require.NoError(f.t, err)
	upstream := httputil.NewSingleHostReverseProxy(target)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { handle(w, r, upstream) }))
	f.t.Cleanup(server.Close)
	return server.URL
}

// httpGet returns status 0 until the relay listens.
func httpGet(t *testing.T, address, path string) (status int, body string) {
	response, err := http.Get("http://" + address + path)
	if err != nil {
		return 0, ""
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	require.NoError(t, err)
	return response.StatusCode, string(text)
}
