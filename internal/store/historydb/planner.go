package historydb

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/surehook/surehook/internal/store"
)

// plannerSettingsSQL disables every plan except the index scan that a query is written for, because statistics misjudge new
// partitions and skewed endpoints. Unlike store.NewIndexScanBatch it keeps custom plans, which prune partitions.
const plannerSettingsSQL = `SELECT set_config('jit', 'off', true), set_config('max_parallel_workers_per_gather', '0', true),
	set_config('enable_seqscan', 'off', true), set_config('enable_sort', 'off', true), set_config('enable_incremental_sort', 'off', true),
	set_config('enable_hashjoin', 'off', true), set_config('enable_mergejoin', 'off', true), set_config('enable_memoize', 'off', true),
	set_config('enable_bitmapscan', $1::boolean::text, true), set_config('enable_indexscan', (NOT $1)::text, true)`

// queryByBTree returns the rows of a query that reads B-tree indexes in their order.
func queryByBTree[T any](ctx context.Context, db store.Querier, scan pgx.RowToFunc[T], sql string, args store.Args) ([]T, error) {
	return store.QueryAfter(ctx, db, newPlannerBatch(false), scan, sql, args...)
}

// queryByGIN returns the rows of a query that reads a GIN index.
func queryByGIN[T any](ctx context.Context, db store.Querier, scan pgx.RowToFunc[T], sql string, args store.Args) ([]T, error) {
	return store.QueryAfter(ctx, db, newPlannerBatch(true), scan, sql, args...)
}

func newPlannerBatch(byBitmap bool) *pgx.Batch {
	batch := &pgx.Batch{}
	batch.Queue(plannerSettingsSQL, byBitmap)
	return batch
}
