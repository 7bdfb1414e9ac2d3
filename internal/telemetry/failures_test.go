package telemetry_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/surehook/surehook/internal/test/apptest"
	"github.com/surehook/surehook/internal/test/testkit"
)

func waitUntilPositive(t *testing.T, s *apptest.Surehook, series string) {
	t.Helper()
	testkit.WaitUntil(t, series+" to be positive", func() bool { return s.Metrics()[series] > 0 })
}

func TestWorkerErrorsAreCounted(t *testing.T) {
	t.Parallel()
	// Each operation is the only one of the delivery path that uses its column.
	for operation, column := range map[string]struct{ table, name string }{
		"claim": {"pending", "size"}, "load": {"messages", "trace_parent"}, "record": {"attempts", "status_class"},
	} {
		t.Run(operation, func(t *testing.T) {
			t.Parallel()
			api := apptest.Start(t, apptest.APIOnly)
			app := api.NewApp()
			app.NewEndpoint(testkit.NewReceiver(t, nil).URL)
			app.Send()
			api.NewInspector(api.Client).MustExec(`ALTER TABLE ` + column.table + ` RENAME ` + column.name + ` TO renamed`)

			worker := api.Join(apptest.BothRoles, apptest.WithMetrics)
			worker.ExpectError("SQLSTATE 42703")
			waitUntilPositive(t, worker, `surehook_worker_errors_total{operation="`+operation+`"}`)
		})
	}
}

func TestStalledTasksAreCounted(t *testing.T) {
	t.Parallel()
	s := apptest.Start(t, apptest.APIOnly, apptest.WithMetrics)
	rows := s.NewInspector(s.Client)
	for range 4 {
		s.Delete(s.NewApp().Path).Expect(204)
	}
	rows.MustExec(`UPDATE tasks SET failure_count = 5 WHERE id IN (SELECT id FROM tasks ORDER BY id LIMIT 2)`)
	rows.MustExec(`UPDATE tasks SET due_at = now() - interval '11 minutes' WHERE id = (SELECT id FROM tasks ORDER BY id DESC LIMIT 1)`)
	s.WaitMetric(`surehook_stalled_tasks{reason="failing"}`, 2)
	s.WaitMetric(`surehook_stalled_tasks{reason="overdue"}`, 1)

	s.Join(apptest.BothRoles)
	s.WaitMetric(`surehook_stalled_tasks{reason="failing"}`, 0)
	s.WaitMetric(`surehook_stalled_tasks{reason="overdue"}`, 0)
}

func TestLongRunPeriodicJobFailuresAreCountedUntilSuccess(t *testing.T) {
	t.Parallel()
	const series = `surehook_periodic_job_failures{name="roll up counters"}`
	s := apptest.Start(t, apptest.APIOnly, apptest.WithMetrics)
	s.ExpectError("a periodic job failed")
	require.Contains(t, s.Metrics(), series)
	assert.Contains(t, s.Metrics(), `surehook_http_requests_total{route="other",status="503"}`)

	rows := s.NewInspector(s.Client)
	rows.MustExec(`ALTER TABLE counter_deltas RENAME TO renamed`)
	waitUntilPositive(t, s, series)
	rows.MustExec(`ALTER TABLE renamed RENAME TO counter_deltas`)
	s.WaitMetric(series, 0)
}
