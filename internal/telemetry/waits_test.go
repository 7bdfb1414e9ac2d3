package telemetry_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/surehook/surehook/internal/app"
	"github.com/surehook/surehook/internal/test/apptest"
	"github.com/surehook/surehook/internal/test/testkit"
)

const (
	forSurehook = `surehook_oldest_due_seconds{waiting_for="surehook"}`
	forEndpoint = `surehook_oldest_due_seconds{waiting_for="endpoint"}`
	hour        = 3600.0
)

// backdate moves all pending work into the past. No worker may be running.
// The outbox rows get new ids, or a worker would delete them on receiving their Redis notifications, which keep the old due time.
func backdate(t *testing.T, s *apptest.Surehook, hours int) {
	for _, statement := range []string{
		`UPDATE pending SET due_at = due_at - make_interval(hours => $1)`,
		`UPDATE notification_outbox SET id = gen_random_uuid(),
			created_at = created_at - make_interval(hours => $1), due_from = due_from - make_interval(hours => $1)`,
	} {
		_, err := s.DB().Exec(t.Context(), statement, hours)
		require.NoError(t, err)
	}
}

// joinWorker starts a worker on an empty Redis, so that it reads only the backdated outbox. The API's notifications
// have the original due times, from which a scan would skip the backdated rows.
func joinWorker(t *testing.T, api *apptest.Surehook) *apptest.Surehook {
	redis := testkit.StartRedis(t)
	return api.Join(apptest.BothRoles, func(o *app.Options) { o.Redis.RedisURL = redis.URL() })
}

func waitForAge(t *testing.T, s *apptest.Surehook, series string, hours float64) {
	t.Helper()
	testkit.WaitUntil(t, "the age in "+series, func() bool {
		age := s.Metrics()[series]
		return age >= hours*hour && age < (hours+0.5)*hour
	})
}

func TestEndpointLimitsCountAsEndpointWait(t *testing.T) {
	t.Parallel()
	api := apptest.Start(t, apptest.WithMetrics, apptest.APIOnly)
	assert.Zero(t, api.Metrics()[forSurehook])
	responsive, hanging := testkit.NewReceiver(t, nil), testkit.NewReceiver(t, testkit.Hang())

	api.NewApp().NewEndpoint(responsive.URL, JSON{"paused": true}).App.Send()
	down := api.NewApp().NewEndpoint("http://" + testkit.ReserveAddress(t))
	down.App.SendMany(3, nil)
	_, err := api.DB().Exec(t.Context(), `UPDATE endpoints SET down = true, failing_since = now(), last_failure_at = now() WHERE paused_at IS NULL`)
	require.NoError(t, err)
	backdate(t, api, 1)
	api.NewApp().NewEndpoint(responsive.URL, JSON{"throttleRate": 1}).App.SendMany(200, nil)
	api.NewApp(JSON{"throttleRate": 1}).NewEndpoint(responsive.URL).App.SendMany(200, nil)
	api.NewApp().NewEndpoint(hanging.URL, JSON{"maxConcurrency": 1}).App.SendMany(20, nil)
	backdate(t, api, 1)
	waitForAge(t, api, forSurehook, 2) // no worker is running

	worker := joinWorker(t, api)
	waitForAge(t, worker, forEndpoint, 1)
	hanging.Wait(t, 1)
	waitForAge(t, api, forSurehook, 0)
	for seen := responsive.Count(); responsive.Count() < seen+4; responsive.Wait(t, responsive.Count()+1) {
		metrics := worker.Metrics()
		assert.Less(t, metrics[forSurehook], hour/2)
		assert.InDelta(t, hour, metrics[forEndpoint], hour/2)
	}
}

func TestSlotWaitCountsAsSurehookWait(t *testing.T) {
	t.Parallel()
	api := apptest.Start(t, apptest.WithMetrics, apptest.APIOnly, func(o *app.Options) { o.Settings.Concurrency = 16 })
	release := make(chan struct{})
	receiver, app := testkit.NewReceiver(t, testkit.BlockUntil(release)), api.NewApp()
	for range 12 {
		app.NewEndpoint(receiver.URL)
	}
	app.SendMany(3, nil)
	backdate(t, api, 1)

	worker := joinWorker(t, api)
	receiver.Wait(t, 1)
	waitForAge(t, api, forSurehook, 0) // every endpoint has a live lease
	waitForAge(t, worker, forSurehook, 1)
	close(release)
	receiver.Wait(t, 36)
	worker.WaitMetric(forSurehook, 0)
}

func TestUnservedEndpointLeasesCountAsSurehookWait(t *testing.T) {
	t.Parallel()
	s := apptest.Start(t, apptest.WithMetrics, apptest.APIOnly)
	db := s.DB()
	for hours, statements := range []string{
		0: `INSERT INTO endpoint_leases VALUES (gen_random_uuid(), NULL, now() - interval '9 h', now() + interval '1 h')`,
		1: `INSERT INTO endpoint_leases VALUES (gen_random_uuid(), NULL, 'epoch', now() - interval '1 h')`,
		2: `WITH stuck AS (INSERT INTO workers VALUES (gen_random_uuid(), now() + interval '1 h') RETURNING id)
			INSERT INTO endpoint_leases SELECT gen_random_uuid(), id, 'epoch', now() - interval '2 h' FROM stuck`,
		3: `WITH dead AS (INSERT INTO workers VALUES (gen_random_uuid(), now() - interval '3 h') RETURNING id)
			INSERT INTO endpoint_leases SELECT gen_random_uuid(), id FROM dead`,
	} {
		_, err := db.Exec(t.Context(), statements)
		require.NoError(t, err)
		waitForAge(t, s, forSurehook, float64(hours))
	}
}
