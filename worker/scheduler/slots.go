package scheduler

import (
	"slices"

	"github.com/surehook/surehook/internal/model/flowcontrol"
	"github.com/surehook/surehook/internal/model/id"
)

// waitReason is a set of the shared resources for which an endpoint waits.
type waitReason uint8

const (
	waitForegroundSlots waitReason = 1 << iota
	waitBackgroundSlots
	waitForegroundOverflow
	waitBackgroundOverflow
	waitDiscardLimit
)

var (
	slotWaitReasons     = [...]waitReason{flowcontrol.Foreground: waitForegroundSlots, flowcontrol.Background: waitBackgroundSlots}
	overflowWaitReasons = [...]waitReason{flowcontrol.Foreground: waitForegroundOverflow, flowcontrol.Background: waitBackgroundOverflow}
)

// waitKey identifies a FIFO wait list. tenant is zero for waitDiscardLimit.
type waitKey struct {
	reason waitReason
	tenant id.ID
}

func (s *Scheduler) addWaiter(q *endpointQueue, key waitKey) {
	if q.waitReasons&key.reason == 0 {
		q.waitReasons |= key.reason
		if s.waiters[key] == nil {
			s.waitKeys = append(s.waitKeys, key)
		}
		s.waiters[key] = append(s.waiters[key], q)
	}
}

// wakeWaiters marks as many endpoints of each wait list ready as its resource can serve.
func (s *Scheduler) wakeWaiters() {
	s.waitKeys = slices.DeleteFunc(s.waitKeys, func(key waitKey) bool {
		queues := s.waiters[key]
		var wakeCount int
		if priority := slices.Index(slotWaitReasons[:], key.reason); priority >= 0 {
			wakeCount = s.budget.Available(key.tenant, flowcontrol.Priority(priority), 0)
		} else {
			wakeCount = (maxUnsent - s.unsentCount + bulkScanLimit - 1) / bulkScanLimit
		}
		wakeCount = min(max(wakeCount, 0), len(queues))
		for _, q := range queues[:wakeCount] {
			q.waitReasons &^= key.reason
			s.markReady(q)
		}
		s.waiters[key] = queues[wakeCount:]
		if wakeCount == len(queues) {
			delete(s.waiters, key)
		}
		return wakeCount == len(queues)
	})
	s.offerOverflowPermits()
}

// overflowPermit lets one request at a time run outside the budget, at the cost of one slot.
//
// A request is admitted only if all of its slots fit into its tenant's share, so large payloads cannot block other
// tenants. Alone, that rule would starve a payload that is larger than the share, or that competes with small ones for
// each freed slot. Such payloads get this permit, round-robin by tenant.
type overflowPermit struct {
	state   permitState
	waiters []*endpointQueue
	// offerFetchCount is the fetchCount of waiters[0] when it got the offer.
	offerFetchCount int
}

type permitState uint8

const (
	permitFree    permitState = iota
	permitOffered             // to waiters[0]
	permitInUse
)

// maxFetchesPerOffer lets each kind of row be admitted first once, after a scan that finds an ordering key.
const maxFetchesPerOffer = rowKindCount + 1

func (p *overflowPermit) isAvailableTo(q *endpointQueue) bool {
	return p.state != permitInUse && (len(p.waiters) == 0 || p.waiters[0] == q)
}

// removeFirstWaiter also moves the other endpoints of its tenant to the back.
func (p *overflowPermit) removeFirstWaiter(priority flowcontrol.Priority) {
	first := p.waiters[0]
	first.waitReasons &^= overflowWaitReasons[priority]
	var sameTenant []*endpointQueue
	others := slices.DeleteFunc(p.waiters[1:], func(q *endpointQueue) bool {
		isSameTenant := q.target.Tenant.ID == first.target.Tenant.ID
		if isSameTenant {
			sameTenant = append(sameTenant, q)
		}
		return isSameTenant
	})
	p.waiters = append(others, sameTenant...)
}

// offerOverflowPermits offers each free permit to its first waiter, and withdraws offers that were not used.
func (s *Scheduler) offerOverflowPermits() {
	for priority := range flowcontrol.PriorityCount {
		permit := &s.overflow[priority]
		for permit.state != permitInUse && len(permit.waiters) > 0 {
			q := permit.waiters[0]
			if permit.state == permitFree {
				permit.state = permitOffered
				permit.offerFetchCount = q.fetchCount
				s.markReady(q)
			}
			if q.fetchState != stateIdle && q.fetchCount-permit.offerFetchCount < maxFetchesPerOffer {
				break
			}
			permit.state = permitFree
			permit.removeFirstWaiter(priority)
			s.markReady(q) // it rejoins the waiters if it still needs the permit
		}
	}
}

// getSlotsOrWait returns how many slots q may take at a priority. If its next row cannot be admitted, it returns zero
// and adds q to the wait lists.
func (s *Scheduler) getSlotsOrWait(q *endpointQueue, priority flowcontrol.Priority) int {
	available := s.budget.Available(q.target.Tenant.ID, priority, q.slotCount)
	required := q.requiredSlots[priority]
	if available >= max(1, required) {
		return available
	}
	if required > 1 {
		permit := &s.overflow[priority]
		if permit.isAvailableTo(q) {
			return 1
		}
		if reason := overflowWaitReasons[priority]; q.waitReasons&reason == 0 {
			q.waitReasons |= reason
			permit.waiters = append(permit.waiters, q)
		}
	}
	s.addWaiter(q, waitKey{slotWaitReasons[priority], q.target.Tenant.ID})
	return 0
}

// resetRequiredSlots runs before admission, which sets requiredSlots again if a row is still too large.
// A priority that is still waiting keeps its value, because the fetch did not read its rows.
func (s *Scheduler) resetRequiredSlots(q *endpointQueue) {
	for priority := range flowcontrol.PriorityCount {
		if required := q.requiredSlots[priority]; required > 0 &&
			(s.overflow[priority].isAvailableTo(q) || s.budget.Available(q.target.Tenant.ID, priority, q.slotCount) >= required) {
			q.requiredSlots[priority] = 0
		}
	}
}

// slotReservation is what a request holds of the budget. The zero value holds nothing.
type slotReservation struct {
	priority   flowcontrol.Priority
	slotCount  int
	isOverflow bool
}

// reserveSlots reserves the slots for a payload of size bytes, or the overflow permit.
func (s *Scheduler) reserveSlots(q *endpointQueue, priority flowcontrol.Priority, size int) (reservation slotReservation, ok bool) {
	reservation = slotReservation{priority: priority, slotCount: flowcontrol.CountSlots(size)}
	if s.budget.Available(q.target.Tenant.ID, priority, q.slotCount) < reservation.slotCount {
		permit := &s.overflow[priority]
		if reservation.slotCount == 1 || !permit.isAvailableTo(q) {
			q.requiredSlots[priority] = max(q.requiredSlots[priority], reservation.slotCount)
			return slotReservation{}, false
		}
		if len(permit.waiters) > 0 {
			permit.removeFirstWaiter(priority)
		}
		permit.state = permitInUse
		reservation = slotReservation{priority: priority, slotCount: 1, isOverflow: true}
	}
	s.budget.Reserve(q.target.Tenant.ID, priority, reservation.slotCount)
	q.requestCount++
	q.slotCount += reservation.slotCount
	return reservation, true
}

func (s *Scheduler) releaseSlots(d *Delivery) {
	s.budget.Reserve(d.Target.Tenant.ID, d.slots.priority, -d.slots.slotCount)
	if d.slots.isOverflow {
		s.overflow[d.slots.priority].state = permitFree
	}
	d.queue.requestCount--
	d.queue.slotCount -= d.slots.slotCount
	d.slots = slotReservation{}
	if d.queue.newestRequest == d {
		d.queue.newestRequest = nil
	}
}
