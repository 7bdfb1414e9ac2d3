package queuedb

import (
	"time"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/surehook/surehook/internal/lists"
)

// timeColumn maps rows to an array of times for unnest. A zero time is NULL.
func timeColumn[Row any](rows []Row, getTime func(Row) time.Time) []pgtype.Timestamptz {
	return lists.Map(rows, func(row Row) pgtype.Timestamptz {
		at := getTime(row)
		return pgtype.Timestamptz{Time: at, Valid: !at.IsZero()}
	})
}
