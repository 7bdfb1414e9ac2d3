package e2e_test

import (
	"net/http"
	"net/http/httptest"
	"sync"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/surehook/surehook/internal/cli/local"
	"github.com/surehook/surehook/internal/store/keyring"
	"github.com/surehook/surehook/internal/test/apptest"
	"github.com/surehook/surehook/internal/test/testkit"
)

type JSON = apptest.JSON

func TestMain(m *testing.M) { testkit.Main(m) }

// cluster holds the database, Redis server and tenant that a test's processes share.
type cluster struct {
	t           *testing.T
	databaseURL string
	redis       *local.Redis
	env         []string
	apiKey      string
}

func newCluster(t *testing.T, databaseURL string, env ...string) *cluster {
	key := keyring.NewKey()
	c := &cluster{t: t, databaseURL: databaseURL, redis: testkit.StartRedis(t)}
	c.env = append([]string{
		"SUREHOOK_DATABASE_URL=" + databaseURL, "SUREHOOK_REDIS_URL=" + c.redis.URL(), "SUREHOOK_SECRET_KEY=" + key.Reveal(),
		"SUREHOOK_ALLOW_HTTP=true", "SUREHOOK_ALLOW_NETWORKS=127.0.0.0/8,::1/128", "SUREHOOK_RETENTION_DAYS=3",
	}, env...)
	return c
}

type node struct {
	*testkit.Process
	role, address string
	// metricsAddress is invalid after a restart.
	metricsAddress string
}

func (c *cluster) runCommand(args ...string) *testkit.Process {
	return testkit.StartProcess(c.t, testkit.BuildBinary(c.t), args, c.env)
}

// startAsync starts a role without waiting for it.
func (c *cluster) startAsync(role string) *node {
	n := &node{role: role, address: testkit.ReserveAddress(c.t), metricsAddress: testkit.ReserveAddress(c.t)}
	n.Process = c.runCommand(role, "--listen", n.address, "--metrics-listen", n.metricsAddress)
	return n
}

func (c *cluster) start(role string) *node {
	n := c.startAsync(role)
	n.WaitOutput(`"started"`)
	return n
}

func (c *cluster) restart(n *node) {
	n.Process = c.runCommand(n.role, "--listen", n.address)
	n.WaitOutput(`"started"`)
}

func (c *cluster) newClient(n *node) *apptest.Client {
	if c.apiKey == "" {
		create := c.runCommand("tenant", "create", "Test", "--json")
		require.Zero(c.t, create.Wait())
		c.apiKey = gjson.Get(create.Output(), "apiKey").String()
	}
	return apptest.NewClient(c.t, "http://"+n.address, c.apiKey)
}

// startWithThreeWorkers starts an API process, then three workers sequentially, so that their lease ids ascend.
func (c *cluster) startWithThreeWorkers() (*apptest.Client, []*node) {
	api := c.start("api")
	var workers []*node
	for range 3 {
		workers = append(workers, c.startAsync("worker"))
		testkit.WaitUntil(c.t, "the worker's lease", func() bool { return queryValue[int](c, `SELECT count(*) FROM workers`) == len(workers) })
	}
	return c.newClient(api), workers
}

func queryValue[T any](c *cluster, sql string) (value T) {
	c.t.Helper()
	conn, err := pgx.Connect(c.t.Context(), c.databaseURL)
	require.NoError(c.t, err)
	defer conn.Close(c.t.Context())
	require.NoError(c.t, conn.QueryRow(c.t.Context(), sql, pgx.QueryExecModeSimpleProtocol).Scan(&value))
	return value
}

// countingReceiver is a receiver for large message counts. It stores only the count and times of successful requests.
type countingReceiver struct {
	url           string
	mu            sync.Mutex
	successCounts map[string]int
	successTimes  []time.Time
	requestCount  int
}

// newCountingReceiver responds with the result of getStatus, or with 200 if getStatus is nil.
func newCountingReceiver(t *testing.T, getStatus func(*http.Request) int) *countingReceiver {
	s := &countingReceiver{successCounts: map[string]int{}}
	receiver := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		receivedAt, status := time.Now(), http.StatusOK
		if getStatus != nil {
			status = getStatus(r)
		}
		s.mu.Lock()
		defer s.mu.Unlock()
		s.requestCount++
		if status == http.StatusOK {
			s.successCounts[r.Header.Get("Webhook-Id")]++
			s.successTimes = append(s.successTimes, receivedAt)
		}
		w.WriteHeader(status)
	}))
	t.Cleanup(receiver.Close)
	s.url = receiver.URL
	return s
}

func (s *countingReceiver) getCounts() (requests, distinct, duplicates int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.requestCount, len(s.successCounts), len(s.successTimes) - len(s.successCounts)
}

func (s *countingReceiver) waitForMessages(t *testing.T, messages []string) {
	t.Helper()
	testkit.WaitUntil(t, "every accepted message to arrive", func() bool {
		s.mu.Lock()
		defer s.mu.Unlock()
		for len(messages) > 0 && s.successCounts[messages[0]] > 0 {
			messages = messages[1:]
		}
		return len(messages) == 0
	})
}
