package historydb

import (
	"context"

	"github.com/surehook/surehook/internal/store"
)

// TryLockJob tries to lock a periodic job until tx ends, and reports whether it succeeded.
func (s *Store) TryLockJob(ctx context.Context, tx *store.Tx, jobName string) (bool, error) {
	return store.QueryValue[bool](ctx, tx, `SELECT pg_try_advisory_xact_lock($1, hashtext($2))`, store.LockMaintenance, jobName)
}
