package local_test

import (
	"context"
	"os"
	"path/filepath"
	"strconv"
	"syscall"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/surehook/surehook/internal/cli/local"
	"github.com/surehook/surehook/internal/test/testkit"
)

func startPostgres(t *testing.T, dir string, settings ...string) *local.Postgres {
	t.Helper()
	postgres, err := local.StartPostgres(t.Context(), local.PostgresOptions{Dir: dir, Settings: settings})
	require.NoError(t, err)
	t.Cleanup(postgres.Stop)
	return postgres
}

// queryText returns the single text value that sql selects.
func queryText(t *testing.T, postgres *local.Postgres, sql string) string {
	t.Helper()
	conn, err := pgx.Connect(t.Context(), postgres.URL("postgres"))
	require.NoError(t, err)
	defer conn.Close(t.Context())
	var value string
	require.NoError(t, conn.QueryRow(t.Context(), sql).Scan(&value))
	return value
}

func incrementRunCount(ctx context.Context, url string) (int, error) {
	conn, err := pgx.Connect(ctx, url)
	if err != nil {
		return 0, err
	}
	defer conn.Close(ctx)
	if _, err := conn.Exec(ctx, "CREATE TABLE IF NOT EXISTS runs (); INSERT INTO runs DEFAULT VALUES"); err != nil {
		return 0, err
	}
	var runs int
	err = conn.QueryRow(ctx, "SELECT count(*) FROM runs").Scan(&runs)
	return runs, err
}

func requireRunCount(t *testing.T, url string, expected int) {
	t.Helper()
	runs, err := incrementRunCount(t.Context(), url)
	require.NoError(t, err)
	require.Equal(t, expected, runs)
}

func readFile(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(content)
}

func TestPostgresSettings(t *testing.T) {
	t.Parallel()
	postgres := startPostgres(t, t.TempDir(), "max_wal_size=2GB")
	for setting, expected := range map[string]string{
		"fsync":              "on",
		"synchronous_commit": "on",
		"server_encoding":    "UTF8",
		"listen_addresses":   "",
		"shared_buffers":     "256MB",
		"max_wal_size":       "2GB",
	} {
		assert.Equal(t, expected, queryText(t, postgres, "SHOW "+setting), setting)
	}
	assert.Equal(t, "é", queryText(t, postgres, "SELECT lower('É')"))
}

func TestPostgresKeepsDataAndURLAcrossRestarts(t *testing.T) {
	t.Parallel()
	postgres := startPostgres(t, t.TempDir())
	url := postgres.URL("postgres")
	requireRunCount(t, url, 1)

	for i, end := range []struct {
		do  func()
		log string
	}{
		{postgres.Stop, "was shut down"},
		{postgres.Crash, "automatic recovery in progress"},
		{func() {
			require.NoError(t, syscall.Kill(postgres.PID(), syscall.SIGKILL))
			<-postgres.Done()
		}, "automatic recovery in progress"},
	} {
		end.do()
		_, err := incrementRunCount(t.Context(), url)
		require.Error(t, err)
		require.NoError(t, postgres.Start(t.Context()))
		assert.Contains(t, readFile(t, postgres.LogPath()), end.log)
		requireRunCount(t, url, i+2)
	}

	pid := postgres.PID()
	require.NoError(t, postgres.Start(t.Context()))
	assert.Equal(t, pid, postgres.PID(), "starting a running server does nothing")
}

func TestPostgresStartsDespiteStaleFiles(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	require.NoError(t, os.MkdirAll(filepath.Join(dir, "pgdata.new", "base"), 0o700))
	require.NoError(t, os.WriteFile(filepath.Join(dir, "pgdata.new", "PG_VERSION"), nil, 0o600))
	postgres := startPostgres(t, dir, "fsync=off")
	requireRunCount(t, postgres.URL("postgres"), 1)
	postgres.Stop()

	// After a reboot, the id in the pid file may be any process of the same user.
	account, err := local.UnprivilegedAccount()
	require.NoError(t, err)
	unrelatedProcess := testkit.StartCommand(t, account.Command("sleep", "600"))
	require.NoError(t, os.WriteFile(filepath.Join(dir, "pgdata", "postmaster.pid"), []byte(strconv.Itoa(unrelatedProcess.PID())+"\n"), 0o644))
	// A copy of the data belongs to whoever made it.
	require.NoError(t, os.Chown(filepath.Join(dir, "pgdata"), os.Geteuid(), os.Getegid()))

	requireRunCount(t, startPostgres(t, dir).URL("postgres"), 2)
	assert.True(t, testkit.IsRunning(t, unrelatedProcess.PID()))
}

func TestDirectoryInUseIsRejected(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	postgres := startPostgres(t, dir, "fsync=off")
	first, err := local.StartRedis(t.Context(), local.RedisOptions{Dir: dir})
	require.NoError(t, err)
	t.Cleanup(first.Stop)

	_, postgresErr := local.StartPostgres(t.Context(), local.PostgresOptions{Dir: dir})
	_, redisErr := local.StartRedis(t.Context(), local.RedisOptions{Dir: dir})
	for _, err := range []error{postgresErr, redisErr} {
		assert.ErrorIs(t, err, local.ErrInUse)
		assert.ErrorContains(t, err, dir)
	}
	requireRunCount(t, postgres.URL("postgres"), 1)
}

func TestFailedStartNamesTheCauseAndFreesTheDirectory(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	start := func(ctx context.Context, setting string) error {
		_, err := local.StartPostgres(ctx, local.PostgresOptions{Dir: dir, Settings: []string{"fsync=off", setting}})
		return err
	}
	canceled, cancel := context.WithCancel(t.Context())
	cancel()
	require.ErrorIs(t, start(canceled, "work_mem=1MB"), context.Canceled)
	require.ErrorContains(t, start(t.Context(), "work_mem=plenty"), `invalid value for parameter "work_mem"`)

	require.NoError(t, os.WriteFile(filepath.Join(dir, "pgdata", "PG_VERSION"), []byte("7\n"), 0o600))
	err := start(t.Context(), "work_mem=1MB")
	assert.ErrorContains(t, err, "needs Postgres 7")
	assert.Regexp(t, `install postgresql[-@]7$`, err)
}

func TestMissingProgramNamesItsInstallCommand(t *testing.T) {
	t.Parallel()
	_, err := local.Program{
		Title:       "Absent",
		Executables: []string{"surehook-absent"},
		Dirs:        []string{t.TempDir()},
		AptPackage:  "absent",
		BrewFormula: "absent",
	}.Find()
	assert.Regexp(t, `^Absent is not installed; install it with: (brew|(sudo )?apt-get) install absent$`, err)
}

func TestFindPrefersTheNewestVersionAndSkipsClients(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	for _, file := range []string{"15/surehook-server", "17/surehook-server", "18/surehook-client"} {
		require.NoError(t, os.Mkdir(filepath.Join(dir, filepath.Dir(file)), 0o700))
		require.NoError(t, os.WriteFile(filepath.Join(dir, file), nil, 0o700))
	}
	found, err := local.Program{Executables: []string{"surehook-server"}, Dirs: []string{dir + "/*"}}.Find()
	require.NoError(t, err)
	assert.Equal(t, []string{dir + "/17/surehook-server", dir + "/15/surehook-server"}, found)
}

func TestRedisRestartsEmptyAtTheSameURL(t *testing.T) {
	t.Parallel()
	server := testkit.StartRedis(t)
	options, err := redis.ParseURL(server.URL())
	require.NoError(t, err)
	client := redis.NewClient(options)
	defer client.Close()

	for setting, expected := range map[string]string{"port": "0", "save": "", "appendonly": "no", "maxmemory-policy": "noeviction"} {
		assert.Equal(t, map[string]string{setting: expected}, client.ConfigGet(t.Context(), setting).Val())
	}
	require.NoError(t, client.Set(t.Context(), "key", "value", 0).Err())
	require.NoError(t, client.Save(t.Context()).Err())

	server.Stop()
	assert.NoDirExists(t, filepath.Dir(options.Addr))
	require.NoError(t, server.Start(t.Context()))
	assert.ErrorIs(t, client.Get(t.Context(), "key").Err(), redis.Nil)
}
