package historydb

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/internal/model/id"
	"github.com/surehook/surehook/internal/store"
)

const hourColumns = `attempts_succeeded, attempts_failed, duration_ms * interval '1 ms', pending + sending, failed`

// ListEndpointHourlyStats returns the rows of these endpoints from since onward.
func (s *Store) ListEndpointHourlyStats(ctx context.Context, db store.Querier, endpoints []id.ID, since time.Time) ([]model.HourlyStats, error) {
	return queryByBTree(ctx, db, pgx.RowToStructByPos[model.HourlyStats],
		`SELECT endpoint_id, hour, 0, `+hourColumns+` FROM endpoint_hourly_stats WHERE endpoint_id = ANY ($1) AND hour >= $2`, store.Args{endpoints, since})
}

// ListTenantHourlyStats returns a tenant's rows from since onward.
func (s *Store) ListTenantHourlyStats(ctx context.Context, db store.Querier, tenant id.ID, since time.Time) ([]model.HourlyStats, error) {
	return queryByBTree(ctx, db, pgx.RowToStructByPos[model.HourlyStats],
		`SELECT tenant_id, hour, messages, `+hourColumns+` FROM tenant_hourly_stats WHERE tenant_id = $1 AND hour >= $2`, store.Args{tenant, since})
}

// HasDelivered reports whether any of a tenant's attempts is known to have succeeded.
func (s *Store) HasDelivered(ctx context.Context, db store.Querier, tenant id.ID) (bool, error) {
	return store.QueryValue[bool](ctx, db, `SELECT EXISTS (SELECT FROM tenant_hourly_stats WHERE tenant_id = $1 AND attempts_succeeded > 0)`, tenant)
}

// CountBacklog returns how many of a tenant's deliveries had not ended at the last roll-up.
func (s *Store) CountBacklog(ctx context.Context, db store.Querier, tenant id.ID) (int64, error) {
	return store.QueryValue[int64](ctx, db, `SELECT coalesce(sum(pending + sending), 0)::bigint FROM tenant_hourly_stats WHERE tenant_id = $1`, tenant)
}

// UsageDay is what a tenant sent on one UTC day.
type UsageDay struct {
	Day                time.Time
	Messages, Attempts int64
}

// GetUsage sums a tenant's hours within a period by day, oldest first, leaving out days on which nothing was sent.
func (s *Store) GetUsage(ctx context.Context, db store.Querier, tenant id.ID, period model.Period) ([]UsageDay, error) {
	return store.QueryAll(ctx, db, pgx.RowToStructByPos[UsageDay], `
		SELECT (hour AT TIME ZONE 'UTC')::date, sum(messages)::bigint, sum(attempts_succeeded + attempts_failed)::bigint
		FROM tenant_hourly_stats WHERE tenant_id = $1 AND hour >= $2 AND hour < $3 AND messages + attempts_succeeded + attempts_failed > 0
		GROUP BY 1 ORDER BY 1`, tenant, period.Since, period.Until)
}
