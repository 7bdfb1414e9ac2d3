package testkit

import (
	"context"
	"fmt"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/surehook/surehook/internal/cli/local"
)

// sharedPostgres holds the databases of all the tests in a binary.
type sharedPostgres struct {
	*local.Postgres
	databaseCount atomic.Int64
}

func (f *fixtures) startPostgres() (*sharedPostgres, error) {
	postgres, err := local.StartPostgres(context.Background(), local.PostgresOptions{
		Dir: f.dir,
		Settings: []string{
			"fsync=off",
			"full_page_writes=off",
			"max_connections=400",
			"max_wal_size=256MB",
			// JIT compilation takes longer than any test's query.
			"jit=off",
		},
	})
	if err != nil {
		return nil, err
	}
	f.stopPostgres = postgres.Crash
	return &sharedPostgres{Postgres: postgres}, nil
}

func (p *sharedPostgres) exec(sql string) error {
	// Not the test's context, which has ended by the time its cleanups run.
	ctx, cancel := context.WithTimeout(context.Background(), Timeout)
	defer cancel()
	conn, err := pgx.Connect(ctx, p.URL("postgres"))
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	_, err = conn.Exec(ctx, sql)
	return err
}

// NewDatabase returns the URL of an empty database that is dropped when the test ends. Its server is shared and has fsync
// off. A test that stops or reconfigures the server must use StartPostgres.
func NewDatabase(t testing.TB) string {
	t.Helper()
	postgres, err := getSharedFixtures(t).postgres()
	require.NoError(t, err)
	return postgres.cloneDatabase(t, "template0")
}

// Template is a database that is prepared once per test binary, and cloned for each test.
type Template struct {
	Prepare func(ctx context.Context, url string) error

	once sync.Once
	name string
	err  error
}

// NewDatabase is like the package's NewDatabase, but clones the template.
func (template *Template) NewDatabase(t testing.TB) string {
	t.Helper()
	postgres, err := getSharedFixtures(t).postgres()
	require.NoError(t, err)
	template.once.Do(func() {
		template.name = fmt.Sprintf("prepared_%d", postgres.databaseCount.Add(1))
		template.err = postgres.exec("CREATE DATABASE " + template.name + " TEMPLATE template0")
		if template.err == nil {
			template.err = template.Prepare(t.Context(), postgres.URL(template.name))
		}
	})
	require.NoError(t, template.err)
	return postgres.cloneDatabase(t, template.name)
}

func (p *sharedPostgres) cloneDatabase(t testing.TB, template string) string {
	t.Helper()
	name := fmt.Sprintf("test_%d", p.databaseCount.Add(1))
	require.NoError(t, p.exec("CREATE DATABASE "+name+" TEMPLATE "+template))
	t.Cleanup(func() { assert.NoError(t, p.exec("DROP DATABASE "+name+" WITH (FORCE)")) })
	return p.URL(name)
}

// StartPostgres starts a server for this test alone, with fsync on and any further
// settings as name=value. Its empty database is at URL("postgres").
func StartPostgres(t testing.TB, settings ...string) *local.Postgres {
	t.Helper()
	postgres, err := local.StartPostgres(t.Context(), local.PostgresOptions{Dir: createTestDir(t, ""), Settings: settings})
	require.NoError(t, err)
	t.Cleanup(postgres.Crash)
	return postgres
}

// RunPostgresTool runs a program such as pg_dump, of the server's own version, and returns what it printed.
func RunPostgresTool(t testing.TB, name string, args ...string) string {
	t.Helper()
	servers, err := local.PostgresProgram().Find()
	require.NoError(t, err)
	server, err := filepath.EvalSymlinks(servers[0])
	require.NoError(t, err)
	tool := StartProcess(t, filepath.Join(filepath.Dir(server), name), args, nil)
	require.Zero(t, tool.Wait())
	return tool.Output()
}

// StartRedis starts a server for this test alone.
func StartRedis(t testing.TB) *local.Redis {
	t.Helper()
	redis, err := local.StartRedis(t.Context(), local.RedisOptions{Dir: createTestDir(t, "")})
	require.NoError(t, err)
	t.Cleanup(redis.Stop)
	return redis
}
