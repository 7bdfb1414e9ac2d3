package queuedb

import (
	"context"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/internal/model/id"
	"github.com/surehook/surehook/internal/store"
)

// NotifyEndpointChanged makes the endpoints' workers reload their settings and rescan their pending rows.
func (s *Store) NotifyEndpointChanged(ctx context.Context, tx *store.Tx, endpoints ...id.ID) error {
	batch := &pgx.Batch{}
	s.queueNotifications(tx, batch, model.AllClasses, endpoints)
	return tx.Send(ctx, batch)
}

// endpointsPerBatch bounds the size of an outbox row and of its Asynq task.
const endpointsPerBatch = 5000

// queueNotifications announces that tx has made rows of class due, no earlier than its now(). It inserts outbox rows, and sends
// their notifications after tx commits.
func (s *Store) queueNotifications(tx *store.Tx, batch *pgx.Batch, class model.QueueClass, endpoints []id.ID) {
	endpoints = slices.Compact(slices.SortedFunc(slices.Values(endpoints), id.Compare))
	for endpoints := range slices.Chunk(endpoints, endpointsPerBatch) {
		outboxRow := model.NotificationBatch{ID: id.New(), Notifications: make([]model.Notification, len(endpoints))}
		var from time.Time
		batch.Queue(`
			INSERT INTO notification_outbox (id, endpoint_ids, due_from) VALUES ($1, $2, CASE WHEN $3 THEN 'epoch' ELSE now() END)
			RETURNING due_from, created_at`, outboxRow.ID, endpoints, class == model.AllClasses,
		).QueryRow(func(row pgx.Row) error { return row.Scan(&from, &outboxRow.CreatedAt) })

		tx.AfterCommit(func() {
			for i, endpoint := range endpoints {
				outboxRow.Notifications[i] = model.Notification{Endpoint: endpoint, Class: class, From: from}
			}
			s.notifier.NotifyDeliveriesDue(outboxRow)
		})
	}
}

// AcknowledgeNotifications deletes the outbox rows whose notifications the worker has all applied under lease.
func (s *Store) AcknowledgeNotifications(ctx context.Context, lease WorkerLease, batchIDs []id.ID) error {
	if len(batchIDs) == 0 {
		return nil
	}
	batch := newLockedBatch(lease)
	batch.Queue(asyncCommitSQL) // a row that a crash restores causes one extra scan
	batch.Queue(`DELETE FROM notification_outbox WHERE id = ANY ($1)`, batchIDs)
	return s.pools.Delivery.Send(ctx, batch)
}

const batchesPerRecovery = 500

// RecoverLostNotifications marks the endpoints of the outbox rows that are older than timeout, and deletes the rows.
func (s *Store) RecoverLostNotifications(ctx context.Context, timeout time.Duration) error {
	return s.outboxLookback.Drain(func(age time.Duration) (bool, error) {
		var recoveredCount int
		batch := store.NewIndexScanBatch()
		batch.Queue(store.LockSQL, store.LockEndpointLeases)
		batch.Queue(asyncCommitSQL) // the statement is repeatable, and every worker waits for the lock
		batch.Queue(`
			WITH lost AS (
				DELETE FROM notification_outbox WHERE ctid = ANY (ARRAY(
					SELECT ctid FROM notification_outbox WHERE created_at BETWEEN now() - $1::interval AND now() - $2::interval
					ORDER BY created_at LIMIT $3))
				RETURNING endpoint_ids, due_from
			), marked AS (
				INSERT INTO endpoint_leases (endpoint_id, due_from, wake_at)
				SELECT endpoint_id, min(due_from), now() FROM lost, unnest(endpoint_ids) endpoint_id GROUP BY endpoint_id
				ON CONFLICT (endpoint_id) DO UPDATE SET `+keepEarlierMarks+`
			)
			SELECT count(*) FROM lost`, age, timeout, batchesPerRecovery,
		).QueryRow(func(row pgx.Row) error { return row.Scan(&recoveredCount) })
		err := s.pools.Delivery.Send(ctx, batch)
		return recoveredCount == batchesPerRecovery, err
	})
}
