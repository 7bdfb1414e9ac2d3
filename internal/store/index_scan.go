package store

import (
	"context"

	"github.com/jackc/pgx/v5"
)

// NewIndexScanBatch starts a batch that uses generic plans and index scans regardless of table statistics. The size of the
// queue's tables changes much faster than their statistics are updated.
func NewIndexScanBatch() *pgx.Batch {
	batch := &pgx.Batch{}
	batch.Queue(`SELECT set_config('plan_cache_mode', 'force_generic_plan', true), set_config('jit', 'off', true),
		set_config('enable_seqscan', 'off', true), set_config('enable_bitmapscan', 'off', true),
		set_config('enable_hashjoin', 'off', true), set_config('enable_mergejoin', 'off', true),
		set_config('enable_material', 'off', true), set_config('enable_sort', 'off', true)`)
	return batch
}

// QueryByIndex is QueryAll with the planner settings of NewIndexScanBatch.
func QueryByIndex[T any](ctx context.Context, db Querier, scan pgx.RowToFunc[T], sql string, args ...any) ([]T, error) {
	return QueryAfter(ctx, db, NewIndexScanBatch(), scan, sql, args...)
}

// ExecByIndex runs a statement with the planner settings of NewIndexScanBatch.
func ExecByIndex(ctx context.Context, db Querier, sql string, args ...any) error {
	batch := NewIndexScanBatch()
	batch.Queue(sql, args...)
	return db.Send(ctx, batch)
}
