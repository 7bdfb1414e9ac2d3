package scheduler

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/surehook/surehook/internal/model"
)

const maxConcurrency = 64

// newEndpointAtMaxWindow returns an endpoint whose successes have grown its window to maxConcurrency.
func newEndpointAtMaxWindow(t *testing.T) *endpointQueue {
	// leaseReleased leaves q.health to the test.
	q := &endpointQueue{leaseState: leaseReleased}
	q.target = &Target{Target: &model.Target{}, MaxConcurrency: maxConcurrency, Settings: model.Settings{RequestTimeout: time.Second}}
	observeResults(q, model.ResultSuccess, maxConcurrency)
	assert.Equal(t, maxConcurrency, getConcurrency(q))
	return q
}

func getConcurrency(q *endpointQueue) int {
	count, _ := q.getFreeConcurrency(time.Now())
	return count
}

// observeResults completes count attempts, each while the window is full.
func observeResults(q *endpointQueue, class model.ResultClass, count int) {
	for range count {
		s := &Scheduler{now: time.Now()}
		q.requestCount = getConcurrency(q)
		s.observeAttempt(&Delivery{Target: q.target.Target, Attempt: &model.Attempt{Class: class}, queue: q, Config: q.target, admittedAt: s.now})
		q.requestCount = 0
	}
}

func TestConcurrencyFallsOnlyWithOverload(t *testing.T) {
	t.Parallel()
	for class, expected := range map[model.ResultClass]int{
		model.ResultThrottled: maxConcurrency / 2, model.ResultUnavailable: maxConcurrency / 2,
		model.ResultRetryable: maxConcurrency, model.ResultRejected: maxConcurrency,
	} {
		q := newEndpointAtMaxWindow(t)
		observeResults(q, class, 1)
		assert.Equal(t, expected, getConcurrency(q), "after %s", class)
	}
}

func TestConcurrencyIsResetAfterAnOutage(t *testing.T) {
	t.Parallel()
	// The first class leaves the window at its maximum. The second shrinks it and lowers its threshold.
	for _, class := range []model.ResultClass{model.ResultRetryable, model.ResultUnavailable} {
		q := newEndpointAtMaxWindow(t)
		observeResults(q, class, 20)
		q.health.Down = true
		observeResults(q, model.ResultSuccess, 1)
		assert.Equal(t, 4, getConcurrency(q), "after %s", class)
		q.health.Down = false
		observeResults(q, model.ResultSuccess, 12)
		assert.Equal(t, 16, getConcurrency(q), "after %s", class)
	}
}
