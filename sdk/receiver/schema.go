package receiver

import (
	"context"
	"log/slog"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"
	"github.com/riverqueue/river/rivermigrate"
)

// An event's row alone decides whether it is done. Its River job says when to try
// it next, and may run any number of times.
const createTables = `
	CREATE TABLE {schema}.events (
		key         text COLLATE "C" PRIMARY KEY,
		webhook_id  text COLLATE "C" NOT NULL UNIQUE,
		body        bytea, -- dropped when the event is done
		unsigned    json NOT NULL,
		received_at timestamptz NOT NULL DEFAULT now(),
		done_at     timestamptz
	);
	-- Partial, so that no plan looks for one key by scanning the whole backlog.
	CREATE INDEX ON {schema}.events (done_at) WHERE done_at IS NOT NULL;
	CREATE TABLE {schema}.versions (
		entity  text COLLATE "C" PRIMARY KEY,
		version bigint NOT NULL
	)`

const (
	purgeInterval  = time.Hour
	purgeBatchSize = 5000
)

func expandSchema(schema, query string) string {
	return strings.ReplaceAll(query, "{schema}", pgx.Identifier{schema}.Sanitize())
}

func (r *Receiver) expandSQL(query string) string { return expandSchema(r.config.Schema, query) }

// migrate runs no DDL if the schema is current, so a role without DDL privileges can use existing tables.
func (r *Receiver) migrate(ctx context.Context) error {
	// River's migrations use their own transactions, so a separate connection holds the lock. It is removed from the pool so
	// that waiting callers cannot exhaust the pool.
	pooled, err := r.pool.Acquire(ctx)
	if err != nil {
		return err
	}
	conn := pooled.Hijack()
	defer conn.Close(ctx)

	return pgx.BeginTxFunc(ctx, conn, pgx.TxOptions{IsoLevel: pgx.ReadCommitted}, func(tx pgx.Tx) error {
		if _, err := tx.Exec(ctx, `SELECT pg_advisory_xact_lock(hashtext('surehook receiver'), hashtext($1))`, r.config.Schema); err != nil {
			return err
		}
		var hasSchema, hasTables bool
		err := tx.QueryRow(ctx, `
			SELECT EXISTS (SELECT FROM pg_namespace WHERE nspname = $1),
			       EXISTS (SELECT FROM pg_tables WHERE schemaname = $1 AND tablename = 'events')`,
			r.config.Schema).Scan(&hasSchema, &hasTables)
		if err != nil {
			return err
		}
		if !hasSchema {
			if _, err := r.pool.Exec(ctx, r.expandSQL(`CREATE SCHEMA {schema}`)); err != nil {
				return err
			}
		}
		migrator, err := rivermigrate.New(riverpgxv5.New(r.pool), &rivermigrate.Config{
			Schema: r.config.Schema,
			Logger: slog.New(slog.DiscardHandler),
		})
		if err != nil {
			return err
		}
		if _, err := migrator.Migrate(ctx, rivermigrate.DirectionUp, nil); err != nil || hasTables {
			return err
		}
		_, err = tx.Exec(ctx, r.expandSQL(createTables))
		return err
	})
}

// deleteExpiredEvents deletes the events that were done more than KeepKeys ago.
func (r *Receiver) deleteExpiredEvents(ctx context.Context) error {
	for {
		tag, err := r.pool.Exec(ctx, r.expandSQL(`
			DELETE FROM {schema}.events WHERE key = ANY (ARRAY (
				SELECT key FROM {schema}.events WHERE done_at < now() - make_interval(secs => $1)
				LIMIT $2 FOR UPDATE SKIP LOCKED))`), r.config.KeepKeys.Seconds(), purgeBatchSize)
		if err != nil {
			return err
		}
		if tag.RowsAffected() < purgeBatchSize {
			break
		}
	}
	// A job can fail although its event is done, for example if the acknowledgment of its commit is lost.
	_, err := r.pool.Exec(ctx, r.expandSQL(`
		DELETE FROM {schema}.river_job job WHERE `+jobIsDead+` AND NOT EXISTS (
			SELECT FROM {schema}.events WHERE key = job.args->>'key' AND done_at IS NULL)`))
	return err
}
