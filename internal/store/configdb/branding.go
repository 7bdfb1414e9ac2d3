package configdb

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/internal/model/id"
	"github.com/surehook/surehook/internal/store"
)

func (s *Store) GetBranding(ctx context.Context, db store.Querier, tenant id.ID) (b model.Branding, err error) {
	_, err = store.QueryAll(ctx, db, scanInto([]any{&b.DisplayName, &b.Color, &b.Logo.MediaType, &b.Logo.Content, &b.EmbedOrigins}),
		`SELECT display_name, color, logo_type, logo, embed_origins FROM brandings WHERE tenant_id = $1`, tenant)
	return b, err
}

// SaveBranding stores the branding of a tenant that ReviseTenant returned.
func (s *Store) SaveBranding(ctx context.Context, tx *store.Tx, tenant id.ID, b model.Branding) error {
	_, err := tx.Exec(ctx, `
		INSERT INTO brandings (tenant_id, display_name, color, logo_type, logo, embed_origins) VALUES ($1, $2, $3, $4, $5, $6)
		ON CONFLICT (tenant_id) DO UPDATE SET (display_name, color, logo_type, logo, embed_origins) = ($2, $3, $4, $5, $6)`,
		tenant, b.DisplayName, b.Color, b.Logo.MediaType, b.Logo.Content, b.EmbedOrigins)
	return err
}

// BrandingSummary is what an application's pages show of its tenant.
type BrandingSummary struct {
	Tenant      id.ID
	Name        string
	Environment model.Environment
	Color       string
	// LogoVersion changes with the logo, and is empty if there is none.
	LogoVersion  string
	EmbedOrigins []string
}

// GetBrandingSummary returns the branding of an application's tenant. The application may have been deleted.
func (s *Store) GetBrandingSummary(ctx context.Context, db store.Querier, app id.ID) (BrandingSummary, error) {
	return store.QueryOne(ctx, db, "application", pgx.RowToStructByPos[BrandingSummary], `
		SELECT t.id, coalesce(nullif(b.display_name, ''), t.name), t.environment, coalesce(b.color, ''), coalesce(b.logo_version, ''), b.embed_origins
		FROM applications a JOIN tenants t ON t.id = a.tenant_id LEFT JOIN brandings b ON b.tenant_id = t.id
		WHERE a.id = $1 AND t.deleted_at IS NULL`, app)
}

// GetLogo returns a tenant's logo if version is its current version.
func (s *Store) GetLogo(ctx context.Context, db store.Querier, tenant id.ID, version string) (model.Image, error) {
	return store.QueryOne(ctx, db, "logo", pgx.RowToStructByPos[model.Image],
		`SELECT logo_type, logo FROM brandings WHERE tenant_id = $1 AND logo_version = $2`, tenant, version)
}
