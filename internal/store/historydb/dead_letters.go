package historydb

import (
	"context"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/internal/model/id"
	"github.com/surehook/surehook/internal/store"
)

// ListDeadLetters lists the failed deliveries inside scope whose messages were accepted in period. It excludes deleted endpoints,
// and so deleted applications.
func (s *Store) ListDeadLetters(ctx context.Context, db store.Querier, scope model.Scope, period model.Period, page model.PageRequest) (model.Page[model.DeadLetter], error) {
	column, owner := "tenant_id", scope.Tenant
	if !scope.App.IsZero() {
		column, owner = "app_id", scope.App
	}
	return search[model.DeadLetter]{
		period:      period,
		getPosition: func(letter model.DeadLetter) position { return position{letter.Message, letter.Endpoint} },
		hasSecondID: true,
		sources:     []candidateSource{s.newFailuresByOwnerSource(column, owner), s.newFailuresByEndpointSource(column, owner)},
		readItems: func(ctx context.Context, db store.Querier, candidates []position, limit int) ([]model.DeadLetter, error) {
			args, messages := store.Args{scope.Tenant}, listIDs(candidates)
			sql := `
				SELECT e.app_id, (SELECT kind FROM applications WHERE id = e.app_id), c.second_id, c.id, m.event_type, coalesce(m.event_id, ''),
					o.reason, o.ended_at
				FROM ` + unnestCandidates(candidates, &args) + `,
				LATERAL (SELECT id, tenant_id, app_id, deleted_at FROM endpoints WHERE id = c.second_id LIMIT 1) e,
				LATERAL (SELECT * FROM outcomes WHERE endpoint_id = e.id AND message_id = c.id AND ` + buildPruneCondition("message_id", messages, &args) + ` LIMIT 1) o,
				LATERAL (SELECT * FROM messages WHERE app_id = e.app_id AND id = c.id AND ` + buildPruneCondition("id", messages, &args) + ` LIMIT 1) m
				WHERE e.tenant_id = $1 AND e.deleted_at IS NULL AND o.status = ` + store.StatusFailedSQL + limitCandidates(limit)
			return queryByBTree(ctx, db, pgx.RowToStructByPos[model.DeadLetter], sql, args)
		},
	}.getPage(ctx, db, page)
}

// newFailuresByOwnerSource scans the failed outcomes whose column equals owner.
func (s *Store) newFailuresByOwnerSource(column string, owner id.ID) candidateSource {
	// readItems checks each endpoint too. This filter only skips a deleted endpoint's failures more cheaply.
	deleted := `SELECT id FROM endpoints WHERE ` + column + ` = $1 AND deleted_at IS NOT NULL LIMIT 10000`
	return func(ctx context.Context, db store.Querier, remaining scanRange, n int) (scanResult, error) {
		low, high := remaining.getBounds()
		return s.scanCandidates(ctx, db, n, `
			SELECT message_id, endpoint_id, endpoint_id NOT IN (`+deleted+`) FROM outcomes
			WHERE status = `+store.StatusFailedSQL+` AND `+column+` = $1 AND message_id BETWEEN $2 AND $3 AND (message_id, endpoint_id)`+remaining.Comparator()+`($4, $5)
			ORDER BY message_id`+remaining.Direction()+`, endpoint_id`+remaining.Direction(), store.Args{owner, low, high, remaining.after.id, remaining.after.secondID})
	}
}

// maxMergedEndpoints bounds the index scans that newFailuresByEndpointSource merges.
const maxMergedEndpoints = 100

// newFailuresByEndpointSource merges the failures of owner's undeleted endpoints, so it never reads those of deleted ones. With
// more than maxMergedEndpoints, it returns no candidates and does not advance.
func (s *Store) newFailuresByEndpointSource(column string, owner id.ID) candidateSource {
	return func(ctx context.Context, db store.Querier, remaining scanRange, _ int) (scanResult, error) {
		live, err := queryByBTree(ctx, db, pgx.RowTo[id.ID], `SELECT id FROM endpoints WHERE `+column+` = $1 AND deleted_at IS NULL LIMIT $2`, store.Args{owner, maxMergedEndpoints + 1})
		if err != nil || len(live) > maxMergedEndpoints {
			return scanResult{lastScanned: remaining.after}, err
		}
		// Like buildGroupScanClause, but it includes the current message, which may have failures at further endpoints.
		ofEndpoint := `
			SELECT message_id, v, true FROM outcomes WHERE endpoint_id = v AND status <> ` + store.StatusSucceededSQL + ` AND status BETWEEN ` + store.StatusFailedSQL + ` AND ` + store.StatusFailedSQL + `
				AND message_id ` + strings.TrimSpace(remaining.Comparator()) + `= $2 AND (message_id, v)` + remaining.Comparator() + `($2, $3)
			ORDER BY status` + remaining.Direction() + `, message_id` + remaining.Direction()
		return s.scanCandidates(ctx, db, remaining.Limit, remaining.buildMergeQuery(`$1::uuid[]`, ofEndpoint, remaining.Limit), store.Args{live, remaining.after.id, remaining.after.secondID})
	}
}
