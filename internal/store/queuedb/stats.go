package queuedb

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/internal/store"
)

const (
	// stalledTaskFailures is the number of consecutive failed steps from which a task counts as failing.
	stalledTaskFailures = 5
	// stalledTaskDelay is how long a due task must wait for a runner to count as overdue.
	stalledTaskDelay = 10 * time.Minute
)

// GetQueueStats does not read pending, so its cost is independent of the backlog. It counts dead letters within retentionDays.
func (s *Store) GetQueueStats(ctx context.Context, db store.Querier, retentionDays int) (model.QueueStats, error) {
	stats := model.QueueStats{Disabled: map[model.DisabledReason]int64{}}
	batch := &pgx.Batch{}
	batch.Queue(`
		SELECT coalesce(sum(pending), 0)::bigint, coalesce(sum(sending), 0)::bigint,
			coalesce(sum(failed) FILTER (WHERE hour > now() - make_interval(days => $1, hours => 1)), 0)::bigint
		FROM tenant_hourly_stats WHERE pending <> 0 OR sending <> 0 OR failed <> 0`, retentionDays,
	).QueryRow(func(row pgx.Row) error { return row.Scan(&stats.Untried, &stats.Retrying, &stats.DeadLetters) })

	batch.QueuedQueries = append(batch.QueuedQueries, store.NewIndexScanBatch().QueuedQueries...)
	var reason model.DisabledReason
	var endpoints int64
	batch.Queue(`SELECT disabled_reason, count(*) FROM endpoints WHERE disabled_reason <> '' AND deleted_at IS NULL GROUP BY disabled_reason`).
		Query(store.ForEachRow([]any{&reason, &endpoints}, func() { stats.Disabled[reason] = endpoints }))

	batch.Queue(`
		SELECT count(*) FILTER (WHERE failure_count >= $1), count(*) FILTER (WHERE due_at < now() - $2::interval)
		FROM tasks WHERE status = `+store.TaskRunningSQL, stalledTaskFailures, stalledTaskDelay,
	).QueryRow(func(row pgx.Row) error { return row.Scan(&stats.FailingTasks, &stats.OverdueTasks) })

	// The four ages are of unprocessed notifications, unassigned endpoints, wake times that the lease holder has not read, and leases
	// of expired workers.
	batch.Queue(`
		SELECT (SELECT count(*) FROM workers WHERE expires_at > now()), now() - least(now(),
			(SELECT min(created_at) FROM notification_outbox),
			(SELECT min(wake_at) FROM endpoint_leases WHERE worker_id IS NULL),
			(SELECT min((SELECT min(wake_at) FROM endpoint_leases WHERE worker_id = w.id)) FROM workers w),
			(SELECT min(expires_at) FROM workers w WHERE EXISTS (SELECT FROM endpoint_leases WHERE worker_id = w.id)))`,
	).QueryRow(func(row pgx.Row) error { return row.Scan(&stats.Workers, &stats.UnassignedAge) })
	err := db.Send(ctx, batch)
	return stats, err
}
