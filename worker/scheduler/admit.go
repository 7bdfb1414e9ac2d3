package scheduler

import (
	"cmp"
	"slices"

	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/internal/model/flowcontrol"
)

// admission is the decision about one fetched row.
type admission uint8

const (
	// rowHandled lets the cursor pass the row: it is in flight, or will be found through its ordering key.
	rowHandled admission = iota
	// rowLimited waits only for the endpoint's concurrency or rate limit.
	rowLimited
	// rowDeferred waits for anything else.
	rowDeferred
)

// rowKindCount counts the kinds of rows that are admitted first in rotation: first attempts, retries and key heads.
const rowKindCount = 3

// AdmitRows turns the fetched rows that may be sent or discarded into deliveries. It checks every limit again,
// because a target may have changed since PlanFetch.
func (s *Scheduler) AdmitRows(plan *FetchPlan) {
	s.now = plan.Fetch.Now
	for i := range plan.endpoints {
		q := plan.endpoints[i].queue
		q.needsRevisionCheck = false
		q.activeAt = s.now
		s.admitEndpoint(&plan.endpoints[i])
		s.markIdle(q)
		s.markReady(q)
	}
	s.offerOverflowPermits()
}

func (s *Scheduler) admitEndpoint(part *endpointPlan) {
	q := part.queue
	if part.reservation != nil {
		q.throttle.addPermits(part.permitCount, part.reservation)
	}
	q.throttle.permitDemand = 0
	s.resetRequiredSlots(q)
	s.admitScan(q, part.scans[model.ClassManual])
	var deferredHeads []model.PendingSend
	for i := range rowKindCount {
		switch (q.fetchCount + i) % rowKindCount {
		case 0:
			s.admitScan(q, part.scans[model.ClassInitial])
		case 1:
			s.admitScan(q, part.scans[model.ClassRetry])
		default:
			deferredHeads = s.admitKeyHeads(q, part.keyHeads)
		}
	}
	q.fetchCount++
	for _, row := range deferredHeads {
		q.cursors[row.Class].rewind(row.Position)
	}
	if part.probe != nil && q.getMode(model.ClassRetry, s.now) == modeProbe {
		s.admitProbe(q, part.probe)
	}
}

// admitScan advances the cursor over the rows of scan, up to the first row that must wait.
func (s *Scheduler) admitScan(q *endpointQueue, scan *model.Scan) {
	if scan == nil {
		return
	}
	cursor := &q.cursors[scan.Class]
	cursor.hasMore = len(scan.Rows) == scan.Limit
	for i, row := range scan.Rows {
		if s.admitRow(q, row, s.countDueRows(scan.Rows[i:]), false) != rowHandled {
			cursor.hasMore = true
			cursor.from = row.Position
			break
		}
		cursor.from = model.Position{Due: row.Due, Seq: row.Seq + 1}
	}
}

// countDueRows requires rows to be sorted by due time.
func (s *Scheduler) countDueRows(rows []model.PendingSend) int {
	if !rows[len(rows)-1].Due.After(s.now) {
		return len(rows)
	}
	return slices.IndexFunc(rows, func(row model.PendingSend) bool { return row.Due.After(s.now) })
}

// admitKeyHeads admits the first row of each ordering key, and returns the rows to which a cursor must be rewound.
func (s *Scheduler) admitKeyHeads(q *endpointQueue, heads []*model.KeyHead) (deferred []model.PendingSend) {
	requeuedCount := 0
	for i, head := range heads {
		// A resend precedes the row that it replaces.
		slices.SortFunc(head.Rows, func(a, b model.PendingSend) int { return cmp.Compare(b.SendNumber, a.SendNumber) })
		for _, row := range head.Rows {
			q.keys.updateBound(head.Key, row.Seq, s.now)
			switch s.admitRow(q, row, len(heads)-i, true) {
			case rowLimited:
				q.keys.insertReady(head.Key, requeuedCount)
				requeuedCount++
			case rowDeferred:
				deferred = append(deferred, row)
			case rowHandled:
			}
		}
	}
	return deferred
}

// admitRow sends or discards row if it may. dueCount is the number of due rows from this one on.
func (s *Scheduler) admitRow(q *endpointQueue, row model.PendingSend, dueCount int, isKeyHead bool) admission {
	if q.deferIfInFlight(row) {
		return rowHandled
	}
	switch mode := q.getMode(row.Class, s.now); {
	case mode == modeDiscard && isKeyHead:
		return rowDeferred // a scan discards it together with the key's other rows
	case mode == modeDiscard && q.target.Endpoint.Deleted:
		s.endWithoutRequest(q, row, kindDiscard, model.ReasonEndpointDeleted)
	case mode == modeDiscard:
		s.endWithoutRequest(q, row, kindDiscard, model.ReasonEndpointDisabled)
	case mode != modeSend || row.Due.After(s.now):
		return rowDeferred
	case row.OrderKey != nil && q.isOrdered() && (!isKeyHead || q.keys.isInFlight(row.OrderKey)):
		q.keys.observeRow(*row.OrderKey, row.Seq)
	default:
		return s.admitRequest(q, row, kindSend, q.getPriority(row.Class), dueCount)
	}
	return rowHandled
}

func (s *Scheduler) admitRequest(q *endpointQueue, row model.PendingSend, kind deliveryKind, priority flowcontrol.Priority, dueCount int) admission {
	if q.isAtConcurrencyLimit(s.now) || !q.throttle.checkRequest(s.now, dueCount) {
		q.waitTimes.limitedAt = s.now
		return rowLimited
	}
	// An unread resend may be of this message, which would then be sent twice.
	if row.Class != model.ClassManual && q.hasDueManualRows(s.now) {
		return rowDeferred
	}
	slots, ok := s.reserveSlots(q, priority, row.Size)
	if !ok {
		return rowDeferred
	}
	d := s.addDelivery(q, row, kind)
	d.slots = slots
	q.newestRequest = d
	if priority == flowcontrol.Background {
		s.limiter.countRequest(d)
	} else {
		s.limiter.foregroundAt = s.now
		s.foreground.countRequest(d)
	}
	q.throttle.consumePermit(s.now)
	s.output.Send = append(s.output.Send, d)
	return rowHandled
}

func (s *Scheduler) endWithoutRequest(q *endpointQueue, row model.PendingSend, kind deliveryKind, reason model.Reason) *Delivery {
	d := s.addDelivery(q, row, kind)
	d.Reason = reason
	s.unsentCount++
	s.recordResult(d)
	return d
}
