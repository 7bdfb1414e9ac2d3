package configdb

import (
	"context"
	"crypto/rand"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/internal/model/apperr"
	"github.com/surehook/surehook/internal/model/id"
	"github.com/surehook/surehook/internal/store"
)

// getPortalKeyID names the row of signing_keys that signs portal tokens.
func getPortalKeyID() id.ID { return id.ID([]byte("portal token key")) }

// GetPortalKey returns the key that signs portal tokens. Until the first token is made, that is a NotFound error.
func (s *Store) GetPortalKey(ctx context.Context, db store.Querier) ([]byte, error) {
	owner := getPortalKeyID()
	ciphertext, err := store.QueryOne(ctx, db, "signing key", pgx.RowTo[[]byte], `SELECT secret FROM signing_keys WHERE id = $1`, owner)
	if err != nil {
		return nil, err
	}
	key, err := s.keys.Decrypt(ciphertext, owner[:])
	if err != nil {
		return nil, fmt.Errorf("decrypt the key of portal tokens: %w", err)
	}
	return key, nil
}

// EnsurePortalKey is GetPortalKey, except that it creates the key if there is none.
func (s *Store) EnsurePortalKey(ctx context.Context, tx *store.Tx) ([]byte, error) {
	if key, err := s.GetPortalKey(ctx, tx); !apperr.Is(err, apperr.NotFound) {
		return key, err
	}
	owner, key := getPortalKeyID(), make([]byte, 32)
	_, _ = rand.Read(key) // documented never to fail
	if _, err := tx.Exec(ctx, `INSERT INTO signing_keys VALUES ($1, $2) ON CONFLICT DO NOTHING`, owner, s.keys.Encrypt(key, owner[:])); err != nil {
		return nil, err
	}
	return s.GetPortalKey(ctx, tx) // another process may have been first
}

func (s *Store) CreatePortalToken(ctx context.Context, tx *store.Tx, token model.PortalToken) error {
	_, err := tx.Exec(ctx, `
		INSERT INTO portal_tokens (id, app_id, session_id, capabilities, read_only, feature_flags, expires_at) VALUES ($1, $2, $3, $4, $5, $6, $7)`,
		token.ID, token.App, token.SessionID, token.Capabilities, token.ReadOnly, token.FeatureFlags, token.ExpiresAt)
	return err
}

// GetValidPortalToken returns an unexpired token of an application that has not been deleted, and its tenant.
func (s *Store) GetValidPortalToken(ctx context.Context, db store.Querier, tokenID id.ID) (token model.PortalToken, tenant model.Tenant, err error) {
	targets := []any{&token.ID, &token.App, &token.SessionID, &token.Capabilities, &token.ReadOnly, &token.FeatureFlags, &token.ExpiresAt}
	_, err = store.QueryOne(ctx, db, "portal token", scanInto(targets, tenantTargets(&tenant)), `
		SELECT p.id, p.app_id, p.session_id, p.capabilities, p.read_only, p.feature_flags, p.expires_at, `+tenantColumns+`
		FROM portal_tokens p JOIN applications a ON a.id = p.app_id JOIN tenants t ON t.id = a.tenant_id
		WHERE p.id = $1 AND p.expires_at > now() AND a.deleted_at IS NULL`, tokenID)
	return token, tenant, err
}

// DeletePortalToken removes one of an application's tokens, and returns the application.
func (s *Store) DeletePortalToken(ctx context.Context, tx *store.Tx, app, token id.ID) (model.Application, error) {
	return store.QueryOne(ctx, tx, "portal token", scanApplication, `
		DELETE FROM portal_tokens p USING applications a WHERE a.id = p.app_id AND p.app_id = $1 AND p.id = $2
		RETURNING `+applicationColumns, app, token)
}

// ExpirePortalTokens caps the expiry of an application's tokens at now + grace. If sessions is not empty, it affects only those
// sessions' tokens.
func (s *Store) ExpirePortalTokens(ctx context.Context, tx *store.Tx, app model.Application, sessions []string, grace time.Duration) error {
	args := store.Args{app.ID, grace}
	sql := `UPDATE portal_tokens SET expires_at = now() + $2::interval WHERE app_id = $1 AND expires_at > now() + $2::interval`
	if len(sessions) > 0 {
		sql += ` AND session_id = ANY (` + args.Add(sessions) + `)`
	}
	_, err := tx.Exec(ctx, sql, args...)
	return err
}

// DeleteExpiredPortalTokens deletes the expired tokens of all tenants.
func (s *Store) DeleteExpiredPortalTokens(ctx context.Context, db store.Querier) error {
	return s.deleteInBatches(ctx, db, `
		DELETE FROM portal_tokens WHERE id = ANY (ARRAY(SELECT id FROM portal_tokens WHERE expires_at <= now() LIMIT $1 FOR UPDATE SKIP LOCKED))`)
}
