package queuedb

import (
	"context"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/surehook/surehook/internal/lists"
	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/internal/model/id"
	"github.com/surehook/surehook/internal/store"
)

// maxReservationBackdate lets a reservation start in the past, so that the query's latency does not lower the rate.
const maxReservationBackdate = 50 * time.Millisecond

const pendingColumns = `p.endpoint_id, p.message_id, p.send_number, p.queue_class, p.due_at, p.seq, p.started_at, p.size, p.attempts, p.manual, p.order_key`

func getPendingFields(p *model.PendingSend) []any {
	return []any{&p.Endpoint, &p.Message, (*int64)(&p.SendNumber), (*int16)(&p.Class), &p.Due, &p.Seq, &p.StartedAt,
		&p.Size, &p.Attempts, &p.Manual, &p.OrderKey}
}

// FetchPending runs the queries of fetch in one round trip, and stores their results in it.
func (s *Store) FetchPending(ctx context.Context, fetch *model.Fetch) error {
	batch := store.NewIndexScanBatch()
	queueScans(batch, fetch.Scans)
	queueKeyHeads(batch, fetch.KeyHeads)
	queueProbes(batch, fetch.Probes)
	queueRateReservations(batch, fetch.RateReservations)
	// Last, so that a row that was accepted after a configuration change is never returned with the previous revision.
	Revisions(fetch.Revisions).queueRefresh(batch)
	batch.Queue(`SELECT clock_timestamp()`).QueryRow(func(row pgx.Row) error { return row.Scan(&fetch.Now) })
	return s.pools.Delivery.Send(ctx, batch)
}

// collectPendingRows reads rows that consist of a query's ordinal and pendingColumns.
func collectPendingRows(getRows func(queryIndex int) *[]model.PendingSend) func(pgx.Rows) error {
	var ordinal int
	var p model.PendingSend
	return store.ForEachRow(append([]any{&ordinal}, getPendingFields(&p)...), func() {
		list := getRows(ordinal - 1)
		*list = append(*list, p)
	})
}

func queueScans(batch *pgx.Batch, scans []*model.Scan) {
	if len(scans) == 0 {
		return
	}
	batch.Queue(`
		SELECT r.n, found.*
		FROM unnest($1::uuid[], $2::smallint[], $3::timestamptz[], $4::bigint[], $5::integer[])
			WITH ORDINALITY r (endpoint_id, queue_class, due_at, seq, row_limit, n),
		LATERAL (
			SELECT `+pendingColumns+` FROM pending p
			WHERE p.endpoint_id = r.endpoint_id AND p.queue_class = r.queue_class AND (p.due_at, p.seq) >= (r.due_at, r.seq)
			ORDER BY p.due_at, p.seq LIMIT r.row_limit) found`,
		lists.Map(scans, func(s *model.Scan) id.ID { return s.Endpoint }),
		lists.Map(scans, func(s *model.Scan) int16 { return int16(s.Class) }),
		lists.Map(scans, func(s *model.Scan) time.Time { return s.From.Due }),
		lists.Map(scans, func(s *model.Scan) int64 { return s.From.Seq }),
		lists.Map(scans, func(s *model.Scan) int32 { return int32(s.Limit) }),
	).Query(collectPendingRows(func(i int) *[]model.PendingSend { return &scans[i].Rows }))
}

func queueKeyHeads(batch *pgx.Batch, heads []*model.KeyHead) {
	if len(heads) == 0 {
		return
	}
	batch.Queue(`
		SELECT r.n, found.*
		FROM unnest($1::uuid[], $2::text[], $3::bigint[]) WITH ORDINALITY r (endpoint_id, order_key, min_seq, n),
		LATERAL (
			SELECT `+pendingColumns+` FROM pending p WHERE p.endpoint_id = r.endpoint_id AND p.order_key = r.order_key AND p.seq >= r.min_seq
			ORDER BY p.seq FETCH FIRST 1 ROW WITH TIES) found`,
		lists.Map(heads, func(h *model.KeyHead) id.ID { return h.Endpoint }),
		lists.Map(heads, func(h *model.KeyHead) string { return h.Key }),
		lists.Map(heads, func(h *model.KeyHead) int64 { return h.MinSeq }),
	).Query(collectPendingRows(func(i int) *[]model.PendingSend { return &heads[i].Rows }))
}

func queueProbes(batch *pgx.Batch, probes []*model.ProbeQuery) {
	const (
		eligible = `p.queue_class <> ` + store.ClassManualSQL + ` AND coalesce(p.not_before <= now(), true) AND (p.order_key IS NULL OR (
			SELECT true FROM pending earlier WHERE earlier.endpoint_id = p.endpoint_id AND earlier.order_key = p.order_key
				AND earlier.seq < p.seq ORDER BY earlier.seq DESC LIMIT 1) IS NULL)
			AND (SELECT true FROM pending resend WHERE resend.endpoint_id = p.endpoint_id AND resend.message_id = p.message_id
				AND resend.send_number > ` + store.SendReplaySQL + ` LIMIT 1) IS NULL`
		from = ` FROM pending p WHERE p.endpoint_id = $1 AND p.message_id > $2 ORDER BY p.message_id`
	)
	scan := store.RowToTargets(func(c *model.ProbeCandidate) []any {
		return append(getPendingFields(&c.PendingSend), &c.Eligible)
	})
	for _, p := range probes {
		batch.Queue(`SELECT `+pendingColumns+`, `+eligible+from+` DESC LIMIT 1`, p.Endpoint, id.ID{}).Query(store.Collect(&p.Newest, scan))
		batch.Queue(`SELECT `+pendingColumns+`, `+eligible+from+` LIMIT $3`, p.Endpoint, p.After, model.ProbePageSize).Query(store.Collect(&p.Page, scan))
		batch.Queue(`SELECT `+pendingColumns+`, false`+from+` LIMIT $3`, p.Endpoint, id.ID{}, model.ProbePageSize).Query(store.Collect(&p.Oldest, scan))
	}
}

func queueRateReservations(batch *pgx.Batch, reservations []*model.RateReservation) {
	if len(reservations) == 0 {
		return
	}
	// Losing a reservation in a crash exceeds the rate only briefly, which does not justify a synchronous commit.
	batch.Queue(asyncCommitSQL)
	for _, reservation := range slices.SortedStableFunc(slices.Values(reservations), func(a, b *model.RateReservation) int { return id.Compare(a.App, b.App) }) {
		batch.Queue(`
			INSERT INTO application_rates AS r VALUES ($1, now() + $2::interval)
			ON CONFLICT (app_id) DO UPDATE SET reserved_until = greatest(r.reserved_until, now() - $3::interval) + $2::interval
			RETURNING reserved_until - $2::interval`, reservation.App, reservation.Duration, maxReservationBackdate,
		).QueryRow(func(row pgx.Row) error { return row.Scan(&reservation.Start) })
	}
}

// DeleteRateReservations cancels an application's reservations, for a change of its rate.
func (s *Store) DeleteRateReservations(ctx context.Context, tx *store.Tx, app id.ID) error {
	_, err := tx.Exec(ctx, `DELETE FROM application_rates WHERE app_id = $1`, app)
	return err
}
