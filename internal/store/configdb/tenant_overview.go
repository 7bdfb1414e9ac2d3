package configdb

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/internal/model/id"
	"github.com/surehook/surehook/internal/store"
)

// The queries in this file span a tenant's applications. Their cost is independent of the number of applications.

var scanAppEndpoint = store.RowToTargets(func(e *model.AppEndpoint) []any {
	return append(applicationTargets(&e.App), endpointTargets(&e.Endpoint)...)
})

// selectAppEndpoints selects tenant $1's undeleted endpoints whose ids are in the SQL array ids, in that order.
func selectAppEndpoints(ids string) string {
	return `SELECT ` + applicationColumns + `, ` + endpointColumns + ` FROM unnest(` + ids + `) WITH ORDINALITY requested (id, n),
		LATERAL (SELECT * FROM endpoints WHERE id = requested.id LIMIT 1) e, LATERAL (SELECT * FROM applications WHERE id = e.app_id LIMIT 1) a
		WHERE e.tenant_id = $1 AND e.deleted_at IS NULL ORDER BY requested.n`
}

// ListAppEndpoints returns the given endpoints, except deleted ones and those of other tenants.
func (s *Store) ListAppEndpoints(ctx context.Context, db store.Querier, tenant id.ID, endpoints []id.ID) ([]model.AppEndpoint, error) {
	return store.QueryAll(ctx, db, scanAppEndpoint, selectAppEndpoints(`$2::uuid[]`), tenant, endpoints)
}

// isUnhealthySQL is the condition of the index endpoints_unhealthy.
const isUnhealthySQL = `deleted_at IS NULL AND (disabled_reason IN ('gone', 'failing') OR disabled_reason = '' AND failing_since IS NOT NULL)`

// ListUnhealthyEndpoints lists a tenant's endpoints that are failing, or that Surehook has disabled.
func (s *Store) ListUnhealthyEndpoints(ctx context.Context, db store.Querier, tenant id.ID, page model.PageRequest) (model.Page[model.AppEndpoint], error) {
	return store.Paginate(page, func(e model.AppEndpoint) []byte { return e.Endpoint.ID[:] }, func(seek store.Seek) ([]model.AppEndpoint, error) {
		args := store.Args{tenant}
		rest, err := seek.ByID("id", &args)
		if err != nil {
			return nil, err
		}
		return store.QueryByIndex(ctx, db, scanAppEndpoint, selectAppEndpoints(`ARRAY(SELECT id FROM endpoints WHERE tenant_id = $1 AND `+isUnhealthySQL+rest+`)`), args...)
	})
}

const maxCountedEndpoints = 500

// CountEndpointsByApplication counts the endpoints of each of these applications, in the order given.
func (s *Store) CountEndpointsByApplication(ctx context.Context, db store.Querier, tenant id.ID, apps []id.ID) ([]model.EndpointCount, error) {
	return store.QueryByIndex(ctx, db, pgx.RowToStructByPos[model.EndpointCount], `
		SELECT c.* FROM unnest($2::uuid[]) WITH ORDINALITY requested (id, n), LATERAL (
			SELECT count(*) FILTER (WHERE deleted_at IS NULL), count(*) FILTER (WHERE `+isUnhealthySQL+`), count(*) = $3
			FROM (SELECT * FROM endpoints WHERE app_id = requested.id LIMIT $3) e WHERE tenant_id = $1) c
		ORDER BY requested.n`, tenant, apps, maxCountedEndpoints)
}

// GetApplicationsByID returns the given applications, except deleted ones and those of other tenants.
func (s *Store) GetApplicationsByID(ctx context.Context, db store.Querier, tenant id.ID, apps []id.ID) ([]model.Application, error) {
	return store.QueryByIndex(ctx, db, scanApplication, selectApplications(`$2::uuid[]`), tenant, apps)
}

func selectApplications(ids string) string {
	return `SELECT ` + applicationColumns + ` FROM unnest(` + ids + `) WITH ORDINALITY requested (id, n),
		LATERAL (SELECT * FROM applications WHERE id = requested.id LIMIT 1) a WHERE a.tenant_id = $1 AND a.deleted_at IS NULL ORDER BY requested.n`
}
