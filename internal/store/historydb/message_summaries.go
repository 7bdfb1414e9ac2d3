package historydb

import (
	"context"
	"strconv"

	"github.com/jackc/pgx/v5"

	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/internal/model/id"
	"github.com/surehook/surehook/internal/store"
)

// ListMessageSummaries lists an application's messages with their deliveries to these endpoints, which should be few.
// With a status, it lists only those that have a delivery with it.
func (s *Store) ListMessageSummaries(ctx context.Context, db store.Querier, app model.Application, endpoints []id.ID, query model.DeliveryQuery, page model.PageRequest) (model.Page[model.MessageSummary], error) {
	sources := s.listMessageSources(app, query.MessageFilter)
	if query.Status != nil {
		// Each candidate needs a lookup for every endpoint, so the sources return proportionally fewer.
		for i, source := range sources {
			sources[i] = func(ctx context.Context, db store.Querier, remaining scanRange, n int) (scanResult, error) {
				return source(ctx, db, remaining, max(remaining.Limit, n/max(len(endpoints), 1)))
			}
		}
		sources = append([]candidateSource{s.newMultiEndpointSource(endpoints, query.Status)}, sources...)
	} else if len(query.EventTypes) == 0 {
		sources = append([]candidateSource{s.newAllMessagesSource(app, query.MessageFilter)}, sources...)
	}
	return search[model.MessageSummary]{
		period:      query.Period,
		getPosition: func(item model.MessageSummary) position { return position{id: item.Message.ID} },
		sources:     sources,
		readItems: func(ctx context.Context, db store.Querier, candidates []position, limit int) ([]model.MessageSummary, error) {
			args, messages := store.Args{endpoints, query.Status}, listIDs(candidates)
			// The message is filtered first, to avoid the costlier lookup of its deliveries.
			sql := `
				SELECT ` + messageColumns + `, counted.counts[1], counted.counts[2], counted.counts[3], counted.counts[4], counted.counts[5]
				FROM ` + unnestCandidates(candidates, &args) + `, ` + joinMessage(app, "c.id", messages, &args) + `, LATERAL (
					SELECT ARRAY[` + countByStatus + `] AS counts
					FROM unnest($1::uuid[]) e (id), ` + joinDelivery("e.id", "m.id", messages, &args) + `) counted
				WHERE ` + buildFilterCondition(query.MessageFilter, &args) + ` AND coalesce(counted.counts[$2::smallint + 1] > 0, true)` + limitCandidates(limit)
			return queryByBTree(ctx, db, store.RowToTargets(func(item *model.MessageSummary) []any {
				d := &item.Deliveries
				return append(messageTargets(&item.Message), &d.Succeeded, &d.Pending, &d.Failed, &d.Sending, &d.Canceled)
			}), sql, args)
		},
	}.getPage(ctx, db, page)
}

// newMultiEndpointSource yields the messages whose delivery to any of endpoints has status. The endpoints share the row budget.
func (s *Store) newMultiEndpointSource(endpoints []id.ID, status *model.Status) candidateSource {
	return func(ctx context.Context, db store.Querier, remaining scanRange, n int) (scanResult, error) {
		maxRows := max(remaining.Limit, n*rowsPerCandidate/max(len(endpoints), 1))
		args, limit := store.Args{endpoints}, ` LIMIT `+strconv.Itoa(maxRows)
		ofEndpoint := selectDeliveries("v", status, remaining, maxRows, &args)
		type row struct {
			Message id.ID
			Matches bool
		}
		// The first rows of all together are among the first rows of each.
		rows, err := queryByBTree(ctx, db, pgx.RowToStructByPos[row], `
			SELECT id, bool_or(matches) FROM unnest($1::uuid[]) v, LATERAL (`+ofEndpoint+limit+`) each (id, second_id, matches)
			GROUP BY id ORDER BY id`+remaining.Direction()+limit, args)
		found := scanResult{exhausted: len(rows) < maxRows}
		for _, row := range rows {
			if len(found.candidates) == n {
				found.exhausted = false
				break
			}
			found.lastScanned = position{id: row.Message}
			if row.Matches {
				found.candidates = append(found.candidates, found.lastScanned)
			}
		}
		return found, err
	}
}
