package e2e_test

import (
	"math/rand/v2"
	"net"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/surehook/surehook/internal/test/apptest"
	"github.com/surehook/surehook/internal/test/testkit"
)

func TestCommandsPrintedByDevDeliverAMessage(t *testing.T) {
	t.Parallel()
	dir, address := filepath.Join(t.TempDir(), "my data"), findConsecutiveFreePorts(t)
	start := func() (*testkit.Process, func(pattern string) string) {
		command := exec.CommandContext(t.Context(), testkit.BuildBinary(t), "dev", "--data-dir", dir, "--listen", address, "--retention-days", "3")
		command.Dir = t.TempDir()
		dev := testkit.StartCommand(t, command)
		output := dev.WaitOutput("Ctrl-C stops")
		return dev, func(pattern string) string {
			match := regexp.MustCompile(`(?m)^  ` + pattern + `$`).FindStringSubmatch(output)
			require.NotNil(t, match, pattern)
			return match[1]
		}
	}
	startShellCommand := func(line string) *testkit.Process {
		return testkit.StartProcess(t, "/bin/sh", []string{"-c", "exec " + line}, nil)
	}

	dev, matchOutput := start()
	receiver := startShellCommand(matchOutput(`(.* listen .*)`) + " --json")
	receiver.WaitOutput("Listening")
	curl := startShellCommand(matchOutput(`(curl .*)`) + " --silent")
	require.Zero(t, curl.Wait())
	message := gjson.Get(curl.Output(), "id").String()
	assert.Contains(t, receiver.WaitOutput(message), `"verified"`)
	assert.Contains(t, matchOutput(`Portal +(.*)`), "http://"+address+"/portal")
	assert.Contains(t, matchOutput(`Console +(.*)`), "http://"+address+"/console")

	children := listChildPIDs(t, dev)
	dev.Kill()
	for _, child := range children {
		testkit.WaitUntil(t, "the child process to exit", func() bool { return !testkit.IsRunning(t, child) })
	}

	key := matchOutput(`API key +(.*)`)
	dev, matchOutput = start()
	assert.Equal(t, key, matchOutput(`API key +(.*)`))
	apptest.NewClient(t, "http://"+address, key).Get("/app/demo/msg/" + message).Expect(200)

	runInShell := func(line string) string {
		shell := testkit.StartProcess(t, "/bin/sh", []string{"-c", matchOutput(`(\. .*)`) + " && " + line}, nil)
		require.Zero(t, shell.Wait(), shell.Output())
		return shell.Output()
	}
	assert.Contains(t, runInShell("surehook tail demo --no-follow"), message)
	tenant := gjson.Get(runInShell("surehook tenant list --json"), "id").String()
	assert.Contains(t, runInShell("surehook tenant link create "+tenant+" On-call"), "http://"+address+"/console")
	runInShell("surehook tenant suspend " + tenant)
	require.Zero(t, dev.Terminate())
	dev, matchOutput = start()
	assert.Contains(t, dev.Output(), "is suspended")
	assert.Contains(t, runInShell("surehook tenant resume "+tenant), "active")

	children = listChildPIDs(t, dev)
	require.Zero(t, dev.Terminate())
	for _, child := range children {
		testkit.WaitUntil(t, "the child process to exit", func() bool { return !testkit.IsRunning(t, child) })
	}
}

// findConsecutiveFreePorts returns an address whose port and the next one, for the receiver, are free and below the
// ephemeral range.
func findConsecutiveFreePorts(t *testing.T) string {
	address := func(port int) string { return "127.0.0.1:" + strconv.Itoa(port) }
	isFree := func(port int) bool {
		listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", address(port))
		return err == nil && listener.Close() == nil
	}
	var port int
	testkit.WaitUntil(t, "two free ports", func() bool {
		port = 20_000 + rand.IntN(10_000)
		return isFree(port) && isFree(port+1)
	})
	return address(port)
}

func listChildPIDs(t *testing.T, parent *testkit.Process) (children []int) {
	listed, err := exec.CommandContext(t.Context(), "pgrep", "-P", strconv.Itoa(parent.PID())).Output()
	require.NoError(t, err)
	for _, field := range regexp.MustCompile(`\d+`).FindAllString(string(listed), -1) {
		pid, err := strconv.Atoi(field)
		require.NoError(t, err)
		children = append(children, pid)
	}
	require.GreaterOrEqual(t, len(children), 2)
	return children
}
