package configdb

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/internal/model/apperr"
	"github.com/surehook/surehook/internal/model/id"
	"github.com/surehook/surehook/internal/store"
)

const tenantColumns = `t.id, t.name, t.environment, t.suspended, t.retry_schedule, coalesce(t.request_timeout, '0'),
	coalesce(t.retention_days, 0), t.svix_headers, t.validate_payloads, t.requests_per_second, t.max_endpoints, t.max_backlog,
	t.updated_at, t.deleted_at IS NOT NULL`

func tenantTargets(t *model.Tenant) []any {
	return []any{&t.ID, &t.Name, &t.Environment, &t.Suspended, &t.Settings.RetrySchedule, &t.Settings.RequestTimeout,
		&t.Settings.RetentionDays, &t.Settings.SvixHeaders, &t.Settings.ValidatePayloads,
		&t.Limits.RequestsPerSecond, &t.Limits.MaxEndpoints, &t.Limits.MaxBacklog, &t.UpdatedAt, &t.Deleted}
}

var scanTenant = store.RowToTargets(tenantTargets)

// GetTenant returns a tenant that has not been deleted.
func (s *Store) GetTenant(ctx context.Context, db store.Querier, tenant id.ID) (model.Tenant, error) {
	return store.QueryOne(ctx, db, "tenant", scanTenant, `SELECT `+tenantColumns+` FROM tenants t WHERE id = $1 AND deleted_at IS NULL`, tenant)
}

// CreateTenant stores a tenant and its operational application.
func (s *Store) CreateTenant(ctx context.Context, tx *store.Tx, tenant model.Tenant) (model.Tenant, error) {
	return store.QueryOne(ctx, tx, "tenant", scanTenant, `
		WITH operational AS (INSERT INTO applications (id, tenant_id, kind, name) VALUES ($7, $1, $8, 'Operational events'))
		INSERT INTO tenants AS t (id, name, environment, requests_per_second, max_endpoints, max_backlog)
		VALUES ($1, $2, $3, $4, $5, $6) RETURNING `+tenantColumns,
		tenant.ID, tenant.Name, tenant.Environment, tenant.Limits.RequestsPerSecond, tenant.Limits.MaxEndpoints, tenant.Limits.MaxBacklog,
		model.OperationalApp(tenant.ID), model.Operational)
}

// ListTenants lists the tenants that have not been deleted.
func (s *Store) ListTenants(ctx context.Context, db store.Querier, page model.PageRequest) (model.Page[model.Tenant], error) {
	return store.PaginateByID(ctx, db, page, "id", func(t model.Tenant) id.ID { return t.ID }, scanTenant,
		`SELECT `+tenantColumns+` FROM tenants t WHERE deleted_at IS NULL`, nil)
}

// lockTenantShared blocks the tenant's deletion until tx ends.
func (s *Store) lockTenantShared(ctx context.Context, tx *store.Tx, tenant id.ID) error {
	_, err := store.QueryOne(ctx, tx, "tenant", pgx.RowTo[id.ID], `SELECT id FROM tenants WHERE id = $1 AND deleted_at IS NULL FOR KEY SHARE`, tenant)
	return mapDeletedTenantError(err)
}

// mapDeletedTenantError turns NotFound into Unauthenticated. A cached credential can outlive its tenant.
func mapDeletedTenantError(err error) error {
	if apperr.Is(err, apperr.NotFound) {
		return apperr.New(apperr.Unauthenticated, "this tenant has been deleted")
	}
	return err
}

// ReviseTenant locks a tenant and increments its version. Every change to it or its event types must call it first.
func (s *Store) ReviseTenant(ctx context.Context, tx *store.Tx, tenant id.ID) (model.Tenant, error) {
	revised, err := store.QueryOne(ctx, tx, "tenant", scanTenant,
		`UPDATE tenants t SET version = version + 1 WHERE id = $1 AND deleted_at IS NULL RETURNING `+tenantColumns, tenant)
	return revised, mapDeletedTenantError(err)
}

// SaveTenant stores the changes to a tenant that ReviseTenant returned.
func (s *Store) SaveTenant(ctx context.Context, tx *store.Tx, t model.Tenant) (model.Tenant, error) {
	return store.QueryOne(ctx, tx, "tenant", scanTenant, `
		UPDATE tenants t SET name = $2, suspended = $3, retry_schedule = $4, request_timeout = nullif($5::interval, '0'),
			retention_days = nullif($6, 0), svix_headers = $7, validate_payloads = $8,
			requests_per_second = $9, max_endpoints = $10, max_backlog = $11, updated_at = now()
		WHERE id = $1 RETURNING `+tenantColumns,
		t.ID, t.Name, t.Suspended, t.Settings.RetrySchedule, t.Settings.RequestTimeout,
		t.Settings.RetentionDays, t.Settings.SvixHeaders, t.Settings.ValidatePayloads,
		t.Limits.RequestsPerSecond, t.Limits.MaxEndpoints, t.Limits.MaxBacklog)
}

// DeleteTenant soft-deletes a tenant with its applications and endpoints, and invalidates its credentials. It locks the tenant
// itself.
func (s *Store) DeleteTenant(ctx context.Context, tx *store.Tx, tenant id.ID) error {
	// Separate statements, so that each sees what was added while the one before it waited for a lock.
	batch := &pgx.Batch{}
	// Writers of these rows later lock the tenant's row through a foreign key, so these are locked first. They are not updated yet,
	// because an insert of a conflicting unique key waits for an updated row but not for a locked one.
	batch.Queue(`SELECT FROM api_keys WHERE tenant_id = $1 AND revoked_at IS NULL FOR NO KEY UPDATE`, tenant)
	batch.Queue(`SELECT FROM applications WHERE tenant_id = $1 AND deleted_at IS NULL FOR NO KEY UPDATE`, tenant)
	batch.Queue(`SELECT FROM endpoints WHERE tenant_id = $1 AND deleted_at IS NULL FOR NO KEY UPDATE`, tenant)
	// Only FOR UPDATE waits for lockTenantShared. The following statements see the rows that its holders inserted.
	batch.Queue(`SELECT FROM tenants WHERE id = $1 FOR UPDATE`, tenant)
	batch.Queue(`UPDATE api_keys SET revoked_at = now() WHERE tenant_id = $1 AND revoked_at IS NULL`, tenant)
	batch.Queue(`UPDATE applications SET deleted_at = now() WHERE tenant_id = $1 AND deleted_at IS NULL`, tenant)
	batch.Queue(`UPDATE endpoints SET deleted_at = now(), credentials = NULL WHERE tenant_id = $1 AND deleted_at IS NULL`, tenant)
	if err := tx.Send(ctx, batch); err != nil {
		return err
	}
	if _, err := s.ReviseTenant(ctx, tx, tenant); err != nil {
		return err
	}
	_, err := tx.Exec(ctx, `UPDATE tenants SET deleted_at = now() WHERE id = $1`, tenant)
	return err
}

// ListTenantEndpointIDs lists the endpoints of all of a tenant's applications, deleted ones too.
func (s *Store) ListTenantEndpointIDs(ctx context.Context, db store.Querier, tenant id.ID) ([]id.ID, error) {
	return store.QueryAll(ctx, db, pgx.RowTo[id.ID],
		`SELECT e.id FROM applications a JOIN endpoints e ON e.app_id = a.id WHERE a.tenant_id = $1`, tenant)
}
