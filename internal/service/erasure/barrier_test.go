package erasure_test

import (
	"crypto/rand"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/surehook/surehook/internal/app"
	"github.com/surehook/surehook/internal/model/id"
	"github.com/surehook/surehook/internal/store"
	"github.com/surehook/surehook/internal/test/apptest"
	"github.com/surehook/surehook/internal/test/testkit"
)

// createRole creates a role that may use the tables but not view other roles' activity, and returns its URL.
func createRole(rows apptest.Inspector, superuserURL string) string {
	role := "role_" + strings.ToLower(rand.Text())
	rows.MustExec(`CREATE ROLE ` + role + ` LOGIN IN ROLE surehook`)
	return strings.Replace(superuserURL, "//surehook@", "//"+role+"@", 1)
}

// waitForDeletionSteps waits until the deletion has ended, or has taken more steps than an empty application needs.
func (f *fixture) waitForDeletionSteps() {
	stepTimes := map[time.Time]bool{}
	testkit.WaitUntil(f.t, "five steps of the deletion", func() bool {
		var updatedAt *time.Time
		require.NoError(f.t, f.rows.QueryRow(f.t.Context(), `SELECT max(updated_at) FROM tasks WHERE kind = 'application.erase'`).Scan(&updatedAt))
		if updatedAt == nil {
			return true
		}
		stepTimes[*updatedAt] = true
		return len(stepTimes) > 5
	})
}

func TestDeletionWaitsForAcceptOfAnotherRole(t *testing.T) {
	t.Parallel()
	s := startServer(t, apptest.APIOnly)
	f, url := newFixture(t, s), s.Options.Database.DatabaseURL
	apiDB := openPool(t, createRole(f.rows, url))
	s.Join(apptest.BothRoles, func(o *app.Options) { o.Database.DatabaseURL = createRole(f.rows, url) })
	app, message := f.rows.StoredID(f.app.ID), id.New()
	ids := append(f.listOwnedIDs(app), message)

	// Like an accept, the transaction reads the application in its first round trip and writes only in its second.
	opening := &pgx.Batch{}
	opening.Queue(`SELECT FROM applications WHERE id = $1`, app)
	require.NoError(t, apiDB.RunPipelinedTx(t.Context(), opening, func(tx *store.Tx, closing *pgx.Batch) error {
		require.NoError(t, tx.SetIdleTimeout(t.Context(), time.Minute))
		f.Delete(f.app.Path).Expect(204)
		f.waitForDeletionSteps()
		closing.Queue(`INSERT INTO messages (app_id, id, test, event_type, payload) VALUES ($1, $2, false, 'late', '{}')`, app, message)
		return nil
	}))
	f.expectErased(ids)
}

func TestDeletionIgnoresBackupsAndOtherDatabases(t *testing.T) {
	t.Parallel()
	s := startServer(t)
	f := newFixture(t, s)
	s.NewInspector(f.Client).MustExec(`BEGIN ISOLATION LEVEL REPEATABLE READ, READ ONLY; SELECT FROM messages`)
	otherDatabase, err := pgx.Connect(t.Context(), testkit.NewDatabase(t))
	require.NoError(t, err)
	defer otherDatabase.Close(t.Context())
	_, err = otherDatabase.Exec(t.Context(), `BEGIN; CREATE TABLE uncommitted ()`)
	require.NoError(t, err)

	f.Delete(f.app.Path).Expect(204)
	f.rows.WaitCount(0, `tasks WHERE kind = 'application.erase'`)
	assert.Zero(t, f.rows.Count(`applications WHERE id = $1`, f.rows.StoredID(f.app.ID)))
}
