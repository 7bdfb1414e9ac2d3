package testkit

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/stretchr/testify/require"

	"github.com/surehook/surehook/internal/cli/local"
)

// server_round_robin moves a client between server connections, which exposes any reliance on session state.
const pgbouncerConfig = `[databases]
%[1]s = host=%[2]s port=%[3]d user=%[4]s

[pgbouncer]
listen_port = 6432
unix_socket_dir = %[5]s
auth_type = any
pool_mode = transaction
server_round_robin = 1
max_client_conn = 400
log_connections = 0
log_disconnections = 0
`

// StartPgBouncer starts PgBouncer in transaction mode for a database from NewDatabase or StartPostgres, and returns its URL.
func StartPgBouncer(t testing.TB, databaseURL string) string {
	t.Helper()
	programs, err := local.Program{
		Title:       "PgBouncer",
		Executables: []string{"pgbouncer"},
		Dirs:        []string{"/usr/sbin", "/opt/homebrew/bin", "/usr/local/bin"},
		AptPackage:  "pgbouncer",
		BrewFormula: "pgbouncer",
	}.Find()
	require.NoError(t, err)
	target, err := pgconn.ParseConfig(databaseURL)
	require.NoError(t, err)
	account, err := local.UnprivilegedAccount()
	require.NoError(t, err)

	// /tmp keeps the socket path short, and is accessible to the unprivileged account.
	dir := createTestDir(t, "/tmp")
	configPath := filepath.Join(dir, "pgbouncer.ini")
	config := fmt.Sprintf(pgbouncerConfig, target.Database, target.Host, target.Port, target.User, dir)
	require.NoError(t, os.WriteFile(configPath, []byte(config), 0o600))
	require.NoError(t, account.Own(dir))
	process := StartCommand(t, account.Command(programs[0], configPath))

	pooledURL := fmt.Sprintf("postgres://%s@/%s?host=%s&port=6432&sslmode=disable", target.User, target.Database, dir)
	ctx, cancel := context.WithTimeout(t.Context(), Timeout)
	defer cancel()
	require.NoError(t, process.child.WaitReady(ctx, func(ctx context.Context) error {
		conn, err := pgconn.Connect(ctx, pooledURL)
		if err != nil {
			return err
		}
		return conn.Close(ctx)
	}), "start PgBouncer")
	return pooledURL
}
