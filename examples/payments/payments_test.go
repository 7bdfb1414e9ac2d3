package main_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/surehook/surehook/internal/store/keyring"
	"github.com/surehook/surehook/internal/test/apptest"
	"github.com/surehook/surehook/internal/test/testkit"
)

func TestMain(m *testing.M) { testkit.Main(m) }

// fixture runs programs with one environment.
type fixture struct {
	t           *testing.T
	env         []string
	databaseURL string
	conn        *pgx.Conn
}

// restartableProcess is a process that can be killed and started again.
type restartableProcess struct {
	*testkit.Process
	start func() *testkit.Process
}

func (f *fixture) start(path string, args ...string) *restartableProcess {
	start := func() *testkit.Process { return testkit.StartProcess(f.t, path, args, f.env) }
	return &restartableProcess{start(), start}
}

func (f *fixture) runToCompletion(path string, args ...string) string {
	f.t.Helper()
	p := f.start(path, args...)
	require.Zero(f.t, p.Wait(), "%s", args)
	return p.Output()
}

func (p *restartableProcess) killAndRestart() {
	p.Kill()
	p.Process = p.start()
}

func queryValue[T any](f *fixture, sql string) (value T) {
	f.t.Helper()
	require.NoError(f.t, f.conn.QueryRow(f.t.Context(), sql).Scan(&value))
	return value
}

func TestLongRunAThousandPaymentsMakeAThousandInvoices(t *testing.T) {
	t.Parallel()
	surehook, payments := testkit.BuildBinary(t), filepath.Join(t.TempDir(), "payments")
	require.NoError(t, testkit.Build(".", payments))

	postgres, redis, address, key := testkit.StartPostgres(t), testkit.StartRedis(t), testkit.ReserveAddress(t), keyring.NewKey()
	f := &fixture{t: t, databaseURL: testkit.NewDatabase(t)}
	var err error
	f.conn, err = pgx.Connect(t.Context(), f.databaseURL)
	require.NoError(t, err)
	defer f.conn.Close(t.Context())
	f.env = []string{
		"SUREHOOK_DATABASE_URL=" + postgres.URL("postgres"), "SUREHOOK_REDIS_URL=" + redis.URL(), "SUREHOOK_SECRET_KEY=" + key.Reveal(),
		"SUREHOOK_LISTEN=" + address, "SUREHOOK_URL=http://" + address, "SUREHOOK_ALLOW_HTTP=true", "SUREHOOK_ALLOW_NETWORKS=127.0.0.0/8",
		"SUREHOOK_RETENTION_DAYS=3", "SUREHOOK_RETRY_SCHEDULE=" + strings.Repeat("1s,", 19) + "1s",
		"SUREHOOK_OUTBOX_URL=" + f.databaseURL, "DATABASE_URL=" + f.databaseURL, "GATEWAY_SECRET=the gateway's secret",
		"SHOP_ADDRESS=" + testkit.ReserveAddress(t), "INVOICING_ADDRESS=" + testkit.ReserveAddress(t), "NOTIFICATIONS_ADDRESS=" + testkit.ReserveAddress(t),
	}
	server := f.start(surehook, "serve")
	server.WaitOutput(`"started"`)
	apiKey := gjson.Get(f.runToCompletion(surehook, "tenant", "create", "Shop", "--json"), "apiKey").String()
	f.env = append(f.env, "SUREHOOK_API_KEY="+apiKey)
	f.env = append(f.env, strings.Fields(strings.ReplaceAll(f.runToCompletion(payments, "setup"), "export ", ""))...)
	shop, invoicing, notifications := f.start(payments, "shop"), f.start(payments, "invoicing"), f.start(payments, "notifications")
	relay := f.start(surehook, "relay", "--lease", "1s")

	// Each process is killed as soon as its wave of payments has added a row to table.
	var gateway *restartableProcess
	waves := []struct {
		table string
		kill  func()
	}{
		{"orders", func() { gateway.killAndRestart() }},
		{"orders", shop.killAndRestart},
		{"invoices", relay.killAndRestart},
		{"invoices", invoicing.killAndRestart},
		{"notifications", notifications.killAndRestart},
		{"orders", func() { redis.Stop(); require.NoError(t, redis.Start(t.Context())) }},
		{"orders", func() { postgres.Crash(); require.NoError(t, postgres.Start(t.Context())) }},
		{"orders", server.killAndRestart},
	}
	const total = 1000
	for i, wave := range waves {
		count := func() int { return queryValue[int](f, `SELECT count(*) FROM `+wave.table) }
		before := i * total / len(waves)
		gateway = f.start(payments, "pay", fmt.Sprint(before+1), fmt.Sprint(before+total/len(waves)))
		testkit.WaitUntil(t, fmt.Sprint("wave ", i, " to reach the ", wave.table), func() bool { return count() > before })
		wave.kill()
		require.Zero(t, gateway.Wait())
	}

	// Once every queue is empty, no duplicate can still arrive.
	api := apptest.NewClient(t, "http://"+address, apiKey)
	for _, endpoint := range []struct {
		path   string
		events int
		schema string
	}{
		{"/ingest/api/v1/source/gateway/endpoint/shop", 2 * total, "shop_webhooks"},
		{"/app/back-office/endpoint/invoicing", total, "invoicing_webhooks"},
		{"/app/back-office/endpoint/notifications", total, "notifications_webhooks"},
	} {
		testkit.WaitUntil(t, "all to be delivered to and handled by "+endpoint.path, func() bool {
			stats := api.Get(endpoint.path + "/stats").Expect(200)
			return stats.Int("success") >= endpoint.events && stats.Int("pending")+stats.Int("sending") == 0 &&
				queryValue[bool](f, `SELECT bool_and(done_at IS NOT NULL) FROM `+endpoint.schema+`.events`)
		})
		assert.Equal(t, endpoint.events, queryValue[int](f, `SELECT count(*) FROM `+endpoint.schema+`.events`))
		testkit.WaitUntil(t, "the outbox to drain", func() bool { return queryValue[int](f, `SELECT count(*) FROM surehook_outbox`) == 0 })
	}
	assert.Equal(t, total, queryValue[int](f, `SELECT count(*) FROM orders WHERE status = 'paid'`))
	for _, table := range []string{"invoices", "notifications"} {
		assert.Equal(t, []int{total, total}, queryValue[[]int](f, `SELECT ARRAY[count(*), count(DISTINCT order_id)] FROM `+table), table)
	}
	assert.Equal(t, 100*total*(total+1)/2, queryValue[int](f, `SELECT sum(amount)::bigint FROM invoices`))

	reconcile := func(ids string) *restartableProcess {
		path := filepath.Join(t.TempDir(), "paid.txt")
		require.NoError(t, os.WriteFile(path, []byte(ids), 0o600))
		return f.start(surehook, "reconcile", path, "--since", "1h", "--event-id", "{{id}}-paid")
	}
	paid := queryValue[string](f, `SELECT string_agg(id, E'\n') FROM orders WHERE status = 'paid'`)
	clean := reconcile(paid)
	assert.Equal(t, 0, clean.Wait())
	assert.Contains(t, clean.Output(), "1000  Messages accepted")
	assert.Equal(t, 1, reconcile(paid+"\norder_1001").Wait(), "a mismatch")
	assert.Equal(t, 2, reconcile("1.2E+11").Wait(), "a file that cannot be read")
}
