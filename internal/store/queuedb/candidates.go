package queuedb

import (
	"context"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/internal/model/id"
	"github.com/surehook/surehook/internal/store"
)

// Candidate is a message that might be sent to an endpoint again, or for the first time.
type Candidate struct {
	// Message has what routing reads, but no payload.
	Message model.Message
	// Size is that of the payload.
	Size int
	// Erased is set if the payload is gone or has expired.
	Erased bool
	// Status is that of its delivery to the endpoint, or NoDelivery.
	Status model.Status
	// Scheduled is set if the message's deliverAt is in the future.
	Scheduled bool
	// LastClass is the status class of the latest attempt, if that was asked for and there is one.
	LastClass *int
}

// NoDelivery is the status of a Candidate that was never routed to the endpoint.
const NoDelivery model.Status = -1

// Waiting reports whether the delivery has yet to end.
func (c Candidate) Waiting() bool {
	return c.Status == model.StatusPending || c.Status == model.StatusSending
}

// CandidateQuery selects an endpoint's first Limit candidates in Span.
type CandidateQuery struct {
	Endpoint *model.Endpoint
	Span     model.IDRange
	// Retained is the id below which only deliveries that are waiting count.
	Retained id.ID
	Limit    int
	// Successes adds the deliveries that succeeded to those that failed or are waiting.
	Successes bool
	LastClass bool
}

// candidateColumns are read from the message "m", which may have been removed.
const candidateColumns = `coalesce(m.test, false), m.event_type, m.channels, m.tags, m.ordering_key, m.deliver_at,
		coalesce(m.deliver_at > now(), false), ` + store.PayloadSize + `, m.payload IS NULL OR coalesce(m.expires_at <= now(), false)`

var scanCandidate = store.RowToTargets(func(c *Candidate) []any {
	m := &c.Message
	return []any{&m.ID, (*int16)(&c.Status), &c.LastClass, &m.Test, store.NullText(&m.EventType), &m.Channels, &m.Tags,
		store.NullText(&m.OrderingKey), store.NullTime(&m.DeliverAt), &c.Scheduled, &c.Size, &c.Erased}
})

// ListDeliveryCandidates reads an endpoint's deliveries in the order of their messages. One statement reads both pending
// and outcomes, so a delivery that is moving between them is seen exactly once.
func (s *Store) ListDeliveryCandidates(ctx context.Context, db store.Querier, query CandidateQuery) ([]Candidate, error) {
	const retained = `endpoint_id = $2 AND message_id >= greatest($3::uuid, $6::uuid) AND message_id < $4`
	// BETWEEN and ORDER BY status force the index outcomes_unsuccessful.
	ended := `SELECT message_id, status FROM outcomes WHERE ` + retained + ` AND status BETWEEN ` + store.StatusFailedSQL + ` AND ` + store.StatusFailedSQL + ` ORDER BY status, message_id`
	if query.Successes {
		ended = `SELECT message_id, status FROM outcomes WHERE ` + retained + ` ORDER BY message_id`
	}
	lastClass := `NULL::smallint`
	if query.LastClass {
		lastClass = `(SELECT status_class FROM attempts WHERE message_id = d.message_id AND endpoint_id = $2 ORDER BY id DESC LIMIT 1)`
	}
	return s.queryCandidates(ctx, db, query, `
		WITH d (message_id, status) AS MATERIALIZED (
			(SELECT message_id, `+store.WaitingStatusSQL+` FROM pending
				WHERE endpoint_id = $2 AND message_id >= $3 AND message_id < $4 AND `+store.IsOriginalSQL+` ORDER BY message_id LIMIT $5)
			UNION ALL (`+ended+` LIMIT $5)
			ORDER BY 1 LIMIT $5)
		SELECT d.*, `+lastClass+`, `+candidateColumns+`
		FROM d LEFT JOIN LATERAL (SELECT * FROM messages WHERE app_id = $1 AND id = d.message_id LIMIT 1) m ON true`)
}

// ListMessageCandidates reads the messages of an endpoint's application in order, whether or not they were routed to it.
func (s *Store) ListMessageCandidates(ctx context.Context, db store.Querier, query CandidateQuery) ([]Candidate, error) {
	return s.queryCandidates(ctx, db, query, `
		SELECT m.id, coalesce(
			(SELECT status FROM outcomes WHERE endpoint_id = $2 AND message_id = m.id),
			(SELECT `+store.WaitingStatusSQL+` FROM pending WHERE endpoint_id = $2 AND message_id = m.id AND `+store.IsOriginalSQL+`), -1)::smallint,
			NULL::smallint, `+candidateColumns+`
		FROM messages m WHERE app_id = $1 AND id >= greatest($3::uuid, $6::uuid) AND id < $4 ORDER BY id LIMIT $5`)
}

func (s *Store) queryCandidates(ctx context.Context, db store.Querier, query CandidateQuery, sql string) ([]Candidate, error) {
	found, err := store.QueryByIndex(ctx, db, scanCandidate, sql, query.Endpoint.App, query.Endpoint.ID, query.Span.From, query.Span.Below, query.Limit, query.Retained)
	slices.SortFunc(found, func(a, b Candidate) int { return id.Compare(a.Message.ID, b.Message.ID) })
	return found, err
}

// WaitingCounts counts the pending rows that a replay would expedite.
type WaitingCounts struct {
	// Pending and Sending count the deliveries with those statuses, except those that wait for their deliverAt.
	Pending, Sending int64
	// Truncated is set if there may be rows that were not read.
	Truncated bool
}

// CountWaiting reads up to limit of an endpoint's pending rows within a span.
func (s *Store) CountWaiting(ctx context.Context, db store.Querier, endpoint *model.Endpoint, span model.IDRange, limit int) (counts WaitingCounts, err error) {
	// A future not_before comes from deliverAt or from a probe's Retry-After. Only deliverAt also delays started_at,
	// but a pause moves started_at back, so the message decides the remaining cases.
	const scheduled = `CASE WHEN not_before > now() THEN started_at > now()
		OR (SELECT deliver_at > now() FROM messages WHERE app_id = $5 AND id = p.message_id) IS TRUE ELSE false END`
	batch := store.NewIndexScanBatch()
	batch.Queue(`
		SELECT count(*) FILTER (WHERE `+store.IsOriginalSQL+` AND attempts = 0 AND NOT `+scheduled+`),
			count(*) FILTER (WHERE `+store.IsOriginalSQL+` AND attempts > 0), count(*) = $4
		FROM (SELECT message_id, send_number, attempts, not_before, started_at FROM pending
			WHERE endpoint_id = $1 AND message_id >= $2 AND message_id < $3 ORDER BY message_id LIMIT $4) p`,
		endpoint.ID, span.From, span.Below, limit, endpoint.App,
	).QueryRow(func(row pgx.Row) error { return row.Scan(&counts.Pending, &counts.Sending, &counts.Truncated) })
	err = db.Send(ctx, batch)
	return counts, err
}
