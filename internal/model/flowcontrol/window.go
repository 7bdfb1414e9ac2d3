// Package flowcontrol limits concurrency and memory: for an endpoint, a process, a key or an API request.
package flowcontrol

import "time"

// initialWindow is small, because the capacity of the receiver is unknown.
const initialWindow = 4

// Window is how many requests an endpoint may have in flight. It grows with successes and halves on
// overload, like TCP's congestion window. The zero value is the initial state.
type Window struct {
	size float64
	// threshold is the slow-start threshold. Above it, the window grows by one for each round trip.
	threshold   float64
	minDuration time.Duration
	shrunkAt    time.Time
}

// Size returns the window, which is never above limit.
func (w *Window) Size(limit int) int {
	if w.size == 0 {
		w.size = initialWindow
	}
	w.size = min(w.size, float64(limit))
	return int(w.size)
}

// RecordSuccess records a successful request that completed while inFlight requests were active.
func (w *Window) RecordSuccess(duration, timeout time.Duration, inFlight int) {
	if w.minDuration == 0 || duration < w.minDuration {
		w.minDuration = duration
	}
	// Durations that rise towards the timeout indicate queueing at the receiver, so more requests would time out.
	isQueueing := duration > timeout/4 && duration > w.minDuration*3/2
	switch {
	case isQueueing || float64(inFlight) < w.size/2:
	case w.threshold == 0 || w.size < w.threshold:
		w.size++
	default:
		w.size += 1 / w.size
	}
}

// RecordOverload records a throttled or timed-out request. Requests that were in flight together count once.
func (w *Window) RecordOverload(startedAt, now time.Time) {
	if startedAt.Before(w.shrunkAt) {
		return
	}
	w.size = max(1, w.size/2)
	w.threshold = max(w.size, initialWindow)
	w.shrunkAt = now
}
