// Package retry decides when a failed delivery is tried again.
package retry

import (
	"fmt"
	"time"
)

// The limits of a schedule.
const (
	MaxRetries = 50
	MaxDelay   = 7 * 24 * time.Hour
	// MaxRetryAfter caps the delay that an endpoint requests.
	MaxRetryAfter = 24 * time.Hour
)

// jitter is the fraction by which a delay may differ from the schedule, so that simultaneous failures are not retried together.
const jitter = 0.2

// Schedule is the delays between a delivery's attempts.
type Schedule []time.Duration

// Check returns an error if the schedule exceeds MaxRetries or MaxDelay.
func (s Schedule) Check() error {
	if len(s) > MaxRetries {
		return fmt.Errorf("must have at most %d waits", MaxRetries)
	}
	for i, delay := range s {
		if delay <= 0 || delay > MaxDelay {
			return fmt.Errorf("item %d must be longer than zero and at most 7 days", i)
		}
	}
	return nil
}

// Window is the sum of the delays.
func (s Schedule) Window() time.Duration {
	var window time.Duration
	for _, delay := range s {
		window += delay
	}
	return window
}

// NextDelay returns the delay after failureCount failed attempts, or false if the retries are exhausted.
// The delay is at least retryAfter. random is from 0 to 1.
func (s Schedule) NextDelay(failureCount int, retryAfter time.Duration, random float64) (time.Duration, bool) {
	if failureCount > len(s) {
		return 0, false
	}
	scheduled := float64(s[failureCount-1]) * (1 - jitter + 2*jitter*random)
	return time.Duration(max(scheduled, float64(retryAfter)*(1+jitter*random))), true
}
