package testkit

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/surehook/surehook/internal/cli/local"
)

// Process is a running program. It is killed when the test ends, and its output
// is logged if the test failed.
type Process struct {
	t          testing.TB
	cmd        *exec.Cmd
	child      *local.Child
	outputPath string
}

// StartProcess runs a program with env, as NAME=value, added to this process's
// environment. The developer's own SUREHOOK_ variables are left out.
func StartProcess(t testing.TB, path string, args, env []string) *Process {
	t.Helper()
	inherited := slices.DeleteFunc(os.Environ(), func(entry string) bool { return strings.HasPrefix(entry, "SUREHOOK_") })
	cmd := exec.Command(path, args...)
	cmd.Env = slices.Concat(inherited, env)
	return StartCommand(t, cmd)
}

// StartCommand is StartProcess for a command that needs its own directory,
// input or user.
func StartCommand(t testing.TB, cmd *exec.Cmd) *Process {
	t.Helper()
	// With a pipe, waiting for the process would mean waiting for its children too.
	output, err := os.Create(filepath.Join(t.TempDir(), "output"))
	require.NoError(t, err)
	defer output.Close()
	cmd.Stdout, cmd.Stderr = output, output

	child, err := local.StartChild(cmd, syscall.SIGKILL)
	require.NoError(t, err)
	p := &Process{t: t, cmd: cmd, child: child, outputPath: output.Name()}
	t.Cleanup(func() {
		p.Kill()
		if t.Failed() {
			const limit = 16 << 10
			text := p.Output()
			t.Logf("output of %s:\n%s", cmd, text[max(0, len(text)-limit):])
		}
	})
	return p
}

// PID returns the process's id.
func (p *Process) PID() int { return p.child.PID() }

// Done is closed when the process has ended.
func (p *Process) Done() <-chan struct{} { return p.child.Done() }

// Output returns what the process has written so far, to stdout and stderr.
func (p *Process) Output() string {
	p.t.Helper()
	output, err := os.ReadFile(p.outputPath)
	require.NoError(p.t, err)
	return string(output)
}

// WaitOutput waits until the process has written text, and returns all its
// output. The test fails at once if the process ends without writing it.
func (p *Process) WaitOutput(text string) string {
	p.t.Helper()
	pollUntil(func() bool {
		select {
		case <-p.Done():
			return true
		default:
			return strings.Contains(p.Output(), text)
		}
	})
	output := p.Output()
	require.Contains(p.t, output, text)
	return output
}

// Wait waits for the process to end and returns its exit code, or -1 if a
// signal ended it.
func (p *Process) Wait() int {
	p.t.Helper()
	select {
	case <-p.Done():
	case <-time.After(Timeout):
		p.t.Fatalf("waited %s for %s to end", Timeout, p.cmd)
	}
	return p.cmd.ProcessState.ExitCode()
}

// Signal sends the process a signal.
func (p *Process) Signal(signal syscall.Signal) { p.child.Signal(signal) }

// Kill ends the process with SIGKILL and waits until it is gone.
func (p *Process) Kill() { p.child.Stop() }

// Terminate sends SIGTERM, waits for the process to end and returns its exit code.
func (p *Process) Terminate() int {
	p.t.Helper()
	p.Signal(syscall.SIGTERM)
	return p.Wait()
}

// Suspend sends SIGSTOP and waits until the process has stopped. Its connections stay open, as in a network partition.
func (p *Process) Suspend() {
	p.t.Helper()
	p.Signal(syscall.SIGSTOP)
	WaitUntil(p.t, "the process to stop", func() bool { return strings.HasPrefix(getProcessState(p.t, p.PID()), "T") })
}

// Resume sends SIGCONT.
func (p *Process) Resume() { p.Signal(syscall.SIGCONT) }

// IsRunning reports whether a process is alive. One that has ended but is not yet
// reaped, as happens to orphans in containers, is not.
func IsRunning(t testing.TB, pid int) bool {
	t.Helper()
	state := getProcessState(t, pid)
	return state != "" && !strings.HasPrefix(state, "Z")
}

// getProcessState returns the state as ps abbreviates it, or "" for no such process.
func getProcessState(t testing.TB, pid int) string {
	t.Helper()
	output, err := exec.Command("ps", "-o", "stat=", "-p", fmt.Sprint(pid)).Output()
	if err != nil {
		require.ErrorAs(t, err, new(*exec.ExitError))
	}
	return strings.TrimSpace(string(output))
}
