package historydb

import (
	"context"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/surehook/surehook/internal/lists"
	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/internal/model/id"
	"github.com/surehook/surehook/internal/store"
)

// buildFilterCondition matches the messages, aliased "m", that pass the filter.
func buildFilterCondition(f model.MessageFilter, args *store.Args) string {
	condition := `true`
	if len(f.EventTypes) > 0 {
		condition += ` AND m.event_type = ANY (` + args.Add(f.EventTypes) + `)`
	}
	if f.Channel != "" {
		condition += ` AND ` + args.Add(f.Channel) + ` = ANY (m.channels)`
	}
	if f.Tag != "" {
		condition += ` AND ` + args.Add(f.Tag) + ` = ANY (m.tags)`
	}
	return condition
}

// listMessageSources returns one source for each field of filter that is set.
func (s *Store) listMessageSources(app model.Application, filter model.MessageFilter) (sources []candidateSource) {
	if len(filter.EventTypes) > 0 {
		sources = append(sources, s.newEventTypeSource(app, slices.Compact(slices.Sorted(slices.Values(filter.EventTypes)))))
	}
	if filter.Channel != "" {
		sources = append(sources, s.newLabelSource(app, "channels", filter.Channel, filter))
	}
	if filter.Tag != "" {
		sources = append(sources, s.newLabelSource(app, "tags", filter.Tag, filter))
	}
	return sources
}

func (s *Store) newEventTypeSource(app model.Application, types []string) candidateSource {
	return func(ctx context.Context, db store.Querier, remaining scanRange, n int) (scanResult, error) {
		n = min(n, max(remaining.Limit, n*rowsPerCandidate/len(types)))
		args := store.Args{app.ID, types}
		ofType := `SELECT id, ` + noSecondID + `, true FROM messages WHERE app_id = $1 AND ` + remaining.buildGroupScanClause("event_type", "v", "id", &args)
		return s.scanCandidates(ctx, db, n, remaining.buildMergeQuery(`$2::text[]`, ofType, n), args)
	}
}

// newLabelSource scans the messages whose array column contains label. A GIN index is unordered, so it reads one partition at a
// time and sorts. Each row may cost a disk read, so it starts no further partition after n rows. It stops before a partition with
// too many matches, where an ordered source fills the page faster.
func (s *Store) newLabelSource(app model.Application, column, label string, filter model.MessageFilter) candidateSource {
	return func(ctx context.Context, db store.Querier, remaining scanRange, n int) (scanResult, error) {
		parts, err := s.splitByPartition(ctx, db, remaining)
		if err != nil {
			return scanResult{}, err
		}
		args := store.Args{
			label, app.ID,
			lists.Map(parts, func(part scanRange) id.ID { low, _ := part.getBounds(); return low }),
			lists.Map(parts, func(part scanRange) id.ID { _, high := part.getBounds(); return high }),
			n, n * rowsPerCandidate / 2,
		}
		scanned, err := queryByGIN(ctx, db, pgx.RowTo[[]id.ID], `
			WITH RECURSIVE done (parts, total, passed) AS (
				SELECT 0, 0::bigint, NULL::uuid[]
				UNION ALL
				SELECT parts + 1, total + next.read, next.passed FROM done, LATERAL (
					SELECT count(*) AS read, array_agg(id) FILTER (WHERE matches) AS passed FROM (
						SELECT id, `+buildFilterCondition(filter, &args)+` AS matches FROM messages m
						WHERE `+column+` IS NOT NULL AND `+column+` || app_id::text @> ARRAY[$1::text, $2::uuid::text]
							AND id > ($3::uuid[])[parts + 1] AND id < ($4::uuid[])[parts + 1] AND `+remaining.buildCondition("id", &args)+`
						LIMIT $6 - total) labelled) next
				WHERE parts < cardinality($3) AND total < $5)
			SELECT passed FROM done WHERE parts > 0 AND total < $6`, args)

		found := scanResult{exhausted: len(scanned) == len(parts)}
		found.candidates = lists.Map(slices.Concat(scanned...), func(message id.ID) position { return position{id: message} })
		if !found.exhausted {
			found.lastScanned = parts[len(scanned)].after
		}
		slices.SortFunc(found.candidates, func(a, b position) int { return remaining.compare(a.id, b.id) })
		if len(found.candidates) > n {
			found = scanResult{candidates: found.candidates[:n], lastScanned: found.candidates[n-1]}
		}
		return found, err
	}
}

// splitByPartition splits a range at the partition boundaries.
func (s *Store) splitByPartition(ctx context.Context, db store.Querier, remaining scanRange) ([]scanRange, error) {
	starts, err := store.QueryAll(ctx, db, pgx.RowTo[time.Time], `SELECT starts_at FROM partitions ORDER BY starts_at`+remaining.Direction())
	var parts []scanRange
	for _, cut := range lists.Map(starts, id.Floor) {
		if remaining.precedes(remaining.after.id, cut) && remaining.precedes(cut, remaining.end) {
			parts = append(parts, scanRange{Seek: remaining.Seek, after: remaining.after, end: cut})
			remaining.after = position{id: cut}
		}
	}
	return append(parts, remaining), err
}
