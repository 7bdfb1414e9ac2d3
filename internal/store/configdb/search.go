package configdb

import (
	"context"
	"strings"

	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/internal/model/id"
	"github.com/surehook/surehook/internal/store"
)

// maxSubstringScanRows bounds the rows that a substring search reads. A prefix search uses an index.
const maxSubstringScanRows = `5000`

// buildPrefixCondition matches rows whose indexed expression text starts with $2.
func buildPrefixCondition(text string) string {
	return text + ` >= left(lower($2), 200) COLLATE "C" AND ` + text + ` < (left(lower($2), 200) || chr(1114111)) COLLATE "C"`
}

// buildFirstIDsArray returns an SQL array of the first $3 distinct ids from queries, in the order of the queries.
func buildFirstIDsArray(queries ...string) string {
	return `ARRAY(SELECT id FROM (SELECT id, row_number() OVER () AS n FROM ((` + strings.Join(queries, ` LIMIT $3) UNION ALL (`) + ` LIMIT $3)) matches) numbered
		GROUP BY id ORDER BY min(n) LIMIT $3)`
}

// SearchApplications finds a tenant's customers and sources by id, by uid or by a part of the name.
func (s *Store) SearchApplications(ctx context.Context, db store.Querier, tenant id.ID, text string, limit int) ([]model.Application, error) {
	const name, kinds = `lower(name) COLLATE "C"`, `kind IN ('customer', 'source')`
	byID, isID := id.Application.Parse(text)
	if !isID {
		byID, _ = id.Source.Parse(text)
	}
	return store.QueryByIndex(ctx, db, scanApplication, selectApplications(buildFirstIDsArray(
		`SELECT id FROM applications WHERE id = $4 AND kind <> 'operational'`,
		`SELECT id FROM applications WHERE tenant_id = $1 AND `+kinds+` AND uid = $2 AND deleted_at IS NULL`,
		`SELECT id FROM applications WHERE tenant_id = $1 AND kind <> 'operational' AND deleted_at IS NULL AND `+buildPrefixCondition(name)+` ORDER BY `+name,
		`SELECT id FROM (SELECT * FROM applications WHERE tenant_id = $1 AND `+kinds+` LIMIT `+maxSubstringScanRows+`) sample
			WHERE deleted_at IS NULL AND strpos(lower(concat_ws(' ', name, uid)), lower($2)) > 0`,
	)), tenant, text, limit, byID)
}

// SearchEndpoints finds a tenant's endpoints by id, by uid or by a part of the URL, which is given without its scheme.
func (s *Store) SearchEndpoints(ctx context.Context, db store.Querier, tenant id.ID, text string, limit int) ([]model.AppEndpoint, error) {
	const address = `left(lower(substr(url, strpos(url, '//') + 2)), 200) COLLATE "C"`
	byID, _ := id.Endpoint.Parse(text)
	return store.QueryByIndex(ctx, db, scanAppEndpoint, selectAppEndpoints(buildFirstIDsArray(
		`SELECT $4::uuid AS id`,
		`SELECT id FROM endpoints WHERE tenant_id = $1 AND uid = $2 AND url <> '' AND deleted_at IS NULL`,
		`SELECT id FROM endpoints WHERE tenant_id = $1 AND deleted_at IS NULL AND url <> '' AND `+buildPrefixCondition(address)+` ORDER BY `+address,
		`SELECT id FROM (SELECT * FROM endpoints WHERE tenant_id = $1 AND deleted_at IS NULL LIMIT `+maxSubstringScanRows+`) sample
			WHERE strpos(lower(url), lower($2)) > 0`,
	)), tenant, text, limit, byID)
}
