package historydb

import (
	"context"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/surehook/surehook/internal/lists"
	"github.com/surehook/surehook/internal/model/id"
	"github.com/surehook/surehook/internal/store"
)

// ApplicationRetention is an application's retention setting and its oldest message.
type ApplicationRetention struct {
	App id.ID
	// RetentionDays is the tenant's own choice, or zero.
	RetentionDays int
	// Oldest is id.Max if it has no message.
	Oldest id.ID
}

// ListApplicationRetentions returns up to limit applications whose id is greater than after, in order.
func (s *Store) ListApplicationRetentions(ctx context.Context, db store.Querier, after id.ID, limit int) ([]ApplicationRetention, error) {
	return queryByBTree(ctx, db, pgx.RowToStructByPos[ApplicationRetention], `
		SELECT id, coalesce((SELECT retention_days FROM tenants WHERE id = a.tenant_id), 0),
			coalesce((SELECT id FROM messages WHERE app_id = a.id ORDER BY id LIMIT 1), $3)
		FROM applications a WHERE id > $1 ORDER BY id LIMIT $2`, store.Args{after, limit, id.Max})
}

// EraseExpired erases about limit payloads that expired after cursor, and their attempts' responses, except for messages with
// pending rows. It advances cursor, and reports whether there may be more.
func (s *Store) EraseExpired(ctx context.Context, tx *store.Tx, cursor *time.Time, limit int) (bool, error) {
	const expiredSince = `payload IS NOT NULL AND expires_at > $1`
	type expired struct {
		At   time.Time
		Size int
	}
	page, err := queryByBTree(ctx, tx, pgx.RowToStructByPos[expired], `
		SELECT expires_at, pg_column_size(payload) FROM messages WHERE `+expiredSince+` AND expires_at <= now() ORDER BY expires_at LIMIT $2`,
		store.Args{*cursor, limit})
	if err != nil || len(page) == 0 {
		return false, err
	}
	from, taken := *cursor, 0
	for bytes := 0; taken < len(page) && bytes < bytesPerBatch; taken++ {
		*cursor = page[taken].At
		bytes += page[taken].Size
	}
	messages, err := queryByBTree(ctx, tx, pgx.RowToStructByPos[messageKey], `
		SELECT app_id, id FROM messages m WHERE `+expiredSince+` AND expires_at <= $2 AND (
			SELECT true FROM endpoints e, LATERAL (SELECT FROM pending WHERE endpoint_id = e.id AND message_id = m.id LIMIT 1) found
			WHERE e.app_id = m.app_id LIMIT 1) IS NULL`, store.Args{from, *cursor})
	if err != nil {
		return false, err
	}
	if _, err := s.erasePayloads(ctx, tx, messages); err != nil {
		return false, err
	}
	ids := lists.Map(messages, func(m messageKey) id.ID { return m.ID })
	slices.SortFunc(ids, id.Compare)
	return taken < len(page) || len(page) == limit, s.EraseResponses(ctx, tx, ids)
}

// DeleteExpiredHourlyStats scans up to limit endpoints after cursor, and deletes up to limit of their hourly rows that are older
// than the tenant's retention or retentionDays. It keeps rows that count waiting deliveries, because those will still change. It
// advances cursor, and reports whether there may be more.
func (s *Store) DeleteExpiredHourlyStats(ctx context.Context, tx *store.Tx, retentionDays int, cursor *id.ID, limit int) (bool, error) {
	var endpoints []id.ID
	var deleted int
	batch := store.NewIndexScanBatch()
	batch.Queue(`
		WITH RECURSIVE counted (id) AS (
			SELECT $1::uuid
			UNION ALL
			SELECT next.endpoint_id FROM counted,
				LATERAL (SELECT endpoint_id FROM endpoint_hourly_stats WHERE endpoint_id > counted.id ORDER BY endpoint_id LIMIT 1) next
		), page AS MATERIALIZED (
			SELECT id, now() - interval '1 hour' - interval '24 hours' * least($2, (
				SELECT (SELECT retention_days FROM tenants WHERE id = e.tenant_id) FROM endpoints e WHERE id = counted.id)) AS kept_from
			FROM counted WHERE id > $1 LIMIT $3
		), deleted AS (
			DELETE FROM endpoint_hourly_stats WHERE ctid = ANY (ARRAY(
				SELECT old.ctid FROM page, LATERAL (
					SELECT ctid FROM endpoint_hourly_stats WHERE endpoint_id = page.id AND hour < page.kept_from AND pending <= 0 AND sending <= 0
					FOR UPDATE SKIP LOCKED) old
				LIMIT $3))
			RETURNING true)
		SELECT ARRAY(SELECT id FROM page), (SELECT count(*) FROM deleted)`, *cursor, retentionDays, limit,
	).QueryRow(func(row pgx.Row) error { return row.Scan(&endpoints, &deleted) })
	if err := tx.Send(ctx, batch); err != nil || len(endpoints) == 0 {
		return false, err
	}
	if deleted < limit {
		*cursor = endpoints[len(endpoints)-1]
	}
	return deleted == limit || len(endpoints) == limit, nil
}
