package configdb

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/internal/model/access"
	"github.com/surehook/surehook/internal/model/id"
	"github.com/surehook/surehook/internal/store"
)

// eventTypeColumns ends with the schemas, which are large and often not requested.
const eventTypeColumns = `name, description, archived, deprecated, feature_flags, group_name, created_at, updated_at, `

var scanEventType = store.RowToTargets(func(t *model.EventType) []any {
	return []any{&t.Name, &t.Description, &t.Archived, &t.Deprecated, &t.FeatureFlags, &t.GroupName, &t.CreatedAt, &t.UpdatedAt, &t.Schemas}
})

// buildVisibilityCondition matches the event types that caller can see. A caller who is confined to an application sees a type
// with feature flags only if it has one of them.
func buildVisibilityCondition(caller access.Caller, args *store.Args) string {
	condition := `tenant_id = ` + args.Add(caller.Scope.Tenant)
	if !caller.Scope.App.IsZero() {
		condition += ` AND (coalesce(cardinality(feature_flags), 0) = 0 OR feature_flags && ` + args.Add(caller.FeatureFlags) + `)`
	}
	return condition
}

// GetEventType returns an event type that the caller can see, archived or not.
func (s *Store) GetEventType(ctx context.Context, db store.Querier, caller access.Caller, name string) (model.EventType, error) {
	if model.CheckName(name) != nil {
		name = "" // matches nothing, and contains no bytes that Postgres rejects
	}
	args := store.Args{name}
	sql := `SELECT ` + eventTypeColumns + `schemas FROM event_types WHERE name = $1 AND ` + buildVisibilityCondition(caller, &args)
	return store.QueryOne(ctx, db, "event type", scanEventType, sql, args...)
}

// EventTypeFilter selects the rows and columns of ListEventTypes.
type EventTypeFilter struct {
	WithArchived  bool
	ExcludeActive bool
	WithSchemas   bool
}

// ListEventTypes lists the event types that the caller can see, by name.
func (s *Store) ListEventTypes(ctx context.Context, db store.Querier, caller access.Caller, filter EventTypeFilter, page model.PageRequest) (model.Page[model.EventType], error) {
	getKey := func(t model.EventType) []byte { return []byte(t.Name) }
	return store.PaginateQuery(ctx, db, page, getKey, scanEventType, func(seek store.Seek) (string, store.Args, error) {
		args := store.Args{filter.WithSchemas, filter.WithArchived, seek.Limit}
		sql := `SELECT ` + eventTypeColumns + `CASE WHEN $1 THEN schemas END FROM event_types WHERE ($2 OR NOT archived) AND ` + buildVisibilityCondition(caller, &args)
		if filter.ExcludeActive {
			sql += ` AND archived`
		}
		if seek.Key != nil {
			if model.CheckName(string(seek.Key)) != nil {
				return "", nil, store.NewInvalidCursorError()
			}
			sql += ` AND name` + seek.Comparator() + args.Add(string(seek.Key))
		}
		return sql + ` ORDER BY name` + seek.Direction() + ` LIMIT $3`, args, nil
	})
}

// ListActiveEventTypes returns those of the names that the caller can see and that are not archived.
func (s *Store) ListActiveEventTypes(ctx context.Context, db store.Querier, caller access.Caller, names []string) ([]string, error) {
	args := store.Args{names}
	sql := `SELECT name FROM event_types WHERE name = ANY ($1) AND NOT archived AND ` + buildVisibilityCondition(caller, &args)
	return store.QueryAll(ctx, db, pgx.RowTo[string], sql, args...)
}

// GetCatalog returns all of a tenant's event types, by name.
func (s *Store) GetCatalog(ctx context.Context, db store.Querier, tenant id.ID) ([]model.EventType, error) {
	return store.QueryAll(ctx, db, scanEventType, `SELECT `+eventTypeColumns+`schemas FROM event_types WHERE tenant_id = $1 ORDER BY name`, tenant)
}

// SaveEventTypes creates or replaces event types, and returns them with their times.
func (s *Store) SaveEventTypes(ctx context.Context, tx *store.Tx, tenant id.ID, eventTypes ...model.EventType) (saved []model.EventType, err error) {
	batch := &pgx.Batch{}
	for _, t := range eventTypes {
		batch.Queue(`
			INSERT INTO event_types (tenant_id, name, description, archived, deprecated, schemas, feature_flags, group_name)
			VALUES ($1, $2, $3, $4, $5, $6, $7, $8)
			ON CONFLICT (tenant_id, name) DO UPDATE SET (description, archived, deprecated, schemas, feature_flags, group_name, updated_at)
				= ($3, $4, $5, $6, $7, $8, now())
			RETURNING created_at, updated_at`,
			tenant, t.Name, t.Description, t.Archived, t.Deprecated, t.Schemas, t.FeatureFlags, t.GroupName,
		).Query(store.ForEachRow([]any{&t.CreatedAt, &t.UpdatedAt}, func() { saved = append(saved, t) }))
	}
	err = tx.Send(ctx, batch)
	return saved, err
}

func (s *Store) DeleteEventType(ctx context.Context, tx *store.Tx, tenant id.ID, name string) error {
	_, err := tx.Exec(ctx, `DELETE FROM event_types WHERE tenant_id = $1 AND name = $2`, tenant, name)
	return err
}

// CatalogSize is the number of a tenant's event types and the total size of their schemas.
type CatalogSize struct {
	Types       int
	SchemaBytes int
}

// GetCatalogSize measures a tenant's catalog, archived types included.
func (s *Store) GetCatalogSize(ctx context.Context, db store.Querier, tenant id.ID) (CatalogSize, error) {
	return store.QueryOne(ctx, db, "catalog", pgx.RowToStructByPos[CatalogSize], `
		SELECT count(*), coalesce(sum(octet_length(schemas)), 0) FROM event_types WHERE tenant_id = $1`, tenant)
}
