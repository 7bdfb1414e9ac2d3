package scheduler

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/surehook/surehook/internal/model"
)

const notificationInterval = 5 * time.Millisecond

type limiterFixture struct {
	backgroundLimiter
	now time.Time
}

// receiveNotifications simulates one notification of this delay every notificationInterval.
func (f *limiterFixture) receiveNotifications(duration, delay time.Duration) {
	for end := f.now.Add(duration); f.now.Before(end); f.now = f.now.Add(notificationInterval) {
		f.decayBackoff(f.now)
		f.observeNotification(f.now.Add(-delay), f.now)
	}
}

func TestBackgroundWorkBacksOffWhileNotificationsAreLate(t *testing.T) {
	t.Parallel()
	f := &limiterFixture{now: time.Now()}
	assert.Equal(t, backgroundRowsPerFetch, f.computeRowQuota(f.now), "without first attempts")

	f.receiveNotifications(time.Second, 2*time.Millisecond)
	assert.Equal(t, maxRecentBackgroundRequests, f.computeRowQuota(f.now))
	assert.Zero(t, ComputeTaskDelay(f.backoffLevel, 30*time.Millisecond, 0))

	f.receiveNotifications(time.Second, 60*time.Millisecond)
	assert.Equal(t, 450*time.Millisecond, ComputeTaskDelay(f.backoffLevel, 30*time.Millisecond, 0))
	assert.Equal(t, 3*time.Second, ComputeTaskDelay(f.backoffLevel, time.Minute, 2), "three workers together run at least one step a second")

	f.receiveNotifications(2*time.Second, 2*time.Millisecond)
	assert.Zero(t, ComputeTaskDelay(f.backoffLevel, 30*time.Millisecond, 2))
}

// measureRate uses the whole quota for one second, with requests that complete immediately. extraCount further
// requests start every notificationInterval regardless of the quota.
func (f *limiterFixture) measureRate(class model.QueueClass, delay time.Duration, extraCount int) (requestCount int) {
	f.receiveNotifications(2*time.Second, delay)
	for range time.Second / notificationInterval {
		f.receiveNotifications(notificationInterval, delay)
		quota := f.computeRowQuota(f.now)
		for range quota + extraCount {
			d := &Delivery{admittedAt: f.now}
			d.Pending.Class = class
			f.countRequest(d)
		}
		requestCount += quota
	}
	return requestCount
}

func TestBackoffLimitsTheRateOfRetriesAndReplays(t *testing.T) {
	t.Parallel()
	const normal, late, limit = 2 * time.Millisecond, 60 * time.Millisecond, maxRecentBackgroundRequests
	f := &limiterFixture{now: time.Now()}
	assert.Equal(t, 200*limit, f.measureRate(model.ClassRetry, normal, 0))
	assert.InDelta(t, 400, f.measureRate(model.ClassRetry, late, 0), limit)
	assert.InDelta(t, 400, f.measureRate(model.ClassRetry, late, 3), limit, "a busy endpoint's retries do not starve other endpoints")
	assert.Equal(t, 200*limit, f.measureRate(model.ClassInitial, late, 0), "first attempts to slow endpoints")
}

func TestConstantDelayCausesNoBackoff(t *testing.T) {
	t.Parallel()
	f := &limiterFixture{now: time.Now()}
	f.receiveNotifications(time.Second, 40*time.Millisecond)
	assert.Zero(t, f.backoffLevel, "slow from the start")

	f.receiveNotifications(time.Minute, 80*time.Millisecond)
	assert.Zero(t, f.backoffLevel, "permanently slower")
}

func TestInitialClockErrorCausesNoBackoff(t *testing.T) {
	t.Parallel()
	f := &limiterFixture{now: time.Now()}
	f.receiveNotifications(notificationInterval, -time.Second)
	f.receiveNotifications(time.Second, 2*time.Millisecond)
	assert.Zero(t, f.backoffLevel)
}
