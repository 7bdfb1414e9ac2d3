package configdb

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/internal/model/apperr"
	"github.com/surehook/surehook/internal/model/id"
	"github.com/surehook/surehook/internal/store"
)

const applicationColumns = `a.id, a.tenant_id, a.kind, a.name, a.uid, a.throttle_rate, a.metadata, a.contact_emails,
	a.erased_before, a.updated_at, a.deleted_at IS NOT NULL`

func applicationTargets(a *model.Application) []any {
	return []any{&a.ID, &a.Tenant, &a.Kind, &a.Name, store.NullText(&a.UID), &a.ThrottleRate, &a.Metadata, &a.ContactEmails,
		&a.ErasedBefore, &a.UpdatedAt, &a.Deleted}
}

var scanApplication = store.RowToTargets(applicationTargets)

// buildScopeCondition matches the undeleted applications, aliased "a", that are inside scope.
func buildScopeCondition(scope model.Scope, kind model.AppKind, args *store.Args) string {
	condition := `a.deleted_at IS NULL AND a.tenant_id = ` + args.Add(scope.Tenant) + ` AND a.kind = ` + args.Add(kind)
	if !scope.App.IsZero() {
		condition += ` AND a.id = ` + args.Add(scope.App)
	}
	return condition
}

// buildNameCondition matches the row of alias whose id or uid is name.
func buildNameCondition(alias string, prefix id.Prefix, name string, args *store.Args) string {
	if parsed, ok := prefix.Parse(name); ok {
		return alias + `.id = ` + args.Add(parsed)
	}
	if model.CheckName(name) != nil {
		return `false`
	}
	return alias + `.uid = ` + args.Add(name)
}

func buildAppCondition(scope model.Scope, ref model.AppRef, args *store.Args) string {
	if ref.Kind == model.Operational {
		return buildScopeCondition(scope, ref.Kind, args)
	}
	return buildScopeCondition(scope, ref.Kind, args) + ` AND ` + buildNameCondition("a", ref.Kind.Prefix(), ref.Name, args)
}

// GetApplication returns an application inside the scope.
func (s *Store) GetApplication(ctx context.Context, db store.Querier, scope model.Scope, ref model.AppRef) (model.Application, error) {
	var args store.Args
	sql := `SELECT ` + applicationColumns + ` FROM applications a WHERE ` + buildAppCondition(scope, ref, &args)
	return store.QueryOne(ctx, db, ref.Kind.Noun(), scanApplication, sql, args...)
}

// ReviseApplication locks an application and increments its version. Every change to it or its endpoints must call it first.
func (s *Store) ReviseApplication(ctx context.Context, tx *store.Tx, scope model.Scope, ref model.AppRef) (model.Application, error) {
	var args store.Args
	sql := `UPDATE applications a SET version = version + 1 WHERE ` + buildAppCondition(scope, ref, &args) + ` RETURNING ` + applicationColumns
	return store.QueryOne(ctx, tx, ref.Kind.Noun(), scanApplication, sql, args...)
}

// ListApplications lists the applications of one kind inside the scope.
func (s *Store) ListApplications(ctx context.Context, db store.Querier, scope model.Scope, kind model.AppKind, filter model.ApplicationFilter, page model.PageRequest) (model.Page[model.Application], error) {
	const endpoints = `SELECT FROM endpoints WHERE app_id = a.id AND deleted_at IS NULL`
	var args store.Args
	sql := `SELECT ` + applicationColumns + ` FROM applications a WHERE ` + buildScopeCondition(scope, kind, &args)
	if filter.WithEndpoints {
		sql += ` AND EXISTS (` + endpoints + `)`
	}
	if filter.NotAllDisabled {
		sql += ` AND NOT EXISTS (` + endpoints + ` HAVING bool_and(disabled_reason <> ''))`
	}
	return store.PaginateByID(ctx, db, page, "a.id", func(a model.Application) id.ID { return a.ID }, scanApplication, sql, args)
}

func newUIDConflictError(uid string) error {
	return apperr.New(apperr.Conflict, "the uid %q is already in use", uid)
}

// CreateApplication stores a new application. A uid that is taken is a Conflict, which leaves the transaction usable.
func (s *Store) CreateApplication(ctx context.Context, tx *store.Tx, tenant id.ID, kind model.AppKind, fields model.ApplicationFields) (model.Application, error) {
	if err := s.lockTenantShared(ctx, tx, tenant); err != nil {
		return model.Application{}, err
	}
	created := s.clock.NewID()
	app, err := store.QueryOne(ctx, tx, "application", scanApplication, `
		INSERT INTO applications AS a (id, tenant_id, kind, name, uid, throttle_rate, metadata, contact_emails, updated_at)
		VALUES ($1, $2, $3, $4, $5, $6, coalesce($7::jsonb, '{}'), $8, $9) ON CONFLICT DO NOTHING RETURNING `+applicationColumns,
		created, tenant, kind, fields.Name, store.NullText(&fields.UID), fields.ThrottleRate, fields.Metadata, fields.ContactEmails, created.Time())
	if apperr.Is(err, apperr.NotFound) {
		return app, newUIDConflictError(fields.UID)
	}
	return app, err
}

// SaveApplication stores the changes to an application that ReviseApplication returned.
func (s *Store) SaveApplication(ctx context.Context, tx *store.Tx, app model.Application) (model.Application, error) {
	saved, err := store.QueryOne(ctx, tx, "application", scanApplication, `
		UPDATE applications a SET name = $2, uid = $3, throttle_rate = $4, metadata = coalesce($5::jsonb, '{}'), contact_emails = $6,
			erased_before = $7, updated_at = now()
		WHERE id = $1 RETURNING `+applicationColumns,
		app.ID, app.Name, store.NullText(&app.UID), app.ThrottleRate, app.Metadata, app.ContactEmails, app.ErasedBefore)
	if store.Violates(err, "applications_uid") {
		return saved, newUIDConflictError(app.UID)
	}
	return saved, err
}

// DeleteApplication soft-deletes an application that ReviseApplication returned, and its endpoints, whose ids it returns.
func (s *Store) DeleteApplication(ctx context.Context, tx *store.Tx, app model.Application) ([]id.ID, error) {
	return store.QueryAll(ctx, tx, pgx.RowTo[id.ID], `
		WITH hidden AS (UPDATE applications SET deleted_at = now() WHERE id = $1)
		UPDATE endpoints SET deleted_at = now(), credentials = NULL WHERE app_id = $1 AND deleted_at IS NULL RETURNING id`, app.ID)
}

// ListEndpointIDs lists an application's endpoints, deleted ones too.
func (s *Store) ListEndpointIDs(ctx context.Context, db store.Querier, app model.Application) ([]id.ID, error) {
	return store.QueryAll(ctx, db, pgx.RowTo[id.ID], `SELECT id FROM endpoints WHERE app_id = $1 ORDER BY id`, app.ID)
}
