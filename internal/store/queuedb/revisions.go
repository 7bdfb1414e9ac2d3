package queuedb

import (
	"maps"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/surehook/surehook/internal/lists"
	"github.com/surehook/surehook/internal/model/id"
	"github.com/surehook/surehook/internal/store"
)

// Revisions maps application ids to their configuration revisions.
type Revisions map[id.ID]int64

// NoRevision is the revision of an application that no longer exists.
const NoRevision = -1

// queueRefresh queues a query that updates the outdated entries of r. It returns no rows for current ones.
func (r Revisions) queueRefresh(batch *pgx.Batch) {
	apps := slices.Collect(maps.Keys(r))
	var app id.ID
	var revision int64
	batch.Queue(`
		SELECT id, actual FROM (
			SELECT known.id, known.revision, coalesce((
				SELECT version + (SELECT version FROM tenants WHERE id = tenant_id) FROM applications WHERE id = known.id), -1) AS actual
			FROM (SELECT unnest($1::uuid[]), unnest($2::bigint[])) known (id, revision) OFFSET 0) compared
		WHERE actual <> revision`, apps, lists.Map(apps, func(app id.ID) int64 { return r[app] }),
	).Query(store.ForEachRow([]any{&app, &revision}, func() { r[app] = revision }))
}
