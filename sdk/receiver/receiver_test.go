package receiver_test

import (
	"fmt"
	"log/slog"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/surehook/surehook/internal/test/testkit"
	"github.com/surehook/surehook/sdk/receiver"
)

func TestInvalidConfigIsRejected(t *testing.T) {
	t.Parallel()
	pool := openPool(t, testkit.NewDatabase(t))
	secrets := []string{secret}
	for expected, config := range map[string]receiver.Config{
		"no Secrets":                   {},
		"Secrets[0] is not whsec_":     {Secrets: []string{""}},
		"Secrets[1] is not whsec_":     {Secrets: []string{secret, "whsec_not base64"}},
		"exceed the sender's":          {Secrets: secrets, KeepKeys: 120},
		"must not be negative":         {Secrets: secrets, MaxBody: -1},
		"none of the pool's 8":         {Secrets: secrets, Workers: 8},
		"Timeout of 30ns":              {Secrets: secrets, Timeout: 30},
		"MaxAttempts must be":          {Secrets: secrets, MaxAttempts: 1 << 15},
		"Schema name can only contain": {Secrets: secrets, Schema: "a b"},
	} {
		_, err := receiver.New(t.Context(), pool, config)
		assert.ErrorContains(t, err, expected)
	}
}

func TestManyReceiversMayStartAtOnce(t *testing.T) {
	t.Parallel()
	pool := openPool(t, testkit.NewDatabase(t))
	var starts sync.WaitGroup
	for range 10 {
		starts.Go(func() {
			_, err := receiver.New(t.Context(), pool, receiver.Config{Secrets: []string{secret}})
			assert.NoError(t, err)
		})
	}
	starts.Wait()
}

func TestSchemasIsolateReceivers(t *testing.T) {
	t.Parallel()
	invoicing := newFixture(t, receiver.Config{Schema: "Invoicing"})
	notifying := openFixture(t, invoicing.url, receiver.Config{Schema: "notifying"})
	for _, f := range []*fixture{invoicing, notifying} {
		f.deliver("msg_1", "{}")
		f.startWorker(recordEffect)
	}
	invoicing.waitForRowCount(2, `effects`)
}

func TestRoleWithoutDDLRightsUsesExistingTables(t *testing.T) {
	t.Parallel()
	owner := newFixture(t, receiver.Config{})
	role := owner.pool.Config().ConnConfig.Database + "_app"
	owner.exec(fmt.Sprintf(`CREATE ROLE %[1]s;
		GRANT USAGE ON SCHEMA surehook_receiver TO %[1]s;
		GRANT USAGE ON ALL SEQUENCES IN SCHEMA surehook_receiver TO %[1]s;
		GRANT SELECT, INSERT, UPDATE, DELETE ON ALL TABLES IN SCHEMA surehook_receiver, public TO %[1]s`, role))
	f := &fixture{t: t, pool: openPool(t, owner.url+"&role="+role)}
	var err error
	f.Receiver, err = receiver.New(t.Context(), f.pool, receiver.Config{Secrets: []string{secret}, Logger: discardLogger})
	require.NoError(t, err)
	f.deliver("msg_1", "{}")
	f.startWorker(recordEffect)
	assert.Equal(t, []string{"msg_1"}, f.waitForEffects())
}

func TestWorksThroughPgBouncer(t *testing.T) {
	t.Parallel()
	f := openFixture(t, testkit.StartPgBouncer(t, testkit.NewDatabase(t))+"&default_query_exec_mode=exec", receiver.Config{})
	f.deliver("msg_1", "\x00\xff")
	stop := f.startWorker(failWith(receiver.Permanent(errUnknownPlan)))
	assert.Equal(t, "\x00\xff", string(f.requireOneDeadLetter().Body))
	stop()
	f.deliver("msg_1", "\x00\xff")
	f.startWorker(recordEffect)
	assert.Equal(t, []string{"msg_1"}, f.waitForEffects())
}

func TestKeysOutliveTheSendersRetentionAndUnfinishedEventsStay(t *testing.T) {
	t.Parallel()
	f := newFixture(t, receiver.Config{})
	for _, id := range []string{"dead", "recent"} {
		f.deliver(id, "{}")
	}
	f.exec(`
		SET LOCAL search_path = surehook_receiver;
		UPDATE river_job SET state = 'discarded', finalized_at = now() - interval '1 year';
		UPDATE events SET received_at = now() - interval '1 year';
		UPDATE events SET done_at = now() - interval '119 days' WHERE key = 'recent';
		INSERT INTO events (key, webhook_id, unsigned, done_at)
		SELECT n, n, '{}', now() - interval '121 days' FROM generate_series(1, 5001) n`)
	f.startWorker(recordEffect)
	f.waitForRowCount(1, `surehook_receiver.river_job`)

	assert.Equal(t, 2, f.countRows(`surehook_receiver.events`))
	f.deliver("recent", "{}")
	assert.Equal(t, "dead", f.requireOneDeadLetter().Key)
}

func TestOnlyWarningsAndErrorsAreLogged(t *testing.T) {
	t.Parallel()
	var log strings.Builder
	f := newFixture(t, receiver.Config{Logger: slog.New(slog.NewTextHandler(&log, &slog.HandlerOptions{Level: slog.LevelDebug}))})
	stop := f.startWorker(recordEffect)
	f.deliver("msg_1", `{}`)
	f.waitForRowCount(1, `effects`)
	f.ServeHTTP(httptest.NewRecorder(), newSignedRequestAt(time.Now(), otherSecret, "msg_2", `{}`))
	stop()
	assert.Contains(t, log.String(), "refused a delivery")
	assert.NotRegexp(t, "level=(INFO|DEBUG)", log.String())
}

// BenchmarkStoreAndHandle times events from ServeHTTP until their handlers' rows
// are committed, on a Postgres with fsync on.
func BenchmarkStoreAndHandle(b *testing.B) {
	const senders = 16
	pool, err := pgxpool.New(b.Context(), testkit.StartPostgres(b).URL("postgres")+"&pool_max_conns=32")
	require.NoError(b, err)
	b.Cleanup(pool.Close)
	f := &fixture{t: b, pool: pool}
	f.Receiver, err = receiver.New(b.Context(), pool, receiver.Config{Secrets: []string{secret}, Logger: discardLogger})
	require.NoError(b, err)
	f.exec(`CREATE TABLE effects (key text NOT NULL)`)
	f.startWorker(recordEffect)
	body := fmt.Sprintf(`{"data":"%01013d"}`, 0)

	b.ResetTimer()
	var sent atomic.Int64
	var sending sync.WaitGroup
	for range senders {
		sending.Go(func() {
			for n := sent.Add(1); n <= int64(b.N); n = sent.Add(1) {
				f.deliver(fmt.Sprint("msg_", n), body)
			}
		})
	}
	sending.Wait()
	f.waitForRowCount(b.N, `effects`)
	b.StopTimer()
	b.ReportMetric(float64(b.N)/b.Elapsed().Seconds(), "events/s")
}
