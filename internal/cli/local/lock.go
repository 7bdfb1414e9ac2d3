package local

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"syscall"

	"github.com/surehook/surehook/internal/model/clock"
)

// ErrInUse means that another running process has the data directory.
var ErrInUse = errors.New("in use by another process")

// lockFile takes a lock that the kernel drops when this process ends, so that
// it is never stale.
func lockFile(path string) (unlock func(), err error) {
	file, err := os.OpenFile(path, os.O_RDONLY|os.O_CREATE, 0o644)
	if err != nil {
		return nil, err
	}
	if err := tryLock(file); err != nil {
		_ = file.Close()
		return nil, fmt.Errorf("data directory %s: %w", filepath.Dir(path), err)
	}
	return func() {
		// Closing alone would leave it locked while a concurrent fork has a copy.
		_ = syscall.Flock(int(file.Fd()), syscall.LOCK_UN)
		_ = file.Close()
	}, nil
}

// openLockedDir opens and locks dir, for Postgres to inherit. Each Postgres process holds the lock until it exits, so
// acquiring it proves that no process of an earlier run is alive, regardless of the pid file.
func openLockedDir(ctx context.Context, dir string) (*os.File, error) {
	file, err := os.Open(dir)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeoutCause(ctx, stopTimeout,
		fmt.Errorf("an earlier Postgres still runs in %s; end the process on the first line of postmaster.pid there", dir))
	defer cancel()

	err = tryLock(file)
	for errors.Is(err, ErrInUse) {
		err = clock.Sleep(ctx, pollInterval)
		if err == nil {
			err = tryLock(file)
		}
	}
	if err != nil {
		_ = file.Close()
		return nil, err
	}
	return file, nil
}

func tryLock(file *os.File) error {
	err := syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
	if errors.Is(err, syscall.EWOULDBLOCK) {
		return ErrInUse
	}
	return err
}
