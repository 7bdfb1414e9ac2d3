// Package health derives an endpoint's state from its attempts: whether it is failing, down, or due to be disabled.
package health

import "time"

// Policy is how long an endpoint may fail, without a success, before each step is taken.
type Policy struct {
	// DownAfter limits sending to probes, if enough distinct messages have failed.
	DownAfter    time.Duration
	WarnAfter    time.Duration
	DisableAfter time.Duration
}

// State is the stored form of an endpoint's health. The zero value is healthy.
type State struct {
	// Epoch increases with each Reset. Attempts from an earlier epoch are ignored.
	Epoch int
	// FailingSince is the first failure since the last success.
	FailingSince time.Time
	// LastFailure is approximate, so that most failures change nothing and need no write.
	LastFailure time.Time
	// DeadLetterNotifiedAt is the time of the last dead letter email.
	DeadLetterNotifiedAt time.Time
	Warned               bool
	Down                 bool
}

// deadLetterEmailInterval limits the emails about an endpoint that fails intermittently.
const deadLetterEmailInterval = 24 * time.Hour

// Failing reports whether the latest attempt failed.
func (s State) Failing() bool { return !s.FailingSince.IsZero() }

// Reset returns a healthy state in a new epoch, for an endpoint that is enabled.
func (s State) Reset() State { return State{Epoch: s.Epoch + 1} }

// ResetForNewURL is Reset, except that Down is kept until a probe succeeds, which makes the waiting retries due.
func (s State) ResetForNewURL() State { return State{Epoch: s.Epoch + 1, Down: s.Down} }

// RecordSuccess ends the incident, if there is one.
func (s State) RecordSuccess() State {
	return State{Epoch: s.Epoch, DeadLetterNotifiedAt: s.DeadLetterNotifiedAt}
}

// RecordFailure returns the state after a failed attempt, and whether the endpoint is now to be disabled.
func (s State) RecordFailure(now time.Time, policy Policy) (next State, disable bool) {
	if !s.Failing() || now.Sub(s.LastFailure) >= policy.DisableAfter {
		s = s.RecordSuccess()
		s.FailingSince = now
	}
	if now.Sub(s.LastFailure) >= min(policy.DisableAfter/100, time.Minute) {
		s.LastFailure = now
	}
	failureDuration := now.Sub(s.FailingSince)
	s.Warned = s.Warned || failureDuration >= policy.WarnAfter
	return s, failureDuration >= policy.DisableAfter
}

// RecordDeadLetter returns the state after a delivery has exhausted its retries.
func (s State) RecordDeadLetter(now time.Time) State {
	if s.DeadLetterNotifiedAt.Before(s.FailingSince) && now.Sub(s.DeadLetterNotifiedAt) >= deadLetterEmailInterval {
		s.DeadLetterNotifiedAt = now
	}
	return s
}
