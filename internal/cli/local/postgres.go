package local

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"syscall"

	"github.com/jackc/pgx/v5/pgconn"
)

const (
	superuser = "surehook"
	// Without TCP, the port only names the socket file. It is explicit so that a client's PGPORT does not apply.
	postgresPort = "5432"
)

// PostgresOptions configures StartPostgres.
type PostgresOptions struct {
	// Dir holds pgdata/, postgres.log and postgres.lock. It is created if missing, and may be shared with Redis.
	Dir string
	// Settings override the defaults, each as name=value.
	Settings []string
}

// Postgres is a private Postgres server. It starts with one database, "postgres".
type Postgres struct {
	*server
	settings []string
}

// StartPostgres starts a server on options.Dir, initializing it on first use, and returns once it accepts connections.
// ctx bounds only the startup.
func StartPostgres(ctx context.Context, options PostgresOptions) (*Postgres, error) {
	s, err := newServer("postgres", options.Dir)
	if err != nil {
		return nil, err
	}
	defaults := []string{
		"listen_addresses=",
		"port=" + postgresPort,
		"unix_socket_directories=" + s.socketDir,
		"unix_socket_permissions=0700",
		"shared_buffers=256MB",
		"max_wal_size=4GB",
	}
	p := &Postgres{server: s, settings: slices.Concat(defaults, options.Settings)}
	if err := p.Start(ctx); err != nil {
		return nil, err
	}
	return p, nil
}

// URL returns the superuser's connection URL for a database, for pgx or psql.
func (p *Postgres) URL(database string) string {
	return fmt.Sprintf("postgres://%s@/%s?host=%s&port=%s&sslmode=disable",
		superuser, url.PathEscape(database), p.socketDir, postgresPort)
}

// Start starts the server again, at the same URL. It does nothing if it is running.
func (p *Postgres) Start(ctx context.Context) error { return p.start(ctx, p.launch, p.ping) }

// Stop ends all sessions, shuts down cleanly and frees the data directory.
func (p *Postgres) Stop() { p.stop(syscall.SIGINT, syscall.SIGQUIT) }

// Crash ends the server with no checkpoint, so that its next start must recover
// from the write-ahead log.
func (p *Postgres) Crash() { p.stop(syscall.SIGQUIT) }

func (p *Postgres) launch(ctx context.Context, log *os.File) (*Child, error) {
	dataDir := filepath.Join(p.dir, "pgdata")
	account, err := selectAccount(dataDir)
	if err != nil {
		return nil, err
	}
	binDir, err := findPostgresBinDir(account, dataDir)
	if err != nil {
		return nil, err
	}
	tools := postgresTools{account: account, binDir: binDir, log: log}
	if _, err := os.Stat(dataDir); errors.Is(err, fs.ErrNotExist) {
		if err := tools.initdb(ctx, dataDir, !slices.Contains(p.settings, "fsync=off")); err != nil {
			return nil, fmt.Errorf("initdb: %w", err)
		}
	}
	if err := account.Own(p.socketDir); err != nil {
		return nil, err
	}

	data, err := openLockedDir(ctx, dataDir)
	if err != nil {
		return nil, err
	}
	defer data.Close()
	// Postgres would refuse to start if a stale pid file names a reused process id.
	if err := os.RemoveAll(filepath.Join(dataDir, "postmaster.pid")); err != nil {
		return nil, err
	}
	var args []string
	for _, setting := range p.settings {
		args = append(args, "-c", setting)
	}
	return tools.start("postgres", data, args...)
}

func (p *Postgres) ping(ctx context.Context) error {
	conn, err := pgconn.Connect(ctx, p.URL("postgres"))
	if err != nil {
		return err
	}
	return conn.Close(ctx)
}

// postgresTools runs the programs of one Postgres installation.
type postgresTools struct {
	account Account
	binDir  string
	log     *os.File
}

func (t postgresTools) start(program string, data *os.File, args ...string) (*Child, error) {
	args = append([]string{"-D", t.account.dataPath(data.Name())}, args...)
	cmd := t.account.Command(filepath.Join(t.binDir, program), args...)
	cmd.ExtraFiles = []*os.File{data}
	cmd.Stdout, cmd.Stderr = t.log, t.log
	return StartChild(cmd, syscall.SIGQUIT)
}

// initdb initializes a temporary directory and then renames it to dataDir, so that an interrupted run leaves no partial
// database.
func (t postgresTools) initdb(ctx context.Context, dataDir string, durable bool) error {
	tempDir, err := t.recreateDir(ctx, dataDir+".new")
	if err != nil {
		return err
	}
	defer tempDir.Close()

	// Bytewise collation is stable across system upgrades; a UTF-8 ctype makes ILIKE and lower() handle non-ASCII
	// letters.
	ctype := "C.UTF-8"
	if runtime.GOOS == "darwin" {
		ctype = "en_US.UTF-8"
	}
	// Trust is safe here: the socket's directory decides who may connect.
	args := []string{"--username=" + superuser, "--auth=trust", "--encoding=UTF8", "--locale=C", "--lc-ctype=" + ctype}
	if !durable {
		args = append(args, "--no-sync")
	}
	child, err := t.start("initdb", tempDir, args...)
	if err != nil {
		return err
	}
	select {
	case <-child.Done():
	case <-ctx.Done():
		child.Stop()
		return ctx.Err()
	}
	if err := child.Wait(); err != nil {
		return err
	}
	return os.Rename(tempDir.Name(), dataDir)
}

// recreateDir creates an empty dir owned by the account, after any earlier initdb in it has exited.
func (t postgresTools) recreateDir(ctx context.Context, dir string) (*os.File, error) {
	earlier, err := openLockedDir(ctx, dir)
	if err == nil {
		err = errors.Join(earlier.Close(), os.RemoveAll(dir))
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	if err := os.Mkdir(dir, 0o700); err != nil {
		return nil, err
	}
	if err := t.account.Own(dir); err != nil {
		return nil, err
	}
	return openLockedDir(ctx, dir)
}
