package health_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/surehook/surehook/internal/model/health"
	"github.com/surehook/surehook/internal/model/id"
)

const day = 24 * time.Hour

var (
	policy = health.Policy{DownAfter: 30 * time.Second, WarnAfter: time.Hour, DisableAfter: 5 * day}
	start  = time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
)

func failAt(state health.State, offsets ...time.Duration) (_ health.State, disable bool) {
	for _, offset := range offsets {
		state, disable = state.RecordFailure(start.Add(offset), policy)
	}
	return state, disable
}

func TestDisablingTakesFiveDaysOfFailures(t *testing.T) {
	state, disable := failAt(health.State{}, 0, 59*time.Minute)
	assert.False(t, disable || state.Warned)
	state, _ = failAt(state, time.Hour)
	assert.True(t, state.Warned)
	state, disable = failAt(state, 3*day, 5*day-time.Second)
	assert.False(t, disable)
	_, disable = failAt(state, 5*day)
	assert.True(t, disable)

	for name, cleared := range map[string]health.State{"a success": state.RecordSuccess(), "a reset": state.Reset()} {
		next, disable := failAt(cleared, 5*day)
		assert.False(t, disable || next.Warned, name)
	}
}

func TestFiveDaysWithoutAttemptsResetFailingSince(t *testing.T) {
	state, disable := failAt(health.State{}, 0, 2*time.Hour, 6*day)
	assert.False(t, disable || state.Warned)
	assert.Equal(t, start.Add(6*day), state.FailingSince)
}

func TestBurstOfFailuresLeavesStateUnchanged(t *testing.T) {
	first, _ := failAt(health.State{}, 0)
	for i := range 50_000 {
		state, disable := failAt(first, time.Duration(i)*time.Millisecond)
		require.False(t, disable)
		require.Equal(t, first, state)
	}
}

func TestDeadLetterIsNotifiedOncePerIncidentAndDay(t *testing.T) {
	state, _ := failAt(health.State{}, 0)
	notified := state.RecordDeadLetter(start)
	assert.Equal(t, start, notified.DeadLetterNotifiedAt)
	assert.Equal(t, notified, notified.RecordDeadLetter(start.Add(2*day)))

	soon, _ := failAt(notified.RecordSuccess(), time.Hour)
	assert.Equal(t, soon, soon.RecordDeadLetter(start.Add(time.Hour)))
	assert.Equal(t, start.Add(2*day), soon.RecordDeadLetter(start.Add(2*day)).DeadLetterNotifiedAt)
}

func TestOutageRequiresDurationAndDistinctMessages(t *testing.T) {
	state, _ := failAt(health.State{}, 0)
	var outage health.Outage
	for range 19 {
		message := id.New()
		outage.RecordFailure(message)
		outage.RecordFailure(message)
	}
	assert.False(t, outage.IsConfirmed(state, start.Add(time.Hour), policy))
	outage.RecordFailure(id.New())
	assert.False(t, outage.IsConfirmed(state, start.Add(29*time.Second), policy))
	assert.True(t, outage.IsConfirmed(state, start.Add(30*time.Second), policy))

	assert.Less(t, outage.NextProbeDelay(policy), 2*time.Second)
	for range 20 {
		assert.Less(t, outage.NextProbeDelay(policy), time.Minute)
	}
}
