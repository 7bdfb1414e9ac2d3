package queuedb

import (
	"context"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/surehook/surehook/internal/lists"
	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/internal/model/id"
	"github.com/surehook/surehook/internal/store"
)

const (
	// isNotDueSQL matches a pending row that no worker will fetch before this transaction commits. Changing a fetched row would
	// invalidate its attempt's result, and so send the message twice.
	isNotDueSQL = `due_at > clock_timestamp() + interval '1 second'`
	// canExpediteSQL also respects not_before, which Retry-After and deliverAt set.
	canExpediteSQL = isNotDueSQL + ` AND due_at > coalesce(not_before, '-infinity')`
)

// Delivery names a message that is routed to an endpoint.
type Delivery struct {
	Endpoint, Message id.ID
}

// ListPendingDeliveries returns the deliveries of an application's messages that have anything pending.
func (s *Store) ListPendingDeliveries(ctx context.Context, db store.Querier, app id.ID, messages []id.ID) ([]Delivery, error) {
	if len(messages) == 0 {
		return nil, nil
	}
	return store.QueryByIndex(ctx, db, pgx.RowToStructByPos[Delivery], `
		WITH backlogged AS MATERIALIZED (
			SELECT id FROM endpoints e WHERE app_id = $1
				AND (SELECT true FROM pending WHERE endpoint_id = e.id AND message_id BETWEEN $3 AND $4 LIMIT 1))
		SELECT backlogged.id, requested.id FROM backlogged, unnest($2::uuid[]) requested (id),
			LATERAL (SELECT FROM pending WHERE endpoint_id = backlogged.id AND message_id = requested.id LIMIT 1) found`,
		app, messages, slices.MinFunc(messages, id.Compare), slices.MaxFunc(messages, id.Compare))
}

// Expedite expedites up to limit of an endpoint's pending rows in span, and returns the rest of span.
func (s *Store) Expedite(ctx context.Context, tx *store.Tx, endpoint id.ID, span model.IDRange, limit int) (rest model.IDRange, err error) {
	page, err := store.QueryByIndex(ctx, tx, pgx.RowToStructByPos[Delivery], `
		SELECT endpoint_id, message_id FROM pending WHERE endpoint_id = $1 AND message_id >= $2 AND message_id < $3
		ORDER BY message_id LIMIT $4`, endpoint, span.From, span.Below, limit)
	if err != nil {
		return span, err
	}
	if len(page) == limit {
		rest = span.After(page[limit-1].Message)
	}
	return rest, s.expediteDeliveries(ctx, tx, page)
}

// expediteDeliveries makes the pending rows of deliveries due now, or at their not_before.
func (s *Store) expediteDeliveries(ctx context.Context, tx *store.Tx, deliveries []Delivery) error {
	return s.reschedule(ctx, tx, deliveries, canExpediteSQL, `due_at = greatest(now(), not_before)`)
}

// ExpediteErased makes the waiting sends of erased messages due at once, so that their workers cancel them.
func (s *Store) ExpediteErased(ctx context.Context, tx *store.Tx, deliveries []Delivery) error {
	return s.reschedule(ctx, tx, deliveries, isNotDueSQL, `due_at = now(), not_before = NULL`)
}

func (s *Store) reschedule(ctx context.Context, tx *store.Tx, deliveries []Delivery, condition, change string) error {
	if len(deliveries) == 0 {
		return nil
	}
	var notified [model.QueueClassCount][]id.ID
	var endpoint id.ID
	var class int16
	batch := store.NewIndexScanBatch()
	batch.Queue(`
		UPDATE pending SET `+change+` WHERE ctid = ANY (ARRAY(
			SELECT found.ctid FROM unnest($1::uuid[], $2::uuid[]) requested (endpoint_id, message_id),
			LATERAL (
				SELECT ctid FROM pending WHERE endpoint_id = requested.endpoint_id AND message_id = requested.message_id AND `+condition+`
				FOR UPDATE SKIP LOCKED) found))
		RETURNING endpoint_id, queue_class`,
		lists.Map(deliveries, func(d Delivery) id.ID { return d.Endpoint }), lists.Map(deliveries, func(d Delivery) id.ID { return d.Message }),
	).Query(store.ForEachRow([]any{&endpoint, &class}, func() { notified[class] = append(notified[class], endpoint) }))
	if err := tx.Send(ctx, batch); err != nil {
		return err
	}
	batch = &pgx.Batch{}
	for class, endpoints := range notified {
		s.queueNotifications(tx, batch, model.QueueClass(class), endpoints)
	}
	return tx.Send(ctx, batch)
}
