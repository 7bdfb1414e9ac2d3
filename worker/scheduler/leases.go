package scheduler

import (
	"maps"
	"slices"
	"time"

	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/internal/model/id"
)

const (
	// An idle endpoint is kept for idleTimeout, which saves the next message a lease acquisition.
	// Above manyEndpoints, memory matters more and shortIdleTimeout applies.
	idleTimeout      = 30 * time.Second
	shortIdleTimeout = 3 * time.Second
	manyEndpoints    = 20_000
)

// leaseState says whether this worker serves an endpoint.
type leaseState uint8

const (
	leaseHeld     leaseState = iota
	leaseDraining            // admits nothing, and is released when its deliveries have finished
	leaseReleased            // removed from Scheduler.endpoints; deliveries and wait lists may still refer to it
)

// AddEndpoint starts to serve an endpoint, unless it is served already. A non-zero dueFrom rewinds its cursors.
func (s *Scheduler) AddEndpoint(endpoint id.ID, dueFrom time.Time) {
	q := s.endpoints[endpoint]
	if q == nil {
		q = &endpointQueue{endpoint: endpoint, listIndex: len(s.endpointList), activeAt: s.now}
		s.endpoints[endpoint] = q
		s.endpointList = append(s.endpointList, q)
		if s.isDraining {
			s.drainEndpoint(q)
		}
	}
	if !dueFrom.IsZero() {
		q.applyNotification(model.AllClasses, dueFrom)
		s.markReady(q)
	}
}

// ResetEndpoints makes endpoints the set that is served under the lease id worker, and scans each from the start.
func (s *Scheduler) ResetEndpoints(worker id.ID, endpoints []id.ID) {
	s.worker = worker
	lost := maps.Clone(s.endpoints)
	for _, endpoint := range endpoints {
		delete(lost, endpoint)
		s.AddEndpoint(endpoint, model.MinTime)
	}
	for _, q := range slices.Backward(s.endpointList) {
		if lost[q.endpoint] != nil {
			s.removeEndpoint(q)
		}
	}
	s.offerOverflowPermits()
}

// removeEndpoint moves the last element of endpointList, so a loop that calls it must iterate backward.
func (s *Scheduler) removeEndpoint(q *endpointQueue) {
	lastIndex := len(s.endpointList) - 1
	s.endpointList[lastIndex].listIndex = q.listIndex
	s.endpointList[q.listIndex] = s.endpointList[lastIndex]
	s.endpointList = slices.Delete(s.endpointList, lastIndex, lastIndex+1)
	delete(s.endpoints, q.endpoint)
	q.leaseState = leaseReleased
	s.wakeHeap.cancel(q)
	s.markIdle(q)
}

func (s *Scheduler) drainEndpoint(q *endpointQueue) {
	q.leaseState = leaseDraining
	s.output.IsReleaseDue = true
}

// Drain stops admission for good, so that all endpoints are released.
func (s *Scheduler) Drain() {
	s.isDraining = true
	for _, q := range s.endpointList {
		s.drainEndpoint(q)
	}
}

// ShedEndpoints drains up to count endpoints. Slow ones are kept, because they would be stalled until their requests end.
func (s *Scheduler) ShedEndpoints(count int) {
	endpointCount := len(s.endpointList)
	offset := int(s.config.Random() * float64(endpointCount))
	for i := 0; i < endpointCount && count > 0; i++ {
		q := s.endpointList[(offset+i)%endpointCount]
		if q.leaseState == leaseHeld && q.lastDuration <= slowThreshold && !q.hasSlowRequest(s.now) {
			s.drainEndpoint(q)
			count--
		}
	}
}

// ReleaseEndpoints removes up to limit idle or drained endpoints, except those for which mustKeep is true.
// handovers has a notification for each that is due soon. Call it periodically: it also does the scheduler's cleanup.
func (s *Scheduler) ReleaseEndpoints(limit int, mustKeep func(endpoint id.ID) bool) (releases []model.EndpointRelease, handovers []model.Notification) {
	timeout := idleTimeout
	if len(s.endpoints) > manyEndpoints {
		timeout = shortIdleTimeout
	}
	for _, q := range slices.Backward(s.endpointList) {
		if len(releases) == limit {
			break
		}
		isHeld := q.leaseState == leaseHeld
		// A deleted endpoint's data is not erased while a worker holds its lease.
		isRecent := s.now.Sub(q.activeAt) < timeout && (q.target == nil || !q.target.Endpoint.Deleted)
		if len(q.deliveries) > 0 || isHeld && (q.fetchState != stateIdle || isRecent) || mustKeep(q.endpoint) {
			continue
		}
		release := q.buildRelease(s.now)
		if !release.WakeAt.IsZero() && release.WakeAt.Before(s.now.Add(timeout)) {
			if isHeld {
				continue
			}
			handovers = append(handovers, model.Notification{Endpoint: q.endpoint, Class: model.AllClasses, From: release.DueFrom})
		}
		releases = append(releases, release)
		s.removeEndpoint(q)
	}
	s.foreground.deleteIdle(s.now)
	s.wakeWaiters()
	return releases, handovers
}

// buildRelease summarizes the cursors of an endpoint that has no deliveries, for the next holder.
func (q *endpointQueue) buildRelease(now time.Time) model.EndpointRelease {
	release := model.EndpointRelease{Endpoint: q.endpoint}
	if len(q.keys.ready) > 0 {
		release.DueFrom = model.MinTime
		release.WakeAt = now
	}
	for class := range model.QueueClassCount {
		if !q.cursors[class].hasMore {
			continue
		}
		wakeAt := now
		if q.target != nil && !q.needsRevisionCheck {
			wakeAt = q.getWakeTime(class, now)
		}
		release.DueFrom = minTime(release.DueFrom, q.cursors[class].from.Due)
		release.WakeAt = minTime(release.WakeAt, wakeAt)
	}
	return release
}
