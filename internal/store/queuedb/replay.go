package queuedb

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/surehook/surehook/internal/lists"
	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/internal/model/id"
	"github.com/surehook/surehook/internal/store"
	"github.com/surehook/surehook/internal/store/counters"
)

// The methods in this file require a transaction that has called LockEndpoint.

// Replay enqueues candidates, which were read under the same lock, in order. A failed or missing delivery gets a new retry
// schedule, and a waiting one is expedited. A successful one gets a SendReplay row, or its existing one is expedited. Replay
// returns len(candidates), because each is then sent once.
func (s *Store) Replay(ctx context.Context, tx *store.Tx, endpoint *model.Endpoint, candidates []Candidate) (int, error) {
	if len(candidates) == 0 {
		return 0, nil
	}
	var possiblyPending []Delivery
	var unsuccessful []id.ID
	for _, candidate := range candidates {
		if candidate.Waiting() || candidate.Status == model.StatusSucceeded {
			possiblyPending = append(possiblyPending, Delivery{endpoint.ID, candidate.Message.ID})
		}
		// One that was waiting may have failed since it was read.
		if candidate.Waiting() || candidate.Status == model.StatusFailed {
			unsuccessful = append(unsuccessful, candidate.Message.ID)
		}
	}
	if err := s.expediteDeliveries(ctx, tx, possiblyPending); err != nil {
		return 0, err
	}
	reopened, err := s.deleteFailedOutcomes(ctx, tx, endpoint.ID, unsuccessful)
	if err != nil {
		return 0, err
	}

	var deltas counters.DeltaBatch
	var sends []Candidate
	for _, candidate := range candidates {
		switch message := candidate.Message.ID; {
		case reopened[message]:
			deltas.ChangeStatus(endpoint.Tenant, endpoint.ID, message, model.StatusFailed, model.StatusPending)
		case candidate.Status == NoDelivery:
			deltas.AddDelivery(endpoint.Tenant, endpoint.ID, message, model.StatusPending)
		case candidate.Status != model.StatusSucceeded:
			continue
		}
		sends = append(sends, candidate)
	}
	batch := &pgx.Batch{}
	if len(sends) > 0 {
		s.queueReplays(batch, endpoint, sends)
		deltas.Queue(batch)
		s.queueNotifications(tx, batch, model.ClassRetry, []id.ID{endpoint.ID})
	}
	if endpoint.Health.Down {
		s.queueProbeRequest(tx, batch, endpoint.ID)
	}
	return len(candidates), tx.Send(ctx, batch)
}

// queueProbeRequest makes the worker of an endpoint that is down probe it immediately.
func (s *Store) queueProbeRequest(tx *store.Tx, batch *pgx.Batch, endpoint id.ID) {
	s.queueNotifications(tx, batch, model.AllClasses, []id.ID{endpoint})
}

// deleteFailedOutcomes deletes the failed outcomes of messages, and returns the set of affected messages.
func (s *Store) deleteFailedOutcomes(ctx context.Context, tx *store.Tx, endpoint id.ID, messages []id.ID) (map[id.ID]bool, error) {
	if len(messages) == 0 {
		return nil, nil
	}
	deleted := make(map[id.ID]bool, len(messages))
	var message id.ID
	batch := store.NewIndexScanBatch()
	// ANY (ARRAY[...]) and IS TRUE force a primary key lookup for each row.
	batch.Queue(`
		DELETE FROM outcomes o USING unnest($1::uuid[], $2::uuid[]) requested (endpoint_id, message_id)
		WHERE o.endpoint_id = ANY (ARRAY[requested.endpoint_id]) AND o.message_id = requested.message_id AND (o.status = `+store.StatusFailedSQL+`) IS TRUE
		RETURNING o.message_id`, lists.Map(messages, func(id.ID) id.ID { return endpoint }), messages,
	).Query(store.ForEachRow([]any{&message}, func() { deleted[message] = true }))
	return deleted, tx.Send(ctx, batch)
}

func (s *Store) queueReplays(batch *pgx.Batch, endpoint *model.Endpoint, sends []Candidate) {
	batch.Queue(`
		INSERT INTO pending (endpoint_id, message_id, send_number, size, queue_class, manual, order_key, not_before, due_at, started_at)
		SELECT $1, message_id, send_number, size, $2, true, order_key, deliver_at, greatest(now(), deliver_at), greatest(now(), deliver_at) - $3::interval
		FROM unnest($4::uuid[], $5::bigint[], $6::integer[], $7::text[], $8::timestamptz[]) r (message_id, send_number, size, order_key, deliver_at)
		ON CONFLICT DO NOTHING`,
		endpoint.ID, int16(model.ClassRetry), endpoint.Pause.Total(s.clock.Now()),
		lists.Map(sends, func(c Candidate) id.ID { return c.Message.ID }),
		lists.Map(sends, func(c Candidate) int64 {
			if c.Status == model.StatusSucceeded {
				return int64(model.SendReplay)
			}
			return int64(model.SendOriginal)
		}),
		lists.Map(sends, func(c Candidate) int32 { return int32(c.Size) }),
		lists.Map(sends, func(c Candidate) *string { return newDelivery{&c.Message, endpoint}.orderKey() }),
		timeColumn(sends, func(c Candidate) time.Time { return c.Message.DeliverAt }))
}

// InsertFailedDeliveries records failed deliveries of messages that had none to the endpoint.
func (s *Store) InsertFailedDeliveries(ctx context.Context, tx *store.Tx, endpoint *model.Endpoint, messages []id.ID, reason model.Reason) error {
	if len(messages) == 0 {
		return nil
	}
	var deltas counters.DeltaBatch
	for _, message := range messages {
		deltas.AddDelivery(endpoint.Tenant, endpoint.ID, message, reason.Status())
	}
	batch := &pgx.Batch{}
	queueOutcomes(batch, lists.Map(messages, func(message id.ID) outcome { return outcome{endpoint, message, reason} }))
	deltas.Queue(batch)
	return tx.Send(ctx, batch)
}

// Resend enqueues one manual attempt, unless a resend of message is already pending. If message has no delivery to endpoint, the
// new row becomes its delivery.
func (s *Store) Resend(ctx context.Context, tx *store.Tx, endpoint *model.Endpoint, message *model.Message) error {
	var createdDelivery bool
	batch := store.NewIndexScanBatch()
	// A resend takes the order_key and seq of the pending send that it replaces, or it would wait for that send.
	batch.Queue(`
		WITH existing AS MATERIALIZED (SELECT queue_class, order_key, seq FROM pending WHERE endpoint_id = $1 AND message_id = $2),
		ended AS (SELECT FROM outcomes WHERE endpoint_id = $1 AND message_id = $2)
		INSERT INTO pending (endpoint_id, message_id, send_number, size, queue_class, manual, order_key, seq, due_at, started_at)
		SELECT $1, $2, CASE WHEN EXISTS (TABLE existing) OR EXISTS (TABLE ended) THEN $3 + nextval('delivery_order') ELSE `+store.SendOriginalSQL+` END, $4, $5, true,
			CASE WHEN EXISTS (TABLE existing) THEN (SELECT min(order_key) FROM existing) ELSE $6 END,
			coalesce((SELECT min(seq) FROM existing WHERE order_key IS NOT NULL), nextval('delivery_order')),
			now(), now() - $7::interval
		WHERE NOT EXISTS (SELECT FROM existing WHERE queue_class = $5)
		RETURNING `+store.IsOriginalSQL,
		endpoint.ID, message.ID, int64(model.SendReplay), len(message.Payload), int16(model.ClassManual),
		newDelivery{message, endpoint}.orderKey(), endpoint.Pause.Total(s.clock.Now()),
	).Query(store.ForEachRow([]any{&createdDelivery}, func() {}))
	s.queueNotifications(tx, batch, model.ClassManual, []id.ID{endpoint.ID})
	// On an ordered endpoint the resend may be behind other messages, so it cannot serve as the probe.
	if endpoint.Health.Down && endpoint.Ordering != model.OrderingNone {
		s.queueProbeRequest(tx, batch, endpoint.ID)
	}
	if err := tx.Send(ctx, batch); err != nil || !createdDelivery {
		return err
	}
	var deltas counters.DeltaBatch
	deltas.AddDelivery(endpoint.Tenant, endpoint.ID, message.ID, model.StatusPending)
	batch = &pgx.Batch{}
	deltas.Queue(batch)
	return tx.Send(ctx, batch)
}

// Skip fails a waiting delivery, or drops the replay of one that succeeded. It reports whether there was either.
func (s *Store) Skip(ctx context.Context, tx *store.Tx, endpoint *model.Endpoint, message id.ID) (bool, error) {
	type skipped struct {
		SendNumber model.SendNumber
		Attempts   int
	}
	rows, err := store.QueryByIndex(ctx, tx, pgx.RowToStructByPos[skipped],
		`DELETE FROM pending WHERE endpoint_id = $1 AND message_id = $2 AND send_number <= $3 RETURNING send_number, attempts`,
		endpoint.ID, message, int64(model.SendReplay))
	if err != nil || len(rows) == 0 {
		return false, err
	}
	batch := &pgx.Batch{}
	if rows[0].SendNumber == model.SendOriginal {
		var deltas counters.DeltaBatch
		deltas.ChangeStatus(endpoint.Tenant, endpoint.ID, message, model.WaitingStatus(rows[0].Attempts), model.StatusFailed)
		deltas.Queue(batch)
		queueOutcomes(batch, []outcome{{endpoint, message, model.ReasonSkipped}})
	}
	s.queueNotifications(tx, batch, model.AllClasses, []id.ID{endpoint.ID})
	return true, tx.Send(ctx, batch)
}
