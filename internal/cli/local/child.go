package local

import (
	"context"
	"fmt"
	"os/exec"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// stopTimeout is how long a child has to exit after a signal before it gets the next one.
const stopTimeout = 30 * time.Second

const pollInterval = 10 * time.Millisecond

// Child is a process that cannot outlive this one.
type Child struct {
	cmd  *exec.Cmd
	done chan struct{}
	err  error
}

// StartChild starts cmd in its own process group, so that Ctrl-C reaches only this process, which can then stop its
// children in order. If this process exits first, the group receives orphanSignal.
func StartChild(cmd *exec.Cmd, orphanSignal syscall.Signal) (*Child, error) {
	// The watchdog starts first and the child joins its group, so the child is never unmonitored and no process id can
	// become stale.
	w, err := startWatchdog(`kill -s "$ARG" 0`, strings.TrimPrefix(unix.SignalName(orphanSignal), "SIG"))
	if err != nil {
		return nil, err
	}
	if cmd.SysProcAttr == nil {
		cmd.SysProcAttr = &syscall.SysProcAttr{}
	}
	cmd.SysProcAttr.Setpgid = true
	cmd.SysProcAttr.Pgid = w.shell.Process.Pid
	if err := cmd.Start(); err != nil {
		w.trigger()
		return nil, fmt.Errorf("start %s: %w", cmd.Path, err)
	}

	c := &Child{cmd: cmd, done: make(chan struct{})}
	go func() {
		defer close(c.done)
		c.err = cmd.Wait()
		w.trigger()
	}()
	return c, nil
}

// PID returns the child's process id.
func (c *Child) PID() int { return c.cmd.Process.Pid }

// Done is closed when the child has ended.
func (c *Child) Done() <-chan struct{} { return c.done }

// Wait waits for the child to end and returns what exec.Cmd.Wait would.
func (c *Child) Wait() error {
	<-c.done
	return c.err
}

// Signal sends a signal to the child, unless it has ended.
func (c *Child) Signal(signal syscall.Signal) { _ = c.cmd.Process.Signal(signal) }

// Stop sends each of signals and finally SIGKILL, until the child has exited.
func (c *Child) Stop(signals ...syscall.Signal) {
	for _, signal := range signals {
		c.Signal(signal)
		select {
		case <-c.done:
			return
		case <-time.After(stopTimeout):
		}
	}
	c.Signal(syscall.SIGKILL)
	<-c.done
}

// WaitReady calls probe until it succeeds, the child exits or ctx is canceled.
func (c *Child) WaitReady(ctx context.Context, probe func(context.Context) error) error {
	for {
		err := probe(ctx)
		if err == nil {
			return nil
		}
		select {
		case <-c.done:
			return fmt.Errorf("the process exited (%s)", c.cmd.ProcessState)
		case <-ctx.Done():
			return fmt.Errorf("%w; last probe error: %w", ctx.Err(), err)
		case <-time.After(pollInterval):
		}
	}
}
