package scheduler

import (
	"slices"
	"time"

	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/internal/model/id"
)

// Delivery is a pending row from its admission until its result is recorded. It passes from the scheduler to the
// sender, back, to the recorder and back again. Only its current owner may access the exported fields.
type Delivery struct {
	model.Result
	// Config is the target with which it was admitted.
	Config *Target
	// Worker is the id of the lease under which it was admitted.
	Worker id.ID

	// The sender sets Message, and either Attempt and RetryAfter, or Reason. With neither, the row is fetched again.
	Message    *model.Message
	RetryAfter time.Duration
	// IsApplied is set by the recorder if the result changed the pending row.
	IsApplied bool

	queue      *endpointQueue
	kind       deliveryKind
	admittedAt time.Time
	slots      slotReservation
	// deferredRows are rows of the same message that were fetched meanwhile: other sends, or this one at a new position.
	deferredRows []model.PendingSend
}

type deliveryKind uint8

const (
	kindSend    deliveryKind = iota
	kindProbe                // a request to an endpoint that is down
	kindExpire               // no request: the retry window ended while the endpoint was down
	kindDiscard              // no request: the endpoint is disabled or deleted
)

// isRequestActive is true from admission until CompleteResults.
func (d *Delivery) isRequestActive() bool { return d.slots.slotCount > 0 }

// deferIfInFlight reports whether the message of row has a delivery. If so, row is fetched again after that finishes.
func (q *endpointQueue) deferIfInFlight(row model.PendingSend) bool {
	d := q.deliveries[row.Message]
	if d == nil {
		return false
	}
	isSameRow := func(other model.PendingSend) bool {
		return row.SendNumber == other.SendNumber && row.Class == other.Class && row.Compare(other.Position) == 0
	}
	if !isSameRow(d.Pending) && !slices.ContainsFunc(d.deferredRows, isSameRow) {
		d.deferredRows = append(d.deferredRows, row)
	}
	return true
}

func (s *Scheduler) addDelivery(q *endpointQueue, row model.PendingSend, kind deliveryKind) *Delivery {
	d := &Delivery{Target: q.target.Target, Pending: row, Config: q.target, Worker: s.worker, queue: q, kind: kind, admittedAt: s.now}
	if q.deliveries == nil {
		q.deliveries = map[id.ID]*Delivery{}
	}
	q.deliveries[row.Message] = d
	s.deliveryCount++
	if row.OrderKey != nil {
		q.keys.addInFlight(*row.OrderKey)
	}
	if cursor := &q.cursors[row.Class]; row.Compare(cursor.maxAdmitted) > 0 {
		cursor.maxAdmitted = row.Position
	}
	return d
}

func (s *Scheduler) recordResult(d *Delivery) {
	s.unrecordedCount++
	s.output.Record = append(s.output.Record, d)
}

// CompleteResults takes deliveries back from the sender, decides on their results and frees their slots.
func (s *Scheduler) CompleteResults(deliveries []*Delivery) {
	for _, d := range deliveries {
		hasResult := s.decideResult(d)
		d.Message = nil // a payload must not outlive its slots
		s.releaseSlots(d)
		s.markReady(d.queue)
		if hasResult {
			s.recordResult(d)
		} else {
			s.removeDelivery(d)
		}
	}
	if len(deliveries) > 0 {
		s.wakeWaiters()
	}
}

// FinishDeliveries takes deliveries back from the recorder.
func (s *Scheduler) FinishDeliveries(deliveries []*Delivery) {
	previousUnsentCount := s.unsentCount
	s.unrecordedCount -= len(deliveries)
	for _, d := range deliveries {
		s.removeDelivery(d)
	}
	if s.unsentCount < previousUnsentCount {
		s.wakeWaiters()
	}
}

// removeDelivery forgets d, and rewinds the cursors to every position where its message may now have a row.
func (s *Scheduler) removeDelivery(d *Delivery) {
	q, row := d.queue, &d.Pending
	delete(q.deliveries, row.Message)
	s.deliveryCount--
	if !d.IsApplied {
		q.cursors[row.Class].rewind(row.Position)
	}
	if d.Retry != nil {
		q.cursors[d.Retry.Class].rewind(model.Position{Due: d.Retry.Due, Seq: row.Seq})
	}
	for _, deferred := range d.deferredRows {
		q.cursors[deferred.Class].rewind(deferred.Position)
	}
	switch d.kind {
	case kindProbe:
		q.probe.state = probeIdle
		if d.Attempt == nil {
			q.probe.dueAt = time.Time{}
		}
	case kindExpire, kindDiscard:
		s.unsentCount--
	case kindSend:
	}
	if row.OrderKey != nil {
		q.keys.removeInFlight(*row.OrderKey)
		if d.kind == kindDiscard {
			// The key's other rows are being discarded too, except for resends.
			q.cursors[model.ClassManual].rewind(model.Position{Due: model.MinTime})
		} else {
			q.keys.insertReady(*row.OrderKey, len(q.keys.ready))
		}
	}
	s.markReady(q)
	if q.leaseState == leaseDraining && len(q.deliveries) == 0 {
		s.output.IsReleaseDue = true
	}
}
