package queuedb

import (
	"context"
	"errors"
	"slices"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/surehook/surehook/internal/lists"
	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/internal/model/id"
	"github.com/surehook/surehook/internal/store"
)

// LoadMessages fills in what a delivery needs of messages that have only their ID and App.
// The payload stays nil if it has been erased or is corrupt, or the message is gone.
func (s *Store) LoadMessages(ctx context.Context, messages []*model.Message) error {
	// Postgres fails the whole query if it cannot decompress one value, so bisection finds that message.
	const dataCorrupted = "XX001"
	err := s.queryMessages(ctx, messages)
	if pgErr, ok := errors.AsType[*pgconn.PgError](err); !ok || pgErr.Code != dataCorrupted {
		return err
	}
	if len(messages) == 1 {
		messages[0].PayloadCorrupt = true
		return nil
	}
	middle := len(messages) / 2
	return errors.Join(s.LoadMessages(ctx, messages[:middle]), s.LoadMessages(ctx, messages[middle:]))
}

func (s *Store) queryMessages(ctx context.Context, messages []*model.Message) error {
	ids := lists.Map(messages, func(m *model.Message) id.ID { return m.ID })
	var ordinal int
	var m model.Message
	targets := append([]any{&ordinal, &m.Test, &m.EventType, &m.EventID, &m.ContentType, &m.OrderingKey, &m.TraceParent}, store.NewPayloadTargets(&m)...)
	batch := store.NewIndexScanBatch()
	// The range is there to keep Postgres from opening every partition.
	batch.Queue(`
		SELECT r.n, found.* FROM unnest($1::uuid[], $2::uuid[]) WITH ORDINALITY r (app_id, id, n),
		LATERAL (
			SELECT test, event_type, coalesce(event_id, ''), coalesce(content_type, ''), coalesce(ordering_key, ''),
				coalesce(trace_parent, ''), `+store.PayloadMetadata+`, payload
			FROM messages m WHERE app_id = r.app_id AND id = r.id AND id BETWEEN $3 AND $4 LIMIT 1) found`,
		lists.Map(messages, func(m *model.Message) id.ID { return m.App }), ids,
		slices.MinFunc(ids, id.Compare), slices.MaxFunc(ids, id.Compare),
	).Query(store.ForEachRow(targets, func() {
		target := messages[ordinal-1]
		m.ID, m.App = target.ID, target.App
		*target = m
	}))
	return s.pools.Delivery.Send(ctx, batch)
}

// GetPayloads returns the payloads of an application's messages, in the order given, in messages that have no other field set.
// The payload of a deleted message is nil.
func (s *Store) GetPayloads(ctx context.Context, db store.Querier, app id.ID, messages []id.ID) ([]model.Message, error) {
	return store.QueryByIndex(ctx, db, store.RowToTargets(store.NewPayloadTargets), `
		SELECT `+store.PayloadMetadata+`, m.payload FROM unnest($2::uuid[]) requested (id)
		LEFT JOIN LATERAL (SELECT * FROM messages WHERE app_id = $1 AND id = requested.id LIMIT 1) m ON true`,
		app, messages)
}
