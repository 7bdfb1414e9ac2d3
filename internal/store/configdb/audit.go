package configdb

import (
	"context"
	"time"

	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/internal/model/access"
	"github.com/surehook/surehook/internal/model/id"
	"github.com/surehook/surehook/internal/store"
)

var scanAuditEntry = store.RowToTargets(func(e *access.AuditEntry) []any {
	return []any{&e.ID, &e.Actor.Kind, &e.Actor.ID, &e.Actor.Name, &e.Action, &e.App, &e.Target}
})

// InsertAuditEntry records an action. app and target are formatted ids, and may be empty.
func (s *Store) InsertAuditEntry(ctx context.Context, db store.Querier, caller access.Caller, action, app, target string) error {
	_, err := db.Exec(ctx, `
		INSERT INTO audit_log (tenant_id, id, actor_kind, actor_id, actor_name, action, app, target) VALUES ($1, $2, $3, $4, $5, $6, $7, $8)`,
		caller.Scope.Tenant, s.clock.NewID(), caller.Actor.Kind, caller.Actor.ID, caller.Actor.Name, action, app, target)
	return err
}

// ListAuditEntries lists a tenant's entries within period.
func (s *Store) ListAuditEntries(ctx context.Context, db store.Querier, tenant id.ID, period model.Period, page model.PageRequest) (model.Page[access.AuditEntry], error) {
	from, below := store.IDRange(period)
	return store.PaginateByID(ctx, db, page, "id", func(e access.AuditEntry) id.ID { return e.ID }, scanAuditEntry, `
		SELECT id, actor_kind, actor_id, actor_name, action, app, target FROM audit_log
		WHERE tenant_id = $1 AND id >= $2 AND id < $3`, store.Args{tenant, from, below})
}

// DeleteExpiredAuditEntries removes every tenant's entries from before a time.
func (s *Store) DeleteExpiredAuditEntries(ctx context.Context, db store.Querier, before time.Time) error {
	return s.deleteInBatches(ctx, db, `
		DELETE FROM audit_log WHERE ctid = ANY (ARRAY(
			SELECT old.ctid FROM tenants t,
				LATERAL (SELECT ctid FROM audit_log WHERE tenant_id = t.id AND id < $2 ORDER BY id LIMIT $1 FOR UPDATE SKIP LOCKED) old
			LIMIT $1))`, id.Floor(before))
}
