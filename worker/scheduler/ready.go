package scheduler

import (
	"container/heap"
	"slices"
	"time"

	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/internal/model/flowcontrol"
	"github.com/surehook/surehook/internal/model/id"
)

// maxTargetsPerLoad bounds how long loading the targets of new endpoints delays a fetch.
const maxTargetsPerLoad = 128

// fetchState says which ready queue contains an endpoint.
type fetchState uint8

const (
	stateIdle            fetchState = iota // none
	stateLoading                           // Scheduler.loading
	stateReadyForeground                   // Scheduler.foreground
	stateReadyBackground                   // Scheduler.background
	stateFetching                          // none; it is in the current FetchPlan
)

// markReady queues an endpoint for a fetch. A first attempt moves it from the background to the foreground queue.
func (s *Scheduler) markReady(q *endpointQueue) {
	canMove := q.fetchState == stateIdle || q.fetchState == stateReadyBackground
	if !canMove || q.leaseState != leaseHeld || !q.needsFetch() {
		return
	}
	hasFirstAttempts := q.cursors[model.ClassInitial].hasMore || q.cursors[model.ClassManual].hasMore || len(q.keys.ready) > 0
	switch {
	case q.target == nil:
		q.fetchState = stateLoading
		s.loading = append(s.loading, q)
	case hasFirstAttempts && q.getPriority(model.ClassInitial) == flowcontrol.Foreground:
		s.markIdle(q)
		s.enqueueForeground(q)
	case q.fetchState == stateIdle:
		q.fetchState = stateReadyBackground
		q.backgroundElement = s.background.PushBack(q)
	}
}

func (s *Scheduler) enqueueForeground(q *endpointQueue) {
	q.fetchState = stateReadyForeground
	s.foreground.addEndpoint(q, s.now)
}

// markIdle sets stateIdle. An entry in loading or foreground is the caller's to remove.
func (s *Scheduler) markIdle(q *endpointQueue) {
	if q.fetchState == stateReadyBackground {
		s.background.Remove(q.backgroundElement)
		q.backgroundElement = nil
	}
	q.fetchState = stateIdle
}

// ListMissingTargets returns endpoints that need a SetTarget before their first fetch.
func (s *Scheduler) ListMissingTargets() []id.ID {
	s.pruneLoading()
	queues := s.loading
	// The tenants are unknown. Taking from both ends keeps a later endpoint from waiting for a large fan-out.
	if len(queues) > maxTargetsPerLoad {
		queues = slices.Concat(queues[:maxTargetsPerLoad/2], queues[len(queues)-maxTargetsPerLoad/2:])
	}
	endpoints := make([]id.ID, len(queues))
	for i, q := range queues {
		endpoints[i] = q.endpoint
	}
	return endpoints
}

func (s *Scheduler) pruneLoading() {
	s.loading = slices.DeleteFunc(s.loading, func(q *endpointQueue) bool { return q.fetchState != stateLoading })
}

// SetTarget sets the configuration of an endpoint from ListMissingTargets or FetchPlan.ListStaleTargets.
func (s *Scheduler) SetTarget(target *Target) {
	q := s.endpoints[target.Endpoint.ID]
	q.setTarget(target)
	if q.fetchState == stateLoading {
		s.enqueueForeground(q)
	}
}

// wakeHeap is a min-heap of endpoints by wakeAt.
type wakeHeap []*endpointQueue

// schedule makes Advance wake q at wakeAt, unless q has an earlier wake time.
func (h *wakeHeap) schedule(q *endpointQueue, wakeAt time.Time) {
	if q.wakeAt.IsZero() {
		q.wakeAt = wakeAt
		heap.Push(h, q)
	} else if wakeAt.Before(q.wakeAt) {
		q.wakeAt = wakeAt
		heap.Fix(h, q.heapIndex)
	}
}

func (h *wakeHeap) cancel(q *endpointQueue) {
	if !q.wakeAt.IsZero() {
		heap.Remove(h, q.heapIndex)
		q.wakeAt = time.Time{}
	}
}

func (h wakeHeap) Len() int           { return len(h) }
func (h wakeHeap) Less(i, j int) bool { return h[i].wakeAt.Before(h[j].wakeAt) }

func (h wakeHeap) Swap(i, j int) {
	h[i], h[j] = h[j], h[i]
	h[i].heapIndex = i
	h[j].heapIndex = j
}

func (h *wakeHeap) Push(element any) {
	q := element.(*endpointQueue)
	q.heapIndex = len(*h)
	*h = append(*h, q)
}

func (h *wakeHeap) Pop() any {
	last := len(*h) - 1
	q := (*h)[last]
	*h = slices.Delete(*h, last, last+1)
	return q
}
