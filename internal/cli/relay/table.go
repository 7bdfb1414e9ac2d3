package relay

import (
	"context"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgtype"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/internal/store"
	"github.com/surehook/surehook/sdk/outbox"
)

const (
	// batchPayloadBytes ends a batch early, to bound its memory and its request's duration.
	batchPayloadBytes = 4 << 20
	undefinedTable    = "42P01"
)

// table is the outbox in the tenant's database.
type table struct {
	pool *pgxpool.Pool
	name outbox.Table
}

// row is an outbox row. Its types can hold any value of the columns, so that scanning never fails.
type row struct {
	ID                       int64
	App, EventType, EventID  string
	ContentType, OrderingKey string
	Channels, Tags           []string
	DeliverAt                pgtype.Timestamptz
	// Payload is nil if PayloadBytes exceeds model.MaxPayloadBytes.
	Payload      []byte
	PayloadBytes int
}

func openTable(ctx context.Context, options Options) (*table, error) {
	config, err := pgxpool.ParseConfig(options.DatabaseURL)
	if err != nil {
		return nil, fmt.Errorf("read the outbox's URL: %w", err)
	}
	config.MaxConns = 2 // one for relaying and one for scrapes
	// A named statement might get lost behind PgBouncer.
	config.ConnConfig.DefaultQueryExecMode = pgx.QueryExecModeCacheDescribe
	config.ConnConfig.RuntimeParams["client_encoding"] = "UTF8"
	config.ConnConfig.RuntimeParams["application_name"] = "surehook relay"
	var pool *pgxpool.Pool
	store.RequireWritableServer(&config.ConnConfig.Config, func() { pool.Reset() })
	pool, err = pgxpool.NewWithConfig(ctx, config)
	if err != nil {
		return nil, err
	}
	t := &table{pool: pool, name: options.Table}
	if err := t.prepare(ctx, options.CreateTable); err != nil {
		pool.Close()
		return nil, err
	}
	return t, nil
}

func (t *table) prepare(ctx context.Context, create bool) error {
	ctx, cancel := context.WithTimeout(ctx, batchTimeout)
	defer cancel()
	// CREATE INDEX IF NOT EXISTS would wait for the tenant's transactions and block later ones, so check first.
	_, err := t.pool.Exec(ctx, t.name.Expand(`SELECT FROM {outbox}, {lease} LIMIT 0`))
	if pgErr, ok := errors.AsType[*pgconn.PgError](err); ok && pgErr.Code == undefinedTable {
		if !create {
			return fmt.Errorf("%s: add --create-table, or run the SQL that --print-schema prints", pgErr.Message)
		}
		// Without arguments, the statements go as one message and make one transaction.
		_, err = t.pool.Exec(ctx, `SELECT pg_advisory_xact_lock(hashtext('surehook outbox'));`+t.name.Schema())
	}
	if err == nil {
		_, _, err = t.readHead(ctx, 0)
	}
	if err != nil {
		return fmt.Errorf("open the outbox %s: %w", t.name, err)
	}
	return nil
}

// queryRow runs a single-row query. It forces index scans, because the outbox alternates between empty and very large.
func (t *table) queryRow(ctx context.Context, query string, targets ...any) error {
	batch := store.NewIndexScanBatch()
	batch.Queue(t.name.Expand(query)).QueryRow(func(row pgx.Row) error { return row.Scan(targets...) })
	if err := t.pool.SendBatch(ctx, batch).Close(); err != nil {
		return fmt.Errorf("read the outbox: %w", err)
	}
	return nil
}

const firstPendingRow = `FROM {outbox} WHERE refusal IS NULL ORDER BY id LIMIT 1`

func (t *table) hasPendingRows(ctx context.Context) (pending bool, err error) {
	err = t.queryRow(ctx, `SELECT (SELECT id `+firstPendingRow+`) IS NOT NULL`, &pending)
	return pending, err
}

// getBacklog returns the age of the first pending row, and the number of rows that are set aside.
func (t *table) getBacklog(ctx context.Context) (lagSeconds, setAside float64, err error) {
	err = t.queryRow(ctx, `
		SELECT greatest(0, date_part('epoch', clock_timestamp()) - (SELECT date_part('epoch', created_at) `+firstPendingRow+`)),
			(SELECT count(*) FROM {outbox} WHERE refusal IS NOT NULL)::float8`, &lagSeconds, &setAside)
	return lagSeconds, setAside, err
}

// readHead returns the first pending rows, and whether limit or batchPayloadBytes truncated them.
func (t *table) readHead(ctx context.Context, limit int) (rows []row, more bool, err error) {
	batch := store.NewIndexScanBatch()
	// Postgres knows a text's length without reading it.
	batch.Queue(t.name.Expand(`
		SELECT id, app, event_type, event_id, coalesce(content_type, ''), coalesce(ordering_key, ''),
			array_replace(channels, NULL, ''), array_replace(tags, NULL, ''), deliver_at, CASE WHEN size <= $2 THEN payload END, size
		FROM (
			SELECT *, octet_length(payload) AS size,
				sum(octet_length(payload)) OVER (ORDER BY id ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING) AS before
			FROM {outbox} WHERE refusal IS NULL ORDER BY id LIMIT $1) head
		WHERE coalesce(before, 0) < $3 ORDER BY id`), limit, model.MaxPayloadBytes, batchPayloadBytes,
	).Query(store.Collect(&rows, pgx.RowToStructByPos[row]))
	if err := t.pool.SendBatch(ctx, batch).Close(); err != nil {
		return nil, false, fmt.Errorf("read the outbox: %w", err)
	}
	bytes := 0
	for i := range rows {
		bytes += rows[i].PayloadBytes
	}
	return rows, len(rows) == limit || bytes >= batchPayloadBytes, nil
}

// recordResults deletes the accepted rows and sets aside the others. It also matches event_id, because the table may
// have been recreated with the same ids since the rows were read.
func (t *table) recordResults(ctx context.Context, results []rowResult) error {
	if len(results) == 0 {
		return nil
	}
	var ids []int64
	var eventIDs []string
	batch := store.NewIndexScanBatch()
	for _, result := range results {
		if result.outcome == setAside {
			batch.Queue(t.name.Expand(`UPDATE {outbox} SET refusal = $3 WHERE id = $1 AND event_id = $2`), result.row.ID, result.row.EventID, result.reason)
		} else {
			ids = append(ids, result.row.ID)
			eventIDs = append(eventIDs, result.row.EventID)
		}
	}
	// The LATERAL subquery forces the plan to iterate over the arrays instead of scanning the table.
	batch.Queue(t.name.Expand(`
		DELETE FROM {outbox} WHERE id = ANY (ARRAY(
			SELECT found.id FROM unnest($1::bigint[], $2::text[]) sent (id, event_id),
			LATERAL (SELECT id FROM {outbox} WHERE id = sent.id AND event_id = sent.event_id LIMIT 1) found))`), ids, eventIDs)
	if err := t.pool.SendBatch(ctx, batch).Close(); err != nil {
		return fmt.Errorf("update the outbox: %w", err)
	}
	return nil
}
