package configdb

import (
	"context"
	"encoding/json/v2"
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/internal/model/id"
	"github.com/surehook/surehook/internal/store"
)

const endpointColumns = `e.id, e.tenant_id, e.app_id, e.uid, e.url, e.description, e.metadata, e.contact_emails,
	e.event_types, e.channels, e.filter, e.format, e.ordering, e.throttle_rate, e.max_concurrency,
	e.paused_at, e.paused_until, e.paused_before, e.disabled_reason, e.disabled_at, e.verified_at,
	e.health_epoch, e.failing_since, e.last_failure_at, e.dead_letter_notified_at, e.warned, e.down, e.updated_at, e.deleted_at IS NOT NULL`

func endpointTargets(e *model.Endpoint) []any {
	return []any{&e.ID, &e.Tenant, &e.App, store.NullText(&e.UID), &e.URL, &e.Description, &e.Metadata, &e.ContactEmails,
		&e.EventTypes, &e.Channels, &e.Filter, &e.Format, &e.Ordering, &e.ThrottleRate, &e.MaxConcurrency,
		store.NullTime(&e.Pause.Since), store.NullTime(&e.Pause.Until), &e.Pause.PriorDuration,
		&e.DisabledReason, store.NullTime(&e.DisabledAt), store.NullTime(&e.VerifiedAt),
		&e.Health.Epoch, store.NullTime(&e.Health.FailingSince), store.NullTime(&e.Health.LastFailure),
		store.NullTime(&e.Health.DeadLetterNotifiedAt), &e.Health.Warned, &e.Health.Down, &e.UpdatedAt, &e.Deleted}
}

var scanEndpoint = store.RowToTargets(endpointTargets)

// GetEndpoint returns one of an application's live endpoints, by id or uid.
func (s *Store) GetEndpoint(ctx context.Context, db store.Querier, app model.Application, name string) (model.Endpoint, error) {
	return s.queryEndpoint(ctx, db, app, name, "")
}

// LockEndpoint is GetEndpoint with a row lock, for a transaction that will change the endpoint.
func (s *Store) LockEndpoint(ctx context.Context, tx *store.Tx, app model.Application, name string) (model.Endpoint, error) {
	return s.queryEndpoint(ctx, tx, app, name, " FOR NO KEY UPDATE")
}

func (s *Store) queryEndpoint(ctx context.Context, db store.Querier, app model.Application, name, lock string) (model.Endpoint, error) {
	args := store.Args{app.ID}
	sql := `SELECT ` + endpointColumns + ` FROM endpoints e WHERE app_id = $1 AND deleted_at IS NULL AND ` + buildNameCondition("e", id.Endpoint, name, &args)
	return store.QueryOne(ctx, db, "endpoint", scanEndpoint, sql+lock, args...)
}

func (s *Store) encryptCredentials(endpoint id.ID, credentials model.Credentials) ([]byte, error) {
	plaintext, err := json.Marshal(credentials)
	return s.keys.Encrypt(plaintext, endpoint[:]), err
}

func (s *Store) decryptCredentials(endpoint id.ID, ciphertext []byte) (credentials model.Credentials, err error) {
	plaintext, err := s.keys.Decrypt(ciphertext, endpoint[:])
	if err != nil {
		return credentials, fmt.Errorf("decrypt the credentials of %s: %w", id.Endpoint.Format(endpoint), err)
	}
	err = json.Unmarshal(plaintext, &credentials)
	return credentials, err
}

// ListEndpointsIncludingDeleted returns the given endpoints in order, except those of other applications.
func (s *Store) ListEndpointsIncludingDeleted(ctx context.Context, db store.Querier, app model.Application, endpoints []id.ID) ([]model.Endpoint, error) {
	return store.QueryAll(ctx, db, scanEndpoint, `
		SELECT `+endpointColumns+` FROM unnest($2::uuid[]) WITH ORDINALITY requested (id, n),
		LATERAL (SELECT * FROM endpoints WHERE id = requested.id LIMIT 1) e
		WHERE e.app_id = $1 ORDER BY requested.n`, app.ID, endpoints)
}

// GetEndpointIncludingDeleted is GetEndpoint, except that an id may name a deleted one.
func (s *Store) GetEndpointIncludingDeleted(ctx context.Context, db store.Querier, app model.Application, name string) (model.Endpoint, error) {
	endpoint, ok := id.Endpoint.Parse(name)
	if !ok {
		return s.GetEndpoint(ctx, db, app, name)
	}
	return store.QueryOne(ctx, db, "endpoint", scanEndpoint, `SELECT `+endpointColumns+` FROM endpoints e WHERE app_id = $1 AND id = $2`, app.ID, endpoint)
}

// ListEndpoints lists an application's live endpoints.
func (s *Store) ListEndpoints(ctx context.Context, db store.Querier, app model.Application, page model.PageRequest) (model.Page[model.Endpoint], error) {
	return store.PaginateByID(ctx, db, page, "e.id", func(e model.Endpoint) id.ID { return e.ID }, scanEndpoint,
		`SELECT `+endpointColumns+` FROM endpoints e WHERE app_id = $1 AND deleted_at IS NULL`, store.Args{app.ID})
}

// GetCredentials decrypts the credentials of an endpoint that was found through its application.
func (s *Store) GetCredentials(ctx context.Context, db store.Querier, endpoint model.Endpoint) (model.Credentials, error) {
	ciphertext, err := store.QueryOne(ctx, db, "endpoint", pgx.RowTo[[]byte], `SELECT credentials FROM endpoints WHERE id = $1 AND deleted_at IS NULL`, endpoint.ID)
	if err != nil {
		return model.Credentials{}, err
	}
	return s.decryptCredentials(endpoint.ID, ciphertext)
}

// SaveEndpoint stores a new endpoint, or the changes to one that LockEndpoint returned. A uid that is taken is a Conflict.
func (s *Store) SaveEndpoint(ctx context.Context, tx *store.Tx, e model.Endpoint, credentials model.Credentials) (model.Endpoint, error) {
	ciphertext, err := s.encryptCredentials(e.ID, credentials)
	if err != nil {
		return e, err
	}
	const (
		columns = `uid, url, description, metadata, contact_emails, credentials, event_types, channels, filter, format, ordering,
			throttle_rate, max_concurrency, paused_at, paused_until, paused_before, disabled_reason, disabled_at, verified_at,
			health_epoch, failing_since, last_failure_at, dead_letter_notified_at, warned, down, updated_at`
		values = `$4, $5, $6, coalesce($7::jsonb, '{}'), $8, $9, $10, $11, $12, $13, $14,
			$15, $16, $17, $18, $19, $20, $21, $22, $23, $24, $25, $26, $27, $28, $29`
	)
	saved, err := store.QueryOne(ctx, tx, "endpoint", scanEndpoint, `
		INSERT INTO endpoints AS e (id, tenant_id, app_id, `+columns+`) VALUES ($1, $2, $3, `+values+`)
		ON CONFLICT (id) DO UPDATE SET (`+columns+`) = (`+values+`) RETURNING `+endpointColumns,
		e.ID, e.Tenant, e.App, store.NullText(&e.UID), e.URL, e.Description, e.Metadata, e.ContactEmails, ciphertext,
		e.EventTypes, e.Channels, e.Filter, e.Format, e.Ordering, e.ThrottleRate, e.MaxConcurrency,
		store.NullTime(&e.Pause.Since), store.NullTime(&e.Pause.Until), e.Pause.PriorDuration,
		e.DisabledReason, store.NullTime(&e.DisabledAt), store.NullTime(&e.VerifiedAt),
		e.Health.Epoch, store.NullTime(&e.Health.FailingSince), store.NullTime(&e.Health.LastFailure),
		store.NullTime(&e.Health.DeadLetterNotifiedAt), e.Health.Warned, e.Health.Down, e.UpdatedAt)
	if store.Violates(err, "endpoints_uid") {
		return e, newUIDConflictError(e.UID)
	}
	return saved, err
}

// DeleteEndpoint soft-deletes an endpoint that LockEndpoint returned, and erases its credentials.
func (s *Store) DeleteEndpoint(ctx context.Context, tx *store.Tx, endpoint model.Endpoint) error {
	_, err := tx.Exec(ctx, `UPDATE endpoints SET deleted_at = now(), credentials = NULL WHERE id = $1`, endpoint.ID)
	return err
}

// LockEndpointLimit returns the tenant's max_endpoints, or zero for no limit. With a limit, it locks the tenant's row, which
// serializes endpoint creation.
func (s *Store) LockEndpointLimit(ctx context.Context, tx *store.Tx, tenant id.ID) (int, error) {
	return store.QueryValue[int](ctx, tx, `
		SELECT coalesce((SELECT max_endpoints FROM tenants WHERE id = $1 AND max_endpoints > 0 FOR NO KEY UPDATE), 0)`, tenant)
}

// CountEndpoints counts a tenant's live endpoints, of every kind.
func (s *Store) CountEndpoints(ctx context.Context, db store.Querier, tenant id.ID) (int, error) {
	return store.QueryValue[int](ctx, db, `SELECT count(*) FROM endpoints WHERE tenant_id = $1 AND deleted_at IS NULL`, tenant)
}
