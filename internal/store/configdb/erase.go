package configdb

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/internal/model/id"
	"github.com/surehook/surehook/internal/store"
)

// GetRemainingApplication returns one soft-deleted application inside scope, or a NotFound error if all are erased.
func (s *Store) GetRemainingApplication(ctx context.Context, db store.Querier, scope model.Scope) (model.Application, error) {
	args := store.Args{scope.Tenant}
	sql := `SELECT ` + applicationColumns + ` FROM applications a WHERE tenant_id = $1 AND deleted_at IS NOT NULL`
	if !scope.App.IsZero() {
		sql += ` AND id = ` + args.Add(scope.App)
	}
	return store.QueryOne(ctx, db, "application", scanApplication, sql+` ORDER BY kind, id LIMIT 1`, args...)
}

// EraseEndpoints removes the rows of a deleted application's endpoints.
func (s *Store) EraseEndpoints(ctx context.Context, tx *store.Tx, endpoints []id.ID) error {
	_, err := tx.Exec(ctx, `DELETE FROM endpoints WHERE id = ANY ($1)`, endpoints)
	return err
}

// EraseApplication removes the row of a deleted application, and those that refer to it.
func (s *Store) EraseApplication(ctx context.Context, tx *store.Tx, app id.ID) error {
	_, err := tx.Exec(ctx, `DELETE FROM applications WHERE id = $1 AND deleted_at IS NOT NULL`, app)
	return err
}

// EraseTenant removes up to limit of a deleted tenant's audit entries or idempotent responses. Once those are gone it
// removes the tenant's row and those that refer to it, and reports true.
func (s *Store) EraseTenant(ctx context.Context, tx *store.Tx, tenant id.ID, limit int) (bool, error) {
	for _, table := range []string{"audit_log", "idempotency_keys"} {
		erased, err := store.QueryByIndex(ctx, tx, pgx.RowTo[id.ID], `
			DELETE FROM `+table+` WHERE ctid = ANY (ARRAY(SELECT ctid FROM `+table+` WHERE tenant_id = $1 LIMIT $2)) RETURNING tenant_id`, tenant, limit)
		if err != nil || len(erased) == limit {
			return false, err
		}
	}
	_, err := tx.Exec(ctx, `DELETE FROM tenants WHERE id = $1 AND deleted_at IS NOT NULL`, tenant)
	return err == nil, err
}
