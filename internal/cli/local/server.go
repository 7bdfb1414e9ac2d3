package local

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"
)

// startTimeout is long enough for crash recovery to replay a full write-ahead log.
const startTimeout = 5 * time.Minute

const logTailLines = 8

// server is what Postgres and Redis share: a lock and a log in the data
// directory, a private directory for the socket, and one child at a time.
type server struct {
	name      string
	dir       string
	socketDir string

	mu      sync.Mutex
	child   *Child
	release []func()
}

func newServer(name, dir string) (*server, error) {
	if dir == "" {
		return nil, fmt.Errorf("start %s: no data directory given", name)
	}
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, fmt.Errorf("start %s: %w", name, err)
	}
	// A socket path is limited to about 100 bytes. The data directory and $TMPDIR may be longer, or inaccessible to the
	// Postgres account.
	socketDir := "/tmp/surehook-" + name + "-" + strings.ToLower(rand.Text()[:12])
	return &server{name: name, dir: dir, socketDir: socketDir}, nil
}

// PID returns the process id of the server's latest run.
func (s *server) PID() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.child.PID()
}

// Done is closed when the server's latest process has exited, for any reason.
func (s *server) Done() <-chan struct{} {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.child.Done()
}

// LogPath returns the path of the server's log file.
func (s *server) LogPath() string { return filepath.Join(s.dir, s.name+".log") }

// launcher starts a server's process with its output in log.
type launcher func(ctx context.Context, log *os.File) (*Child, error)

// start launches the server, unless it is running, and waits until probe succeeds.
func (s *server) start(ctx context.Context, launch launcher, probe func(context.Context) error) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.isRunning() {
		return nil
	}
	s.releaseAll()

	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	err := s.prepareDirs()
	if err == nil {
		err = s.run(ctx, launch, probe)
	}
	if err != nil {
		s.releaseAll()
		return fmt.Errorf("start %s: %w", s.name, err)
	}
	return nil
}

func (s *server) isRunning() bool {
	if s.child == nil {
		return false
	}
	select {
	case <-s.child.Done():
		return false
	default:
		return true
	}
}

// prepareDirs locks the data directory and creates the socket directory.
func (s *server) prepareDirs() error {
	if err := os.MkdirAll(s.dir, 0o700); err != nil {
		return err
	}
	unlock, err := lockFile(filepath.Join(s.dir, s.name+".lock"))
	if err != nil {
		return err
	}
	s.release = append(s.release, unlock)

	// Mkdir fails if the path exists, so another user cannot have created it in advance.
	if err := os.Mkdir(s.socketDir, 0o700); err != nil {
		return err
	}
	remove, err := RemoveAtExit(s.socketDir)
	if err != nil {
		return errors.Join(err, os.Remove(s.socketDir))
	}
	s.release = append(s.release, remove)
	return nil
}

func (s *server) run(ctx context.Context, launch launcher, probe func(context.Context) error) error {
	// Each run creates a new file, because root may own the previous one after a run under sudo.
	_ = os.Rename(s.LogPath(), s.LogPath()+".old")
	log, err := os.OpenFile(s.LogPath(), os.O_WRONLY|os.O_CREATE|os.O_EXCL|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	defer log.Close()

	child, err := launch(ctx, log)
	if err != nil {
		return s.withLogTail(err)
	}
	if err := child.WaitReady(ctx, probe); err != nil {
		child.Stop(syscall.SIGINT)
		return s.withLogTail(err)
	}
	s.child = child
	return nil
}

// withLogTail adds the last lines of the log to err, since they usually show the cause.
func (s *server) withLogTail(err error) error {
	content, _ := os.ReadFile(s.LogPath())
	if len(content) == 0 {
		return err
	}
	lines := strings.Split(strings.TrimSpace(string(content)), "\n")
	return fmt.Errorf("%w; %s ends:\n%s", err, s.LogPath(), strings.Join(lines[max(0, len(lines)-logTailLines):], "\n"))
}

func (s *server) stop(signals ...syscall.Signal) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.child.Stop(signals...)
	s.releaseAll()
}

func (s *server) releaseAll() {
	for _, release := range slices.Backward(s.release) {
		release()
	}
	s.release = nil
}
