package store

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
)

// txSetupSQL starts every transaction. The idle timeout releases the locks of a frozen process. synchronous_commit is
// forced on, because 202 means durable. The transaction id is assigned before the first read, so that snapshots list
// a transaction that has read the configuration and not yet written.
const txSetupSQL = `SELECT pg_current_xact_id(), set_config('idle_in_transaction_session_timeout', '4s', true),
	CASE WHEN current_setting('synchronous_commit') = 'off' THEN set_config('synchronous_commit', 'on', true) END`

// Querier is a *Pool or a *Tx. Code that holds a Tx must use it for every query: a query on a Pool would miss the
// transaction's writes, and could deadlock waiting for a second connection.
type Querier interface {
	Exec(ctx context.Context, sql string, args ...any) (rowCount int64, err error)
	Send(ctx context.Context, batch *pgx.Batch) error
	RunTx(ctx context.Context, work func(tx *Tx) error) error
	RunPipelinedTx(ctx context.Context, opening *pgx.Batch, work func(tx *Tx, closing *pgx.Batch) error) error
	AfterCommit(action func())
	query(ctx context.Context, sql string, args ...any) (pgx.Rows, error)
}

// Pool is a connection pool. Each statement or batch that runs on it is its own transaction.
type Pool struct {
	executor
	pool *pgxpool.Pool
}

// Tx is a transaction or a savepoint. It is not safe for concurrent use.
type Tx struct {
	executor
	afterCommit []func()
}

// RunTx runs work in a transaction, which commits if work returns nil.
func (p *Pool) RunTx(ctx context.Context, work func(tx *Tx) error) error {
	begun, err := p.pool.BeginTx(ctx, pgx.TxOptions{BeginQuery: "BEGIN; " + txSetupSQL})
	if err != nil {
		return classifyError(err)
	}
	return p.runAndCommit(ctx, begun, work, p)
}

// RunTx runs work in a savepoint, which is rolled back if work returns an error.
func (tx *Tx) RunTx(ctx context.Context, work func(tx *Tx) error) error {
	begun, err := tx.conn.Begin(ctx)
	if err != nil {
		return classifyError(err)
	}
	return tx.runAndCommit(ctx, begun, work, tx)
}

func (e *executor) runAndCommit(ctx context.Context, begun pgx.Tx, work func(tx *Tx) error, parent Querier) error {
	defer func() { _ = begun.Rollback(ctx) }() // does nothing after a commit, and closes the connection if it fails
	tx := &Tx{conn: begun, behindPooler: e.behindPooler}
	if err := work(tx); err != nil {
		return err
	}
	if err := begun.Commit(ctx); err != nil {
		return classifyError(err)
	}
	tx.passActionsTo(parent)
	return nil
}

// RunPipelinedTx is RunTx in two round trips: BEGIN is sent with opening, and COMMIT with closing, which work fills.
// work must not call tx.RunTx.
func (p *Pool) RunPipelinedTx(ctx context.Context, opening *pgx.Batch, work func(tx *Tx, closing *pgx.Batch) error) error {
	conn, err := p.pool.Acquire(ctx)
	if err != nil {
		return classifyError(err)
	}
	defer conn.Release() // closes a connection that is still in a transaction, which rolls it back

	opening.QueuedQueries = append([]*pgx.QueuedQuery{{SQL: "BEGIN"}, {SQL: txSetupSQL}}, opening.QueuedQueries...)
	tx := &Tx{conn: conn, behindPooler: p.behindPooler}
	err = tx.RunPipelinedTx(ctx, opening, func(tx *Tx, closing *pgx.Batch) error {
		err := work(tx, closing)
		closing.Queue("COMMIT")
		return err
	})
	if err == nil {
		tx.passActionsTo(p)
	}
	return err
}

// RunPipelinedTx sends opening, calls work and sends closing, all in tx and without a savepoint.
func (tx *Tx) RunPipelinedTx(ctx context.Context, opening *pgx.Batch, work func(tx *Tx, closing *pgx.Batch) error) error {
	if err := tx.sendPrepared(ctx, opening); err != nil {
		return err
	}
	closing := &pgx.Batch{}
	if err := work(tx, closing); err != nil {
		return err
	}
	return tx.sendPrepared(ctx, closing)
}

// sendPrepared is Send with named statements, so that their plans are cached on a connection of Pools.Requests too.
func (tx *Tx) sendPrepared(ctx context.Context, batch *pgx.Batch) error {
	if begun, ok := tx.conn.(pgx.Tx); ok && !tx.behindPooler {
		for _, query := range batch.QueuedQueries {
			if _, err := begun.Prepare(ctx, query.SQL, query.SQL); err != nil {
				return classifyError(err)
			}
		}
	}
	return tx.Send(ctx, batch)
}

// AfterCommit runs action once the outermost transaction has committed. A rollback discards it.
func (tx *Tx) AfterCommit(action func()) { tx.afterCommit = append(tx.afterCommit, action) }

// AfterCommit runs action immediately, because earlier statements on a Pool have already committed.
func (*Pool) AfterCommit(action func()) { action() }

func (tx *Tx) passActionsTo(parent Querier) {
	for _, action := range tx.afterCommit {
		parent.AfterCommit(action)
	}
}

// SetIdleTimeout sets how long tx may wait between statements before Postgres ends it.
func (tx *Tx) SetIdleTimeout(ctx context.Context, timeout time.Duration) error {
	_, err := tx.Exec(ctx, `SELECT set_config('idle_in_transaction_session_timeout', $1::bigint::text, true)`, timeout.Milliseconds())
	return err
}
