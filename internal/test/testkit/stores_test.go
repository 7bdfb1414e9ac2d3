package testkit_test

import (
	"context"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/surehook/surehook/internal/test/testkit"
)

func TestMain(m *testing.M) { testkit.Main(m) }

func connectDatabase(t *testing.T, url string) *pgx.Conn {
	t.Helper()
	conn, err := pgx.Connect(t.Context(), url+"&default_query_exec_mode=exec")
	require.NoError(t, err)
	t.Cleanup(func() { _ = conn.Close(context.Background()) })
	return conn
}

func queryString(t *testing.T, conn *pgx.Conn, sql string) string {
	t.Helper()
	var value string
	require.NoError(t, conn.QueryRow(t.Context(), sql).Scan(&value))
	return value
}

func execSQL(t *testing.T, conn *pgx.Conn, sql string) {
	t.Helper()
	_, err := conn.Exec(t.Context(), sql)
	require.NoError(t, err)
}

func TestDatabasesAreSeparateOnOneServer(t *testing.T) {
	t.Parallel()
	first, second := connectDatabase(t, testkit.NewDatabase(t)), connectDatabase(t, testkit.NewDatabase(t))
	execSQL(t, first, "CREATE TABLE mine ()")

	assert.Equal(t, "true", queryString(t, second, "SELECT (to_regclass('mine') IS NULL)::text"))
	assert.Equal(t, first.Config().Host, second.Config().Host)
	assert.Equal(t, "off", queryString(t, first, "SHOW fsync"))
	assert.Equal(t, "400", queryString(t, first, "SHOW max_connections"))
}

func TestDatabaseIsDroppedDespiteAnOpenSession(t *testing.T) {
	t.Parallel()
	var url string
	t.Run("user", func(inner *testing.T) {
		url = testkit.NewDatabase(inner)
		connectDatabase(t, url)
	})
	_, err := pgx.Connect(t.Context(), url)
	assert.ErrorContains(t, err, "does not exist")
}

func TestPrivatePostgresIsDurableAndEndsWithTheTest(t *testing.T) {
	t.Parallel()
	var pid int
	t.Run("user", func(t *testing.T) {
		postgres := testkit.StartPostgres(t, "work_mem=5MB")
		postgres.Crash()
		require.NoError(t, postgres.Start(t.Context()))
		pid = postgres.PID()
		conn := connectDatabase(t, postgres.URL("postgres"))
		assert.Equal(t, "on", queryString(t, conn, "SHOW fsync"))
		assert.Equal(t, "5MB", queryString(t, conn, "SHOW work_mem"))
		assert.True(t, testkit.IsRunning(t, pid))
	})
	assert.False(t, testkit.IsRunning(t, pid))
}

func TestRedisIsPrivate(t *testing.T) {
	t.Parallel()
	for range 2 {
		options, err := redis.ParseURL(testkit.StartRedis(t).URL())
		require.NoError(t, err)
		client := redis.NewClient(options)
		assert.EqualValues(t, 1, client.Incr(t.Context(), "visits").Val())
		require.NoError(t, client.Close())
	}
}

func TestPgBouncerPoolsByTransaction(t *testing.T) {
	t.Parallel()
	direct := testkit.NewDatabase(t)
	execSQL(t, connectDatabase(t, direct), "CREATE TABLE greeting AS SELECT 'hello' AS word")
	pooled := testkit.StartPgBouncer(t, direct)
	first, second := connectDatabase(t, pooled), connectDatabase(t, pooled)
	assert.Equal(t, "hello", queryString(t, first, "SELECT word FROM greeting"))

	// Two open transactions make the pool open two server connections.
	const backend = "SELECT pg_backend_pid()::text"
	execSQL(t, first, "BEGIN")
	execSQL(t, second, "BEGIN")
	during := queryString(t, first, backend)
	assert.Equal(t, during, queryString(t, first, backend))
	execSQL(t, first, "COMMIT")
	execSQL(t, second, "COMMIT")
	after := queryString(t, first, backend)
	assert.NotEqual(t, after, queryString(t, first, backend), "one client moves between server connections")
}
