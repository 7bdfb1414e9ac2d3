package store

import "context"

// Lock names an advisory lock. All are held until the end of the transaction, so they work through a pooler.
type Lock int32

// The advisory locks. They are the first of Postgres's two keys.
const (
	LockMigrations Lock = 0x5348_0000 + iota
	LockPartitions
	LockEndpointLeases
	LockCounterDeltas
	// LockEndpoint, with a hash of the endpoint as the second key, guards moves between pending and outcomes.
	LockEndpoint
	LockMaintenance
	// LockErasure, with GetErasureLockKey as the second key, orders erasures and the recording of attempts.
	LockErasure
)

// LockSQL takes the Lock given as its argument.
const LockSQL = `SELECT pg_advisory_xact_lock($1, 0)`

// Lock acquires an advisory lock until the transaction ends.
func (tx *Tx) Lock(ctx context.Context, lock Lock) error {
	_, err := tx.Exec(ctx, LockSQL, lock)
	return err
}
