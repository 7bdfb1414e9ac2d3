package worker

import (
	"context"
	"sync"
	"time"

	"github.com/surehook/surehook/internal/model/clock"
	"github.com/surehook/surehook/internal/model/id"
	"github.com/surehook/surehook/internal/telemetry/logs"
	"github.com/surehook/surehook/worker/scheduler"
)

const (
	// leaseDuration is how long the endpoints of a dead or frozen worker are stalled.
	leaseDuration = 6 * time.Second
	renewInterval = time.Second
	// leaseMargin is how much of the lease must remain for a request to start.
	leaseMargin = time.Second
	// reapDelay is how long a worker must have renewed its own lease before it reaps others.
	// After a database outage all leases have expired, and their holders need time to renew them.
	reapDelay = 3 * renewInterval
)

// workerLease is this process's view of its lease, on the local monotonic clock.
type workerLease struct {
	mu        sync.RWMutex
	id        id.ID
	expiresAt time.Time
	idChanged chan struct{}
}

func (l *workerLease) getID() id.ID {
	l.mu.RLock()
	defer l.mu.RUnlock()
	return l.id
}

// isValid reports whether a request that was admitted under the id worker may start.
func (l *workerLease) isValid(worker id.ID) bool {
	l.mu.RLock()
	defer l.mu.RUnlock()
	return l.id == worker && time.Until(l.expiresAt) > leaseMargin
}

// extend gives the lease the id worker, for leaseDuration from requestedAt. It does nothing unless its id is previous.
func (l *workerLease) extend(previous, worker id.ID, requestedAt time.Time) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.id != previous {
		return
	}
	l.id = worker
	l.expiresAt = requestedAt.Add(leaseDuration)
	if worker != previous {
		signal(l.idChanged)
	}
}

// handleLeaseLoss stops requests under the id worker, whose rows would otherwise be sent repeatedly until the resume.
func (m *leaseManager) handleLeaseLoss(worker id.ID) {
	m.lease.mu.Lock()
	defer m.lease.mu.Unlock()
	if m.lease.id == worker {
		m.lease.expiresAt = time.Time{}
		m.requestResume()
	}
}

// runRenewals renews the lease and reaps expired ones. It is separate from run, which may wait for the lease lock.
func (m *leaseManager) runRenewals(ctx context.Context) {
	var cleanups sync.WaitGroup
	defer cleanups.Wait()
	var renewingSince, renewedAt time.Time
	for clock.Sleep(ctx, renewInterval) == nil {
		if err := m.renewLease(ctx); err != nil {
			m.requestResume() // which reports the error if it persists
			continue
		}
		if time.Since(renewedAt) > 2*renewInterval {
			renewingSince = time.Now()
		}
		renewedAt = time.Now()
		if time.Since(renewingSince) >= reapDelay {
			for _, worker := range m.reapWorkers(ctx) {
				m.Log.Warn("a worker's lease ran out; its endpoints go to the others", "worker", id.Worker.Format(worker))
				cleanups.Go(func() { m.Producer.DeleteWorkerQueue(worker) })
			}
		}
	}
}

// renewLease also sheds endpoints if this worker holds over 25% more than the average.
func (m *leaseManager) renewLease(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, leaseDuration/2)
	defer cancel()
	requestedAt, worker, endpointCount := time.Now(), m.lease.getID(), int(m.endpointCount.Load())
	if m.isDraining.Load() {
		endpointCount = -1
	}
	cluster, err := m.Queue.RenewWorkerLease(ctx, worker, leaseDuration, endpointCount)
	if err != nil {
		return err
	}
	m.lease.extend(worker, worker, requestedAt)
	m.peerCount.Store(int64(cluster.Workers - 1))
	if average := cluster.Endpoints / cluster.Workers; endpointCount > 0 && endpointCount > average+average/4+1 {
		m.events.postCall(func(s *scheduler.Scheduler) { s.ShedEndpoints((endpointCount - average) / 2) })
	}
	return nil
}

func (m *leaseManager) reapWorkers(ctx context.Context) []id.ID {
	queryCtx, cancel := context.WithTimeout(ctx, renewInterval)
	defer cancel()
	workers, err := m.Queue.ReapExpiredWorkers(queryCtx)
	if err != nil && ctx.Err() == nil {
		logs.Error(m.Log, "cannot look for dead workers", err)
	}
	return workers
}
