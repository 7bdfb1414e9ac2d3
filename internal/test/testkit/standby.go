package testkit

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/stretchr/testify/require"

	"github.com/surehook/surehook/internal/cli/local"
)

// StartStandby starts a streaming replica of primary.
func StartStandby(t testing.TB, primary *local.Postgres) *local.Postgres {
	t.Helper()
	directory := createTestDir(t, "")
	RunPostgresTool(t, "pg_basebackup", "--dbname", primary.URL("postgres"), "--pgdata", filepath.Join(directory, "pgdata"),
		"--write-recovery-conf", "--checkpoint=fast", "--no-sync", "--no-manifest")
	standby, err := local.StartPostgres(t.Context(), local.PostgresOptions{Dir: directory, Settings: []string{"fsync=off"}})
	require.NoError(t, err)
	t.Cleanup(standby.Crash)
	return standby
}

// VirtualAddress is a database address that can be moved to another server, like a DNS name or a virtual IP.
// Moving it leaves established connections open.
type VirtualAddress struct {
	t testing.TB
	// URL connects to the database "postgres" on the current target.
	URL         string
	symlinkPath string
}

// NewVirtualAddress returns an address that points to target.
func NewVirtualAddress(t testing.TB, target *local.Postgres) *VirtualAddress {
	t.Helper()
	directory := createTestDir(t, "/tmp")
	account, err := local.UnprivilegedAccount()
	require.NoError(t, err)
	require.NoError(t, account.Own(directory)) // PgBouncer runs as this account
	address := &VirtualAddress{t: t, symlinkPath: filepath.Join(directory, "target")}
	address.URL = "postgres://surehook@/postgres?port=5432&sslmode=disable&host=" + address.symlinkPath
	address.SetTarget(target)
	return address
}

// SetTarget atomically directs new connections to target.
func (a *VirtualAddress) SetTarget(target *local.Postgres) {
	a.t.Helper()
	config, err := pgconn.ParseConfig(target.URL("postgres"))
	require.NoError(a.t, err)
	require.NoError(a.t, os.Symlink(config.Host, a.symlinkPath+".new"))
	require.NoError(a.t, os.Rename(a.symlinkPath+".new", a.symlinkPath))
}
