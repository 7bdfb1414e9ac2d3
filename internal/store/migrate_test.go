package store_test

import (
	"context"
	"io/fs"
	"sync"
	"testing"
	"testing/fstest"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/surehook/surehook/internal/store"
	"github.com/surehook/surehook/internal/test/testkit"
	"github.com/surehook/surehook/migrations"
)

const insertIdempotencyKey = `INSERT INTO idempotency_keys (key, request_hash) VALUES (gen_random_uuid(), gen_random_uuid())`

// migrationFixture is a database at schema version 3. Migration 4 builds indexes on idempotency_keys concurrently.
type migrationFixture struct {
	t    *testing.T
	url  string
	conn *pgx.Conn
}

func newMigrationFixture(t *testing.T) *migrationFixture {
	f := &migrationFixture{t: t, url: testkit.NewDatabase(t)}
	f.conn = f.connect()
	require.NoError(t, migrate(t.Context(), f.url, readMigrations(t, 3)))
	return f
}

func readMigrations(t *testing.T, count int) fstest.MapFS {
	names, err := fs.Glob(migrations.Files, "*.sql")
	require.NoError(t, err)
	files := fstest.MapFS{}
	for _, name := range names[:count] {
		data, err := fs.ReadFile(migrations.Files, name)
		require.NoError(t, err)
		files[name] = &fstest.MapFile{Data: data}
	}
	return files
}

func migrate(ctx context.Context, url string, files fs.FS) error {
	ctx, cancel := context.WithTimeout(ctx, 2*testkit.Timeout)
	defer cancel()
	db, err := store.Open(ctx, url, 1)
	if err != nil {
		return err
	}
	defer db.Close()
	return db.Migrate(ctx, files)
}

func (f *migrationFixture) connect() *pgx.Conn {
	conn, err := pgx.Connect(f.t.Context(), f.url)
	require.NoError(f.t, err)
	f.t.Cleanup(func() { _ = conn.Close(context.Background()) })
	return conn
}

func (f *migrationFixture) exec(conn *pgx.Conn, sql string) {
	_, err := conn.Exec(f.t.Context(), sql)
	require.NoError(f.t, err)
}

func (f *migrationFixture) queryInt(sql string) (value int) {
	require.NoError(f.t, f.conn.QueryRow(f.t.Context(), sql).Scan(&value))
	return value
}

// blockIndexBuilds holds a snapshot, for which CREATE INDEX CONCURRENTLY waits.
func (f *migrationFixture) blockIndexBuilds() (unblock func()) {
	conn := f.connect()
	f.exec(conn, `BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1`)
	return func() { f.exec(conn, `COMMIT`) }
}

const indexBuilds = `pg_stat_progress_create_index WHERE datname = current_database()`

func (f *migrationFixture) waitForBlockedIndexBuild() {
	testkit.WaitUntil(f.t, "an index build to wait for the snapshot", func() bool {
		return f.queryInt(`SELECT count(*) FROM `+indexBuilds+` AND phase = 'waiting for old snapshots'`) == 1
	})
}

func (f *migrationFixture) assertState(expectedVersion, expectedInvalidIndexes int) {
	f.t.Helper()
	assert.Equal(f.t, expectedVersion, f.queryInt(`SELECT version FROM schema_version`))
	assert.Equal(f.t, expectedInvalidIndexes, f.queryInt(`SELECT count(*) FROM pg_index WHERE NOT indisvalid`))
}

func TestConcurrentIndexBuildAllowsWritesAndWaitingProcesses(t *testing.T) {
	t.Parallel()
	f := newMigrationFixture(t)
	pooledURL, files := testkit.StartPgBouncer(t, f.url), readMigrations(t, 4)
	unblock := f.blockIndexBuilds()
	var processes sync.WaitGroup
	defer processes.Wait()
	for _, url := range []string{pooledURL, pooledURL, f.url} {
		processes.Go(func() { assert.NoError(t, migrate(t.Context(), url, files)) })
		f.waitForBlockedIndexBuild()
	}

	f.exec(f.conn, `SET lock_timeout = '1s'; `+insertIdempotencyKey)
	assert.NoError(t, migrate(t.Context(), f.url, readMigrations(t, 3)), "the previous version starts during the build")
	f.exec(f.conn, `SELECT pg_advisory_xact_lock(x'53480000'::int, 0)`) // The lock that the first release takes at start.

	time.Sleep(1500 * time.Millisecond) // Includes a heartbeat of the lock holder.
	unblock()
	processes.Wait()
	f.assertState(4, 0)
}

func TestInterruptedIndexBuildIsRepeated(t *testing.T) {
	t.Parallel()
	f := newMigrationFixture(t)
	files := readMigrations(t, 4)
	unblock := f.blockIndexBuilds()
	result := make(chan error)
	go func() { result <- migrate(t.Context(), f.url, files) }()
	f.waitForBlockedIndexBuild()
	f.exec(f.conn, `SELECT pg_terminate_backend(pid) FROM `+indexBuilds)
	require.Error(t, <-result)
	f.assertState(3, 1)

	unblock()
	require.NoError(t, migrate(t.Context(), f.url, files))
	f.assertState(4, 0)
}

// Postgres continues the statement of a killed client, whose migration lock is already released.
func TestMigrationWaitsForIndexBuildOfKilledProcess(t *testing.T) {
	t.Parallel()
	f := newMigrationFixture(t)
	files, orphan := readMigrations(t, 4), f.connect()
	unblock := f.blockIndexBuilds()
	var processes sync.WaitGroup
	defer processes.Wait()
	processes.Go(func() {
		_, err := orphan.Exec(t.Context(), `CREATE INDEX CONCURRENTLY idempotency_responses_by_age ON idempotency_keys (created_at)`)
		assert.NoError(t, err)
	})
	f.waitForBlockedIndexBuild()
	processes.Go(func() { assert.NoError(t, migrate(t.Context(), f.url, files)) })

	time.Sleep(time.Second)
	f.exec(f.conn, `SET lock_timeout = '1s'; `+insertIdempotencyKey)
	unblock()
	processes.Wait()
	f.assertState(4, 0)
}

func TestMigrationStopsWhenItsLockIsLost(t *testing.T) {
	t.Parallel()
	f := newMigrationFixture(t)
	files := readMigrations(t, 4)
	f.blockIndexBuilds()
	result := make(chan error)
	go func() { result <- migrate(t.Context(), f.url, files) }()
	f.waitForBlockedIndexBuild()
	f.exec(f.conn, `SELECT pg_terminate_backend(pid) FROM pg_locks JOIN pg_database d ON d.oid = database
		WHERE locktype = 'advisory' AND datname = current_database()`)
	assert.ErrorContains(t, <-result, "renew the migration lock")
}

func TestFailedMigrationIsRolledBack(t *testing.T) {
	t.Parallel()
	f := newMigrationFixture(t)
	files := readMigrations(t, 3)
	files["0004_invalid.sql"] = &fstest.MapFile{Data: []byte(`CREATE TABLE partial (); SELECT 1 / 0`)}
	assert.ErrorContains(t, migrate(t.Context(), f.url, files), "division by zero")
	f.assertState(3, 0)
	assert.Zero(t, f.queryInt(`SELECT count(*) FROM pg_tables WHERE tablename = 'partial'`))
}

func TestSchemaMinimumRejectsEarlierVersions(t *testing.T) {
	t.Parallel()
	f := newMigrationFixture(t)
	require.NoError(t, migrate(t.Context(), f.url, readMigrations(t, 5)))
	assert.ErrorContains(t, migrate(t.Context(), f.url, readMigrations(t, 3)), "knows schema version 5, and this one knows 3")
}
