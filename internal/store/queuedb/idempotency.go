package queuedb

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/internal/model/id"
	"github.com/surehook/surehook/internal/store"
)

// replaceExpiredKeySQL treats a key older than $1 as free, whether or not it has been cleaned up yet.
const replaceExpiredKeySQL = `ON CONFLICT (key) DO UPDATE
	SET request_hash = excluded.request_hash, created_at = now(), message_id = excluded.message_id, response = NULL
	WHERE idempotency_keys.created_at < now() - $1::interval`

// IdempotencyRecord is the stored result of the first request with an idempotency key.
type IdempotencyRecord struct {
	RequestHash id.ID
	// Message is set for a send, and Response for any other request.
	Message  *id.ID
	Response []byte
}

// ClaimKey claims an idempotency key for the transaction, first waiting for any other that holds it.
func (s *Store) ClaimKey(ctx context.Context, tx *store.Tx, request model.Idempotency) (acquired bool, err error) {
	claimed, err := tx.Exec(ctx, `INSERT INTO idempotency_keys (key, request_hash) VALUES ($2, $3) `+replaceExpiredKeySQL,
		model.IdempotencyWindow, id.ID(request.Key), id.ID(request.RequestHash))
	return claimed == 1, err
}

// ReleaseKey deletes an idempotency key that the transaction has claimed.
func (s *Store) ReleaseKey(ctx context.Context, tx *store.Tx, request model.Idempotency) error {
	_, err := tx.Exec(ctx, `DELETE FROM idempotency_keys WHERE key = $1`, id.ID(request.Key))
	return err
}

// GetIdempotencyRecord returns the unexpired record of request's key, or a NotFound error.
func (s *Store) GetIdempotencyRecord(ctx context.Context, db store.Querier, request model.Idempotency) (IdempotencyRecord, error) {
	return store.QueryOne(ctx, db, "idempotency key", pgx.RowToStructByPos[IdempotencyRecord],
		`SELECT request_hash, message_id, response FROM idempotency_keys WHERE key = $1 AND created_at >= now() - $2::interval`,
		id.ID(request.Key), model.IdempotencyWindow)
}
