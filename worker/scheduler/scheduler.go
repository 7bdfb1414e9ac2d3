package scheduler

import (
	"container/list"
	"slices"
	"time"

	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/internal/model/flowcontrol"
	"github.com/surehook/surehook/internal/model/health"
	"github.com/surehook/surehook/internal/model/id"
)

// maxUnrecorded stops fetching while recording lags, which bounds both memory and the duplicates after a crash.
const maxUnrecorded = 8192

// Config holds a Scheduler's parameters.
type Config struct {
	// SlotCount is the capacity of the process's flowcontrol.Budget.
	SlotCount    int
	CPUCount     int
	HealthPolicy health.Policy
	// Random returns a number in [0, 1), for retry jitter and shedding.
	Random func() float64
}

// Output is the work that the caller must do.
type Output struct {
	// Send are to be sent and then passed to CompleteResults.
	Send []*Delivery
	// Record are to be recorded and then passed to FinishDeliveries.
	Record        []*Delivery
	HealthChanges []HealthChange
	// IsReleaseDue is set if ReleaseEndpoints should run now, ahead of its interval.
	IsReleaseDue bool
}

// Scheduler holds the dispatch state of one worker. It is not safe for concurrent use.
type Scheduler struct {
	config Config
	// now is the time that the caller last gave.
	now       time.Time
	output    Output
	worker    id.ID
	endpoints map[id.ID]*endpointQueue
	// endpointList has the values of endpoints, and waitKeys the keys of waiters, for deterministic iteration.
	endpointList []*endpointQueue
	waitKeys     []waitKey
	isDraining   bool

	// The ready queues, one for each of stateLoading, stateReadyForeground and stateReadyBackground.
	loading    []*endpointQueue
	foreground tenantQueues
	background list.List

	wakeHeap wakeHeap
	waiters  map[waitKey][]*endpointQueue

	budget   *flowcontrol.Budget
	overflow [flowcontrol.PriorityCount]overflowPermit
	limiter  backgroundLimiter

	// deliveryCount counts unfinished deliveries. Of those, unrecordedCount have a result and unsentCount make no request.
	deliveryCount, unrecordedCount, unsentCount int
}

// New returns a Scheduler that has no endpoints.
func New(config Config) *Scheduler {
	return &Scheduler{
		config:     config,
		endpoints:  map[id.ID]*endpointQueue{},
		foreground: newTenantQueues(config.CPUCount),
		waiters:    map[waitKey][]*endpointQueue{},
		budget:     flowcontrol.NewBudget(config.SlotCount),
	}
}

// TakeOutput returns the output since the previous call.
func (s *Scheduler) TakeOutput() Output {
	output := s.output
	s.output = Output{}
	return output
}

// Worker is the lease id that ResetEndpoints last set.
func (s *Scheduler) Worker() id.ID { return s.worker }

// DeliveryCount is the number of deliveries that are admitted and not finished.
func (s *Scheduler) DeliveryCount() int { return s.deliveryCount }

// EndpointCount is the number of endpoints that are held or draining.
func (s *Scheduler) EndpointCount() int { return len(s.endpoints) }

// Advance sets the current time and wakes the endpoints whose wake time has passed.
func (s *Scheduler) Advance(now time.Time) {
	s.now = now
	s.limiter.decayBackoff(now)
	for len(s.wakeHeap) > 0 && !s.wakeHeap[0].wakeAt.After(now) {
		q := s.wakeHeap[0]
		s.wakeHeap.cancel(q)
		s.markReady(q)
	}
}

// NextWakeTime returns when to call Advance if no other event comes first, or zero for never.
func (s *Scheduler) NextWakeTime(now time.Time) time.Time {
	var next time.Time
	if len(s.wakeHeap) > 0 {
		next = s.wakeHeap[0].wakeAt
	}
	if s.background.Len() > 0 || len(s.foreground.waiting) > 0 {
		next = minTime(next, now.Add(recentRequestAge/2))
	}
	if s.limiter.backoffLevel > 0 {
		next = minTime(next, now.Add(backoffDecayInterval))
	}
	return next
}

// HandleClockStep discards the times that were computed before the clock jumped to now. They could be days away.
func (s *Scheduler) HandleClockStep(now time.Time) {
	s.now = now
	s.limiter = backgroundLimiter{baselineDelay: s.limiter.baselineDelay, backoffLevel: s.limiter.backoffLevel}
	for _, tenant := range s.foreground.active {
		tenant.activeAt = now
	}
	for _, q := range s.endpointList {
		s.wakeHeap.cancel(q)
		q.activeAt = now
		q.probe.dueAt = time.Time{}
		q.throttle = throttle{}
		if q.target != nil {
			q.throttle.setRates(q.target.Endpoint.ThrottleRate, q.target.App.ThrottleRate)
		}
		s.markReady(q)
	}
}

// ObserveNotificationDelay takes a batch that has just arrived. Its age measures the load on the cluster.
func (s *Scheduler) ObserveNotificationDelay(batch model.NotificationBatch) {
	if len(batch.Notifications) > 0 && batch.Notifications[0].Class == model.ClassInitial {
		s.limiter.observeNotification(batch.CreatedAt, s.now)
	}
}

// ApplyNotifications applies the notifications for this worker's endpoints, and returns the others in the same array.
func (s *Scheduler) ApplyNotifications(notifications []model.Notification) []model.Notification {
	return slices.DeleteFunc(notifications, func(notification model.Notification) bool {
		q := s.endpoints[notification.Endpoint]
		if q != nil {
			q.applyNotification(notification.Class, notification.From)
			s.markReady(q)
		}
		return q != nil
	})
}

// minTime returns the earlier of current and candidate. A zero current means none.
func minTime(current, candidate time.Time) time.Time {
	if current.IsZero() || candidate.Before(current) {
		return candidate
	}
	return current
}

func maxTime(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}
