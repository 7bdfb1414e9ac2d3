package scheduler

import (
	"time"

	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/internal/model/flowcontrol"
	"github.com/surehook/surehook/internal/model/id"
)

// A fetch is small, so that when the CPU is the bottleneck, work waits as rows and not as runnable goroutines
// ahead of a new message.
const (
	foregroundRowsPerFetch = 1000
	backgroundRowsPerFetch = 128
	endpointsPerFetch      = 500
	// bulkScanLimit is the limit of a scan whose rows need no slot: to discard them, or to find their ordering keys.
	bulkScanLimit = 250
	// maxUnsent bounds the deliveries that end without a request, so that they do not delay the recording of attempts.
	maxUnsent = 500
)

// FetchPlan is the queries of one fetch. The caller runs Fetch and passes the plan to AdmitRows or AbortFetch.
type FetchPlan struct {
	Fetch     model.Fetch
	endpoints []endpointPlan
}

// IsEmpty reports whether there is nothing to fetch. An empty plan needs no further call.
func (p *FetchPlan) IsEmpty() bool { return len(p.endpoints) == 0 }

// ListStaleTargets returns, after the fetch, the endpoints that need a SetTarget before AdmitRows.
func (p *FetchPlan) ListStaleTargets() (endpoints []id.ID) {
	for i := range p.endpoints {
		if q := p.endpoints[i].queue; q.target.Revision != p.Fetch.Revisions[q.target.Endpoint.App] {
			endpoints = append(endpoints, q.endpoint)
		}
	}
	return endpoints
}

// endpointPlan is one endpoint's part of a FetchPlan.
type endpointPlan struct {
	queue    *endpointQueue
	scans    [model.QueueClassCount]*model.Scan
	keyHeads []*model.KeyHead
	probe    *model.ProbeQuery
	// reservation is for permitCount permits of the application's rate.
	reservation *model.RateReservation
	permitCount int
}

// fetchQuota limits the rows of one fetch.
type fetchQuota struct {
	rowsPerEndpoint [flowcontrol.PriorityCount]int
	discardRows     int
}

// divideRows returns one endpoint's share of rowCount.
func divideRows(rowCount, endpointCount int) int {
	const minRowsPerEndpoint = 2
	return max(minRowsPerEndpoint, rowCount/max(1, endpointCount))
}

// CanFetch reports whether ListMissingTargets or PlanFetch has work.
func (s *Scheduler) CanFetch(now time.Time) bool {
	hasWork := len(s.loading) > 0 || s.foreground.hasQuota(now, s.limiter.backoffLevel) ||
		s.background.Len() > 0 && s.limiter.computeRowQuota(now) > 0
	return hasWork && s.unrecordedCount < maxUnrecorded
}

// PlanFetch dequeues the endpoints of one fetch, foreground first, and returns their queries.
func (s *Scheduler) PlanFetch(now time.Time) *FetchPlan {
	s.now = now
	s.pruneLoading()
	plan := &FetchPlan{Fetch: model.Fetch{Revisions: map[id.ID]int64{}}}
	backgroundRows := s.limiter.computeRowQuota(now)
	backgroundShare := divideRows(backgroundRows, s.background.Len())
	quota := fetchQuota{discardRows: maxUnsent - s.unsentCount}
	quota.rowsPerEndpoint[flowcontrol.Background] = backgroundShare
	addEndpoint := func(q *endpointQueue, foregroundShare int) (rowCount int) {
		s.markIdle(q)
		if q.leaseState != leaseHeld {
			return 0
		}
		quota.rowsPerEndpoint[flowcontrol.Foreground] = foregroundShare
		part := s.planEndpoint(q, &quota)
		rowCount = part.addTo(&plan.Fetch)
		if rowCount > 0 || q.needsRevisionCheck {
			q.fetchState = stateFetching
			plan.endpoints = append(plan.endpoints, part)
			plan.Fetch.Revisions[q.target.Endpoint.App] = q.target.Revision
		}
		return rowCount
	}
	s.foreground.serveEndpoints(now, s.limiter.backoffLevel, addEndpoint)
	for remaining := min(s.background.Len(), endpointsPerFetch); remaining > 0 && backgroundRows > 0; remaining-- {
		backgroundRows -= addEndpoint(s.background.Front().Value.(*endpointQueue), backgroundShare)
	}
	s.offerOverflowPermits()
	return plan
}

// AbortFetch requeues the endpoints of a plan whose fetch failed.
func (s *Scheduler) AbortFetch(plan *FetchPlan) {
	for _, part := range plan.endpoints {
		for i, head := range part.keyHeads {
			part.queue.keys.insertReady(head.Key, i)
		}
		s.markIdle(part.queue)
		s.markReady(part.queue)
	}
}

// planEndpoint chooses the queries for q. For rows that must wait, it arranges a later markReady.
func (s *Scheduler) planEndpoint(q *endpointQueue, quota *fetchQuota) endpointPlan {
	part := endpointPlan{queue: q}
	rateAllowance, rateRecheckAt := q.throttle.getAllowance(s.now)
	freeConcurrency, concurrencyRecheckAt := q.getFreeConcurrency(s.now)
	requestLimit := min(freeConcurrency, rateAllowance)
	hasDueRows := len(q.keys.ready) > 0
	for class := range model.QueueClassCount {
		if !q.cursors[class].hasMore {
			continue
		}
		switch wakeAt := q.getWakeTime(class, s.now); {
		case wakeAt.After(s.now):
			s.wakeHeap.schedule(q, wakeAt)
		case q.getMode(class, s.now) != modeDiscard:
			hasDueRows = true
			if requestLimit > 0 {
				s.planClass(&part, class, requestLimit, quota)
			}
		case quota.discardRows > 0:
			part.addScan(class, bulkScanLimit)
			quota.discardRows -= bulkScanLimit
		default:
			s.addWaiter(q, waitKey{reason: waitDiscardLimit})
		}
	}
	if !hasDueRows {
		return part
	}
	if rateAllowance < 1 {
		s.wakeHeap.schedule(q, rateRecheckAt)
	}
	if !concurrencyRecheckAt.IsZero() {
		s.wakeHeap.schedule(q, concurrencyRecheckAt)
	}
	if requestLimit > 0 {
		for _, key := range q.keys.takeReady(requestLimit) {
			part.keyHeads = append(part.keyHeads, &model.KeyHead{Endpoint: q.endpoint, Key: key, MinSeq: q.keys.bounds[key].safeSeq})
		}
		if permitCount, duration := q.throttle.planReservation(requestLimit, s.now); permitCount > 0 {
			part.permitCount = permitCount
			part.reservation = &model.RateReservation{App: q.target.App.ID, Duration: duration}
		}
	}
	return part
}

// planClass adds the queries for a class that is due, in modeSend or modeProbe.
func (s *Scheduler) planClass(part *endpointPlan, class model.QueueClass, requestLimit int, quota *fetchQuota) {
	q := part.queue
	isProbing := q.getMode(class, s.now) == modeProbe
	if isProbing && q.probe.state == probeInFlight {
		return
	}
	q.hadSlowRequest = q.hasSlowRequest(s.now)
	// admitRequest rejects other rows while a manual row is due, so a scan would be repeated without progress.
	if class != model.ClassManual && q.hasDueManualRows(s.now) && s.getSlotsOrWait(q, q.getPriority(model.ClassManual)) == 0 {
		return
	}
	priority := q.getPriority(class)
	if isProbing {
		priority = flowcontrol.Background
	}
	switch slotCount := s.getSlotsOrWait(q, priority); {
	case slotCount == 0:
	case isProbing:
		// This scan admits nothing. It detects that the class has become empty.
		part.addScan(class, 1)
		part.probe = &model.ProbeQuery{Endpoint: q.endpoint, After: q.probe.afterMessage}
	case !q.isOrdered():
		// The extra row gives the next due time, or shows that there is no further row.
		part.addScan(class, min(requestLimit, slotCount, quota.rowsPerEndpoint[priority])+1)
	case len(q.keys.ready) < maxReadyKeys || class == model.ClassManual:
		part.addScan(class, bulkScanLimit)
	}
}

func (p *endpointPlan) addScan(class model.QueueClass, limit int) {
	cursor := &p.queue.cursors[class]
	if cursor.from.Compare(cursor.maxAdmitted) <= 0 {
		limit += len(p.queue.deliveries) // the scan may return their rows again
	}
	p.scans[class] = &model.Scan{Endpoint: p.queue.endpoint, Class: class, From: cursor.from, Limit: limit}
}

// addTo appends the queries to fetch, and returns how many rows they may return.
func (p *endpointPlan) addTo(fetch *model.Fetch) (rowCount int) {
	for _, scan := range p.scans {
		if scan != nil {
			fetch.Scans = append(fetch.Scans, scan)
			rowCount += scan.Limit
		}
	}
	fetch.KeyHeads = append(fetch.KeyHeads, p.keyHeads...)
	rowCount += len(p.keyHeads)
	if p.probe != nil {
		fetch.Probes = append(fetch.Probes, p.probe)
		rowCount += 2 * model.ProbePageSize
	}
	if p.reservation != nil && rowCount > 0 {
		fetch.RateReservations = append(fetch.RateReservations, p.reservation)
	} else {
		p.reservation = nil
	}
	return rowCount
}
