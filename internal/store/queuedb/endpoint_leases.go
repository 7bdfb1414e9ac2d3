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

// Every change to endpoint_leases is one round trip under a cluster-wide lock, so changes never interleave.
// After any error the worker must call ResumeWorkerLease, because the change may have committed.
//
// A row is marked if due_from and wake_at are set: the endpoint may have pending rows that no worker knows of.

const (
	requireLease = `SELECT require_lease($1, $2)`

	keepEarlierMarks = `due_from = least(endpoint_leases.due_from, excluded.due_from), wake_at = least(endpoint_leases.wake_at, excluded.wake_at)`

	// acquireFoundLeases assigns the rows of "found" to worker $1, and clears and returns their marks.
	acquireFoundLeases = `acquired AS (
			INSERT INTO endpoint_leases (endpoint_id, worker_id) SELECT endpoint_id, worker_id FROM found WHERE worker_id = $1
			ON CONFLICT (endpoint_id) DO UPDATE SET worker_id = $1, due_from = NULL, wake_at = NULL
		)
		SELECT endpoint_id, worker_id, due_from FROM found`
)

// EndpointLease is the assignment of an endpoint to a worker.
type EndpointLease struct {
	Endpoint id.ID
	Worker   id.ID
	// DueFrom is the mark from which to scan, or zero.
	DueFrom time.Time
}

var scanEndpointLease = store.RowToTargets(func(stored *EndpointLease) []any {
	return []any{&stored.Endpoint, &stored.Worker, store.NullTime(&stored.DueFrom)}
})

// newLockedBatch takes the lease lock, and fails unless lease is current.
func newLockedBatch(lease WorkerLease) *pgx.Batch {
	batch := store.NewIndexScanBatch()
	batch.Queue(store.LockSQL, store.LockEndpointLeases)
	batch.Queue(requireLease, lease.Worker, lease.Term)
	return batch
}

// AcquireEndpointLeases acquires the free leases among these distinct endpoints, and returns the holder of each.
func (s *Store) AcquireEndpointLeases(ctx context.Context, lease WorkerLease, endpoints []id.ID) (leases []EndpointLease, err error) {
	// A response must fit into the socket buffer, or a process that freezes while reading it would keep the lock.
	const leasesPerResponse = 1000
	for endpoints := range slices.Chunk(endpoints, leasesPerResponse) {
		batch := newLockedBatch(lease)
		batch.Queue(`
			WITH found AS MATERIALIZED (
				SELECT requested.endpoint_id, coalesce(stored.worker_id, $1) AS worker_id, stored.due_from
				FROM unnest($2::uuid[]) requested (endpoint_id)
				LEFT JOIN LATERAL (SELECT * FROM endpoint_leases WHERE endpoint_id = requested.endpoint_id LIMIT 1) stored ON true
			), `+acquireFoundLeases, lease.Worker, endpoints).Query(store.Collect(&leases, scanEndpointLease))
		if err := s.pools.Delivery.Send(ctx, batch); err != nil {
			return nil, err
		}
	}
	return leases, nil
}

// ListForeignLeases returns the leases of these endpoints that other workers hold. It takes no lock, so they may be stale.
// It checks lease, because a worker that has lost it must not forward a partly applied notification batch.
func (s *Store) ListForeignLeases(ctx context.Context, lease WorkerLease, endpoints []id.ID) ([]EndpointLease, error) {
	batch := store.NewIndexScanBatch()
	batch.Queue(requireLease, lease.Worker, lease.Term)
	return store.QueryAfter(ctx, s.pools.Delivery, batch, scanEndpointLease, `
		SELECT stored.* FROM unnest($2::uuid[]) requested (endpoint_id),
		LATERAL (SELECT endpoint_id, worker_id, due_from FROM endpoint_leases WHERE endpoint_id = requested.endpoint_id LIMIT 1) stored
		WHERE stored.worker_id <> $1`, lease.Worker, endpoints)
}

// LeaseSync is a worker's periodic update of its endpoint leases.
type LeaseSync struct {
	Releases []model.EndpointRelease
	// MarkedLimit bounds the worker's own marked endpoints that are returned.
	MarkedLimit int
	// AcquireLimit bounds the free endpoints that are acquired, of those whose wake_at is within LeadTime.
	AcquireLimit int
	LeadTime     time.Duration
}

// SyncLeases applies request, and returns the acquired leases together with the worker's marked ones.
func (s *Store) SyncLeases(ctx context.Context, lease WorkerLease, request LeaseSync) ([]EndpointLease, error) {
	batch := newLockedBatch(lease)
	if len(request.Releases) > 0 {
		endpoints := lists.Map(request.Releases, func(r model.EndpointRelease) id.ID { return r.Endpoint })
		batch.Queue(`
			INSERT INTO endpoint_leases (endpoint_id, due_from, wake_at) SELECT * FROM unnest($1::uuid[], $2::timestamptz[], $3::timestamptz[])
			ON CONFLICT (endpoint_id) DO UPDATE SET worker_id = NULL, `+keepEarlierMarks, endpoints,
			timeColumn(request.Releases, func(r model.EndpointRelease) time.Time { return r.DueFrom }),
			timeColumn(request.Releases, func(r model.EndpointRelease) time.Time { return r.WakeAt }))
		batch.Queue(`DELETE FROM endpoint_leases WHERE endpoint_id = ANY ($1) AND due_from IS NULL`, endpoints)
	}
	return store.QueryAfter(ctx, s.pools.Delivery, batch, scanEndpointLease, `
		WITH found AS MATERIALIZED (
			(SELECT endpoint_id, worker_id, due_from FROM endpoint_leases WHERE worker_id = $1 AND wake_at IS NOT NULL ORDER BY wake_at LIMIT $4)
			UNION ALL (
				SELECT endpoint_id, $1, due_from FROM endpoint_leases WHERE worker_id IS NULL AND wake_at <= now() + $2::interval
				ORDER BY wake_at LIMIT $3)
		), `+acquireFoundLeases, lease.Worker, request.LeadTime, request.AcquireLimit, request.MarkedLimit)
}
