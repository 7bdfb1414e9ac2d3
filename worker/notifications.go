package worker

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/internal/model/clock"
	"github.com/surehook/surehook/internal/model/id"
	"github.com/surehook/surehook/internal/queue"
	"github.com/surehook/surehook/internal/store/queuedb"
	"github.com/surehook/surehook/internal/telemetry/logs"
	"github.com/surehook/surehook/worker/scheduler"
)

const (
	// endpointsPerLookup bounds how long a large fan-out delays the routing of other notifications.
	endpointsPerLookup = 500
	// acknowledgeTimeout is how long a batch may stay in the outbox before it counts as lost.
	acknowledgeTimeout = 2 * syncInterval
)

// applyBatch applies batch to the scheduler, and queues the remainder for routeNotifications.
// It runs on the dispatcher's goroutine.
func (m *leaseManager) applyBatch(s *scheduler.Scheduler, batch model.NotificationBatch) {
	batch.Notifications = s.ApplyNotifications(batch.Notifications)
	m.mu.Lock()
	defer m.mu.Unlock()
	if len(batch.Notifications) == 0 && !batch.ID.IsZero() {
		m.appliedBatchIDs = append(m.appliedBatchIDs, batch.ID)
	} else if len(batch.Notifications) > 0 && !m.isDraining.Load() {
		m.unrouted = append(m.unrouted, batch)
		signal(m.routeRequests)
	}
}

func (m *leaseManager) takeUnrouted() []model.NotificationBatch {
	m.mu.Lock()
	defer m.mu.Unlock()
	batches := m.unrouted
	m.unrouted = nil
	return batches
}

func (m *leaseManager) takeAppliedBatchIDs() []id.ID {
	m.mu.Lock()
	defer m.mu.Unlock()
	batchIDs := m.appliedBatchIDs
	m.appliedBatchIDs = nil
	return batchIDs
}

// routeNotifications forwards notifications to the workers that hold their endpoints, and acquires the endpoints
// that have no holder. The other notifications, including those beyond endpointsPerLookup, return to applyBatch.
func (m *leaseManager) routeNotifications(ctx context.Context) error {
	batches := m.takeUnrouted()
	// Small batches go first, so that they do not wait for a large fan-out.
	slices.SortStableFunc(batches, func(a, b model.NotificationBatch) int { return cmp.Compare(len(a.Notifications), len(b.Notifications)) })
	leases, err := m.findLeases(ctx, batches)
	if err != nil {
		return err
	}
	var ownLeases []queuedb.EndpointLease
	peers := map[id.ID]id.ID{}
	for _, lease := range leases {
		if lease.Worker == m.term.Worker {
			ownLeases = append(ownLeases, lease)
		} else {
			peers[lease.Endpoint] = lease.Worker
		}
	}
	var ownBatches []model.NotificationBatch
	for _, batch := range batches {
		parts := map[id.ID][]model.Notification{}
		for _, notification := range batch.Notifications {
			peer := peers[notification.Endpoint]
			parts[peer] = append(parts[peer], notification)
		}
		// No part of a split batch may acknowledge it, because the other parts may be lost.
		if len(parts) > 1 {
			batch.ID = id.ID{}
		}
		for peer, notifications := range parts {
			batch.Notifications = notifications
			if peer.IsZero() {
				ownBatches = append(ownBatches, batch)
			} else {
				m.Producer.Forward(peer, batch)
			}
		}
	}
	if len(ownBatches) > 0 {
		m.events.postCall(func(s *scheduler.Scheduler) {
			addEndpoints(s, ownLeases)
			for _, batch := range ownBatches {
				m.applyBatch(s, batch)
			}
		})
	}
	return nil
}

// findLeases returns the leases of the first endpointsPerLookup endpoints of batches, acquiring those that are free.
func (m *leaseManager) findLeases(ctx context.Context, batches []model.NotificationBatch) (foreign []queuedb.EndpointLease, err error) {
	ctx, cancel := context.WithTimeout(ctx, queryTimeout)
	defer cancel()
	endpoints := map[id.ID]bool{}
	for _, batch := range batches {
		for _, notification := range batch.Notifications[:min(len(batch.Notifications), endpointsPerLookup-len(endpoints))] {
			endpoints[notification.Endpoint] = true
		}
	}
	// In a cluster most endpoints belong to a peer. Finding those needs no lock.
	if m.peerCount.Load() > 0 && len(endpoints) > 0 {
		foreign, err = m.Queue.ListForeignLeases(ctx, m.term, slices.Collect(maps.Keys(endpoints)))
		if err != nil {
			return nil, err
		}
		for _, lease := range foreign {
			delete(endpoints, lease.Endpoint)
		}
	}
	acquired, err := m.Queue.AcquireEndpointLeases(ctx, m.term, slices.Collect(maps.Keys(endpoints)))
	return append(foreign, acquired...), err
}

// recoverLostNotifications marks the endpoints of unacknowledged batches, which syncLeases then finds on some worker.
func (m *leaseManager) recoverLostNotifications(ctx context.Context) {
	isFailing := false
	for clock.Sleep(ctx, syncInterval) == nil {
		queryCtx, cancel := context.WithTimeout(ctx, time.Minute)
		err := m.Queue.RecoverLostNotifications(queryCtx, acknowledgeTimeout)
		cancel()
		if err != nil && !isFailing && ctx.Err() == nil {
			logs.Error(m.Log, "cannot look for lost tasks", err)
		}
		isFailing = err != nil
	}
}

// consumeOwnQueue receives the notifications that peers forward, under the current id of the lease.
func (w *Worker) consumeOwnQueue(ctx context.Context) {
	closeConsumer := func() {}
	for {
		select {
		case <-ctx.Done():
			closeConsumer()
			return
		case <-w.leases.lease.idChanged:
			closeConsumer()
		}
		consumer, err := queue.Consume(w.RedisURL, w.leases.lease.getID(), w, w.Log)
		if err != nil {
			logs.Error(w.Log, "cannot serve this worker's own queue", err)
			closeConsumer = func() {}
			continue
		}
		closeConsumer = consumer.Close
	}
}
