package historydb

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/internal/model/apperr"
	"github.com/surehook/surehook/internal/model/flowcontrol"
	"github.com/surehook/surehook/internal/model/id"
	"github.com/surehook/surehook/internal/store"
)

// messageColumns are all of a message, as "m", but its payload.
const messageColumns = `m.id, m.app_id, m.test, m.event_type, m.event_id, m.content_type, m.ordering_key, m.trace_parent,
	m.channels, m.tags, m.deliver_at, m.expires_at`

func messageTargets(m *model.Message) []any {
	return []any{&m.ID, &m.App, &m.Test, &m.EventType, store.NullText(&m.EventID), store.NullText(&m.ContentType),
		store.NullText(&m.OrderingKey), store.NullText(&m.TraceParent), &m.Channels, &m.Tags,
		store.NullTime(&m.DeliverAt), store.NullTime(&m.ExpiresAt)}
}

var scanMessage = store.RowToTargets(messageTargets)

// buildVisiblePayloadSQL returns m.payload, or NULL if it is expired or marked erased, even if its bytes are still stored.
func buildVisiblePayloadSQL(app model.Application, args *store.Args) string {
	return `CASE WHEN m.id >= ` + args.Add(app.ErasedBefore) + ` AND coalesce(m.expires_at > now(), true) THEN m.payload END`
}

// GetMessage returns one of an application's messages, by id or eventId. Its payload is nil if it counts as erased.
func (s *Store) GetMessage(ctx context.Context, db store.Querier, app model.Application, name string) (model.Message, error) {
	message, err := s.resolveMessageID(ctx, db, app, name)
	if err != nil {
		return model.Message{}, err
	}
	if err := s.reservePayloadMemory(ctx, db, app, message); err != nil {
		return model.Message{}, err
	}
	var args store.Args
	return s.queryMessage(ctx, db, app, message, buildVisiblePayloadSQL(app, &args), args)
}

// GetMessageWithoutPayload is GetMessage without reading the payload.
func (s *Store) GetMessageWithoutPayload(ctx context.Context, db store.Querier, app model.Application, name string) (model.Message, error) {
	message, err := s.resolveMessageID(ctx, db, app, name)
	if err != nil {
		return model.Message{}, err
	}
	return s.queryMessage(ctx, db, app, message, `NULL::bytea`, nil)
}

func (s *Store) queryMessage(ctx context.Context, db store.Querier, app model.Application, message id.ID, payload string, args store.Args) (model.Message, error) {
	sql := `SELECT ` + messageColumns + `, ` + store.PayloadMetadata + `, ` + payload +
		` FROM messages m WHERE app_id = ` + args.Add(app.ID) + ` AND id = ` + args.Add(message)
	return store.QueryOne(ctx, db, "message", store.RowToTargets(func(m *model.Message) []any {
		return append(messageTargets(m), store.NewPayloadTargets(m)...)
	}), sql, args...)
}

// resolveMessageID is a separate query, so that the query for the message is planned for one partition.
func (s *Store) resolveMessageID(ctx context.Context, db store.Querier, app model.Application, name string) (id.ID, error) {
	if parsed, ok := id.Message.Parse(name); ok {
		return parsed, nil
	}
	if model.CheckName(name) != nil {
		return id.ID{}, apperr.NewNotFound("message")
	}
	return store.QueryOne(ctx, db, "message", pgx.RowTo[id.ID], `SELECT message_id FROM event_ids WHERE app_id = $1 AND event_id = $2`, app.ID, name)
}

// reservePayloadMemory reserves memory for a message's payload before it is read, if it exceeds
// model.MaxPayloadBytes. Only a source has such payloads, so other applications skip the query.
func (s *Store) reservePayloadMemory(ctx context.Context, db store.Querier, app model.Application, message id.ID) error {
	if app.Kind != model.Source {
		return nil
	}
	size, err := store.QueryOne(ctx, db, "message", pgx.RowTo[int],
		`SELECT coalesce(max(`+store.PayloadSize+`), 0) FROM messages m WHERE app_id = $1 AND id = $2 AND payload IS NOT NULL`, app.ID, message)
	if err != nil || size <= model.MaxPayloadBytes {
		return err
	}
	return flowcontrol.ReserveMemory(ctx, size)
}
