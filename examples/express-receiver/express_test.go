package express_test

import (
	"bytes"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/surehook/surehook/internal/cli/check"
	"github.com/surehook/surehook/internal/test/testkit"
)

const secret = "whsec_dGhlIEV4cHJlc3MgZXhhbXBsZSdzIG93biBzZWNyZXQ="

func TestMain(m *testing.M) { testkit.Main(m) }

func startServer(t *testing.T) (url string, pool *pgxpool.Pool) {
	t.Helper()
	require.DirExists(t, "node_modules", "run make test, or npm ci in this directory")
	database := testkit.NewDatabase(t)
	address := testkit.ReserveAddress(t)
	host, port, err := net.SplitHostPort(address)
	require.NoError(t, err)
	testkit.StartProcess(t, "node", []string{"server.js"}, []string{
		"DATABASE_URL=" + database, "WEBHOOK_SECRET=" + secret, "HOST=" + host, "PORT=" + port,
	}).WaitOutput("Receiving at")

	pool, err = pgxpool.New(t.Context(), database)
	require.NoError(t, err)
	t.Cleanup(pool.Close)
	return "http://" + address + "/webhooks", pool
}

func countActivity(t *testing.T, pool *pgxpool.Pool) (count int) {
	assert.NoError(t, pool.QueryRow(t.Context(), `SELECT count(*) FROM activity`).Scan(&count))
	return count
}

func TestPassesTheCheck(t *testing.T) {
	t.Parallel()
	url, pool := startServer(t)
	counter := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, countActivity(t, pool)) }))
	t.Cleanup(counter.Close)

	var out bytes.Buffer
	assert.NoError(t, check.Print(t.Context(), check.Options{
		URL: url, Secret: secret, EventType: "surehook.check", Copies: 20, CountURL: counter.URL,
		MaxAnswer: testkit.Timeout, Timeout: testkit.Timeout, Wait: testkit.Timeout, Settle: time.Millisecond,
	}, &out, false))
	assert.Contains(t, out.String(), " 0 failed, 0 not run")
}

func TestChallengeInvalidBodiesAndDatabaseErrors(t *testing.T) {
	t.Parallel()
	url, pool := startServer(t)
	sender, err := standardwebhooks.NewWebhook(secret)
	require.NoError(t, err)
	post := func(body, challenge string) (int, http.Header) {
		now := time.Now()
		signature, err := sender.Sign("msg_1", now, []byte(body))
		require.NoError(t, err)
		req, err := http.NewRequestWithContext(t.Context(), "POST", url, strings.NewReader(body))
		require.NoError(t, err)
		req.Header = http.Header{
			"Webhook-Id": {"msg_1"}, "Webhook-Timestamp": {strconv.FormatInt(now.Unix(), 10)},
			"Webhook-Signature": {signature}, "Webhook-Challenge": {challenge},
		}
		response, err := http.DefaultClient.Do(req)
		require.NoError(t, err)
		defer response.Body.Close()
		return response.StatusCode, response.Header
	}
	deliver := func(body string) int { status, _ := post(body, ""); return status }
	exec := func(sql string) { _, err := pool.Exec(t.Context(), sql); require.NoError(t, err) }

	_, header := post("{}", "abc")
	assert.NoError(t, sender.VerifyEndpointVerificationResponse("abc", header.Get("Webhook-Challenge-Response")))
	assert.Equal(t, 413, deliver(strings.Repeat(" ", 34<<20+1)))
	assert.Equal(t, 400, deliver("not JSON"))

	exec(`SELECT pg_terminate_backend(pid, 60000) FROM pg_stat_activity
		WHERE datname = current_database() AND backend_type = 'client backend' AND pid <> pg_backend_pid()`)
	exec(`ALTER TABLE activity ADD CONSTRAINT reject_all CHECK (false)`)
	assert.Equal(t, 503, deliver("{}"))
	exec(`ALTER TABLE activity DROP CONSTRAINT reject_all`)
	assert.Equal(t, 204, deliver("{}"))
	assert.Equal(t, 1, countActivity(t, pool), "a failed attempt leaves the id free for the retry")
}
