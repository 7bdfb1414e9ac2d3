package historydb

import (
	"context"
	"slices"

	"github.com/surehook/surehook/internal/lists"
	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/internal/model/id"
	"github.com/surehook/surehook/internal/store"
)

func (s *Store) ListMessages(ctx context.Context, db store.Querier, app model.Application, query model.MessageQuery, page model.PageRequest) (model.Page[model.Message], error) {
	list := search[model.Message]{
		period:      query.Period,
		getPosition: func(m model.Message) position { return position{id: m.ID} },
		sources:     s.listMessageSources(app, query.MessageFilter),
		readItems: func(ctx context.Context, db store.Querier, candidates []position, limit int) ([]model.Message, error) {
			var args store.Args
			sql := `SELECT ` + messageColumns + ` FROM ` + unnestCandidates(candidates, &args) + `, ` + joinMessage(app, "c.id", listIDs(candidates), &args) +
				` WHERE ` + buildFilterCondition(query.MessageFilter, &args) + limitCandidates(limit)
			return queryByBTree(ctx, db, scanMessage, sql, args)
		},
	}
	// Only messages_by_type is ordered. Without it, an ordered source is needed to fill a page quickly when many messages match.
	if len(query.EventTypes) == 0 {
		list.sources = slices.Insert(list.sources, 0, s.newAllMessagesSource(app, query.MessageFilter))
	}
	if query.WithContent {
		list.fillItems = newPayloadFiller(s, app, func(m *model.Message) *model.Message { return m })
	}
	return list.getPage(ctx, db, page)
}

// newAllMessagesSource scans an application's messages in order, and yields those that match filter.
func (s *Store) newAllMessagesSource(app model.Application, filter model.MessageFilter) candidateSource {
	return func(ctx context.Context, db store.Querier, remaining scanRange, n int) (scanResult, error) {
		args := store.Args{app.ID}
		sql := `SELECT id, ` + noSecondID + `, ` + buildFilterCondition(filter, &args) + ` FROM messages m WHERE app_id = $1 AND ` + remaining.buildScanClause("id", &args)
		return s.scanCandidates(ctx, db, n, sql, args)
	}
}

// joinMessage joins, as "m", the application's message whose id is in column and is one of messages. The LIMIT, here and in other
// lookups, stops the planner from choosing another index for the outer conditions.
func joinMessage(app model.Application, column string, messages []id.ID, args *store.Args) string {
	return `LATERAL (SELECT * FROM messages WHERE app_id = ` + args.Add(app.ID) + ` AND id = ` + column + ` AND ` + buildPruneCondition("id", messages, args) + ` LIMIT 1) m`
}

// newPayloadFiller returns a search.fillItems that loads payloads up to model.MaxPagePayloadBytes. Postgres computes a payload's
// length without reading it.
func newPayloadFiller[T any](s *Store, app model.Application, message func(*T) *model.Message) func(context.Context, store.Querier, []T) (int, error) {
	return func(ctx context.Context, db store.Querier, items []T) (int, error) {
		// Only the first payload of a page can exceed model.MaxPagePayloadBytes.
		if len(items) > 0 {
			if err := s.reservePayloadMemory(ctx, db, app, message(&items[0]).ID); err != nil {
				return 0, err
			}
		}
		positions := lists.Map(items, func(item T) position { return position{id: message(&item).ID} })
		var args store.Args
		payload := buildVisiblePayloadSQL(app, &args)
		sql := `
			SELECT ` + store.PayloadMetadata + `, payload FROM (
				SELECT c.n, ` + store.PayloadMetadata + `, ` + payload + ` AS payload,
					sum(CASE WHEN ` + payload + ` IS NULL THEN 0 ELSE ` + store.PayloadSize + ` END) OVER (ORDER BY c.n) AS total
				FROM ` + unnestCandidates(positions, &args) + ` LEFT JOIN ` + joinMessage(app, "c.id", listIDs(positions), &args) + ` ON true) m
			WHERE n = 1 OR total <= ` + args.Add(model.MaxPagePayloadBytes) + ` ORDER BY n`
		payloads, err := queryByBTree(ctx, db, store.RowToTargets(store.NewPayloadTargets), sql, args)
		for i, payload := range payloads {
			filled := message(&items[i])
			filled.Payload, filled.PayloadCorrupt = payload.Payload, payload.PayloadCorrupt
		}
		return len(payloads), err
	}
}
