package store

import (
	"context"
	"errors"
	"strconv"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgtype/zeronull"

	"github.com/surehook/surehook/internal/model/apperr"
)

// executor implements the methods that Pool and Tx share.
type executor struct {
	conn interface {
		Begin(ctx context.Context) (pgx.Tx, error)
		Exec(ctx context.Context, sql string, args ...any) (pgconn.CommandTag, error)
		Query(ctx context.Context, sql string, args ...any) (pgx.Rows, error)
		SendBatch(ctx context.Context, batch *pgx.Batch) pgx.BatchResults
	}
	behindPooler bool
}

// Exec runs a statement and returns the number of affected rows.
func (e *executor) Exec(ctx context.Context, sql string, args ...any) (int64, error) {
	tag, err := e.conn.Exec(ctx, sql, args...)
	return tag.RowsAffected(), classifyError(err)
}

// Send runs a batch in one round trip.
func (e *executor) Send(ctx context.Context, batch *pgx.Batch) error {
	if batch.Len() == 0 {
		return nil
	}
	return classifyError(e.conn.SendBatch(ctx, batch).Close())
}

func (e *executor) query(ctx context.Context, sql string, args ...any) (pgx.Rows, error) {
	return e.conn.Query(ctx, sql, args...)
}

// QueryAll returns every row of a query.
func QueryAll[T any](ctx context.Context, db Querier, scan pgx.RowToFunc[T], sql string, args ...any) ([]T, error) {
	rows, err := db.query(ctx, sql, args...)
	if err != nil {
		return nil, classifyError(err)
	}
	items, err := pgx.CollectRows(rows, scan)
	return items, classifyError(err)
}

// QueryAfter is QueryAll, run after the statements of batch and in the same round trip.
func QueryAfter[T any](ctx context.Context, db Querier, batch *pgx.Batch, scan pgx.RowToFunc[T], sql string, args ...any) (rows []T, err error) {
	batch.Queue(sql, args...).Query(Collect(&rows, scan))
	err = db.Send(ctx, batch)
	return rows, err
}

// QueryOne returns the first row of a query, or apperr.NotFound for resourceName.
func QueryOne[T any](ctx context.Context, db Querier, resourceName string, scan pgx.RowToFunc[T], sql string, args ...any) (T, error) {
	items, err := QueryAll(ctx, db, scan, sql, args...)
	if err == nil && len(items) == 0 {
		err = apperr.NewNotFound(resourceName)
	}
	if err != nil {
		var zero T
		return zero, err
	}
	return items[0], nil
}

// QueryValue returns the result of a query that always gives one row of one column.
func QueryValue[T any](ctx context.Context, db Querier, sql string, args ...any) (T, error) {
	value, err := QueryOne(ctx, db, "value", pgx.RowTo[T], sql, args...)
	if apperr.Is(err, apperr.NotFound) {
		err = errors.New("the query returned no rows")
	}
	return value, err
}

// Args collects the arguments of a dynamically built query.
type Args []any

// Add appends value and returns its placeholder.
func (a *Args) Add(value any) string {
	*a = append(*a, value)
	return "$" + strconv.Itoa(len(*a))
}

// NullTime lets a zero time be NULL, both as an argument and as a target of Scan.
func NullTime(t *time.Time) *zeronull.Timestamptz { return (*zeronull.Timestamptz)(t) }

// NullText lets an empty string be NULL, both as an argument and as a target of Scan.
func NullText(s *string) *zeronull.Text { return (*zeronull.Text)(s) }

// ForEachRow returns a callback for a queued query that scans each row into targets and then calls visit.
func ForEachRow(targets []any, visit func()) func(pgx.Rows) error {
	return func(rows pgx.Rows) error {
		_, err := pgx.ForEachRow(rows, targets, func() error { visit(); return nil })
		return err
	}
}

// Collect returns a callback for a queued query that appends its rows to items.
func Collect[T any](items *[]T, scan pgx.RowToFunc[T]) func(pgx.Rows) error {
	return func(rows pgx.Rows) (err error) {
		*items, err = pgx.AppendRows(*items, rows, scan)
		return err
	}
}

// RowToTargets returns a function that scans a row into the targets of a new T.
func RowToTargets[T any](listTargets func(*T) []any) pgx.RowToFunc[T] {
	return func(row pgx.CollectableRow) (item T, err error) {
		err = row.Scan(listTargets(&item)...)
		return item, err
	}
}
