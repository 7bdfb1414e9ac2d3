package e2e_test

import (
	"fmt"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/surehook/surehook/internal/test/apptest"
	"github.com/surehook/surehook/internal/test/testkit"
)

// loadGenerator sends messages from several clients. Each retries a request with the same Idempotency-Key until it is
// accepted.
type loadGenerator struct {
	t        *testing.T
	receiver *countingReceiver
	stopping atomic.Bool
	clients  sync.WaitGroup
	mu       sync.Mutex
	accepted []string
}

const (
	loadClients = 8
	maxMessages = 20_000
)

func startLoad(t *testing.T, client *apptest.Client) *loadGenerator {
	l := &loadGenerator{t: t, receiver: newCountingReceiver(t, func(*http.Request) int { time.Sleep(5 * time.Millisecond); return http.StatusOK })}
	for sender := range loadClients {
		app := client.NewApp()
		app.NewEndpoint(l.receiver.url)
		l.clients.Go(func() {
			for n := 0; n < maxMessages/loadClients && !l.stopping.Load(); n++ {
				l.send(client.With("Idempotency-Key", fmt.Sprint(sender, "-", n)), app)
				time.Sleep(20 * time.Millisecond)
			}
		})
	}
	t.Cleanup(l.clients.Wait)
	l.waitForAccepted(100)
	return l
}

func (l *loadGenerator) send(client *apptest.Client, app apptest.App) {
	for l.t.Context().Err() == nil {
		response, err := client.Try(http.MethodPost, app.Path+"/msg", JSON{"eventType": "a", "payload": "a private payload"})
		if err == nil && response.Status == http.StatusAccepted {
			l.mu.Lock()
			defer l.mu.Unlock()
			l.accepted = append(l.accepted, response.String("id"))
			return
		}
		assert.True(l.t, err != nil || response.Status == http.StatusServiceUnavailable, "response %d %s", response.Status, response.Body)
		time.Sleep(50 * time.Millisecond)
	}
}

// waitForAccepted waits until this many more messages have been accepted.
func (l *loadGenerator) waitForAccepted(messages int) {
	l.t.Helper()
	count := func() int { l.mu.Lock(); defer l.mu.Unlock(); return len(l.accepted) }
	expectedCount := count() + messages
	testkit.WaitUntil(l.t, "messages to be accepted", func() bool { return count() >= expectedCount })
}

// stopAndVerify checks that exactly the accepted messages were delivered and recorded. It returns the duplicate count.
func (l *loadGenerator) stopAndVerify(c *cluster) int {
	l.t.Helper()
	l.waitForAccepted(100)
	l.stopping.Store(true)
	l.clients.Wait()
	l.receiver.waitForMessages(l.t, l.accepted)
	testkit.WaitUntil(l.t, "all to be recorded and counted", func() bool {
		return queryValue[int](c, `SELECT coalesce(sum(succeeded), 0)::int FROM tenant_hourly_stats`) == len(l.accepted)
	})
	_, distinct, duplicates := l.receiver.getCounts()
	assert.Len(l.t, l.accepted, distinct)
	assert.Len(l.t, l.accepted, queryValue[int](c, `SELECT count(*) FROM outcomes WHERE status = 0`))
	assert.Zero(l.t, queryValue[int](c, `SELECT count(*) FROM pending`))
	l.t.Logf("%d accepted, %d sent twice", distinct, duplicates)
	return duplicates
}

func TestKillLosesNothing(t *testing.T) {
	t.Parallel()
	c := newCluster(t, testkit.NewDatabase(t))
	server := c.start("serve")
	l := startLoad(t, c.newClient(server))
	for range 2 {
		server.Kill()
		c.restart(server)
		l.waitForAccepted(100)
	}
	l.stopAndVerify(c)
}

func TestRollingRestartCausesNoDuplicates(t *testing.T) {
	t.Parallel()
	c := newCluster(t, testkit.NewDatabase(t))
	nodes := []*node{c.start("serve"), c.start("worker")}
	l := startLoad(t, c.newClient(nodes[0]))
	for _, n := range nodes {
		require.Zero(t, n.Terminate())
		c.restart(n)
		l.waitForAccepted(100)
	}
	assert.Zero(t, l.stopAndVerify(c))
}

func TestSuspendedWorkerIsReplacedAndRejoins(t *testing.T) {
	t.Parallel()
	c := newCluster(t, testkit.NewDatabase(t))
	suspended := c.start("worker")
	l := startLoad(t, c.newClient(c.start("api")))
	standby := c.start("worker")

	suspended.Suspend()
	standby.WaitOutput("lease ran out")
	suspended.Resume()
	suspended.WaitOutput("this worker's lease ran out")
	require.Zero(t, standby.Terminate())
	l.stopAndVerify(c)
}

func TestRedisDataLossLosesNoDelivery(t *testing.T) {
	t.Parallel()
	c := newCluster(t, testkit.NewDatabase(t))
	worker := c.start("worker")
	l := startLoad(t, c.newClient(c.start("api")))
	options, err := redis.ParseURL(c.redis.URL())
	require.NoError(t, err)
	client := redis.NewClient(options)
	defer client.Close()

	// With the worker stopped, tasks accumulate in Redis, where the test inspects and then deletes them.
	require.Zero(t, worker.Terminate())
	l.waitForAccepted(50)
	tasks := client.Keys(t.Context(), "asynq:{surehook}:t:*").Val()
	require.NotEmpty(t, tasks)
	for _, task := range tasks {
		assert.NotContains(t, fmt.Sprint(client.HGetAll(t.Context(), task).Val()), "private")
	}
	require.NoError(t, client.FlushAll(t.Context()).Err())
	c.restart(worker)
	for range 3 {
		l.waitForAccepted(50)
		require.NoError(t, client.FlushAll(t.Context()).Err())
	}

	c.redis.Stop()
	l.waitForAccepted(100)
	require.NoError(t, c.redis.Start(t.Context()))
	testkit.WaitUntil(t, "tasks to be processed again", func() bool { return client.Get(t.Context(), "asynq:{surehook}:processed").Val() != "" })
	assert.Zero(t, l.stopAndVerify(c))
}

func TestPostgresOutageReturns503AndLosesNothing(t *testing.T) {
	t.Parallel()
	postgres := testkit.StartPostgres(t)
	c := newCluster(t, postgres.URL("postgres"))
	server := c.start("serve")
	client := c.newClient(server)
	app := client.NewApp()
	l := startLoad(t, client)
	getStatus := func(path string) int {
		request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, client.URL+path, nil)
		require.NoError(t, err)
		response, err := http.DefaultClient.Do(request)
		require.NoError(t, err)
		require.NoError(t, response.Body.Close())
		return response.StatusCode
	}

	for _, outage := range []func(){postgres.Crash, postgres.Stop} {
		outage()
		for _, response := range []apptest.Response{
			client.Get(app.Path), client.Get("/app/unknown"), client.As("shk_" + strings.Repeat("A", 26)).Get("/app"),
			client.Post(app.Path+"/msg", JSON{"eventType": "a", "payload": 1}), client.With("Idempotency-Key", "k").Post("/app", JSON{"name": "a"}),
		} {
			assert.NotEmpty(t, response.Expect(503).Header.Get("Retry-After"))
		}
		assert.Equal(t, []int{200, 503}, []int{getStatus("/healthz"), getStatus("/readyz")})
		require.NoError(t, postgres.Start(t.Context()))
		l.waitForAccepted(100)
	}
	l.stopAndVerify(c)
	assert.Equal(t, 200, getStatus("/readyz"))
	assert.NotContains(t, server.Output(), `"ERROR"`)
}

func TestBlockedPostgresReturns503(t *testing.T) {
	t.Parallel()
	c := newCluster(t, testkit.NewDatabase(t))
	client := c.newClient(c.start("serve"))
	app := client.NewApp()
	keyed := client.With("Idempotency-Key", "k")

	release := lockTable(t, c, "messages")
	keyed.Post(app.Path+"/msg", JSON{"eventType": "a", "payload": 1}).Expect(503)
	release()
	keyed.Post(app.Path+"/msg", JSON{"eventType": "a", "payload": 1}).Expect(202)
	assert.Equal(t, 1, client.Get(app.Path+"/msg").Int("data.#"))
}

// lockTable blocks all use of a table until it is released.
func lockTable(t *testing.T, c *cluster, table string) (release func()) {
	conn, err := pgx.Connect(t.Context(), c.databaseURL)
	require.NoError(t, err)
	_, err = conn.Exec(t.Context(), `BEGIN; LOCK TABLE `+table)
	require.NoError(t, err)
	return func() { require.NoError(t, conn.Close(t.Context())) }
}

func TestReplicasStartTogetherThroughPgBouncer(t *testing.T) {
	t.Parallel()
	direct := testkit.NewDatabase(t)
	c := newCluster(t, direct, "SUREHOOK_DATABASE_URL="+testkit.StartPgBouncer(t, direct))

	// An uncommitted table of the same name blocks the migration near its end, where the process is killed.
	blocker, err := pgx.Connect(t.Context(), direct)
	require.NoError(t, err)
	_, err = blocker.Exec(t.Context(), `BEGIN; CREATE TABLE tenant_hourly_stats ()`)
	require.NoError(t, err)
	interrupted := c.startAsync("serve")
	testkit.WaitUntil(t, "the migration to block", func() bool {
		return queryValue[bool](c, `SELECT EXISTS (SELECT FROM pg_stat_activity WHERE datname = current_database() AND wait_event = 'transactionid')`)
	})
	replicas := []*node{c.startAsync("serve"), c.startAsync("serve")}
	interrupted.Kill()
	require.NoError(t, blocker.Close(t.Context()))
	for _, replica := range replicas {
		replica.WaitOutput(`"started"`)
		c.newClient(replica).Get("/app").Expect(200)
	}
	assert.Equal(t, 1, queryValue[int](c, `SELECT count(*) FROM schema_version`))

	l := startLoad(t, c.newClient(replicas[0]))
	assert.Zero(t, l.stopAndVerify(c))
	for _, replica := range replicas {
		assert.NotContains(t, replica.Output(), `"ERROR"`)
		// A stall of the machine can cause a Redis timeout, which is unrelated to PgBouncer.
		assert.NotContains(t, strings.ReplaceAll(replica.Output(), `"WARN","msg":"Redis is unreachable`, ""), `"WARN"`)
	}
}

func TestStartupFailureStatesItsCause(t *testing.T) {
	t.Parallel()
	c := newCluster(t, testkit.NewDatabase(t))
	require.Zero(t, c.runCommand("migrate").Wait())
	require.Zero(t, c.start("api").Terminate())
	assertStartupFails := func(reason string, args ...string) {
		process := c.runCommand(append([]string{"serve", "--listen", "127.0.0.1:0"}, args...)...)
		assert.NotZero(t, process.Wait())
		assert.Contains(t, process.Output(), reason)
	}
	assertStartupFails("wrong secret key", "--secret-key", strings.Repeat("A", 43))
	assertStartupFails("32 bytes", "--secret-key", "c2hvcnQ=")
	assertStartupFails("SUREHOOK_REQUEST_TIMEOUT", "--request-timeout", "2m")
	assertStartupFails("Redis URL", "--redis-url", "localhost")

	queryValue[int](c, `UPDATE schema_version SET version = version + 1 RETURNING version`)
	require.Zero(t, c.start("api").Terminate(), "a newer schema is fine during an upgrade")
	queryValue[int](c, `UPDATE schema_version SET minimum = version RETURNING version`)
	assertStartupFails("upgrade Surehook")
}
