package historydb

import (
	"context"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/surehook/surehook/internal/lists"
	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/internal/model/apperr"
	"github.com/surehook/surehook/internal/model/id"
	"github.com/surehook/surehook/internal/store"
)

// bytesPerBatch bounds the payload bytes, and so the duration, of one batch.
const bytesPerBatch = 8 << 20

// GetMessageRange returns the id range of an application's stored messages. Unlike a range that ends at the current time, it is
// correct under clock skew.
func (s *Store) GetMessageRange(ctx context.Context, db store.Querier, app id.ID) (model.IDRange, error) {
	newest, err := queryByBTree(ctx, db, pgx.RowTo[id.ID], `SELECT id FROM messages WHERE app_id = $1 ORDER BY id DESC LIMIT 1`, store.Args{app})
	if err != nil || len(newest) == 0 {
		return model.IDRange{}, err
	}
	return model.IDRange{Below: getNextMicrosecondID(newest[0])}, nil
}

// sizedMessage is a message and the size of its payload.
type sizedMessage struct {
	ID   id.ID
	Size int
}

// takeBatch returns the ids of page up to limit rows or bytesPerBatch, and the part of span after them.
func takeBatch(page []sizedMessage, span model.IDRange, limit int) (messages []id.ID, remaining model.IDRange) {
	bytes := 0
	for _, message := range page {
		messages = append(messages, message.ID)
		bytes += message.Size
		if len(messages) == limit || bytes >= bytesPerBatch {
			return messages, span.After(message.ID)
		}
	}
	return messages, model.IDRange{}
}

// NextBatch returns the ids of an application's first messages in span, in order, and the rest of span.
func (s *Store) NextBatch(ctx context.Context, db store.Querier, app id.ID, span model.IDRange, limit int) ([]id.ID, model.IDRange, error) {
	page, err := queryByBTree(ctx, db, pgx.RowToStructByPos[sizedMessage], `
		SELECT id, coalesce(pg_column_size(payload), 0) FROM messages WHERE app_id = $1 AND id >= $2 AND id < $3 ORDER BY id LIMIT $4`,
		store.Args{app, span.From, span.Below, limit})
	messages, remaining := takeBatch(page, span, limit)
	return messages, remaining, err
}

// FindMessages returns, for each of these ids or eventIds, the application's message, or a zero id.
func (s *Store) FindMessages(ctx context.Context, db store.Querier, app id.ID, names []string) ([]id.ID, error) {
	ids, eventIDs := make([]id.ID, len(names)), make([]string, len(names))
	for i, name := range names {
		if parsed, ok := id.Message.Parse(name); ok {
			ids[i] = parsed
		} else if model.CheckName(name) == nil {
			eventIDs[i] = name
		}
	}
	return store.QueryByIndex(ctx, db, pgx.RowTo[id.ID], `
		WITH named AS MATERIALIZED (
			SELECT coalesce((SELECT message_id FROM event_ids WHERE app_id = $1 AND event_id = requested.event_id), requested.id) AS id
			FROM unnest($2::uuid[], $3::text[]) requested (id, event_id))
		SELECT coalesce((SELECT id FROM messages WHERE app_id = $1 AND id = named.id), $4) FROM named`, app, ids, eventIDs, id.ID{})
}

// messageKey is the primary key of a message.
type messageKey struct{ App, ID id.ID }

// ErasePayloads sets the payloads of an application's messages to NULL, and returns how many it changed. Attempts that commit
// later store no response, and EraseResponses erases the earlier ones.
func (s *Store) ErasePayloads(ctx context.Context, tx *store.Tx, app id.ID, messages []id.ID) (int64, error) {
	return s.erasePayloads(ctx, tx, lists.Map(messages, func(message id.ID) messageKey { return messageKey{app, message} }))
}

func (s *Store) erasePayloads(ctx context.Context, tx *store.Tx, messages []messageKey) (erased int64, err error) {
	// Locks are taken in the order of their keys, and rows in the order of ids.
	lockKeys := lists.Map(messages, func(m messageKey) int32 { return store.GetErasureLockKey(m.App) })
	slices.Sort(lockKeys)
	slices.SortFunc(messages, func(a, b messageKey) int { return id.Compare(a.ID, b.ID) })
	batch := store.NewIndexScanBatch()
	batch.Queue(`SELECT pg_advisory_xact_lock($1, unnest($2::integer[]))`, store.LockErasure, slices.Compact(lockKeys))
	// ANY (ARRAY[...]) forces a primary key lookup for each message.
	batch.Queue(`
		WITH erased AS (
			UPDATE messages m SET payload = NULL FROM unnest($1::uuid[], $2::uuid[]) requested (app_id, id)
			WHERE m.app_id = ANY (ARRAY[requested.app_id]) AND m.id = requested.id AND m.payload IS NOT NULL RETURNING m.app_id, m.id),
		recorded AS (`+upsertErasuresSQL+`)
		SELECT count(*) FROM erased`,
		lists.Map(messages, func(m messageKey) id.ID { return m.App }), lists.Map(messages, func(m messageKey) id.ID { return m.ID }),
	).QueryRow(func(row pgx.Row) error { return row.Scan(&erased) })
	err = tx.Send(ctx, batch)
	return erased, err
}

// FilterErased returns those of the messages from NextBatch whose payload has been erased.
func (s *Store) FilterErased(ctx context.Context, db store.Querier, app id.ID, messages []id.ID) ([]id.ID, error) {
	if len(messages) == 0 {
		return nil, nil
	}
	return queryByBTree(ctx, db, pgx.RowTo[id.ID], `SELECT id FROM messages WHERE app_id = $1 AND id BETWEEN $2 AND $3 AND payload IS NULL ORDER BY id`,
		store.Args{app, messages[0], messages[len(messages)-1]})
}

// inBatchSQL is the condition for the attempts of the sorted messages $1, from $2 to $3. The range rules out partitions.
const inBatchSQL = `message_id = ANY ($1) AND message_id BETWEEN $2 AND $3`

// EraseResponses erases the responses to every attempt of these messages, which are in order.
func (s *Store) EraseResponses(ctx context.Context, tx *store.Tx, messages []id.ID) error {
	if len(messages) == 0 {
		return nil
	}
	return store.ExecByIndex(ctx, tx, store.EraseResponseSQL+` WHERE `+inBatchSQL+` AND response IS NOT NULL`, messages, messages[0], messages[len(messages)-1])
}

// EraseResponse erases the response to one of a message's attempts.
func (s *Store) EraseResponse(ctx context.Context, tx *store.Tx, message model.Message, attempt id.ID) error {
	found, err := tx.Exec(ctx, store.EraseResponseSQL+` WHERE message_id = $1 AND id = $2`, message.ID, attempt)
	if err == nil && found == 0 {
		return apperr.NewNotFound("attempt")
	}
	return err
}

// DeleteBatch deletes the messages that NextBatch returned, except kept, with their outcomes and attempts. endpoints must be all
// of the application's endpoints.
func (s *Store) DeleteBatch(ctx context.Context, tx *store.Tx, app id.ID, endpoints, messages, kept []id.ID) error {
	deleted := slices.DeleteFunc(slices.Clone(messages), func(message id.ID) bool { return slices.Contains(kept, message) })
	if len(deleted) == 0 {
		return nil
	}
	first, last := deleted[0], deleted[len(deleted)-1]
	kept = append([]id.ID{}, kept...) // nil would be NULL, and "<> ALL (NULL)" matches no row
	batch := store.NewIndexScanBatch()
	batch.Queue(`DELETE FROM messages WHERE app_id = $1 AND id BETWEEN $2 AND $3 AND id <> ALL ($4)`, app, first, last, kept)
	batch.Queue(`DELETE FROM outcomes WHERE endpoint_id = ANY ($1) AND message_id BETWEEN $2 AND $3 AND message_id <> ALL ($4)`,
		endpoints, first, last, kept)
	batch.Queue(`DELETE FROM attempts WHERE `+inBatchSQL, deleted, first, last)
	return tx.Send(ctx, batch)
}

// DeleteEndpointHistory deletes the hourly stats of endpoints, and any rows that were recorded after their messages were deleted.
func (s *Store) DeleteEndpointHistory(ctx context.Context, tx *store.Tx, endpoints []id.ID) error {
	batch := store.NewIndexScanBatch()
	for _, table := range []string{"outcomes", "attempts", "endpoint_hourly_stats"} {
		batch.Queue(`DELETE FROM `+table+` WHERE endpoint_id = ANY ($1)`, endpoints)
	}
	return tx.Send(ctx, batch)
}

// DeleteUsage removes up to limit of a tenant's hourly counts, and reports whether there may be more.
func (s *Store) DeleteUsage(ctx context.Context, tx *store.Tx, tenant id.ID, limit int) (bool, error) {
	deleted, err := tx.Exec(ctx, `
		DELETE FROM tenant_hourly_stats WHERE ctid = ANY (ARRAY(SELECT ctid FROM tenant_hourly_stats WHERE tenant_id = $1 LIMIT $2))`, tenant, limit)
	return deleted == int64(limit), err
}
