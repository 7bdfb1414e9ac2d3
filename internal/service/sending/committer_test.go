package sending

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/internal/model/id"
)

func TestCommitTakesTenantsRoundRobin(t *testing.T) {
	busy, quiet := id.New(), id.New()
	c := newCommitter(Dependencies{})
	enqueue := func(tenant id.ID) {
		c.enqueueRequest(&commitRequest{submission: &model.Submission{Tenant: tenant, Message: model.Message{Payload: make([]byte, 1<<20)}}})
	}
	for range 10 {
		enqueue(busy)
	}
	enqueue(quiet)

	var tenants []id.ID
	for _, t := range c.takeBatch() {
		tenants = append(tenants, t.submission.Tenant)
	}
	assert.Equal(t, []id.ID{busy, quiet, busy, busy}, tenants)
	assert.Len(t, c.takeBatch(), 4)
	assert.Len(t, c.takeBatch(), 3)
	assert.Empty(t, c.takeBatch())
}

func TestSecondCommitLoopRunsOnlyAboveThreshold(t *testing.T) {
	c := newCommitter(Dependencies{})
	startsLoop := func(payloadBytes int) bool {
		return c.enqueueRequest(&commitRequest{submission: &model.Submission{Message: model.Message{Payload: make([]byte, payloadBytes)}}})
	}
	assert.True(t, startsLoop(10))
	assert.False(t, startsLoop(10))
	assert.True(t, startsLoop(secondLoopThresholdBytes))
	assert.False(t, startsLoop(secondLoopThresholdBytes), "at most two loops run")
	assert.Len(t, c.takeBatch(), 4)

	assert.False(t, startsLoop(10))
	assert.Empty(t, c.takeBatch(), "one loop ends")
	assert.Len(t, c.takeBatch(), 1, "the other loop takes the remaining request")
	assert.Empty(t, c.takeBatch())
	assert.True(t, startsLoop(10))
}
