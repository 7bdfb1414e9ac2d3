package historydb

import (
	"context"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/surehook/surehook/internal/lists"
	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/internal/model/id"
	"github.com/surehook/surehook/internal/store"
)

// CountDeliveries counts an endpoint's deliveries of the messages accepted in a period. Call Aggregator.RollUp first.
func (s *Store) CountDeliveries(ctx context.Context, db store.Querier, endpoint model.Endpoint, period model.Period) (model.DeliveryCounts, error) {
	columns := []string{"succeeded", "pending", "failed", "sending", "canceled"}
	return countPeriod[model.DeliveryCounts](ctx, db, endpoint, period, columns, func(from, below id.ID, args *store.Args) string {
		within := `endpoint_id = $1 AND message_id >= ` + args.Add(from) + ` AND message_id < ` + args.Add(below)
		return `
			SELECT ` + countByStatus + `
			FROM (SELECT ` + store.WaitingStatusSQL + ` AS status FROM pending WHERE ` + store.IsOriginalSQL + ` AND ` + within + `
				UNION ALL SELECT status FROM outcomes WHERE ` + within + `) d`
	})
}

// CountAttempts counts the attempts that began in a period. Call Aggregator.RollUp first.
func (s *Store) CountAttempts(ctx context.Context, db store.Querier, endpoint model.Endpoint, period model.Period) (model.AttemptCounts, error) {
	columns := []string{"attempts_succeeded", "attempts_failed"}
	success := strconv.Itoa(successStatusClass)
	return countPeriod[model.AttemptCounts](ctx, db, endpoint, period, columns, func(from, below id.ID, args *store.Args) string {
		return `
			SELECT count(*) FILTER (WHERE status_class = ` + success + `), count(*) FILTER (WHERE status_class <> ` + success + `)
			FROM generate_series(0, ` + strconv.Itoa(maxStatusClass) + `) class, LATERAL (
				SELECT status_class FROM attempts WHERE endpoint_id = $1 AND status_class = class
					AND id >= ` + args.Add(from) + ` AND id < ` + args.Add(below) + ` AND message_id < ` + args.Add(getMessageIDBound(below)) + `
				ORDER BY id) a`
	})
}

// countPeriod sums columns of endpoint_hourly_stats over the whole hours of period. For the partial hours at either end it adds
// the query from countRows, which returns the same columns for endpoint $1.
func countPeriod[Counts any](ctx context.Context, db store.Querier, endpoint model.Endpoint, period model.Period, columns []string,
	countRows func(from, below id.ID, args *store.Args) string,
) (counts Counts, err error) {
	from, below := store.IDRange(period)
	firstHour, endHour := from.Time().Add(time.Hour-1).Truncate(time.Hour), below.Time().Truncate(time.Hour)
	edges := [][2]id.ID{{from, below}}
	if !firstHour.After(endHour) {
		edges = [][2]id.ID{{from, id.Floor(firstHour)}, {id.Floor(endHour), below}}
	}

	args := store.Args{endpoint.ID, firstHour, endHour}
	parts := `SELECT ` + strings.Join(columns, ", ") + ` FROM endpoint_hourly_stats WHERE endpoint_id = $1 AND hour >= $2 AND hour < $3`
	for _, edge := range edges {
		if edge[0] != edge[1] {
			parts += ` UNION ALL ` + countRows(edge[0], edge[1], &args)
		}
	}
	sums := lists.Map(columns, func(column string) string { return `coalesce(sum(` + column + `), 0)::bigint` })
	rows, err := queryByBTree(ctx, db, pgx.RowToStructByPos[Counts], `SELECT `+strings.Join(sums, ", ")+` FROM (`+parts+`) parts`, args)
	if err != nil {
		return counts, err
	}
	return rows[0], nil
}
