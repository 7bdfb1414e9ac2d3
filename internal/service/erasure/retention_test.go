package erasure_test

import (
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/surehook/surehook/internal/model/apperr"
	"github.com/surehook/surehook/internal/model/id"
	"github.com/surehook/surehook/internal/test/apptest"
	"github.com/surehook/surehook/internal/test/testkit"
)

const (
	dropJobName   = "drop expired partitions"
	deleteJobName = "delete expired messages"
)

// runJobUntil repeats a job until done returns true, because a run yields to writes and to the server's own run.
func runJobUntil(t *testing.T, s *apptest.Surehook, name string, done func() bool) {
	t.Helper()
	testkit.WaitUntil(t, name, func() bool {
		err := findPeriodicJob(t, s, name).Run(t.Context())
		require.True(t, err == nil || apperr.Is(err, apperr.Unavailable), "%v", err)
		return err == nil && done()
	})
}

// dropExpiredPartitions drops partitions as a node with this retention would.
func (f *fixture) dropExpiredPartitions(s *apptest.Surehook, days int) {
	runJobUntil(f.t, s.Join(apptest.APIOnly, withRetention(days)), dropJobName, func() bool {
		return f.rows.Count(`partitions WHERE starts_at > 'epoch' AND ends_at < now() - $1::interval`, time.Duration(days)*day+10*time.Minute) == 0
	})
}

func TestPartitionDropKeepsOnlyPendingMessages(t *testing.T) {
	t.Parallel()
	s := startServer(t, withRetention(12))
	f := newFixture(t, s)
	other := f.app.NewEndpoint(testkit.NewReceiver(t, nil).URL)
	waiting := f.sendRetrying()
	other.WaitStatus(waiting, "success")
	waiting = f.backdateMessage(waiting, 11*day)
	f.Delete(other.Path).Expect(204)
	f.seedMessages(100, 11*day)
	f.seedMessages(100, 8*day)
	f.seedMessages(5, 5*day)

	// More partitions than one drop removes, so the pending message is copied twice.
	f.dropExpiredPartitions(s, 6)
	assert.Equal(t, [3]int{5 + 1, 5 + 1, 5 + 2}, f.countHistoryRows())
	assert.Equal(t, intactPayload, f.getPayload(waiting))
	assert.Equal(t, 3*f.rows.Count(`partitions`), f.rows.Count(`pg_class WHERE relkind = 'r' AND relname ~ '^(messages|outcomes|attempts)_'`))

	assert.Equal(t, 1, f.runRecovery().Int("data.messagesSent"))
	f.endpoint.WaitStatus(waiting, "success")
	assert.Equal(t, intactPayload, string(f.receiver.Requests()[1].Body))

	f.dropExpiredPartitions(s, 2)
	assert.Equal(t, [3]int{}, f.countHistoryRows())
	f.sendDelivered()
}

func TestPartitionDropCopiesLargeBacklog(t *testing.T) {
	t.Parallel()
	s := startServer(t, withRetention(6))
	f := newFixture(t, s)
	f.Patch(f.endpoint.Path, JSON{"paused": true}).Expect(200)
	f.seedMessages(700, 5*day)
	f.rows.MustExec(`
		WITH unsent AS (DELETE FROM outcomes RETURNING *)
		INSERT INTO pending (endpoint_id, message_id, due_at, started_at, size, queue_class) SELECT endpoint_id, message_id, now(), now(), 2, 0 FROM unsent`)
	f.seedMessages(50, 5*day)
	f.dropExpiredPartitions(s, 3)
	assert.Equal(t, [3]int{700, 0, 700}, f.countHistoryRows())

	f.Patch(f.endpoint.Path, JSON{"paused": false}).Expect(200)
	f.rows.WaitCount(700, `outcomes WHERE status = 0`)
	assert.Equal(t, 700, f.receiver.Count())
}

func TestAttemptIsRecordedAfterPartitionDrop(t *testing.T) {
	t.Parallel()
	s := startServer(t, withRetention(6))
	f := newFixture(t, s)
	message := f.backdateMessage(f.sendRetrying(), 5*day)
	release := make(chan struct{})
	f.receiver.Respond(testkit.BlockUntil(release))
	f.runRecovery()
	f.receiver.Wait(t, 2)
	f.Post(f.getMessagePath(message)+"/endpoint/"+f.endpoint.ID+"/skip", nil).Expect(204)
	f.dropExpiredPartitions(s, 3)
	require.Equal(t, [3]int{}, f.countHistoryRows())

	close(release)
	f.rows.WaitCount(1, `attempts`)
	f.sendDelivered()
}

func TestPartitionDropYieldsToBackup(t *testing.T) {
	t.Parallel()
	s := startServer(t, withRetention(8))
	f := newFixture(t, s)
	f.seedMessages(10, 7*day)
	f.seedMessages(10, 4*day+time.Hour)
	cleaner, backup := s.Join(apptest.APIOnly, withRetention(3)), s.NewInspector(f.Client)
	backup.MustExec(`BEGIN; LOCK messages, outcomes, attempts IN ACCESS SHARE MODE`)
	testkit.WaitUntil(t, "the drop to give up", func() bool {
		return apperr.Is(findPeriodicJob(t, cleaner, dropJobName).Run(t.Context()), apperr.Unavailable)
	})
	f.sendDelivered()
	assert.Equal(t, [3]int{21, 21, 21}, f.countHistoryRows())

	// Messages older than maxDropDelay are deleted without a drop.
	runJobUntil(t, cleaner, deleteJobName, func() bool { return f.countHistoryRows() == [3]int{11, 11, 11} })
	backup.MustExec(`COMMIT`)
	f.dropExpiredPartitions(s, 3)
	assert.Equal(t, [3]int{1, 1, 1}, f.countHistoryRows())
}

func TestPartitionDropYieldsToBlockedWrite(t *testing.T) {
	t.Parallel()
	s := startServer(t, apptest.APIOnly, withRetention(6))
	f := newFixture(t, s)
	f.backdateMessage(f.app.Send(), 5*day)
	cleaner := s.Join(withRetention(3))
	// The drop stalls, once it has locked the old partitions, until someone waits for them.
	f.rows.MustExec(`
		CREATE FUNCTION stall() RETURNS event_trigger LANGUAGE plpgsql AS $$ BEGIN
			WHILE NOT EXISTS (SELECT FROM pg_locks WHERE NOT granted AND pg_backend_pid() = ANY (pg_blocking_pids(pid))) LOOP
				PERFORM pg_sleep(0.01);
			END LOOP;
		END $$;
		CREATE EVENT TRIGGER stall ON ddl_command_start WHEN TAG IN ('CREATE TABLE') EXECUTE FUNCTION stall()`)
	drop, dropped := findPeriodicJob(t, cleaner, dropJobName), make(chan error, 1)
	go func() { dropped <- drop.Run(t.Context()) }()
	f.rows.WaitCount(1, `pg_stat_activity WHERE datname = current_database() AND wait_event = 'PgSleep'`)
	f.seedMessages(1, 5*day)
	assert.ErrorContains(t, <-dropped, "a write is waiting")
	assert.Equal(t, [3]int{2, 1, 1}, f.countHistoryRows())
}

func TestConcurrentRetentionJobs(t *testing.T) {
	t.Parallel()
	s := startServer(t, withRetention(8))
	shortRetention, defaultRetention := newFixture(t, s), newFixture(t, s)
	shortRetention.Patch("/settings", JSON{"retentionDays": 1}).Expect(200)
	waiting := []string{shortRetention.backdateMessage(shortRetention.sendRetrying(), 2*day), defaultRetention.backdateMessage(defaultRetention.sendRetrying(), 4*day+time.Hour)}
	shortRetention.seedMessages(5000, 2*day) // four rows each
	defaultRetention.seedMessages(7500, 4*day+time.Hour)
	defaultRetention.seedMessages(10, 2*day)

	var cleaning sync.WaitGroup
	nodes := []*apptest.Surehook{s.Join(apptest.APIOnly, withRetention(3)), s.Join(apptest.APIOnly, withRetention(3))}
	for _, node := range nodes {
		for _, job := range node.Server.Services.Erasure.PeriodicJobs() {
			cleaning.Go(func() {
				if err := job.Run(t.Context()); !apperr.Is(err, apperr.Unavailable) {
					assert.NoError(t, err, job.Name)
				}
			})
		}
	}
	for range 5 {
		shortRetention.sendDelivered()
		defaultRetention.sendDelivered()
	}
	cleaning.Wait()
	runJobUntil(t, nodes[0], dropJobName, func() bool { return defaultRetention.countHistoryRows() == [3]int{16, 15, 16} })
	runJobUntil(t, nodes[1], deleteJobName, func() bool { return shortRetention.countHistoryRows() == [3]int{6, 5, 6} })
	assert.Equal(t, 5000, shortRetention.rows.Count(`event_ids WHERE app_id = $1`, shortRetention.rows.StoredID(shortRetention.app.ID)), "kept for the operator's retention")
	runJobUntil(t, nodes[0], "forget eventIds", func() bool { return defaultRetention.rows.Count(`event_ids`) == 5010 })

	for i, f := range []*fixture{shortRetention, defaultRetention} {
		assert.Equal(t, 1, f.runRecovery().Int("data.messagesSent"))
		f.endpoint.WaitStatus(waiting[i], "success")
	}
	// It is now past its retention with nothing pending, so it cannot be resent and is deleted.
	assert.Contains(t, shortRetention.Post(shortRetention.getMessagePath(waiting[0])+"/endpoint/"+shortRetention.endpoint.ID+"/resend", nil).Expect(400).String("detail"), "retention")
	assert.Equal(t, 5, shortRetention.Post(shortRetention.endpoint.Path+"/bulk-replay/count", JSON{"since": "2020-01-01T00:00:00Z"}).Int("count"))
	runJobUntil(t, nodes[0], deleteJobName, func() bool { return shortRetention.countHistoryRows() == [3]int{5, 5, 5} })
}

func TestExpiredPayloadIsErasedOnceNothingIsPending(t *testing.T) {
	t.Parallel()
	s := startServer(t)
	f := newFixture(t, s)
	expiringFields := JSON{"payloadRetentionHours": 1}
	done, waiting, unexpired := f.sendDelivered(expiringFields), f.sendRetrying(expiringFields), f.sendDelivered(expiringFields)
	f.seedMessages(2500, time.Hour)
	f.rows.MustExec(`UPDATE messages SET expires_at = now() - random() * interval '1 min' WHERE id < $1`, f.rows.StoredID(unexpired))
	stored := func(n int) func() bool {
		return func() bool { return f.rows.Count(`messages WHERE payload IS NOT NULL`) == n }
	}
	runJobUntil(t, s, "erase expired payloads", stored(2))
	assert.Equal(t, erasedPayload, f.getPayload(done))
	assert.Equal(t, 1, f.rows.Count(`erasures WHERE newest = $1`, f.rows.StoredID(done)), "counts of replays go by this")
	f.Post(f.getMessagePath(done)+"/endpoint/"+f.endpoint.ID+"/resend", nil).Expect(400)

	f.Post(f.getMessagePath(waiting)+"/endpoint/"+f.endpoint.ID+"/skip", nil).Expect(204)
	runJobUntil(t, s, "erase expired payloads", stored(1))
	assert.Equal(t, intactPayload, f.getPayload(unexpired))
}

func TestExpiredKeysTasksAndStatsAreDeleted(t *testing.T) {
	t.Parallel()
	s := startServer(t, apptest.APIOnly)
	f, shortRetention := newFixture(t, s), newFixture(t, s)
	shortRetention.Patch("/settings", JSON{"retentionDays": 1}).Expect(200)
	run := func(name string) { require.NoError(t, findPeriodicJob(t, s, name).Run(t.Context())) }

	f.rows.MustExec(`
		INSERT INTO idempotency_keys (key, request_hash, created_at) SELECT gen_random_uuid(), gen_random_uuid(),
			now() - CASE WHEN n <= 10 THEN interval '23 hours' ELSE '25 hours' END FROM generate_series(1, 2500) n`)
	run("forget idempotency keys")
	assert.Equal(t, 10, f.rows.Count(`idempotency_keys`))

	for status, age := range map[string]time.Duration{"running": 4 * day, "failed": 4 * day, "finished": 2 * day} {
		at := time.Now().Add(-age)
		f.rows.MustExec(`INSERT INTO tasks (id, tenant_id, app_id, kind, status, state, updated_at) VALUES ($1, $2, $2, 'endpoint.recover', $3, '{}', $4)`,
			id.At(at), f.TenantID, status, at)
	}
	run("forget ended tasks")
	assert.ElementsMatch(t, []string{"running", "finished"}, f.Get("/background-task").Strings("data.#.status"))

	// One hour has a delivery still waiting. The last of the endpoints no longer exists.
	defaultEndpoint, shortEndpoint := f.rows.StoredID(f.endpoint.ID), f.rows.StoredID(shortRetention.endpoint.ID)
	f.rows.MustExec(`
		INSERT INTO endpoint_hourly_stats SELECT e, now() - n * interval '1 hour' - interval '30 min', 0, (n = 500 AND e = $1)::integer, 1, 0, 0, 1, 0, 1
		FROM unnest(ARRAY[$1, $2, gen_random_uuid()]) e, generate_series(0, 999) n`, defaultEndpoint, shortEndpoint)
	f.rows.MustExec(`INSERT INTO tenant_hourly_stats VALUES ($1, now() - interval '400 days', 0, 0, 1, 0, 0, 1, 0, 1, 1)`, f.TenantID)
	run("forget hourly counts")
	assert.Equal(t, 73+1, f.rows.Count(`endpoint_hourly_stats WHERE endpoint_id = $1`, defaultEndpoint))
	assert.Equal(t, 25, f.rows.Count(`endpoint_hourly_stats WHERE endpoint_id = $1`, shortEndpoint))
	assert.Equal(t, 74+25+73, f.rows.Count(`endpoint_hourly_stats`))
	assert.Equal(t, 1, f.rows.Count(`tenant_hourly_stats`))
}
