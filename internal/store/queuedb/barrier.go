package queuedb

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/surehook/surehook/internal/store"
)

// barrierTimeout exceeds the duration of any of Surehook's transactions. It ends the wait for a foreign transaction,
// and for a barrier restored from another cluster, where its transaction id means nothing.
const barrierTimeout = 10 * time.Minute

// Barrier waits for the transactions that may have read the configuration before a change. It is stored in a task's state.
type Barrier struct {
	// TransactionID is greater than the id of each of those transactions. It is zero until the first check.
	TransactionID int64
	CreatedAt     time.Time
	Passed        bool
}

// CheckBarrier reports whether all transactions that were open at its first call with this barrier have ended.
//
// A snapshot lists the running transactions of every role, but only those with an id, so store.Tx assigns one at BEGIN.
// Backups have none. Transactions in other databases are excluded by their locks.
func (s *Store) CheckBarrier(ctx context.Context, tx *store.Tx, barrier *Barrier) (passed bool, err error) {
	if barrier.Passed {
		return true, nil
	}
	if barrier.TransactionID == 0 {
		// The caller's own id may predate the change. Committing a new one also moves the snapshot's xmax past it.
		*barrier, err = store.QueryOne(ctx, s.pools.Delivery, "transaction id", pgx.RowToStructByPos[Barrier],
			`SELECT pg_current_xact_id()::text::bigint, now(), false`)
		if err != nil {
			return false, err
		}
	}
	barrier.Passed, err = store.QueryValue[bool](ctx, tx, `
		WITH locks AS MATERIALIZED (SELECT transactionid, virtualtransaction, database, granted FROM pg_locks)
		SELECT clock_timestamp() > $2::timestamptz + $3::interval OR NOT EXISTS (
			SELECT FROM pg_snapshot_xip(pg_current_snapshot()) running (id)
			JOIN locks own ON own.transactionid = running.id::xid AND own.granted
			WHERE running.id::text::bigint < $1 AND own.virtualtransaction IN (
				SELECT virtualtransaction FROM locks WHERE database = (SELECT oid FROM pg_database WHERE datname = current_database())))`,
		barrier.TransactionID, barrier.CreatedAt, barrierTimeout)
	return barrier.Passed, err
}
