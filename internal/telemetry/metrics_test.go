package telemetry_test

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/surehook/surehook/internal/app"
	"github.com/surehook/surehook/internal/test/apptest"
	"github.com/surehook/surehook/internal/test/testkit"
)

type JSON = apptest.JSON

func TestMain(m *testing.M) { testkit.Main(m) }

func getStatus(t *testing.T, url string) int {
	response, err := http.Get(url)
	require.NoError(t, err)
	defer response.Body.Close()
	return response.StatusCode
}

func postUnsigned(t *testing.T, url string) int {
	response, err := http.Post(url, "application/json", strings.NewReader(`{"card":"SENSITIVE"}`))
	require.NoError(t, err)
	defer response.Body.Close()
	return response.StatusCode
}

func TestMetricsCountMessagesAndAttempts(t *testing.T) {
	t.Parallel()
	s := apptest.Start(t, apptest.WithMetrics, apptest.RetrySchedule(time.Millisecond))
	atStart := s.Metrics()

	flaky := s.NewApp()
	flaky.NewEndpoint(testkit.NewReceiver(t, testkit.FailFirst(1)).URL)
	keyed, message := s.With("Idempotency-Key", "one"), JSON{"eventType": "a", "payload": 1, "eventId": "e1"}
	keyed.Post(flaky.Path+"/msg", message).Expect(202)
	keyed.Post(flaky.Path+"/msg", message).Expect(202)
	s.Post(flaky.Path+"/msg", message).Expect(409)
	batch := JSON{"messages": []JSON{
		{"app": flaky.ID, "eventType": "a", "payload": 2, "eventId": "e2"}, {"app": flaky.ID, "eventType": "a", "payload": 2, "eventId": "e2"},
	}}
	keyed.Post("/msg/batch", batch).Expect(200)
	keyed.Post("/msg/batch", batch).Expect(200)

	dead := s.NewApp().NewEndpoint("http://" + testkit.ReserveAddress(t))
	dead.WaitStatus(dead.App.Send(), "fail")
	gone := s.NewApp().NewEndpoint(testkit.NewReceiver(t, testkit.RespondWith(410)).URL)
	gone.WaitStatus(gone.App.Send(), "fail")
	s.WaitMetric(`surehook_endpoint_disablings_total{reason="gone"}`, 1)
	gone.App.Send()
	s.NewApp().NewEndpoint("http://"+testkit.ReserveAddress(t), JSON{"paused": true}).App.SendMany(3, nil)

	source := s.Post("/ingest/api/v1/source", JSON{"name": "Code", "type": "github", "config": JSON{"secret": "right"}}).Expect(201)
	assert.Equal(t, 401, postUnsigned(t, source.String("ingestUrl")))

	for series, expected := range map[string]float64{
		`surehook_messages_accepted_total`:                                       8,
		`surehook_repeats_dropped_total{key="idempotency_key"}`:                  2,
		`surehook_repeats_dropped_total{key="event_id"}`:                         2,
		`surehook_attempts_total{outcome="succeeded"}`:                           2,
		`surehook_attempts_total{outcome="status"}`:                              2,
		`surehook_attempts_total{outcome="refused"}`:                             2,
		`surehook_inbound_signature_failures_total`:                              1,
		`surehook_retries_total`:                                                 2,
		`surehook_attempt_duration_seconds_count`:                                6,
		`surehook_first_attempt_delay_seconds_count`:                             4,
		`surehook_deliveries_total{outcome="succeeded",reason=""}`:               2,
		`surehook_deliveries_total{outcome="failed",reason="exhausted"}`:         1,
		`surehook_deliveries_total{outcome="failed",reason="endpoint_disabled"}`: 2,
		`surehook_dead_letters`:                                                  3,
		`surehook_backlog_deliveries{state="untried"}`:                           3,
		`surehook_disabled_endpoints{reason="gone"}`:                             1,
	} {
		if assert.Contains(t, atStart, series) {
			assert.Zero(t, atStart[series], series)
		}
		s.WaitMetric(series, expected)
	}
	s.WaitMetric(`surehook_workers`, 1)
	s.WaitMetric(`surehook_http_requests_total{route="POST /api/v1/app/:app/msg",status="409"}`, 1)

	t.Run("request paths do not become labels", func(t *testing.T) {
		assert.Equal(t, 404, getStatus(t, s.URL+"/api/v1/made-up"))
		for series := range s.Metrics() {
			assert.NotRegexp(t, `made-up|(app|ep|msg|tnt)_[0-9]`, series)
		}
	})
	t.Run("only the metrics listener serves metrics and pprof", func(t *testing.T) {
		private := strings.TrimSuffix(s.Server.MetricsURL, "/metrics")
		assert.Equal(t, 200, getStatus(t, private+"/debug/pprof/heap"))
		assert.Equal(t, 404, getStatus(t, private+"/debug/pprof/cmdline"))
		assert.Equal(t, 404, getStatus(t, s.URL+"/debug/pprof/heap"))
		assert.Equal(t, 404, getStatus(t, s.URL+"/metrics"))
	})
}

func TestScrapeReportsUnavailableStore(t *testing.T) {
	t.Parallel()
	postgres, redis := testkit.StartPostgres(t, "fsync=off"), testkit.StartRedis(t)
	s := apptest.Start(t, apptest.WithMetrics, apptest.APIOnly, func(o *app.Options) {
		o.Database.DatabaseURL, o.Redis.RedisURL = postgres.URL("postgres"), redis.URL()
	})
	s.WaitMetric(`surehook_store_up{store="redis"}`, 1)
	redis.Stop()
	s.WaitMetric(`surehook_store_up{store="redis"}`, 0)
	s.WaitMetric(`surehook_store_up{store="postgres"}`, 1)

	postgres.Crash()
	s.WaitMetric(`surehook_store_up{store="postgres"}`, 0)
	assert.NotContains(t, s.Metrics(), "surehook_dead_letters", "an unknown value is omitted")

	s.With("X-Request-Id", "in-the-outage").Get("/app").Expect(503)
	waitForLogLine(t, s, `level=WARN msg="request failed" request=in-the-outage route="GET /api/v1/app" status=503 .*outcome=unavailable error=`)
	assert.NotContains(t, s.Log(), "level=DEBUG")
}

func TestScrapeDoesNotReadDeliveryTables(t *testing.T) {
	t.Parallel()
	s := apptest.Start(t, apptest.WithMetrics, apptest.APIOnly)
	s.NewApp().NewEndpoint("http://"+testkit.ReserveAddress(t)).App.SendMany(5, nil)
	_, err := s.DB().Exec(t.Context(), `BEGIN; LOCK pending, outcomes, messages, attempts`)
	require.NoError(t, err)
	s.WaitMetric(`surehook_backlog_deliveries{state="untried"}`, 5)
}
