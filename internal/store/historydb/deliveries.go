package historydb

import (
	"context"
	"strconv"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/internal/model/id"
	"github.com/surehook/surehook/internal/store"
)

// countByStatus counts rows in the order of the fields of DeliveryCounts, which is the order of model.Status.
const countByStatus = `count(*) FILTER (WHERE status = ` + store.StatusSucceededSQL + `), count(*) FILTER (WHERE status = ` + store.StatusPendingSQL + `),
	count(*) FILTER (WHERE status = ` + store.StatusFailedSQL + `), count(*) FILTER (WHERE status = ` + store.StatusSendingSQL + `),
	count(*) FILTER (WHERE status = ` + store.StatusCanceledSQL + `)`

const progressColumns = `d.status, d.reason, d.due_at`

func progressTargets(p *model.DeliveryProgress) []any {
	return []any{&p.Status, &p.Reason, store.NullTime(&p.NextAttempt)}
}

// joinDelivery joins the delivery of message to endpoint as "d". Both are SQL expressions, and message is one of messages. One
// statement reads outcomes and pending, so a delivery that moves between them is seen exactly once.
func joinDelivery(endpoint, message string, messages []id.ID, args *store.Args) string {
	key := `endpoint_id = ` + endpoint + ` AND message_id = ` + message
	return `LATERAL (
		SELECT status, reason, NULL::timestamptz AS due_at FROM outcomes WHERE ` + key + ` AND ` + buildPruneCondition("message_id", messages, args) + `
		UNION ALL SELECT ` + store.WaitingStatusSQL + `, '', due_at FROM pending WHERE ` + key + ` AND ` + store.IsOriginalSQL + ` LIMIT 1) d`
}

// ListEndpointMessages lists the messages that were routed to endpoint. Call Aggregator.RollUp first to filter by status.
func (s *Store) ListEndpointMessages(ctx context.Context, db store.Querier, app model.Application, endpoint model.Endpoint, query model.DeliveryQuery, page model.PageRequest) (model.Page[model.EndpointMessage], error) {
	list := search[model.EndpointMessage]{
		period:      query.Period,
		getPosition: func(item model.EndpointMessage) position { return position{id: item.Message.ID} },
		sources:     append(s.listDeliverySources(endpoint, query.Status), s.listMessageSources(app, query.MessageFilter)...),
		readItems: func(ctx context.Context, db store.Querier, candidates []position, limit int) ([]model.EndpointMessage, error) {
			args, messages := store.Args{endpoint.ID, query.Status}, listIDs(candidates)
			sql := `SELECT ` + messageColumns + `, ` + progressColumns + ` FROM ` + unnestCandidates(candidates, &args) + `, ` +
				joinMessage(app, "c.id", messages, &args) + `, ` + joinDelivery("$1", "m.id", messages, &args) + `
				WHERE coalesce(d.status = $2, true) AND ` + buildFilterCondition(query.MessageFilter, &args) + limitCandidates(limit)
			return queryByBTree(ctx, db, store.RowToTargets(func(item *model.EndpointMessage) []any {
				return append(messageTargets(&item.Message), progressTargets(&item.DeliveryProgress)...)
			}), sql, args)
		},
	}
	if query.WithContent {
		list.fillItems = newPayloadFiller(s, app, func(item *model.EndpointMessage) *model.Message { return &item.Message })
	}
	return list.getPage(ctx, db, page)
}

// listDeliverySources returns sources of the messages whose delivery to endpoint has status, or any status if that is nil.
func (s *Store) listDeliverySources(endpoint model.Endpoint, status *model.Status) []candidateSource {
	rows := func(ctx context.Context, db store.Querier, remaining scanRange, n int) (scanResult, error) {
		args := store.Args{endpoint.ID}
		return s.scanCandidates(ctx, db, n, selectDeliveries("$1", status, remaining, n, &args), args)
	}
	// These two statuses have no index, because every delivery would have to maintain it.
	switch {
	case status != nil && *status == model.StatusSucceeded:
		return []candidateSource{rows, s.newEmptyHourSkipper(endpoint, "succeeded")}
	case status != nil && *status == model.StatusPending:
		return []candidateSource{rows, s.newEmptyHourSkipper(endpoint, "pending")}
	default:
		return []candidateSource{rows}
	}
}

// selectDeliveries returns a query for scanCandidates. endpoint is an SQL expression.
func selectDeliveries(endpoint string, status *model.Status, remaining scanRange, n int, args *store.Args) string {
	from := func(table, matches string) string {
		return `SELECT message_id, ` + noSecondID + `, ` + matches + ` FROM ` + table + ` WHERE endpoint_id = ` + endpoint + ` AND `
	}
	switch {
	case status == nil:
		along := remaining.buildScanClause("message_id", args) + ` LIMIT ` + strconv.Itoa(n)
		return `(` + from("pending", "true") + store.IsOriginalSQL + ` AND ` + along + `) UNION ALL (` + from("outcomes", "true") + along + `) ORDER BY 1` + remaining.Direction()
	case *status == model.StatusSucceeded:
		return from("outcomes", `status = `+store.StatusSucceededSQL) + remaining.buildScanClause("message_id", args)
	case *status == model.StatusPending:
		return from("pending", store.IsOriginalSQL+` AND attempts = 0`) + remaining.buildScanClause("message_id", args)
	case *status == model.StatusSending:
		return from("pending", "true") + `attempts > 0 AND ` + remaining.buildGroupScanClause("send_number", store.SendOriginalSQL, "message_id", args)
	default:
		return from("outcomes", "true") + `status <> ` + store.StatusSucceededSQL + ` AND ` + remaining.buildGroupScanClause("status", strconv.Itoa(int(*status)), "message_id", args)
	}
}

// newEmptyHourSkipper returns no candidates, but advances to the next hour in which the column count of endpoint_hourly_stats is
// positive.
func (s *Store) newEmptyHourSkipper(endpoint model.Endpoint, count string) candidateSource {
	return func(ctx context.Context, db store.Querier, remaining scanRange, _ int) (scanResult, error) {
		low, high := remaining.getBounds()
		hours, err := queryByBTree(ctx, db, pgx.RowTo[time.Time], `
			SELECT hour FROM endpoint_hourly_stats WHERE endpoint_id = $1 AND hour BETWEEN $2 AND $3 AND `+count+` > 0
			ORDER BY hour`+remaining.Direction()+` LIMIT 1`, store.Args{endpoint.ID, low.Time().Truncate(time.Hour), high.Time()})
		if len(hours) == 0 {
			return scanResult{exhausted: true}, err
		}
		begin := id.Floor(hours[0])
		if remaining.Descending {
			begin = id.Floor(hours[0].Add(time.Hour))
		}
		if remaining.precedes(remaining.after.id, begin) {
			return scanResult{lastScanned: position{id: begin}}, err
		}
		return scanResult{lastScanned: remaining.after}, err
	}
}

// ListDeliveries lists a message's deliveries by endpoint, deleted ones too.
func (s *Store) ListDeliveries(ctx context.Context, db store.Querier, message model.Message, page model.PageRequest) (model.Page[model.Delivery], error) {
	return search[model.Delivery]{
		getPosition: func(d model.Delivery) position { return position{id: d.Endpoint} },
		sources: []candidateSource{func(ctx context.Context, db store.Querier, remaining scanRange, n int) (scanResult, error) {
			args := store.Args{message.App}
			sql := `SELECT id, ` + noSecondID + `, true FROM endpoints WHERE ` + remaining.buildGroupScanClause("app_id", "$1", "id", &args)
			return s.scanCandidates(ctx, db, n, sql, args)
		}},
		readItems: func(ctx context.Context, db store.Querier, candidates []position, limit int) ([]model.Delivery, error) {
			args := store.Args{message.ID}
			sql := `SELECT c.id, ` + progressColumns + ` FROM ` + unnestCandidates(candidates, &args) + `, ` +
				joinDelivery("c.id", "$1", []id.ID{message.ID}, &args) + limitCandidates(limit)
			return queryByBTree(ctx, db, store.RowToTargets(func(d *model.Delivery) []any {
				return append([]any{&d.Endpoint}, progressTargets(&d.DeliveryProgress)...)
			}), sql, args)
		},
	}.getPage(ctx, db, page)
}
