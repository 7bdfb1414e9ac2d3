package receiver_test

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/riverqueue/river"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/surehook/surehook/internal/test/testkit"
	"github.com/surehook/surehook/sdk/receiver"
)

func TestDuplicatesAtTwoReceiversTakeEffectOnce(t *testing.T) {
	t.Parallel()
	first := newFixture(t, receiver.Config{})
	second := openFixture(t, first.url, receiver.Config{})
	first.startWorker(recordEffect)
	second.startWorker(recordEffect)

	var expected []string
	for i := range 20 {
		id := fmt.Sprintf("msg_%02d", i)
		expected = append(expected, id)
		var senders sync.WaitGroup
		for _, f := range []*fixture{first, second, first, second, first, second} {
			senders.Go(func() { f.deliver(id, "{}") })
		}
		senders.Wait()
	}
	assert.Equal(t, expected, first.waitForEffects())

	first.exec(`DELETE FROM surehook_receiver.river_job`) // as River's cleaner does
	second.deliver("msg_00", "{}")
	assert.ErrorIs(t, second.Replay(t.Context(), "msg_00"), receiver.ErrDone)
	assert.Equal(t, expected, first.waitForEffects())
}

func TestJobRescuedByMistakeWaitsForTheFirstRun(t *testing.T) {
	t.Parallel()
	f := newFixture(t, receiver.Config{Timeout: testkit.Timeout})
	started, release := make(chan int, 2), make(chan struct{})
	f.startWorker(recordThen(func(ctx context.Context, _ pgx.Tx, event receiver.Event) error {
		started <- event.Attempt
		select {
		case <-release:
		case <-ctx.Done():
		}
		return nil
	}))
	f.deliver("msg_1", "{}")
	receiveWithTimeout(t, started)

	f.deliver("msg_1", "{}") // a repeat does not wait for the handler
	assert.NoError(t, f.Replay(t.Context(), "msg_1"))
	f.exec(`UPDATE surehook_receiver.river_job SET state = 'available'`)
	f.waitForRowCount(1, `pg_stat_activity WHERE datname = current_database() AND wait_event = 'transactionid'`)
	close(release)
	assert.Equal(t, []string{"msg_1"}, f.waitForEffects())
	assert.Empty(t, started, "the handler ran again")
}

func TestFailedAttemptsLeaveNoEffect(t *testing.T) {
	t.Parallel()
	for name, failure := range map[string]struct {
		handler receiver.Handler
		text    string
	}{
		"error":          {failWith(errors.New("ledger is busy")), "ledger is busy"},
		"NUL in error":   {failWith(errors.New("bad \x00\xff byte")), "bad \uFFFD\uFFFD byte"},
		"River's errors": {failWith(river.JobSnooze(time.Hour)), "JobSnoozeError"},
		"panic":          {func(context.Context, pgx.Tx, receiver.Event) error { panic("boom") }, "panic: boom"},
		"own commit":     {func(ctx context.Context, tx pgx.Tx, _ receiver.Event) error { return tx.Commit(ctx) }, "must not end its transaction"},
		"ROLLBACK as SQL": {func(ctx context.Context, tx pgx.Tx, _ receiver.Event) error {
			_, err := tx.Exec(ctx, "ROLLBACK")
			return err
		}, "must not end its transaction"},
		"ignored SQL error": {func(ctx context.Context, tx pgx.Tx, _ receiver.Event) error {
			_, _ = tx.Exec(ctx, "SELECT 1/0")
			return nil
		}, "rollback"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := newFixture(t, receiver.Config{MaxAttempts: 2, RetryDelay: time.Millisecond})
			f.deliver("msg_1", "{}")
			f.startWorker(recordThen(failure.handler))
			letter := f.requireOneDeadLetter()
			assert.Equal(t, 2, letter.Attempt)
			assert.Contains(t, letter.Error, failure.text)
		})
	}
}

func TestHandlerThatTimesOutIsRolledBack(t *testing.T) {
	t.Parallel()
	f := newFixture(t, receiver.Config{MaxAttempts: 1, Timeout: 100 * time.Millisecond})
	f.deliver("msg_1", "{}")
	f.startWorker(recordThen(func(ctx context.Context, _ pgx.Tx, _ receiver.Event) error { <-ctx.Done(); return nil }))
	assert.Regexp(t, "deadline exceeded|timeout", f.requireOneDeadLetter().Error)
}

func TestRetrySucceedsWithTheSameIdempotencyKey(t *testing.T) {
	t.Parallel()
	f := newFixture(t, receiver.Config{RetryDelay: time.Millisecond})
	keys := make(chan string, 25)
	f.deliver("msg_1", "{}")
	f.startWorker(recordThen(func(ctx context.Context, tx pgx.Tx, event receiver.Event) error {
		defer tx.Rollback(ctx)
		keys <- event.IdempotencyKey("charge")
		if event.Attempt == 1 {
			return errors.New("not yet")
		}
		return nil
	}))
	assert.Equal(t, []string{"msg_1"}, f.waitForEffects())
	require.Len(t, keys, 2)
	// A change here would duplicate the calls of events that span an upgrade.
	const expected = "15a0f4ab-e8bd-514b-bbbd-b59927935997"
	assert.Equal(t, []string{expected, expected}, []string{<-keys, <-keys})
}

func TestIdempotencyKeysDifferByEventAndStep(t *testing.T) {
	t.Parallel()
	keys := map[string]bool{}
	for _, pair := range [][2]string{{"a", "b"}, {"a", "c"}, {"b", "b"}, {"a:b", "c"}, {"a", "b:c"}} {
		keys[receiver.Event{Key: pair[0]}.IdempotencyKey(pair[1])] = true
	}
	assert.Len(t, keys, 5)
}

func TestParkingUsesNoAttempt(t *testing.T) {
	t.Parallel()
	f := newFixture(t, receiver.Config{MaxAttempts: 1})
	var runs atomic.Int32
	f.deliver("msg_1", "{}")
	f.startWorker(recordThen(func(context.Context, pgx.Tx, receiver.Event) error {
		if runs.Add(1) < 3 {
			return fmt.Errorf("refund: %w", receiver.Park(-time.Second, "no payment yet"))
		}
		return nil
	}))
	assert.Equal(t, []string{"msg_1"}, f.waitForEffects())
	assert.EqualValues(t, 3, runs.Load())
}

func TestParkingEndsAsADeadLetter(t *testing.T) {
	t.Parallel()
	f := newFixture(t, receiver.Config{MaxPark: 200 * time.Millisecond})
	f.deliver("msg_1", "{}")
	f.startWorker(failWith(receiver.Park(time.Millisecond, "no payment yet")))
	assert.Equal(t, "after 200ms still parked: no payment yet", f.requireOneDeadLetter().Error)
}

func TestOnlyNewerVersionsApply(t *testing.T) {
	t.Parallel()
	f := newFixture(t, receiver.Config{})
	f.exec(`CREATE TABLE applied (position serial, version bigint)`)
	for i, version := range []string{"3", "1", "7", "7", "99", "2", "7", "5", "9", "9", "8", "4"} {
		f.deliver(fmt.Sprint("msg_", i), version)
	}
	f.startWorker(func(ctx context.Context, tx pgx.Tx, event receiver.Event) error {
		version, _ := strconv.ParseInt(string(event.Body), 10, 64)
		if newer, err := event.Advance(ctx, tx, "order:1", version); !newer {
			return err
		}
		if version == 99 {
			return receiver.Permanent(errors.New("a version that fails holds no other back"))
		}
		_, err := tx.Exec(ctx, `INSERT INTO applied (version) VALUES ($1)`, version)
		return err
	})
	f.waitForEffects()
	assert.Equal(t, receiver.Backlog{Dead: 1}, f.getBacklog())
	assert.Equal(t, 1, f.countRows(`applied WHERE version = 9`))
	assert.Zero(t, f.countRows(`applied a JOIN applied b ON a.position < b.position AND a.version >= b.version`))
}

func TestStoppingLetsAHandlerFinish(t *testing.T) {
	t.Parallel()
	f := newFixture(t, receiver.Config{})
	f.deliver("msg_1", "{}")
	ctx, stop := context.WithTimeout(t.Context(), testkit.Timeout)
	defer stop()
	require.NoError(t, f.Run(ctx, func(ctx context.Context, tx pgx.Tx, event receiver.Event) error {
		stop()
		return recordEffect(ctx, tx, event)
	}))
	assert.Equal(t, 1, f.countRows(`effects`))
}
