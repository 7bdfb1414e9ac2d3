package health

import (
	"slices"
	"time"

	"github.com/surehook/surehook/internal/model/id"
)

const (
	// minFailedMessages is how many distinct messages must fail for the cause to be the endpoint, not their content.
	minFailedMessages = 20
	// After slowdownFailureCount consecutive failures, requests are slowdownDelay apart, so that a backlog does not
	// use up its attempts before the outage is confirmed.
	slowdownFailureCount = 500
	slowdownDelay        = 100 * time.Millisecond
	// maxProbeDelay plus the request timeout is at most a minute by default.
	maxProbeDelay = 45 * time.Second
)

// Outage tracks an endpoint's retryable and unavailable results since its last success. The zero value has none.
type Outage struct {
	messages     []id.ID
	failureCount int
	probeDelay   time.Duration
}

// RecordFailure adds a failure, and returns how long to delay the next request.
func (o *Outage) RecordFailure(message id.ID) time.Duration {
	if len(o.messages) < minFailedMessages && !slices.Contains(o.messages, message) {
		o.messages = append(o.messages, message)
	}
	o.failureCount++
	if o.failureCount >= slowdownFailureCount {
		return slowdownDelay
	}
	return 0
}

// IsConfirmed reports whether the endpoint is to be marked as down.
func (o *Outage) IsConfirmed(state State, now time.Time, policy Policy) bool {
	return len(o.messages) >= minFailedMessages && now.Sub(state.FailingSince) >= policy.DownAfter
}

// NextProbeDelay returns the time from this probe to the next, which doubles with each.
func (o *Outage) NextProbeDelay(policy Policy) time.Duration {
	o.probeDelay = min(max(2*o.probeDelay, policy.DownAfter/16), policy.DownAfter*3/2, maxProbeDelay)
	return o.probeDelay
}

// ResetProbeDelay makes NextProbeDelay restart from its minimum.
func (o *Outage) ResetProbeDelay() { o.probeDelay = 0 }
