package relay_test

import (
	"regexp"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/surehook/surehook/internal/cli/relay"
	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/internal/test/apptest"
	"github.com/surehook/surehook/internal/test/testkit"
	"github.com/surehook/surehook/sdk/outbox"
)

func TestRelay(t *testing.T) {
	t.Parallel()
	s := apptest.Start(t)
	for name, test := range map[string]func(*testing.T, *fixture){
		"keeps bytes and fields":             keepsBytesAndFields,
		"relays a late commit":               relaysLateCommit,
		"sets rejected rows aside":           setsRejectedRowsAside,
		"generates distinct eventIds":        generatesDistinctEventIDs,
		"fits large rows into batches":       fitsLargeRows,
		"creates its table on request":       createsTable,
		"reports lag":                        reportsLag,
		"writes nothing while idle":          writesNothingWhileIdle,
		"retries failed requests":            retriesFailedRequests,
		"logs a blocking row":                logsBlockingRow,
		"retries on a full backlog":          retriesOnFullBacklog,
		"deduplicates after a lost response": survivesLostResponse,
		"adapts to a proxy's body limit":     adaptsToProxyBodyLimit,
		"takes over from a frozen relay":     takesOverFromFrozenRelay,
		"keeps order with several relays":    keepsOrderWithSeveralRelays,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, newFixture(t, s))
		})
	}
}

func keepsBytesAndFields(t *testing.T, f *fixture) {
	payloads := []string{`{"z":1, "a":2,"a":9007199254740993,"n":1.0,"s":"<a>&₹\u0000"}`, `"hi"`, `[]`, " {\"spaced\": true}\r\n"}
	for _, payload := range payloads {
		f.exec(insertSQL, payload)
	}
	f.exec(`INSERT INTO surehook_outbox (app, event_type, payload, content_type, event_id, ordering_key, channels, tags, deliver_at)
		VALUES ('acme', 'report.made', E'a,b\n', 'text/csv', 'report-1', 'reports', '{eu}', '{monthly}', '2020-01-01 05:30+05:30')`)
	f.exec(`INSERT INTO surehook_outbox (app, event_type, payload) VALUES ('acme', 'order.paid', json_build_object('built', 1))`)
	f.start(f.newOptions(f.tenant.URL))

	assert.ElementsMatch(t, append(payloads, "a,b\n", `{"built" : 1}`), f.waitForBodies(6))
	for _, request := range f.receiver.Requests() {
		assert.Equal(t, string(request.Body) == "a,b\n", request.Header.Get("Content-Type") != "application/json")
	}
	report := f.tenant.Get("/app/acme/msg/report-1").Expect(200)
	assert.Equal(t, `["report.made","reports",["eu"],["monthly"],"2020-01-01T00:00:00Z"]`, report.Get(`[eventType,orderingKey,channels,tags,deliverAt]`).Raw)
}

func relaysLateCommit(t *testing.T, f *fixture) {
	f.start(f.newOptions(f.tenant.URL))
	slow, err := f.connect().Begin(t.Context())
	require.NoError(t, err)
	_, err = slow.Exec(t.Context(), insertSQL, `"id 1"`)
	require.NoError(t, err)
	f.exec(insertSQL, `"id 2"`)
	require.Equal(t, []string{`"id 2"`}, f.waitForBodies(1))
	f.waitDrained()

	require.NoError(t, slow.Commit(t.Context()))
	assert.Equal(t, []string{`"id 2"`, `"id 1"`}, f.waitForBodies(2))
}

func setsRejectedRowsAside(t *testing.T, f *fixture) {
	bad := []struct{ change, apiErr string }{
		{`app = 'later'`, "HTTP 404: application not found"},
		{`event_type = 'a b'`, "eventType"},
		{`event_id = 'msg_1'`, "eventId"},
		{`payload = 'null'`, "payload"},
		{`payload = '{"cut": '`, "not JSON"},
		{`payload = ''`, "not JSON"},
		{`payload = repeat('1', 1048577)`, "has 1048577 bytes"},
		// This is JSON by itself, and too deep inside a batch.
		{`payload = repeat('[', 9999) || repeat(']', 9999)`, "HTTP 422"},
		{`channels = '{eu,NULL}'`, "channels"},
		{`tags = '{{a,b,c},{d,e,f}}'`, "tags"},
		{`ordering_key = repeat('k', 3000000)`, "far too long"},
		{`deliver_at = 'infinity'`, "deliver_at"},
		{`deliver_at = '12000-01-01'`, "deliver_at"},
	}
	f.insertNumbers(1, len(bad)+2, 1)
	for i, row := range bad {
		f.exec(`UPDATE surehook_outbox SET `+row.change+` WHERE id = $1`, i+2)
	}
	f.start(f.newOptions(f.tenant.URL))
	f.waitDrained()

	assert.Equal(t, []string{"1", "15"}, f.waitForBodies(2))
	rows, _ := f.db.Query(t.Context(), `SELECT refusal FROM surehook_outbox ORDER BY id`)
	reasons, err := pgx.CollectRows(rows, pgx.RowTo[string])
	require.NoError(t, err)
	require.Len(t, reasons, len(bad))
	for i, row := range bad {
		assert.Contains(t, reasons[i], row.apiErr, row.change)
	}

	f.tenant.NewApp(JSON{"uid": "later"}).NewEndpoint(f.receiver.URL)
	f.exec(`UPDATE surehook_outbox SET refusal = NULL WHERE app = 'later'`)
	assert.Equal(t, []string{"1", "15", "2"}, f.waitForBodies(3))
}

func generatesDistinctEventIDs(t *testing.T, f *fixture) {
	f.start(f.newOptions(f.tenant.URL))
	f.exec(insertSQL, `"first table"`)
	f.waitDrained()
	f.exec(`DROP TABLE surehook_outbox, surehook_outbox_lease;` + outbox.DefaultTable.Schema())
	f.exec(insertSQL, `"second table"`)

	other := *f
	other.database = testkit.NewDatabase(t)
	other.db = other.connect()
	other.exec(outbox.DefaultTable.Schema())
	other.exec(insertSQL, `"other database"`)
	other.start(other.newOptions(f.tenant.URL))
	assert.ElementsMatch(t, []string{`"first table"`, `"second table"`, `"other database"`}, f.waitForBodies(3))
}

func fitsLargeRows(t *testing.T, f *fixture) {
	f.tenant.NewApp(JSON{"uid": "quiet"})
	// Escaped, three of these are more than one request may hold.
	f.exec(`INSERT INTO surehook_outbox (app, event_type, payload, content_type)
		SELECT 'quiet', 'a', repeat(chr(1), $1), 'text/plain' FROM generate_series(1, 3)`, model.MaxPayloadBytes)
	f.exec(insertSQL, strings.Repeat("1", model.MaxPayloadBytes))
	largest := f.startMeasuringRequests()
	f.waitDrained()
	assert.Zero(t, f.countRows(`true`))
	assert.Len(t, f.waitForBodies(1)[0], model.MaxPayloadBytes)
	assert.Less(t, largest.Load(), int64(16<<20))
}

func createsTable(t *testing.T, f *fixture) {
	options := f.newOptions(f.tenant.URL)
	options.Table = "public.events"
	require.ErrorContains(t, relay.Run(t.Context(), options), `"public.events" does not exist: add --create-table`)

	options.CreateTable = true
	for range 4 {
		options.Listen = testkit.ReserveAddress(t)
		f.start(options)
		defer waitMetric(t, options.Listen, `surehook_relay_set_aside_rows 0`)
	}
	waitMetric(t, options.Listen, `surehook_relay_lag_seconds 0`)
	f.exec(`INSERT INTO events (app, event_type, payload) VALUES ('acme', 'a', '1')`)
	assert.Equal(t, []string{"1"}, f.waitForBodies(1))
}

func waitMetric(t *testing.T, address, pattern string) {
	t.Helper()
	line := regexp.MustCompile(`(?m)^` + pattern + `$`)
	testkit.WaitUntil(t, pattern, func() bool {
		_, body := httpGet(t, address, "/metrics")
		return line.MatchString(body)
	})
}

func reportsLag(t *testing.T, f *fixture) {
	f.exec(`INSERT INTO surehook_outbox (app, event_type, payload, event_id, created_at)
		VALUES ('acme', 'a', '1', 'same', now() - interval '1 hour'), ('acme', 'a', '2', 'same', now()), ('nobody', 'a', '3', 'other', now())`)
	f.suspend(true)
	options := f.newOptions(f.tenant.URL)
	options.Listen = testkit.ReserveAddress(t)
	f.start(options)
	waitMetric(t, options.Listen, `surehook_relay_lag_seconds 36\d\d(\.\d+)?`)

	f.suspend(false)
	for _, pattern := range []string{
		`surehook_relay_lag_seconds 0`, `surehook_relay_set_aside_rows 1`, `surehook_relay_rows_total{outcome="sent"} 1`,
		`surehook_relay_rows_total{outcome="duplicate"} 1`, `surehook_relay_rows_total{outcome="set_aside"} 1`,
	} {
		waitMetric(t, options.Listen, pattern)
	}

	f.exec(`DROP TABLE surehook_outbox`)
	for path, expected := range map[string]int{"/healthz": 200, "/readyz": 503, "/metrics": 500} {
		status, _ := httpGet(t, options.Listen, path)
		assert.Equal(t, expected, status, path)
	}
}

func writesNothingWhileIdle(t *testing.T, f *fixture) {
	f.start(f.newOptions(f.tenant.URL))
	polls := map[string]bool{}
	testkit.WaitUntil(t, "some polls", func() bool {
		var start string
		require.NoError(t, f.db.QueryRow(t.Context(), `SELECT coalesce(max(query_start)::text, '') FROM pg_stat_activity
			WHERE datname = current_database() AND application_name = 'surehook relay'`).Scan(&start))
		polls[start] = true
		return len(polls) > 10
	})
	var leases int
	require.NoError(t, f.db.QueryRow(t.Context(), `SELECT count(*) FROM surehook_outbox_lease`).Scan(&leases))
	assert.Zero(t, leases)
}
