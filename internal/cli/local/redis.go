package local

import (
	"context"
	"net"
	"os"
	"path/filepath"
	"syscall"
)

// RedisOptions configures StartRedis.
type RedisOptions struct {
	// Dir holds redis.log and redis.lock. It is created if missing, and may be shared with Postgres.
	Dir string
}

// Redis is a private Redis or Valkey server. It evicts nothing, and keeps
// nothing from one run to the next.
type Redis struct {
	*server
}

// StartRedis starts a server and returns once it accepts connections. ctx bounds only the startup.
func StartRedis(ctx context.Context, options RedisOptions) (*Redis, error) {
	s, err := newServer("redis", options.Dir)
	if err != nil {
		return nil, err
	}
	r := &Redis{s}
	if err := r.Start(ctx); err != nil {
		return nil, err
	}
	return r, nil
}

// URL returns the server's unix:// URL, as go-redis's ParseURL reads it.
func (r *Redis) URL() string { return "unix://" + r.socket() }

// Start starts the server again, empty, at the same URL. It does nothing if it
// is running.
func (r *Redis) Start(ctx context.Context) error { return r.start(ctx, r.launch, r.ping) }

// Stop ends the server and frees the data directory.
func (r *Redis) Stop() { r.stop(syscall.SIGTERM) }

func (r *Redis) socket() string { return filepath.Join(r.socketDir, "redis.sock") }

func (r *Redis) launch(_ context.Context, log *os.File) (*Child, error) {
	programs, err := RedisProgram().Find()
	if err != nil {
		return nil, err
	}
	cmd := Account{}.Command(programs[0],
		"--port", "0",
		"--unixsocket", r.socket(),
		"--unixsocketperm", "700",
		// A manual snapshot is deleted with the socket directory.
		"--dir", r.socketDir,
		"--save", "",
		"--appendonly", "no",
		"--maxmemory-policy", "noeviction",
	)
	cmd.Stdout, cmd.Stderr = log, log
	return StartChild(cmd, syscall.SIGKILL)
}

// ping only connects: with no data to load, Redis serves as soon as it listens.
func (r *Redis) ping(ctx context.Context) error {
	conn, err := new(net.Dialer).DialContext(ctx, "unix", r.socket())
	if err != nil {
		return err
	}
	return conn.Close()
}
