package erasure_test

import (
	"io/fs"
	"net/http"
	"regexp"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/internal/store"
	"github.com/surehook/surehook/migrations"
)

// countStoredResponses counts the endpoint's attempts that hold text from the receiver.
func (f *fixture) countStoredResponses() int {
	return f.rows.Count(`attempts WHERE endpoint_id = $1 AND (response IS NOT NULL OR cause LIKE '%private%')`, f.rows.StoredID(f.endpoint.ID))
}

func (f *fixture) waitForAttempt(message string) {
	f.rows.WaitCount(1, `attempts WHERE message_id = $1`, f.rows.StoredID(message))
}

// waitForLockWaiters waits until expectedCount sessions of the database are blocked on an advisory lock.
func (f *fixture) waitForLockWaiters(expectedCount int) {
	f.rows.WaitCount(expectedCount, `pg_locks WHERE locktype = 'advisory' AND NOT granted AND classid IN (0, $1::integer)
		AND database = (SELECT oid FROM pg_database WHERE datname = current_database())`, store.LockErasure)
}

func openPool(t *testing.T, url string) *store.Pool {
	db, err := store.Open(t.Context(), url, 1)
	require.NoError(t, err)
	t.Cleanup(db.Close)
	return db.Requests
}

func TestErasingMessageErasesResponses(t *testing.T) {
	t.Parallel()
	s := startServer(t)
	for name, test := range map[string]func(*testing.T, *fixture){
		"by id": func(t *testing.T, f *fixture) {
			message, other := f.sendDelivered(), f.sendDelivered()
			f.Delete(f.getMessagePath(message) + "/content").Expect(204)
			assert.Equal(t, 1, f.countStoredResponses())
			assert.Equal(t, "EXPUNGED", f.listAttempts(message).String("data.0.response"))
			assert.Equal(t, "private", f.listAttempts(other).String("data.0.response"))
		},
		"a redirect's Location": func(t *testing.T, f *fixture) {
			f.receiver.Respond(http.RedirectHandler("/login?email=private", http.StatusFound).ServeHTTP)
			message := f.app.Send()
			f.waitForAttempt(message)
			f.Delete(f.getMessagePath(message) + "/content").Expect(204)
			assert.Zero(t, f.countStoredResponses())
		},
		"in bulk, beyond one batch": func(t *testing.T, f *fixture) {
			f.seedMessages(1000, time.Hour)
			var eventIDs []string
			require.NoError(t, f.rows.QueryRow(t.Context(), `SELECT array_agg(event_id) FROM event_ids WHERE app_id = $1`, f.rows.StoredID(f.app.ID)).Scan(&eventIDs))
			f.sendDelivered()
			f.Post(f.app.Path+"/msg/bulk-expunge", JSON{"ids": eventIDs}).Expect(200)
			f.rows.WaitCount(0, `tasks WHERE tenant_id = $1`, f.TenantID)
			assert.Equal(t, 1, f.countStoredResponses())
		},
		"by expiry": func(t *testing.T, f *fixture) {
			message := f.sendDelivered(JSON{"payloadRetentionHours": 1})
			f.sendDelivered(JSON{"payloadRetentionHours": 1})
			f.rows.MustExec(`UPDATE messages SET expires_at = now() WHERE id = $1`, f.rows.StoredID(message))
			attempts := f.listAttempts(message)
			assert.Equal(t, "EXPUNGED", attempts.String("data.0.response"))
			assert.Equal(t, "EXPUNGED", f.Get(f.getMessagePath(message)+"/attempt/"+attempts.String("data.0.id")).Expect(200).String("response"))
			runJobUntil(t, s, "erase expired payloads", func() bool { return f.rows.Count(`erasures WHERE app_id = $1`, f.rows.StoredID(f.app.ID)) == 1 })
			assert.Equal(t, 1, f.countStoredResponses())
		},
		"of an attempt in flight": func(t *testing.T, f *fixture) {
			message, release := f.sendBlocked()
			f.Delete(f.getMessagePath(message) + "/content").Expect(204)
			release()
			f.waitForAttempt(message)
			assert.Zero(t, f.countStoredResponses())
		},
		"of a skipped attempt in flight, by expunge-all": func(t *testing.T, f *fixture) {
			message, release := f.sendBlocked()
			f.Post(f.getMessagePath(message)+"/endpoint/"+f.endpoint.ID+"/skip", nil).Expect(204)
			f.WaitTask(f.Post(f.app.Path+"/msg/expunge-all-contents", nil))
			release()
			f.waitForAttempt(message)
			assert.Zero(t, f.countStoredResponses())
		},
		"of an attempt recorded before the erasure commits": func(t *testing.T, f *fixture) {
			message, release := f.sendBlocked()
			caller, err := s.Server.Services.Auth.Authenticate(t.Context(), f.Token)
			require.NoError(t, err)
			db := openPool(t, s.Options.Database.DatabaseURL)
			require.NoError(t, db.RunTx(t.Context(), func(tx *store.Tx) error {
				require.NoError(t, tx.SetIdleTimeout(t.Context(), time.Minute))
				require.NoError(t, s.Server.Services.Erasure.WithTx(tx).ExpungeMessage(t.Context(), caller, model.CustomerApp(f.app.ID), message))
				release()
				f.waitForAttempt(message)
				f.sendDelivered() // the open erasure neither blocks other deliveries nor erases their responses
				return nil
			}))
			assert.Equal(t, 1, f.countStoredResponses())
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, newFixture(t, s))
		})
	}
}

func TestErasureWaitsForUncommittedAttempt(t *testing.T) {
	t.Parallel()
	s := startServer(t)
	f := newFixture(t, s)
	caller, err := s.Server.Services.Auth.Authenticate(t.Context(), f.Token)
	require.NoError(t, err)
	f.rows.MustExec(`
		CREATE FUNCTION block_commit() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN PERFORM pg_advisory_xact_lock(1); RETURN NULL; END';
		CREATE CONSTRAINT TRIGGER block_commit AFTER INSERT ON attempts INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION block_commit();
		SELECT pg_advisory_lock(1)`)
	message := f.app.Send()
	f.waitForLockWaiters(1)

	var erasure sync.WaitGroup
	erasure.Go(func() {
		assert.NoError(t, s.Server.Services.Erasure.ExpungeMessage(t.Context(), caller, model.CustomerApp(f.app.ID), message))
	})
	f.waitForLockWaiters(2)
	f.rows.MustExec(`SELECT pg_advisory_unlock(1)`)
	erasure.Wait()
	f.waitForAttempt(message)
	assert.Zero(t, f.countStoredResponses())
}

func TestUpgradeErasesResponsesOfPreviouslyErasedMessages(t *testing.T) {
	t.Parallel()
	f := newFixture(t, startServer(t))
	f.seedMessages(1200, time.Hour)
	intactMessage := f.sendDelivered()
	f.rows.MustExec(`UPDATE messages SET payload = NULL WHERE id < $1`, f.rows.StoredID(intactMessage))
	f.rows.MustExec(`INSERT INTO erasures VALUES ($1, $2)`, f.rows.StoredID(f.app.ID), f.rows.StoredID(intactMessage))

	f.rows.MustExec(findMigrationStatement(t, `(?s)INSERT INTO tasks[^;]*'responses\.erase'[^;]*;`))
	f.rows.WaitCount(0, `tasks`)
	assert.Equal(t, 1, f.countStoredResponses())
}

func findMigrationStatement(t *testing.T, pattern string) string {
	names, err := fs.Glob(migrations.Files, "*.sql")
	require.NoError(t, err)
	var sql []byte
	for _, name := range names {
		content, err := fs.ReadFile(migrations.Files, name)
		require.NoError(t, err)
		sql = append(sql, content...)
	}
	statement := regexp.MustCompile(pattern).Find(sql)
	require.NotEmpty(t, statement)
	return string(statement)
}
