package scheduler

import (
	"slices"
	"time"

	"github.com/surehook/surehook/internal/model"
)

const (
	// recentRequestAge is the age up to which an active request is assumed to wait for this process's CPU
	// rather than for its endpoint.
	recentRequestAge            = 10 * time.Millisecond
	maxRecentBackgroundRequests = 64
	// foregroundIdleTimeout is how long after a first attempt background work stays limited.
	foregroundIdleTimeout = time.Second

	// A notification is late if its delay exceeds the baseline by lateThreshold. The baseline is the shortest delay
	// observed, and rises by the elapsed time divided by baselineDriftDivisor.
	lateThreshold        = 15 * time.Millisecond
	baselineDriftDivisor = 1000
	// Each backoff level halves background work. The level rises with a late notification and falls by one
	// every backoffDecayInterval.
	maxBackoffLevel      = 4
	backoffDecayInterval = 250 * time.Millisecond
	maxTaskDelay         = time.Second
)

// backgroundLimiter keeps background work from delaying first attempts. A replay to a fast receiver would otherwise
// have a thousand runnable goroutines, and each step of a new message would wait for all of them.
//
// No fixed limit suits every cluster, because workers share the database and may share a machine. So each worker
// measures the delay of notifications, and backs off further while they are late.
type backgroundLimiter struct {
	recentRequests []*Delivery
	// isExhausted is set while the row quota is zero.
	isExhausted bool
	// notifiedAt is the time of the last notification of a first attempt. foregroundAt also counts requests.
	foregroundAt, notifiedAt time.Time
	baselineDelay            time.Duration
	backoffLevel             int
	backoffChangedAt         time.Time
}

func (l *backgroundLimiter) observeNotification(createdAt, now time.Time) {
	delay := now.Sub(createdAt) // can be negative by the error of the clock's estimate
	l.baselineDelay = max(0, min(delay, l.baselineDelay+now.Sub(l.notifiedAt)/baselineDriftDivisor))
	l.foregroundAt = now
	l.notifiedAt = now
	// Notifications that the same stall delayed count once.
	if delay > l.baselineDelay+lateThreshold && createdAt.After(l.backoffChangedAt.Add(-lateThreshold)) {
		l.backoffLevel = min(l.backoffLevel+1, maxBackoffLevel)
		l.backoffChangedAt = now
	}
}

func (l *backgroundLimiter) decayBackoff(now time.Time) {
	if l.backoffLevel > 0 && now.Sub(l.backoffChangedAt) > backoffDecayInterval {
		l.backoffLevel--
		l.backoffChangedAt = now
	}
}

// computeRowQuota returns how many rows one fetch may read for background endpoints.
func (l *backgroundLimiter) computeRowQuota(now time.Time) int {
	l.recentRequests = slices.DeleteFunc(l.recentRequests, func(d *Delivery) bool {
		// During backoff a retry or replay counts for longer, even after its response. Fast ones would otherwise
		// follow one another closely enough to use all of the CPU.
		if l.backoffLevel > 0 && d.Pending.Class == model.ClassRetry {
			return now.Sub(d.admittedAt) > recentRequestAge<<l.backoffLevel
		}
		return !d.isRequestActive() || now.Sub(d.admittedAt) > recentRequestAge
	})
	isLimiting := now.Sub(l.foregroundAt) <= foregroundIdleTimeout
	// A fetch for only a few rows is not worth its round trip.
	l.isExhausted = isLimiting && len(l.recentRequests) > maxRecentBackgroundRequests/2
	switch {
	case l.isExhausted:
		return 0
	case isLimiting:
		return maxRecentBackgroundRequests - len(l.recentRequests)
	default:
		return backgroundRowsPerFetch
	}
}

// countRequest counts a background request. With no quota, a few still start together with their endpoint's first
// attempts. Those are not counted, or a busy endpoint could keep the quota at zero for all others.
func (l *backgroundLimiter) countRequest(d *Delivery) {
	if !l.isExhausted {
		l.recentRequests = append(l.recentRequests, d)
	}
}

// BackoffLevel is the argument of ComputeTaskDelay.
func (s *Scheduler) BackoffLevel() int { return s.limiter.backoffLevel }

// ComputeTaskDelay returns how long a task runner waits after a step. The runners of peerCount other workers use the
// same database meanwhile, so together they wait as one runner would.
func ComputeTaskDelay(backoffLevel int, stepDuration time.Duration, peerCount int) time.Duration {
	return min(stepDuration*time.Duration(1<<backoffLevel-1), maxTaskDelay) * time.Duration(1+peerCount)
}
