package worker

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/internal/model/clock"
	"github.com/surehook/surehook/internal/model/id"
	"github.com/surehook/surehook/internal/store/queuedb"
	"github.com/surehook/surehook/internal/telemetry"
	"github.com/surehook/surehook/worker/scheduler"
)

const (
	syncInterval = 500 * time.Millisecond
	// acquireLeadTime acquires an endpoint before it is due, so that its retry starts on time.
	acquireLeadTime = 2 * time.Second
	// endpointsPerSync bounds how long a sync holds the cluster-wide lease lock.
	endpointsPerSync = 1000
)

// leaseManager does all lease I/O, so that no fetch waits for the cluster-wide lease lock.
//
// The scheduler's endpoints are a subset of those leased in the database. An endpoint is added after its acquisition
// and removed before its release. run does one of these at a time, and the eventQueue keeps their order. So a
// notification that arrives during a release finds no endpoint in the scheduler, is not acknowledged, and is routed
// after the release has ended.
type leaseManager struct {
	*Options
	events *eventQueue
	health *healthWriter
	lease  workerLease
	// term is the lease as resume last confirmed it. Only run uses it.
	term queuedb.WorkerLease
	// endpointCount is published with each renewal, and peerCount is the number of other workers.
	endpointCount, peerCount atomic.Int64

	needsResume, isDraining atomic.Bool
	// syncRequests and routeRequests wake run.
	syncRequests, routeRequests chan struct{}

	mu sync.Mutex
	// unrouted have notifications for endpoints that are not in the scheduler.
	unrouted []model.NotificationBatch
	// appliedBatchIDs are to be acknowledged: the scheduler has applied all of their notifications.
	appliedBatchIDs []id.ID
}

func newLeaseManager(options *Options, events *eventQueue, health *healthWriter) *leaseManager {
	m := &leaseManager{
		Options: options, events: events, health: health, lease: workerLease{idChanged: make(chan struct{}, 1)},
		syncRequests: make(chan struct{}, 1), routeRequests: make(chan struct{}, 1),
	}
	m.requestResume()
	return m
}

func (m *leaseManager) requestResume() {
	m.needsResume.Store(true)
	signal(m.syncRequests)
}

// startDrain makes run release all endpoints and return.
func (m *leaseManager) startDrain() {
	m.events.postCall((*scheduler.Scheduler).Drain)
	m.isDraining.Store(true)
	signal(m.syncRequests)
}

// run returns when ctx ends or the drain is complete.
func (m *leaseManager) run(ctx context.Context) {
	syncTicker := time.NewTicker(syncInterval)
	defer syncTicker.Stop()
	failures := failureReporter{Options: m.Options}
	for {
		step := m.syncLeases
		select {
		case <-syncTicker.C:
		case <-m.syncRequests:
		case <-m.routeRequests:
			step = m.routeNotifications
		case <-ctx.Done():
			return
		}
		err := m.resumeIfNeeded(ctx)
		if err == nil {
			err = step(ctx)
		}
		failures.reportResult(ctx, err)
		if m.isDraining.Load() && m.isDrained(ctx, err != nil) {
			return
		}
		if err != nil {
			// These batches stay in the outbox. Keeping them would use unbounded memory while the database is unreachable.
			m.takeUnrouted()
			m.takeAppliedBatchIDs()
			_ = clock.Sleep(ctx, errorDelay)
			m.requestResume()
		}
	}
}

// isDrained does not wait for releases while the database fails: the worker's lease covers those endpoints.
func (m *leaseManager) isDrained(ctx context.Context, isFailing bool) bool {
	var isDrained bool
	err := m.events.runCall(ctx, func(s *scheduler.Scheduler) {
		isDrained = s.DeliveryCount() == 0 && (s.EndpointCount() == 0 || isFailing)
	})
	return err == nil && isDrained
}

// resumeIfNeeded starts a new term and rescans every leased endpoint, because a query that failed may have committed.
func (m *leaseManager) resumeIfNeeded(ctx context.Context) error {
	if !m.needsResume.Swap(false) {
		return nil
	}
	queryCtx, cancel := context.WithTimeout(ctx, queryTimeout)
	defer cancel()
	requestedAt, previous := time.Now(), m.term.Worker
	term, endpoints, err := m.Queue.ResumeWorkerLease(queryCtx, previous, leaseDuration)
	if err != nil {
		return err
	}
	if !previous.IsZero() && term.Worker != previous {
		m.Log.Warn("this worker's lease ran out; what it had in flight may be sent twice", "worker", id.Worker.Format(previous))
	}
	m.term = term
	m.lease.extend(previous, term.Worker, requestedAt)
	return m.events.runCall(ctx, func(s *scheduler.Scheduler) {
		s.ResetEndpoints(term.Worker, endpoints)
		// Notifications may have been applied to endpoints that are lost, so their batches must stay in the outbox.
		m.mu.Lock()
		defer m.mu.Unlock()
		m.appliedBatchIDs = nil
		for i := range m.unrouted {
			m.unrouted[i].ID = id.ID{}
		}
	})
}

// syncLeases acknowledges notifications, releases idle endpoints, and acquires those that are due or marked.
func (m *leaseManager) syncLeases(ctx context.Context) error {
	request := queuedb.LeaseSync{MarkedLimit: endpointsPerSync, AcquireLimit: endpointsPerSync, LeadTime: acquireLeadTime}
	var handovers []model.Notification
	err := m.events.runCall(ctx, func(s *scheduler.Scheduler) {
		// With a health change unstored, the next holder would start from stale health and repeat its events.
		request.Releases, handovers = s.ReleaseEndpoints(endpointsPerSync, m.health.hasPendingChange)
	})
	if err != nil {
		return err
	}
	if m.isDraining.Load() || len(handovers) > 0 {
		request.AcquireLimit = 0 // or it would reacquire them immediately
	}

	ctx, cancel := context.WithTimeout(ctx, queryTimeout)
	defer cancel()
	if err := m.Queue.AcknowledgeNotifications(ctx, m.term, m.takeAppliedBatchIDs()); err != nil {
		return err
	}
	leases, err := m.Queue.SyncLeases(ctx, m.term, request)
	if err != nil {
		return err
	}
	if len(handovers) > 0 {
		m.Producer.NotifyDeliveriesDue(model.NotificationBatch{Notifications: handovers})
	}
	m.events.postCall(func(s *scheduler.Scheduler) {
		addEndpoints(s, leases)
		m.publishStats(s)
	})
	if len(leases) >= endpointsPerSync || len(request.Releases) == endpointsPerSync {
		signal(m.syncRequests)
	}
	return nil
}

func addEndpoints(s *scheduler.Scheduler, leases []queuedb.EndpointLease) {
	for _, lease := range leases {
		s.AddEndpoint(lease.Endpoint, lease.DueFrom)
	}
}

func (m *leaseManager) publishStats(s *scheduler.Scheduler) {
	m.endpointCount.Store(int64(s.EndpointCount()))
	toStartTime := func(wait time.Duration) time.Time {
		if wait == 0 {
			return time.Time{}
		}
		return time.Now().Add(-wait)
	}
	forSurehook, forEndpoint := s.MeasureWaits()
	m.Telemetry.SetQueueWaits(telemetry.QueueWaits{ForSurehook: toStartTime(forSurehook), ForEndpoint: toStartTime(forEndpoint)})
}
