package e2e_test

import (
	"fmt"
	"io"
	"net/http"
	"sync"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/surehook/surehook/internal/app"
	"github.com/surehook/surehook/internal/test/apptest"
	"github.com/surehook/surehook/internal/test/testkit"
)

const postgresUpSeries = `surehook_store_up{store="postgres"}`

func withDatabaseURL(url string) apptest.Option {
	return func(o *app.Options) { o.Database.DatabaseURL = url }
}

func execSQL(t *testing.T, databaseURL, sql string) {
	t.Helper()
	conn, err := pgx.Connect(t.Context(), databaseURL)
	require.NoError(t, err)
	defer conn.Close(t.Context())
	_, err = conn.Exec(t.Context(), sql)
	require.NoError(t, err)
}

// waitForReadiness waits until /readyz returns expectedStatus and expectedBody.
func waitForReadiness(t *testing.T, s *apptest.Surehook, expectedStatus int, expectedBody string) {
	t.Helper()
	testkit.WaitUntil(t, fmt.Sprintf("/readyz to return %d %q", expectedStatus, expectedBody), func() bool {
		response, err := http.Get(s.Server.URL + "/readyz")
		require.NoError(t, err)
		defer response.Body.Close()
		body, err := io.ReadAll(response.Body)
		require.NoError(t, err)
		return response.StatusCode == expectedStatus && string(body) == expectedBody+"\n"
	})
}

// tryWrites sends a message and a batch, and creates an application, which together use both connection pools.
func tryWrites(s *apptest.Surehook, app apptest.App) (statuses [3]int, messageID string) {
	message := JSON{"app": app.ID, "eventType": "a", "payload": 1}
	sent := s.Post(app.Path+"/msg", JSON{"eventType": "a", "payload": 1})
	batchStatus := s.Post("/msg/batch", JSON{"messages": []JSON{message}}).Status
	return [3]int{sent.Status, batchStatus, s.Post("/app", JSON{"name": "New"}).Status}, sent.String("id")
}

// waitForWrites waits for 20 consecutive successful iterations of tryWrites, and returns the last message's id.
func waitForWrites(t *testing.T, s *apptest.Surehook, app apptest.App) (messageID string) {
	t.Helper()
	successCount := 0
	testkit.WaitUntil(t, "writes to succeed", func() bool {
		var statuses [3]int
		statuses, messageID = tryWrites(s, app)
		if statuses != [3]int{202, 200, 201} {
			successCount = 0
			return false
		}
		successCount++
		return successCount == 20
	})
	return messageID
}

func TestLongRunWritesResumeAfterFailoverThroughReadOnlyServer(t *testing.T) {
	t.Parallel()
	for name, getURL := range map[string]func(testing.TB, string) string{
		"direct":    func(_ testing.TB, url string) string { return url },
		"PgBouncer": testkit.StartPgBouncer,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			primary := testkit.StartPostgres(t, "fsync=off")
			promoted, readOnly := testkit.StartStandby(t, primary), testkit.StartStandby(t, primary)
			address := testkit.NewVirtualAddress(t, primary)
			s := apptest.Start(t, withDatabaseURL(getURL(t, address.URL)))
			app, receiver := s.NewApp(), newCountingReceiver(t, nil)
			endpoint := app.NewEndpoint(receiver.url, JSON{"paused": true})
			acceptedBeforeFailover := app.Send()

			address.SetTarget(readOnly)
			primary.Stop()
			var writers sync.WaitGroup
			for range 32 { // enough to fill the pools
				writers.Go(func() {
					statuses, _ := tryWrites(s, app)
					assert.Equal(t, [3]int{503, 503, 503}, statuses)
				})
			}
			writers.Wait()
			execSQL(t, promoted.URL("postgres"), `SELECT pg_promote()`)
			address.SetTarget(promoted)

			acceptedAfterFailover := waitForWrites(t, s, app)
			testkit.WaitUntil(t, "the endpoint to resume", func() bool { return s.Patch(endpoint.Path, JSON{"paused": false}).Status == 200 })
			receiver.waitForMessages(t, []string{acceptedBeforeFailover, acceptedAfterFailover})
			waitForReadiness(t, s, 200, "ok")
			if name == "direct" {
				assert.Zero(t, queryValue[int](&cluster{t: t, databaseURL: readOnly.URL("postgres")},
					`SELECT count(*) FROM pg_stat_activity WHERE backend_type = 'client backend' AND pid <> pg_backend_pid()`))
			}
		})
	}
}

func TestNotReadyWhilePostgresRejectsWrites(t *testing.T) {
	t.Parallel()
	setSystemSetting := func(t *testing.T, url, assignment string) {
		execSQL(t, url, `ALTER SYSTEM SET `+assignment)
		execSQL(t, url, `SELECT pg_reload_conf()`)
	}
	t.Run("read-only", func(t *testing.T) {
		t.Parallel()
		url := testkit.StartPostgres(t, "fsync=off").URL("postgres")
		s := apptest.Start(t, apptest.WithMetrics, withDatabaseURL(url))
		app := s.NewApp()

		setSystemSetting(t, url, `default_transaction_read_only = on`)
		waitForReadiness(t, s, 503, "Postgres is read-only")
		s.WaitMetric(postgresUpSeries, 0)

		setSystemSetting(t, url, `default_transaction_read_only = off`)
		waitForReadiness(t, s, 200, "ok")
		s.WaitMetric(postgresUpSeries, 1)
		app.Send()
	})
	t.Run("disk full", func(t *testing.T) {
		t.Parallel()
		s := apptest.Start(t, apptest.WithMetrics)
		app, rows := s.NewApp(), s.NewInspector(s.Client)

		// As on a full disk, statements that allocate pages fail and updates within a page succeed.
		rows.MustExec(`
			CREATE FUNCTION fail_insert() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RAISE disk_full; END';
			CREATE FUNCTION fail_create() RETURNS event_trigger LANGUAGE plpgsql AS 'BEGIN RAISE disk_full; END';
			CREATE TRIGGER disk_full BEFORE INSERT ON messages EXECUTE FUNCTION fail_insert();
			CREATE EVENT TRIGGER disk_full ON ddl_command_start WHEN TAG IN ('CREATE TABLE AS') EXECUTE FUNCTION fail_create()`)
		s.Post(app.Path+"/msg", JSON{"eventType": "a", "payload": 1}).Expect(503)
		waitForReadiness(t, s, 503, "Postgres cannot write to its disk")
		assert.Zero(t, s.Metrics()[postgresUpSeries], "the state persists without further requests")

		rows.MustExec(`DROP FUNCTION fail_insert, fail_create CASCADE`)
		waitForReadiness(t, s, 200, "ok")
		app.Send()
		assert.Zero(t, rows.Count(`pg_class WHERE relname LIKE 'allocation_probe%'`))
	})
}

func TestLongRunNotReadyWhileCommitsBlock(t *testing.T) {
	t.Parallel()
	url := testkit.StartPostgres(t, "fsync=off").URL("postgres")
	s := apptest.Start(t, apptest.APIOnly, withDatabaseURL(url))
	execSQL(t, url, `ALTER SYSTEM SET synchronous_standby_names = 'absent'`)
	execSQL(t, url, `SELECT pg_reload_conf()`)
	waitForReadiness(t, s, 503, "Postgres is unreachable or does not commit writes")

	execSQL(t, url, `ALTER SYSTEM RESET synchronous_standby_names`)
	execSQL(t, url, `SELECT pg_reload_conf()`)
	waitForReadiness(t, s, 200, "ok")
}
