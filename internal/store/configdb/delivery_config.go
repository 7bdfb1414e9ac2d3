package configdb

import (
	"context"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/internal/model/id"
	"github.com/surehook/surehook/internal/store"
)

const configurationColumns = `a.version + t.version, t.version, ` + tenantColumns + `, ` + applicationColumns

func configurationTargets(c *model.Configuration) []any {
	return slices.Concat([]any{&c.Revision, &c.TenantVersion}, tenantTargets(&c.Tenant), applicationTargets(&c.App))
}

// GetConfiguration returns an application inside the scope, with its tenant and revision.
func (s *Store) GetConfiguration(ctx context.Context, db store.Querier, scope model.Scope, ref model.AppRef) (model.Configuration, error) {
	var args store.Args
	sql := `SELECT ` + configurationColumns + ` FROM applications a JOIN tenants t ON t.id = a.tenant_id
		WHERE t.deleted_at IS NULL AND ` + buildAppCondition(scope, ref, &args)
	return store.QueryOne(ctx, db, "application", store.RowToTargets(configurationTargets), sql, args...)
}

// ListRoutingEndpoints returns an application's live endpoints, with only the fields that accepting a message reads.
func (s *Store) ListRoutingEndpoints(ctx context.Context, db store.Querier, app id.ID) ([]model.Endpoint, error) {
	return store.QueryAll(ctx, db, store.RowToTargets(func(e *model.Endpoint) []any {
		return []any{&e.ID, &e.Tenant, &e.App, &e.EventTypes, &e.Channels, &e.Filter, &e.Ordering,
			store.NullTime(&e.Pause.Since), store.NullTime(&e.Pause.Until), &e.Pause.PriorDuration, &e.DisabledReason}
	}), `
		SELECT id, tenant_id, app_id, event_types, channels, filter, ordering, paused_at, paused_until, paused_before, disabled_reason
		FROM endpoints WHERE app_id = $1 AND deleted_at IS NULL ORDER BY id`, app)
}

// EventTypeRule is an event type that can cause a send to be rejected.
type EventTypeRule struct {
	Name     string
	Archived bool
	// SchemasDigest is the hex SHA-256 of the stored schemas. It is empty for an archived type.
	SchemasDigest string
}

// ListEventTypeRules returns the archived types and, if the tenant validates payloads, those with schemas.
func (s *Store) ListEventTypeRules(ctx context.Context, db store.Querier, tenant id.ID) ([]EventTypeRule, error) {
	return store.QueryAll(ctx, db, pgx.RowToStructByPos[EventTypeRule], `
		SELECT name, archived, CASE WHEN archived THEN '' ELSE encode(schemas_digest, 'hex') END FROM event_types
		WHERE tenant_id = $1 AND (archived OR schemas IS NOT NULL AND (SELECT validate_payloads FROM tenants WHERE id = $1))`, tenant)
}

// GetEventTypeSchemas returns the stored schemas that rule names, or a NotFound error if they have changed since.
func (s *Store) GetEventTypeSchemas(ctx context.Context, db store.Querier, tenant id.ID, rule EventTypeRule) ([]byte, error) {
	return store.QueryOne(ctx, db, "event type", pgx.RowTo[[]byte], `
		SELECT schemas FROM event_types WHERE tenant_id = $1 AND name = $2 AND schemas_digest = decode($3, 'hex')`,
		tenant, rule.Name, rule.SchemasDigest)
}

// GetTargets returns the delivery configuration of endpoints, omitting erased ones. If a target's credentials cannot be decrypted,
// its CredentialsErr is set, so that the other targets are unaffected.
func (s *Store) GetTargets(ctx context.Context, db store.Querier, endpoints []id.ID) ([]*model.Target, error) {
	return store.QueryByIndex(ctx, db, s.scanTarget, `
		SELECT `+configurationColumns+`, `+endpointColumns+`, e.credentials
		FROM unnest($1::uuid[]) requested (id),
			LATERAL (SELECT * FROM endpoints WHERE id = requested.id LIMIT 1) e,
			LATERAL (SELECT * FROM applications WHERE id = e.app_id LIMIT 1) a,
			LATERAL (SELECT * FROM tenants WHERE id = a.tenant_id LIMIT 1) t`, endpoints)
}

func (s *Store) scanTarget(row pgx.CollectableRow) (*model.Target, error) {
	target := &model.Target{}
	var ciphertext []byte
	err := row.Scan(slices.Concat(configurationTargets(&target.Configuration), endpointTargets(&target.Endpoint), []any{&ciphertext})...)
	if ciphertext != nil {
		target.Credentials, target.CredentialsErr = s.decryptCredentials(target.Endpoint.ID, ciphertext)
	}
	return target, err
}

// SaveHealth stores the health of an endpoint that LockEndpoint returned, and whether it is disabled.
func (s *Store) SaveHealth(ctx context.Context, tx *store.Tx, e model.Endpoint) error {
	_, err := tx.Exec(ctx, `
		UPDATE endpoints SET failing_since = $2, last_failure_at = $3, dead_letter_notified_at = $4, warned = $5, down = $6,
			disabled_reason = $7, disabled_at = $8, updated_at = CASE WHEN disabled_reason = $7 THEN updated_at ELSE now() END
		WHERE id = $1`, e.ID, store.NullTime(&e.Health.FailingSince), store.NullTime(&e.Health.LastFailure),
		store.NullTime(&e.Health.DeadLetterNotifiedAt), e.Health.Warned, e.Health.Down, e.DisabledReason, store.NullTime(&e.DisabledAt))
	return err
}
