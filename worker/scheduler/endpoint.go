package scheduler

import (
	"container/list"
	"slices"
	"time"

	"github.com/surehook/surehook/internal/destination"
	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/internal/model/flowcontrol"
	"github.com/surehook/surehook/internal/model/health"
	"github.com/surehook/surehook/internal/model/id"
	"github.com/surehook/surehook/internal/model/retry"
)

const (
	// slowThreshold is the request duration above which an endpoint counts as slow.
	slowThreshold = time.Second
	// maxWindowExcess is how many requests may exceed the window while all others hang, so that a few messages that
	// time out do not block the endpoint.
	maxWindowExcess = 8
	// blockedRecheckInterval is how often an endpoint that is blocked indefinitely is checked without a notification.
	blockedRecheckInterval = time.Hour
)

// Target is an endpoint's configuration with the operator's defaults applied. Deliveries share it, so it is immutable.
type Target struct {
	*model.Target
	Settings       model.Settings
	MaxConcurrency int
	// Destination is the sender's handle. The scheduler never calls it.
	Destination destination.Destination
}

// isExpired reports whether the retry window of row is over.
func (t *Target) isExpired(row model.PendingSend, now time.Time) bool {
	return row.StartedAt.Before(now.Add(-t.Endpoint.Pause.Total(now) - retry.Schedule(t.Settings.RetrySchedule).Window()))
}

// endpointQueue is the dispatch state of one endpoint. The package comment has its state diagrams and its invariant.
type endpointQueue struct {
	endpoint id.ID
	// listIndex is the index in Scheduler.endpointList.
	listIndex int
	// target is nil until the first SetTarget.
	target *Target
	// needsRevisionCheck forces a fetch even without rows to read, because target may be stale.
	needsRevisionCheck bool

	leaseState leaseState
	fetchState fetchState
	// backgroundElement is the entry in Scheduler.background, in stateReadyBackground.
	backgroundElement *list.Element
	// waitReasons is the set of wait lists that contain the endpoint.
	waitReasons waitReason
	// wakeAt is zero unless the endpoint is in the wake heap, at heapIndex.
	wakeAt    time.Time
	heapIndex int
	// activeAt is the time of the last fetch.
	activeAt time.Time

	cursors [model.QueueClassCount]cursor
	keys    orderingKeys
	// deliveries are the unfinished deliveries by message id. A message has at most one, because recording a
	// successful resend deletes the message's other rows.
	deliveries map[id.ID]*Delivery
	// fetchCount rotates which kind of row is admitted first.
	fetchCount int

	// requestCount counts the deliveries that are not completed, and slotCount their budget slots.
	requestCount, slotCount int
	// newestRequest caches the active request that was admitted last. nil means unknown.
	newestRequest *Delivery
	// requiredSlots is the cost of the row that the budget last rejected, or zero.
	requiredSlots [flowcontrol.PriorityCount]int
	window        flowcontrol.Window
	throttle      throttle
	// lastDuration is the duration of the latest attempt, or zero before the first.
	lastDuration time.Duration
	// hadSlowRequest is the value of hasSlowRequest when a scan was last planned.
	hadSlowRequest bool
	waitTimes      waitTimes

	health health.State
	outage health.Outage
	probe  probe
	// isDisablePending is set from the decision to disable the endpoint until target shows it.
	isDisablePending bool
}

// cursor is the scan position in one queue class. Scanning from it skips the dead index entries of sent rows.
type cursor struct {
	// hasMore is set if there may be rows. None of them is before from.
	hasMore bool
	from    model.Position
	// maxAdmitted is the highest position that has been admitted.
	maxAdmitted model.Position
}

func (c *cursor) rewind(position model.Position) {
	if !c.hasMore || position.Compare(c.from) < 0 {
		c.hasMore = true
		c.from = position
	}
}

func (q *endpointQueue) setTarget(target *Target) {
	// q.health is newer than the stored health, unless that has been reset.
	if q.target == nil || target.Endpoint.Health.Epoch != q.health.Epoch {
		q.health = target.Endpoint.Health
		q.outage = health.Outage{}
		q.window = flowcontrol.Window{}
		q.isDisablePending = false
	}
	q.isDisablePending = q.isDisablePending && !target.Endpoint.Disabled()
	q.probe.dueAt = time.Time{} // the edit may have fixed the endpoint
	q.throttle.setRates(target.Endpoint.ThrottleRate, target.App.ThrottleRate)
	q.target = target
}

func (q *endpointQueue) applyNotification(class model.QueueClass, from time.Time) {
	if class != model.AllClasses {
		q.cursors[class].rewind(model.Position{Due: from})
		return
	}
	q.needsRevisionCheck = true
	// An edit, a skip or a replay requests a full scan, and suggests that the endpoint has been fixed.
	if !from.After(model.MinTime) {
		q.probe.dueAt = time.Time{}
		q.outage.ResetProbeDelay()
		clear(q.requiredSlots[:])
	}
	for class := range q.cursors {
		q.cursors[class].rewind(model.Position{Due: from})
	}
}

// dispatchMode says what is done with the rows of a queue class.
type dispatchMode uint8

const (
	modeSend    dispatchMode = iota
	modeBlocked              // rows stay pending
	modeProbe                // one row is sent at intervals, to detect the end of an outage
	modeDiscard              // rows end without a request
)

func (q *endpointQueue) getMode(class model.QueueClass, now time.Time) dispatchMode {
	endpoint := &q.target.Endpoint
	switch {
	case endpoint.Deleted:
		return modeDiscard
	case q.target.Tenant.Suspended:
		return modeBlocked
	case class == model.ClassManual:
		return modeSend
	case endpoint.Disabled():
		return modeDiscard
	case q.isDisablePending || endpoint.Pause.Active(now):
		return modeBlocked
	case q.health.Down:
		return modeProbe
	default:
		return modeSend
	}
}

// getWakeTime returns when a class whose cursor has more rows next needs a fetch.
func (q *endpointQueue) getWakeTime(class model.QueueClass, now time.Time) time.Time {
	switch q.getMode(class, now) {
	case modeDiscard:
		return now
	case modeProbe:
		if q.probe.dueAt.IsZero() {
			return now
		}
		return q.probe.dueAt
	case modeBlocked:
		if pause := q.target.Endpoint.Pause; pause.Active(now) && !pause.Until.IsZero() {
			return pause.Until
		}
		return now.Add(blockedRecheckInterval)
	default:
		return q.cursors[class].from.Due
	}
}

// getFreeConcurrency returns how many more requests may start. A non-zero recheckAt is when a count of zero may
// change without a completed request.
func (q *endpointQueue) getFreeConcurrency(now time.Time) (count int, recheckAt time.Time) {
	windowSize := q.window.Size(q.target.MaxConcurrency)
	if q.requestCount < windowSize || q.requestCount >= min(windowSize+maxWindowExcess, q.target.MaxConcurrency) {
		return max(0, windowSize-q.requestCount), time.Time{}
	}
	if q.newestRequest == nil {
		for _, d := range q.deliveries {
			if d.isRequestActive() && (q.newestRequest == nil || d.admittedAt.After(q.newestRequest.admittedAt)) {
				q.newestRequest = d
			}
		}
	}
	if slowAt := q.newestRequest.admittedAt.Add(slowThreshold); slowAt.After(now) {
		return 0, slowAt
	}
	return 1, time.Time{}
}

func (q *endpointQueue) isAtConcurrencyLimit(now time.Time) bool {
	count, _ := q.getFreeConcurrency(now)
	return count == 0
}

// getPriority returns the priority of the next request of a class. An endpoint that has not responded yet gets one
// foreground request.
func (q *endpointQueue) getPriority(class model.QueueClass) flowcontrol.Priority {
	mayBeSlow := q.lastDuration == 0 && (q.requestCount > 0 || q.health.Failing())
	if class == model.ClassRetry || mayBeSlow || q.hadSlowRequest || q.lastDuration > slowThreshold {
		return flowcontrol.Background
	}
	return flowcontrol.Foreground
}

// hasSlowRequest reports whether an active request is older than slowThreshold.
func (q *endpointQueue) hasSlowRequest(now time.Time) bool {
	if q.requestCount == 0 {
		return false
	}
	for _, d := range q.deliveries {
		if d.isRequestActive() && now.Sub(d.admittedAt) > slowThreshold {
			return true
		}
	}
	return false
}

func (q *endpointQueue) needsFetch() bool {
	return slices.ContainsFunc(q.cursors[:], func(c cursor) bool { return c.hasMore }) || len(q.keys.ready) > 0 || q.needsRevisionCheck
}

// hasDueManualRows reports whether a resend or a test may be due and not yet admitted.
func (q *endpointQueue) hasDueManualRows(now time.Time) bool {
	manual := &q.cursors[model.ClassManual]
	return manual.hasMore && !manual.from.Due.After(now)
}

func (q *endpointQueue) isOrdered() bool { return q.target.Endpoint.Ordering != model.OrderingNone }
