package scheduler

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/surehook/surehook/internal/model"
)

func TestFirstAttemptMovesEndpointToForegroundQueue(t *testing.T) {
	t.Parallel()
	s := New(Config{SlotCount: 64, CPUCount: 1})
	q := &endpointQueue{target: &Target{Target: &model.Target{}, MaxConcurrency: 1}, lastDuration: time.Millisecond}
	s.markReady(q)
	assert.Equal(t, stateIdle, q.fetchState, "with nothing to fetch")

	q.applyNotification(model.ClassRetry, model.MinTime)
	s.markReady(q)
	assert.Equal(t, stateReadyBackground, q.fetchState)
	assert.Empty(t, s.foreground.waiting)

	q.applyNotification(model.ClassInitial, model.MinTime)
	s.markReady(q)
	s.markReady(q)
	assert.Equal(t, stateReadyForeground, q.fetchState)
	assert.Len(t, s.PlanFetch(time.Now()).endpoints, 1, "a plan contains an endpoint once")
}
