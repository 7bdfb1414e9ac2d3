package receiver_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/surehook/surehook/internal/test/testkit"
	"github.com/surehook/surehook/sdk/receiver"
)

const (
	childDatabaseVariable = "RECEIVER_TEST_DATABASE"
	childTimeoutVariable  = "RECEIVER_TEST_TIMEOUT"
)

// runChild is a process whose handler writes its effect and then hangs.
func runChild(url string) {
	ctx := context.Background()
	timeout, _ := time.ParseDuration(os.Getenv(childTimeoutVariable))
	pool, err := pgxpool.New(ctx, url)
	if err != nil {
		log.Fatal(err)
	}
	r, err := receiver.New(ctx, pool, receiver.Config{Secrets: []string{secret}, Timeout: timeout})
	if err != nil {
		log.Fatal(err)
	}
	log.Fatal(r.Run(ctx, recordThen(func(_ context.Context, _ pgx.Tx, event receiver.Event) error {
		fmt.Println("holding", event.Key)
		select {}
	})))
}

// startBlockedChild delivers msg_1, and returns a child process that is blocked in its handler.
func startBlockedChild(t *testing.T, f *fixture, timeout time.Duration) *testkit.Process {
	t.Helper()
	f.deliver("msg_1", "{}")
	self, err := os.Executable()
	require.NoError(t, err)
	child := testkit.StartProcess(t, self, nil, []string{childDatabaseVariable + "=" + f.url, childTimeoutVariable + "=" + timeout.String()})
	child.WaitOutput("holding msg_1")
	return child
}

func TestKilledProcessesEventResumesWithoutWaitingForItsTimeout(t *testing.T) {
	t.Parallel()
	f := newFixture(t, receiver.Config{Timeout: time.Hour})
	startBlockedChild(t, f, time.Hour).Kill()
	killed := time.Now()
	f.startWorker(recordEffect)
	assert.Equal(t, []string{"msg_1"}, f.waitForEffects())
	t.Log("resumed after", time.Since(killed))
}

func TestSuspendedProcessReleasesItsEventAtTheTimeout(t *testing.T) {
	t.Parallel()
	f := newFixture(t, receiver.Config{})
	startBlockedChild(t, f, time.Second).Suspend()
	f.startWorker(recordEffect)
	assert.Equal(t, []string{"msg_1"}, f.waitForEffects())
}

func TestCrashOnTheLastAttemptCreatesADeadLetter(t *testing.T) {
	t.Parallel()
	f := newFixture(t, receiver.Config{MaxAttempts: 1})
	startBlockedChild(t, f, time.Hour).Kill()
	f.startWorker(recordEffect)
	assert.Contains(t, f.requireOneDeadLetter().Error, "the process stopped")
}

// The other crash windows are too short to hit with a signal, so the test writes the rows that each would leave.
func TestOnlyAbandonedJobsAreResumedAndNoLeaderIsNeeded(t *testing.T) {
	t.Parallel()
	f := newFixture(t, receiver.Config{})
	f.exec(`INSERT INTO surehook_receiver.river_leader (leader_id, elected_at, expires_at) VALUES ('gone', now(), now() + interval '1 hour')`)
	startBlockedChild(t, f, time.Hour).Suspend()
	for _, id := range []string{"claimed", "committed", "retry"} {
		f.deliver(id, "{}")
	}
	f.exec(`
		SET LOCAL search_path = surehook_receiver, public;
		UPDATE river_job SET state = 'running', attempt = 1, attempted_at = now() - interval '1 minute';
		UPDATE river_job SET state = 'retryable' WHERE args->>'key' = 'retry';
		UPDATE events SET done_at = now() WHERE key = 'committed';
		INSERT INTO effects VALUES ('committed')`)
	f.startWorker(recordEffect)

	f.waitForRowCount(3, `surehook_receiver.river_job WHERE state = 'completed'`)
	assert.Equal(t, 3, f.countRows(`effects`))
	assert.Equal(t, 1, f.countRows(`surehook_receiver.river_job WHERE args->>'key' = 'msg_1' AND state = 'running' AND attempt = 1`),
		"a job whose handler holds its event is left alone")
}
