package scheduler

import (
	"time"

	"github.com/surehook/surehook/internal/model"
)

// waitTimes attributes the wait of an endpoint's due rows, for the metrics.
type waitTimes struct {
	// limitedAt is when the endpoint's own window, rate, pause or outage last blocked a row.
	// Only the time since then is attributed to Surehook.
	limitedAt time.Time
	// unscannedSince is when MeasureWaits first found a cursor at model.MinTime, which gives no due time.
	unscannedSince time.Time
}

// MeasureWaits returns the longest waits of due rows that are attributed to Surehook and to an endpoint.
func (s *Scheduler) MeasureWaits() (forSurehook, forEndpoint time.Duration) {
	for _, q := range s.endpointList {
		due := q.findOldestDueTime(s.now)
		if !due.Before(s.now) {
			continue
		}
		if allowance, _ := q.throttle.getAllowance(s.now); q.target != nil && (allowance < 1 || q.isAtConcurrencyLimit(s.now)) {
			q.waitTimes.limitedAt = s.now
		}
		if q.waitTimes.limitedAt.After(due) {
			forEndpoint = max(forEndpoint, s.now.Sub(due))
			due = q.waitTimes.limitedAt
		}
		forSurehook = max(forSurehook, s.now.Sub(due))
	}
	return forSurehook, forEndpoint
}

// findOldestDueTime returns the earliest cursor of the classes in modeSend, or now if none is earlier.
func (q *endpointQueue) findOldestDueTime(now time.Time) time.Time {
	oldest, unscannedSince := now, q.waitTimes.unscannedSince
	if unscannedSince.IsZero() {
		unscannedSince = now
	}
	q.waitTimes.unscannedSince = time.Time{}
	for class := range model.QueueClassCount {
		switch cursor := &q.cursors[class]; {
		case !cursor.hasMore:
		case q.target != nil && q.getMode(class, now) != modeSend:
			q.waitTimes.limitedAt = now
		case cursor.from.Due.After(model.MinTime):
			oldest = minTime(oldest, cursor.from.Due)
		default:
			q.waitTimes.unscannedSince = unscannedSince
			oldest = minTime(oldest, unscannedSince)
		}
	}
	return oldest
}
