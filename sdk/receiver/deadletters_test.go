package receiver_test

import (
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/surehook/surehook/sdk/receiver"
)

var errUnknownPlan = errors.New("unknown plan")

func TestDeadLetterIsListedAndReplayedByReceiverOrSender(t *testing.T) {
	t.Parallel()
	for name, replay := range map[string]func(*fixture){
		"Replay":          func(f *fixture) { assert.NoError(f.t, f.Replay(f.t.Context(), "msg_1")) },
		"sender's replay": func(f *fixture) { f.deliver("msg_1", `{"plan":"gold"}`) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := newFixture(t, receiver.Config{})
			f.deliver("msg_1", `{"plan":"gold"}`)
			stop := f.startWorker(failWith(fmt.Errorf("upgrade: %w", receiver.Permanent(errUnknownPlan))))
			letter := f.requireOneDeadLetter()
			stop()
			assert.Equal(t, "msg_1", letter.ID)
			assert.Equal(t, `{"plan":"gold"}`, string(letter.Body))
			assert.Equal(t, "upgrade: unknown plan", letter.Error)
			assert.Equal(t, 1, letter.Attempt)
			assert.WithinDuration(t, time.Now(), letter.FailedAt, time.Hour)
			assert.Equal(t, receiver.Backlog{Dead: 1}, f.getBacklog())

			replay(f)
			replay(f)
			assert.Equal(t, 1, f.countRows(`surehook_receiver.river_job WHERE attempt = 0`))
			assert.Empty(t, f.listDeadLetters())
			f.startWorker(recordEffect)
			assert.Equal(t, []string{"msg_1"}, f.waitForEffects())
			assert.Zero(t, f.getBacklog())
		})
	}
}

func TestReplayResumesAParkedEventAndADuplicateDoesNot(t *testing.T) {
	t.Parallel()
	const parked = `surehook_receiver.river_job WHERE scheduled_at > now() + interval '50 minutes'`
	f := newFixture(t, receiver.Config{})
	f.deliver("msg_1", "{}")
	stop := f.startWorker(failWith(receiver.Park(time.Hour, "early")))
	f.waitForRowCount(1, parked)
	stop()

	f.deliver("msg_1", "{}")
	assert.Equal(t, 1, f.countRows(parked))
	assert.Equal(t, 1, f.getBacklog().Pending)
	assert.Positive(t, f.getBacklog().Oldest)
	assert.ErrorIs(t, f.Discard(t.Context(), "msg_1"), receiver.ErrNotDead)

	require.NoError(t, f.Replay(t.Context(), "msg_1"))
	f.startWorker(recordEffect)
	assert.Equal(t, []string{"msg_1"}, f.waitForEffects())
}

func TestDiscardedEventNeverRuns(t *testing.T) {
	t.Parallel()
	f := newFixture(t, receiver.Config{})
	f.deliver("msg_1", "{}")
	f.startWorker(failWith(receiver.Permanent(errUnknownPlan)))
	require.NoError(t, f.Discard(t.Context(), f.requireOneDeadLetter().Key))

	f.deliver("msg_1", "{}")
	assert.Zero(t, f.getBacklog())
	assert.ErrorIs(t, f.Replay(t.Context(), "msg_1"), receiver.ErrDone)
	assert.ErrorIs(t, f.Replay(t.Context(), "msg_2"), receiver.ErrNotFound)
}

func TestLoopThatReplaysEveryDeadLetterEnds(t *testing.T) {
	t.Parallel()
	f := newFixture(t, receiver.Config{})
	var expected, actual []string
	for i := range 70 {
		expected = append(expected, fmt.Sprint("msg_", i))
		f.deliver(expected[i], "{}")
	}
	f.startWorker(failWith(receiver.Permanent(errUnknownPlan)))
	f.waitForEffects()

	for letter, err := range f.DeadLetters(t.Context()) {
		require.NoError(t, err)
		require.NoError(t, f.Replay(t.Context(), letter.Key))
		actual = append(actual, letter.Key)
		if len(actual) == 1 {
			f.waitForEffects() // it is dead again before the next page is read
		}
	}
	assert.Equal(t, expected, actual)
}

func TestPermanentKeepsItsCause(t *testing.T) {
	t.Parallel()
	assert.ErrorIs(t, receiver.Permanent(errUnknownPlan), errUnknownPlan)
	assert.NoError(t, receiver.Permanent(nil))
}
