package scheduler

import (
	"math"
	"time"

	"golang.org/x/time/rate"

	"github.com/surehook/surehook/internal/model"
)

const (
	// burstsPerSecond limits a burst to 1/20 of the rate.
	burstsPerSecond = 20
	// permitGracePeriod is how long after its interval a reserved permit may be used. Later use would cause a burst.
	permitGracePeriod = 250 * time.Millisecond
)

// throttle limits an endpoint's request rate. The endpoint's own rate is local state. The application's rate is
// shared with other workers, so permits for it are reserved in the database, and only for rows that are due.
type throttle struct {
	// limiter is nil if the endpoint has no rate.
	limiter *rate.Limiter
	// blockedUntil delays all requests after a failure.
	blockedUntil time.Time

	appRate int
	// permitDemand is the number of due rows that lacked a permit in the last fetch.
	permitDemand          int
	permitCount           int
	validFrom, validUntil time.Time
}

func (t *throttle) setRates(endpointRate, appRate int) {
	if endpointRate == 0 {
		t.limiter = nil
	} else if t.limiter == nil || t.limiter.Limit() != rate.Limit(endpointRate) {
		t.limiter = rate.NewLimiter(rate.Limit(endpointRate), 1+endpointRate/burstsPerSecond)
	}
	if appRate != t.appRate {
		t.appRate = appRate
		t.permitDemand = 0
		t.permitCount = 0
	}
}

func (t *throttle) blockUntil(until time.Time) { t.blockedUntil = maxTime(t.blockedUntil, until) }

// getAllowance returns how many requests could start now if they had permits. If count is below 1, recheckAt is set.
func (t *throttle) getAllowance(now time.Time) (count int, recheckAt time.Time) {
	if now.Before(t.blockedUntil) {
		return 0, t.blockedUntil
	}
	if t.permitCount > 0 && now.Before(t.validFrom) {
		return 0, t.validFrom
	}
	if t.limiter == nil {
		return math.MaxInt, time.Time{}
	}
	tokens := t.limiter.TokensAt(now)
	return int(tokens), now.Add(time.Duration((1 - tokens) / float64(t.limiter.Limit()) * float64(time.Second)))
}

func (t *throttle) lacksPermit(now time.Time) bool {
	return t.appRate > 0 && (t.permitCount == 0 || now.After(t.validUntil))
}

// planReservation returns how many permits to reserve, at most limit, and the length of their interval.
func (t *throttle) planReservation(limit int, now time.Time) (permitCount int, duration time.Duration) {
	if t.permitDemand == 0 || !t.lacksPermit(now) {
		return 0, 0
	}
	permitCount = min(limit, t.permitDemand, 1+t.appRate/burstsPerSecond)
	return permitCount, time.Duration(permitCount) * time.Second / time.Duration(t.appRate)
}

func (t *throttle) addPermits(permitCount int, reservation *model.RateReservation) {
	t.permitCount = permitCount
	t.validFrom = reservation.Start
	t.validUntil = reservation.Start.Add(reservation.Duration + permitGracePeriod)
}

// checkRequest reports whether a request may start now. If only a permit is missing, it raises permitDemand to dueCount.
func (t *throttle) checkRequest(now time.Time, dueCount int) bool {
	if count, _ := t.getAllowance(now); count < 1 {
		return false
	}
	if t.lacksPermit(now) {
		t.permitDemand = max(t.permitDemand, dueCount)
		return false
	}
	return true
}

func (t *throttle) consumePermit(now time.Time) {
	if t.limiter != nil {
		t.limiter.AllowN(now, 1)
	}
	t.permitCount = max(0, t.permitCount-1)
}
