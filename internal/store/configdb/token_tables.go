package configdb

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/internal/model/id"
	"github.com/surehook/surehook/internal/store"
)

// TokenTable is a table of tenant credentials whose bearer token is stored as a hash.
type TokenTable[T any] struct {
	name, resourceName, roleColumn string
	// listFields returns pointers to the fields of listColumns.
	listFields func(*T) []any
	getID      func(T) id.ID
}

var APIKeys = TokenTable[model.APIKey]{
	name: "api_keys", resourceName: "API key", roleColumn: "kind", getID: func(k model.APIKey) id.ID { return k.ID },
	listFields: func(k *model.APIKey) []any {
		return []any{&k.ID, &k.Tenant, &k.Name, &k.Kind, store.NullTime(&k.ExpiresAt), store.NullTime(&k.RevokedAt)}
	},
}

var ConsoleLinks = TokenTable[model.ConsoleLink]{
	name: "console_links", resourceName: "console link", roleColumn: "role", getID: func(l model.ConsoleLink) id.ID { return l.ID },
	listFields: func(l *model.ConsoleLink) []any {
		return []any{&l.ID, &l.Tenant, &l.Name, &l.Role, store.NullTime(&l.ExpiresAt), store.NullTime(&l.RevokedAt)}
	},
}

func (t TokenTable[T]) listColumns() string {
	return `c.id, c.tenant_id, c.name, c.` + t.roleColumn + `, c.expires_at, c.revoked_at`
}

// CreateToken stores a credential of tenant under the hash of its token.
func (s *Store) CreateToken[T any](ctx context.Context, tx *store.Tx, table TokenTable[T], tenant id.ID, credential T, tokenHash []byte) (zero T, _ error) {
	if err := s.lockTenantShared(ctx, tx, tenant); err != nil {
		return zero, err
	}
	return store.QueryOne(ctx, tx, table.resourceName, store.RowToTargets(table.listFields), `
		INSERT INTO `+table.name+` AS c (id, tenant_id, name, `+table.roleColumn+`, expires_at, revoked_at, token_hash)
		VALUES ($1, $2, $3, $4, $5, $6, $7) RETURNING `+table.listColumns(), append(table.listFields(&credential), tokenHash)...)
}

// GetTokenByHash returns a credential and its tenant in any state.
func (s *Store) GetTokenByHash[T any](ctx context.Context, db store.Querier, table TokenTable[T], tokenHash []byte) (credential T, tenant model.Tenant, err error) {
	_, err = store.QueryOne(ctx, db, table.resourceName, scanInto(table.listFields(&credential), tenantTargets(&tenant)), `
		SELECT `+table.listColumns()+`, `+tenantColumns+` FROM `+table.name+` c JOIN tenants t ON t.id = c.tenant_id WHERE c.token_hash = $1`, tokenHash)
	return credential, tenant, err
}

// ListTokens lists a tenant's credentials, including revoked ones.
func (s *Store) ListTokens[T any](ctx context.Context, db store.Querier, table TokenTable[T], tenant id.ID, page model.PageRequest) (model.Page[T], error) {
	return store.PaginateByID(ctx, db, page, "id", table.getID, store.RowToTargets(table.listFields),
		`SELECT `+table.listColumns()+` FROM `+table.name+` c WHERE tenant_id = $1`, store.Args{tenant})
}

// RevokeToken revokes a credential of tenant. It returns false if that was already revoked.
func (s *Store) RevokeToken[T any](ctx context.Context, tx *store.Tx, table TokenTable[T], tenant, credential id.ID) (bool, error) {
	return store.QueryOne(ctx, tx, table.resourceName, pgx.RowTo[bool], `
		WITH revoked AS (UPDATE `+table.name+` SET revoked_at = now() WHERE tenant_id = $1 AND id = $2 AND revoked_at IS NULL RETURNING id)
		SELECT EXISTS (SELECT FROM revoked) FROM `+table.name+` WHERE tenant_id = $1 AND id = $2`, tenant, credential)
}
