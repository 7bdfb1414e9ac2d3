package configdb

import (
	"context"

	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/internal/model/apperr"
	"github.com/surehook/surehook/internal/model/id"
	"github.com/surehook/surehook/internal/store"
)

// SaveIdempotentResponse encrypts and stores response under an idempotency key that tx has claimed. The row is erased with owner,
// whose App may be zero. It returns a NotFound error if the tenant has been deleted.
func (s *Store) SaveIdempotentResponse(ctx context.Context, tx *store.Tx, request model.Idempotency, owner model.Scope, response []byte) error {
	rowCount, err := tx.Exec(ctx, `
		UPDATE idempotency_keys SET response = $2, tenant_id = $3, app_id = nullif($4::uuid, $5::uuid)
		WHERE key = $1 AND EXISTS (SELECT FROM tenants WHERE id = $3 AND deleted_at IS NULL)`,
		id.ID(request.Key), s.keys.Encrypt(response, request.Key[:]), owner.Tenant, owner.App, id.ID{})
	if err == nil && rowCount == 0 {
		return apperr.NewNotFound("tenant")
	}
	return err
}
