package configdb

import (
	"context"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/surehook/surehook/internal/store"
)

// scanInto scans a joined row into the concatenation of targets.
func scanInto(targets ...[]any) pgx.RowToFunc[struct{}] {
	return func(row pgx.CollectableRow) (struct{}, error) {
		return struct{}{}, row.Scan(slices.Concat(targets...)...)
	}
}

// deleteInBatches repeats a DELETE statement, whose $1 is the batch size, until it deletes fewer rows than that.
func (s *Store) deleteInBatches(ctx context.Context, db store.Querier, sql string, args ...any) error {
	const batchSize = 2000
	for {
		if deleted, err := db.Exec(ctx, sql, append([]any{batchSize}, args...)...); err != nil || deleted < batchSize {
			return err
		}
	}
}
