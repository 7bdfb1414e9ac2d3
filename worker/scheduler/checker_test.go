package scheduler_test

import (
	"slices"
	"time"

	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/internal/model/flowcontrol"
	"github.com/surehook/surehook/internal/model/id"
	"github.com/surehook/surehook/worker/scheduler"
)

// starvationTimeout is how long a queue class may have a sendable row and get no request.
const starvationTimeout = 20 * time.Second

// checker holds what the simulation has observed. It never reads the scheduler's state.
type checker struct {
	activeRequests []*scheduler.Delivery
	// successLeases has the lease under which each row was last sent successfully.
	successLeases   map[rowKey]id.ID
	appRequestTimes map[id.ID][]time.Time
	// counts shows which situations have occurred.
	counts map[string]int
}

type rowKey struct {
	seq        int64
	sendNumber model.SendNumber
}

type endpointHistory struct {
	// unrecorded are the requests whose results are not recorded yet.
	unrecorded   []*scheduler.Delivery
	requestTimes []time.Time
	// progressAt is when each class last had a request or no sendable row.
	progressAt [model.QueueClassCount]time.Time
}

func newChecker() checker {
	return checker{successLeases: map[rowKey]id.ID{}, appRequestTimes: map[id.ID][]time.Time{}, counts: map[string]int{}}
}

func (h *endpointHistory) removeUnrecorded(d *scheduler.Delivery) {
	h.unrecorded = slices.DeleteFunc(h.unrecorded, func(other *scheduler.Delivery) bool { return other == d })
}

func (s *simulation) require(condition bool, violation string, row *model.PendingSend) {
	if !condition {
		s.t.Fatalf("%s: time=%s row=%+v", violation, s.now.Format(time.StampMicro), *row)
	}
}

// checkRequest checks a request at its start.
func (s *simulation) checkRequest(e *simulatedEndpoint, d *scheduler.Delivery, result response) {
	row := &d.Pending
	stored, key := e.findRow(row.Message, row.SendNumber), rowKey{row.Seq, row.SendNumber}
	s.require(e.isLeased, "sent without a lease", row)
	s.require(stored != nil && s.successLeases[key] != s.lease, "duplicate: sent after its end", row)
	s.require(!e.hasPredecessor(row), "order: an earlier row of the key is pending", row)
	for _, other := range e.unrecorded {
		if other.Worker == s.lease {
			s.require(other.Pending.Message != row.Message, "duplicate: the message is in flight", row)
			s.require(row.OrderKey == nil || *row.OrderKey != *other.Pending.OrderKey, "order: the key is in flight", row)
		}
	}
	s.require(row.Class == model.ClassManual || !e.Pause.Active(s.now) && !e.Disabled(), "sent while paused or disabled", row)
	s.require(!stored.notBefore.After(s.now) && (!row.Due.After(s.now) || e.Health.Down), "sent before its due time", row)

	if result.class == model.ResultSuccess {
		s.successLeases[key] = s.lease
	}
	e.unrecorded = append(e.unrecorded, d)
	e.progressAt[row.Class] = s.now
	s.activeRequests = append(s.activeRequests, d)
	s.counts["request"]++
	s.checkLimits(e, row)
}

func (s *simulation) checkLimits(e *simulatedEndpoint, row *model.PendingSend) {
	var requestCount int
	var slotCounts, retrySlotCounts []int
	for _, d := range s.activeRequests {
		if d.Pending.Endpoint == e.ID && d.Worker == s.lease {
			requestCount++
		}
		slotCounts = append(slotCounts, flowcontrol.CountSlots(d.Pending.Size))
		if d.Pending.Class == model.ClassRetry {
			retrySlotCounts = append(retrySlotCounts, flowcontrol.CountSlots(d.Pending.Size))
		}
	}
	s.require(requestCount <= e.MaxConcurrency, "limit: endpoint concurrency exceeded", row)
	// Each priority has one overflow permit.
	s.require(sumWithoutLargest(slotCounts, 2) <= s.slotCount, "limit: budget exceeded", row)
	s.require(sumWithoutLargest(retrySlotCounts, 1) <= s.slotCount/2, "limit: background budget exceeded", row)

	e.requestTimes = appendWithinSecond(e.requestTimes, s.now)
	s.require(e.ThrottleRate == 0 || len(e.requestTimes) <= e.ThrottleRate*21/20+1, "limit: endpoint rate exceeded", row)
	// A permit may be used up to 350 ms after the start of its interval.
	s.appRequestTimes[e.App] = appendWithinSecond(s.appRequestTimes[e.App], s.now)
	s.require(e.app.ThrottleRate == 0 || len(s.appRequestTimes[e.App]) <= e.app.ThrottleRate*27/20+2, "limit: application rate exceeded", row)
}

func sumWithoutLargest(values []int, omittedCount int) (sum int) {
	slices.Sort(values)
	for _, value := range values[:max(0, len(values)-omittedCount)] {
		sum += value
	}
	return sum
}

func appendWithinSecond(times []time.Time, now time.Time) []time.Time {
	for len(times) > 0 && now.Sub(times[0]) >= time.Second {
		times = times[1:]
	}
	return append(times, now)
}

// checkResult checks that a delivery ends only for a true reason.
func (s *simulation) checkResult(e *simulatedEndpoint, d *scheduler.Delivery) {
	e.removeUnrecorded(d)
	row := &d.Pending
	switch {
	case !d.IsApplied:
		s.counts["not applied"]++
	case d.Retry != nil:
		s.counts["retry"]++
	case d.Reason == model.ReasonSucceeded:
		s.require(d.Attempt != nil && d.Attempt.Class == model.ResultSuccess, "lost: recorded as a success without one", row)
	case d.Reason == model.ReasonExhausted:
		s.counts["exhausted"]++
		isExpired := s.now.Sub(row.StartedAt)-d.Target.Endpoint.Pause.Total(s.now) > retrySchedule[len(retrySchedule)-1]
		s.require(row.Class == model.ClassManual || row.Attempts == len(retrySchedule) || isExpired, "lost: ended with retries left", row)
	default:
		s.counts["discarded"]++
		s.require(d.Reason == model.ReasonEndpointDisabled && row.Class != model.ClassManual, "lost: discarded without a reason", row)
	}
}

// checkProgress checks that no queue class of any endpoint starves.
func (s *simulation) checkProgress() {
	for _, e := range s.endpoints {
		isBlocked := e.Pause.Active(s.now) || e.Disabled() || e.Health.Down
		for class := range model.QueueClassCount {
			index := slices.IndexFunc(e.rows, func(row *fakeRow) bool {
				return row.Class == class && !row.Due.After(s.now) && !e.hasPredecessor(&row.PendingSend)
			})
			if index < 0 || isBlocked || e.progressAt[class].IsZero() {
				e.progressAt[class] = s.now
				continue
			}
			s.require(s.now.Sub(e.progressAt[class]) < starvationTimeout, "starvation: no request for a due row", &e.rows[index].PendingSend)
		}
	}
}
