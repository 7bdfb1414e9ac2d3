package receiver_test

import (
	"context"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/surehook/surehook/internal/test/testkit"
	"github.com/surehook/surehook/sdk/receiver"
)

const (
	secret      = "whsec_dGhlIHJlY2VpdmVyIGtpdCdzIGN1cnJlbnQga2V5ISE="
	otherSecret = "whsec_dGhlIHJlY2VpdmVyIGtpdCdzIGVhcmxpZXIga2V5ISE="
)

var discardLogger = slog.New(slog.DiscardHandler)

func TestMain(m *testing.M) {
	if url := os.Getenv(childDatabaseVariable); url != "" {
		runChild(url)
	}
	testkit.Main(m)
}

// fixture is a receiver whose database also has an effects table, with no unique constraint that could hide a duplicate.
type fixture struct {
	*receiver.Receiver
	t    testing.TB
	pool *pgxpool.Pool
	url  string
}

func newFixture(t testing.TB, config receiver.Config) *fixture {
	return openFixture(t, testkit.NewDatabase(t), config)
}

func openFixture(t testing.TB, url string, config receiver.Config) *fixture {
	t.Helper()
	if config.Secrets == nil {
		config.Secrets = []string{secret}
	}
	if config.Logger == nil {
		config.Logger = discardLogger
	}
	f := &fixture{t: t, pool: openPool(t, url), url: url}
	var err error
	f.Receiver, err = receiver.New(t.Context(), f.pool, config)
	require.NoError(t, err)
	f.exec(`CREATE TABLE IF NOT EXISTS effects (key text NOT NULL)`)
	return f
}

func openPool(t testing.TB, url string) *pgxpool.Pool {
	t.Helper()
	config, err := pgxpool.ParseConfig(url)
	require.NoError(t, err)
	config.MaxConns = 8
	pool, err := pgxpool.NewWithConfig(t.Context(), config)
	require.NoError(t, err)
	t.Cleanup(pool.Close)
	return pool
}

// startWorker handles events until the test ends or stop is called.
func (f *fixture) startWorker(handler receiver.Handler) (stop func()) {
	ctx, cancel := context.WithCancel(f.t.Context())
	var running sync.WaitGroup
	running.Go(func() { assert.NoError(f.t, f.Run(ctx, handler)) })
	stop = func() { cancel(); running.Wait() }
	f.t.Cleanup(stop)
	return stop
}

func recordEffect(ctx context.Context, tx pgx.Tx, event receiver.Event) error {
	_, err := tx.Exec(ctx, `INSERT INTO effects VALUES ($1)`, event.Key)
	return err
}

// recordThen is a handler that writes its effect and leaves the outcome to next.
func recordThen(next receiver.Handler) receiver.Handler {
	return func(ctx context.Context, tx pgx.Tx, event receiver.Event) error {
		if err := recordEffect(ctx, tx, event); err != nil {
			return err
		}
		return next(ctx, tx, event)
	}
}

func failWith(err error) receiver.Handler {
	return recordThen(func(context.Context, pgx.Tx, receiver.Event) error { return err })
}

func newSignedRequestAt(at time.Time, secret, id, body string) *http.Request {
	signer, err := standardwebhooks.NewWebhook(secret)
	if err != nil {
		panic(err)
	}
	signature, _ := signer.Sign(id, at, []byte(body))
	req := httptest.NewRequest(http.MethodPost, "/", strings.NewReader(body))
	req.Header.Set("Webhook-Id", id)
	req.Header.Set("Webhook-Timestamp", strconv.FormatInt(at.Unix(), 10))
	req.Header.Set("Webhook-Signature", signature)
	return req
}

func newSignedRequest(id, body string) *http.Request {
	return newSignedRequestAt(time.Now(), secret, id, body)
}

func (f *fixture) serve(req *http.Request) *httptest.ResponseRecorder {
	response := httptest.NewRecorder()
	f.ServeHTTP(response, req)
	return response
}

func (f *fixture) deliver(id, body string) {
	f.t.Helper()
	response := f.serve(newSignedRequest(id, body))
	assert.Equal(f.t, 204, response.Code, response.Body.String())
}

func (f *fixture) exec(sql string) {
	f.t.Helper()
	_, err := f.pool.Exec(f.t.Context(), sql)
	require.NoError(f.t, err)
}

func (f *fixture) countRows(from string) (n int) {
	f.t.Helper()
	require.NoError(f.t, f.pool.QueryRow(f.t.Context(), `SELECT count(*) FROM `+from).Scan(&n))
	return n
}

func (f *fixture) waitForRowCount(n int, from string) {
	f.t.Helper()
	testkit.WaitUntil(f.t, from, func() bool { return f.countRows(from) == n })
}

// waitForEffects waits until no job is left to run, and returns what was committed.
func (f *fixture) waitForEffects() []string {
	f.t.Helper()
	f.waitForRowCount(0, `surehook_receiver.river_job WHERE finalized_at IS NULL`)
	rows, _ := f.pool.Query(f.t.Context(), `SELECT key FROM effects ORDER BY key`)
	keys, err := pgx.CollectRows(rows, pgx.RowTo[string])
	require.NoError(f.t, err)
	return keys
}

func (f *fixture) listDeadLetters() (letters []receiver.DeadLetter) {
	f.t.Helper()
	for letter, err := range f.DeadLetters(f.t.Context()) {
		require.NoError(f.t, err)
		letters = append(letters, letter)
	}
	return letters
}

// requireOneDeadLetter asserts that there is exactly one dead letter and no effect.
func (f *fixture) requireOneDeadLetter() receiver.DeadLetter {
	f.t.Helper()
	assert.Empty(f.t, f.waitForEffects())
	letters := f.listDeadLetters()
	require.Len(f.t, letters, 1)
	return letters[0]
}

func (f *fixture) getBacklog() receiver.Backlog {
	f.t.Helper()
	backlog, err := f.Backlog(f.t.Context())
	require.NoError(f.t, err)
	return backlog
}

func receiveWithTimeout[T any](t *testing.T, values <-chan T) (value T) {
	t.Helper()
	select {
	case value = <-values:
	case <-time.After(testkit.Timeout):
		t.Fatal("nothing was received")
	}
	return value
}
