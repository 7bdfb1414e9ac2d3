package testkit_test

import (
	"fmt"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/surehook/surehook/internal/test/testkit"
)

func startShell(t *testing.T, script string, env ...string) *testkit.Process {
	t.Helper()
	return testkit.StartProcess(t, "/bin/sh", []string{"-c", script}, env)
}

func TestProcessDoesNotInheritSurehookVariables(t *testing.T) {
	t.Setenv("SUREHOOK_DATABASE_URL", "the developer's own")
	process := startShell(t, `echo "[$SUREHOOK_DATABASE_URL]"; echo "[$SUREHOOK_LISTEN]" >&2; exit 3`, "SUREHOOK_LISTEN=given")
	assert.Equal(t, 3, process.Wait())
	assert.Equal(t, "[]\n[given]\n", process.Output())
}

func TestSuspendedProcessHandlesSignalsAfterResume(t *testing.T) {
	t.Parallel()
	process := startShell(t, `trap "echo handled" USR1; trap "exit 7" TERM; echo ready; while :; do sleep 600 & wait; done`)
	process.WaitOutput("ready")
	process.Suspend()
	process.Signal(syscall.SIGUSR1)
	assert.True(t, testkit.IsRunning(t, process.PID()))
	assert.NotContains(t, process.Output(), "handled")
	process.Resume()
	process.WaitOutput("handled")
	assert.Equal(t, 7, process.Terminate())
}

func TestProcessAndItsChildrenEndWithTheTest(t *testing.T) {
	t.Parallel()
	var parent, child int
	t.Run("user", func(t *testing.T) {
		process := startShell(t, `sleep 600 & echo $$ $!; wait`)
		_, err := fmt.Sscan(process.WaitOutput("\n"), &parent, &child)
		require.NoError(t, err)
		assert.True(t, testkit.IsRunning(t, child))
		process.Suspend()
	})
	assert.False(t, testkit.IsRunning(t, parent))
	testkit.WaitUntil(t, "the child to end", func() bool { return !testkit.IsRunning(t, child) })
}
