package scheduler

import (
	"time"

	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/internal/model/flowcontrol"
	"github.com/surehook/surehook/internal/model/health"
	"github.com/surehook/surehook/internal/model/retry"
)

const (
	// failingAttemptCount is the number of failed attempts at which the tenant gets an event about a delivery.
	failingAttemptCount = 4
	// noAttemptDelay pauses an endpoint after the sender returned a delivery without an attempt.
	noAttemptDelay = 250 * time.Millisecond
	// internalFailureDelay pauses an endpoint after a result of class internal.
	internalFailureDelay = 5 * time.Second
	// internalRetryTimeout is how long after a delivery was due its internal failures start to count as attempts.
	internalRetryTimeout = time.Hour
)

// HealthChange is an endpoint's new health, for the caller to store.
type HealthChange struct {
	Target *model.Target
	State  health.State
	// DisabledReason is set if the endpoint is to be disabled.
	DisabledReason model.DisabledReason
	// HasRecovered is set if an outage has ended, which makes the endpoint's retries due.
	HasRecovered bool
}

// decideResult fills in d.Result and updates the endpoint. It returns false if there is nothing to record.
func (s *Scheduler) decideResult(d *Delivery) bool {
	switch {
	case d.Reason != "": // the payload is erased or corrupt
	case d.Attempt == nil:
		d.queue.throttle.blockUntil(s.now.Add(noAttemptDelay))
		return false
	case d.Attempt.Class == model.ResultInternal:
		s.handleInternalFailure(d)
	default:
		s.observeAttempt(d)
		s.decideRetry(d)
	}
	return true
}

// handleInternalFailure retries without counting an attempt for internalRetryTimeout, and then applies the retry
// schedule, so that the delivery ends even if the failure is permanent. The endpoint's health is never affected.
func (s *Scheduler) handleInternalFailure(d *Delivery) {
	hasTimedOut := s.now.Sub(d.Pending.Due) > internalRetryTimeout
	// No pause follows an expired delivery, or a backlog could grow faster than it expires.
	if hasTimedOut && d.Pending.Class != model.ClassManual && d.Config.isExpired(d.Pending, s.now) {
		s.markExhausted(d)
		return
	}
	d.queue.throttle.blockUntil(s.now.Add(internalFailureDelay))
	d.queue.window.RecordOverload(d.admittedAt, s.now)
	if hasTimedOut {
		s.decideRetry(d)
	} else {
		s.retryWithoutCounting(d)
	}
}

// retryWithoutCounting leaves the row unchanged, except for a Retry-After.
func (s *Scheduler) retryWithoutCounting(d *Delivery) {
	d.Retry = &model.Retry{Class: d.Pending.Class, Due: d.Pending.Due, Attempts: d.Pending.Attempts}
	if d.RetryAfter > 0 {
		d.Retry.NotBefore = s.now.Add(d.RetryAfter)
		d.Retry.Due = maxTime(d.Retry.Due, d.Retry.NotBefore)
	}
}

// decideRetry sets d.Retry or d.Reason after an attempt, or neither after a success.
func (s *Scheduler) decideRetry(d *Delivery) {
	switch {
	case d.Attempt.Class == model.ResultSuccess:
		if d.Pending.Attempts >= failingAttemptCount {
			d.setEvent(model.AttemptRecovered)
		}
	case d.Pending.Class == model.ClassManual:
		d.Reason = model.ReasonExhausted
	case d.kind == kindProbe && d.Config.isExpired(d.Pending, s.now):
		s.markExhausted(d)
	case d.kind == kindProbe:
		s.retryWithoutCounting(d)
		d.queue.probe.dueAt = maxTime(d.queue.probe.dueAt, d.Retry.NotBefore)
	default:
		s.scheduleRetry(d)
	}
}

func (s *Scheduler) scheduleRetry(d *Delivery) {
	failureCount := d.Pending.Attempts + 1
	delay, ok := retry.Schedule(d.Config.Settings.RetrySchedule).NextDelay(failureCount, d.RetryAfter, s.config.Random())
	if !ok {
		s.markExhausted(d)
		return
	}
	d.Retry = &model.Retry{Class: model.ClassRetry, Due: s.now.Add(delay).Truncate(time.Microsecond), Attempts: failureCount}
	if d.RetryAfter > 0 {
		d.Retry.NotBefore = s.now.Add(d.RetryAfter)
	}
	if failureCount == failingAttemptCount {
		d.setEvent(model.AttemptFailing)
	}
}

func (s *Scheduler) markExhausted(d *Delivery) {
	d.Reason = model.ReasonExhausted
	// A failed replay is no dead letter, because the delivery has succeeded before.
	if d.Pending.SendNumber == model.SendOriginal {
		d.setEvent(model.AttemptExhausted)
		s.setHealth(d.queue, HealthChange{State: d.queue.health.RecordDeadLetter(s.now)})
	}
}

func (d *Delivery) setEvent(name model.EventName) {
	message := model.Message{ID: d.Pending.Message}
	if d.Message != nil {
		message = *d.Message
	}
	d.Event = new(model.NewAttemptEvent(name, d.Target.App, d.Target.Endpoint, message, d.Attempt))
}

// observeAttempt updates the endpoint's window, outage and health.
func (s *Scheduler) observeAttempt(d *Delivery) {
	q, class := d.queue, d.Attempt.Class
	if d.Target.Endpoint.Health.Epoch != q.health.Epoch {
		return // the URL has changed since, or the endpoint was enabled again
	}
	q.lastDuration = max(d.Attempt.Duration, 1)
	if class.IndicatesOverload() {
		q.window.RecordOverload(d.admittedAt, s.now)
	}
	if class == model.ResultSuccess {
		q.outage = health.Outage{}
		if q.health.Down {
			q.window = flowcontrol.Window{}
		} else {
			q.window.RecordSuccess(d.Attempt.Duration, d.Config.Settings.RequestTimeout, q.requestCount)
		}
		s.setHealth(q, HealthChange{State: q.health.RecordSuccess(), HasRecovered: q.health.Down})
		return
	}

	state, shouldDisable := q.health.RecordFailure(s.now, s.config.HealthPolicy)
	change := HealthChange{State: state}
	if class == model.ResultGone {
		change.DisabledReason = model.DisabledGone
	} else if shouldDisable {
		change.DisabledReason = model.DisabledFailing
	}
	if class.IndicatesOutage() {
		if delay := q.outage.RecordFailure(d.Pending.Message); delay > 0 {
			q.throttle.blockUntil(s.now.Add(delay))
			q.window.RecordOverload(d.admittedAt, s.now)
		}
		change.State.Down = state.Down || q.outage.IsConfirmed(state, s.now, s.config.HealthPolicy)
	}
	s.setHealth(q, change)
}

func (s *Scheduler) setHealth(q *endpointQueue, change HealthChange) {
	if q.isDisablePending || q.target.Endpoint.Disabled() {
		change.DisabledReason = ""
	}
	if q.leaseState == leaseReleased || change == (HealthChange{State: q.health}) {
		return
	}
	q.health = change.State
	q.isDisablePending = q.isDisablePending || change.DisabledReason != ""
	change.Target = q.target.Target
	s.output.HealthChanges = append(s.output.HealthChanges, change)
}
