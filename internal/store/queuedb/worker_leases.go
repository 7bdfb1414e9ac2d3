package queuedb

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/surehook/surehook/internal/model/id"
	"github.com/surehook/surehook/internal/store"
)

// WorkerLease covers the endpoint leases that have its Worker id. It expires by Postgres's clock.
type WorkerLease struct {
	Worker id.ID
	Term   int64
}

// ResumeWorkerLease starts a new term of a worker's lease and lists its endpoints. If the lease has been reaped, the
// worker gets a new id, so that results from the old lease are fenced.
func (s *Store) ResumeWorkerLease(ctx context.Context, worker id.ID, duration time.Duration) (lease WorkerLease, endpoints []id.ID, err error) {
	batch := store.NewIndexScanBatch()
	batch.Queue(store.LockSQL, store.LockEndpointLeases)
	batch.Queue(`
		INSERT INTO workers (id, expires_at) VALUES (coalesce((SELECT id FROM workers WHERE id = $1), $2), now() + $3::interval)
		ON CONFLICT (id) DO UPDATE SET term = workers.term + 1, expires_at = excluded.expires_at
		RETURNING id, term`, worker, id.New(), duration,
	).QueryRow(func(row pgx.Row) error { return row.Scan(&lease.Worker, &lease.Term) })
	if err := s.pools.Delivery.Send(ctx, batch); err != nil {
		return lease, nil, err
	}
	// Outside the lock, which a process that freezes while reading a long response would keep.
	endpoints, err = store.QueryAll(ctx, s.pools.Delivery, pgx.RowTo[id.ID], `SELECT endpoint_id FROM endpoint_leases WHERE worker_id = $1`, lease.Worker)
	return lease, endpoints, err
}

// ClusterSize counts the live workers and their endpoints.
type ClusterSize struct {
	Workers   int
	Endpoints int
}

// RenewWorkerLease extends a lease, even an expired one. It returns a NotFound error if the lease has been reaped.
// A negative endpointCount excludes a stopping worker from the ClusterSize of the others.
func (s *Store) RenewWorkerLease(ctx context.Context, worker id.ID, duration time.Duration, endpointCount int) (ClusterSize, error) {
	return store.QueryOne(ctx, s.pools.Control, "lease", pgx.RowToStructByPos[ClusterSize], `
		WITH others AS (SELECT count(*) AS workers, coalesce(sum(endpoint_count), 0) AS endpoint_count FROM workers WHERE id <> $1 AND expires_at > now() AND endpoint_count >= 0)
		UPDATE workers SET expires_at = now() + $2::interval, endpoint_count = $3 FROM others WHERE id = $1
		RETURNING others.workers + 1, others.endpoint_count + $3`, worker, duration, endpointCount)
}

// ReapExpiredWorkers ends the expired leases and returns their ids. Their endpoints are marked for a full scan.
func (s *Store) ReapExpiredWorkers(ctx context.Context) ([]id.ID, error) {
	// A worker that is recording has its row locked, and is skipped.
	return s.endLeases(ctx, `SELECT id FROM workers WHERE expires_at < now() FOR UPDATE SKIP LOCKED`)
}

// ReleaseWorkerLease ends a worker's own lease.
func (s *Store) ReleaseWorkerLease(ctx context.Context, worker id.ID) error {
	_, err := s.endLeases(ctx, `SELECT $1::uuid`, worker)
	return err
}

func (s *Store) endLeases(ctx context.Context, workerQuery string, args ...any) ([]id.ID, error) {
	batch := store.NewIndexScanBatch()
	batch.Queue(store.LockSQL, store.LockEndpointLeases)
	return store.QueryAfter(ctx, s.pools.Delivery, batch, pgx.RowTo[id.ID], `
		WITH ended AS (
			DELETE FROM workers WHERE id = ANY (ARRAY(`+workerQuery+`)) RETURNING id
		), freed AS (
			UPDATE endpoint_leases SET worker_id = NULL, due_from = 'epoch', wake_at = now()
			WHERE worker_id = ANY (ARRAY(SELECT id FROM ended)) AND worker_id IS NOT NULL
		)
		SELECT id FROM ended`, args...)
}
