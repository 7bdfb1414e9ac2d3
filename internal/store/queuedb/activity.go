package queuedb

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/surehook/surehook/internal/model/id"
	"github.com/surehook/surehook/internal/store"
)

// FilterBacklogged returns the endpoints that have pending rows.
func (s *Store) FilterBacklogged(ctx context.Context, db store.Querier, endpoints []id.ID) ([]id.ID, error) {
	return s.filterEndpoints(ctx, db, endpoints, `SELECT true FROM pending WHERE endpoint_id = e.id`)
}

// FilterLeased returns the endpoints that a worker has leased. A worker keeps a lease until it has recorded every attempt.
func (s *Store) FilterLeased(ctx context.Context, db store.Querier, endpoints []id.ID) ([]id.ID, error) {
	return s.filterEndpoints(ctx, db, endpoints, `SELECT worker_id IS NOT NULL FROM endpoint_leases WHERE endpoint_id = e.id`)
}

func (s *Store) filterEndpoints(ctx context.Context, db store.Querier, endpoints []id.ID, test string) ([]id.ID, error) {
	return store.QueryByIndex(ctx, db, pgx.RowTo[id.ID], `SELECT id FROM unnest($1::uuid[]) e (id) WHERE (`+test+` LIMIT 1)`, endpoints)
}
