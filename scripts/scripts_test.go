// Package scripts_test checks the shell scripts that the Makefile runs.
package scripts_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// checkout is a directory with a copy of one script in its scripts/.
type checkout struct {
	t           *testing.T
	dir, script string
}

func newCheckout(t *testing.T, script string) checkout {
	t.Helper()
	source, err := os.ReadFile(script)
	require.NoError(t, err)
	c := checkout{t: t, dir: t.TempDir(), script: filepath.Join("scripts", script)}
	c.writeFile(c.script, string(source))
	return c
}

func (c checkout) writeFile(name, content string) {
	c.t.Helper()
	path := filepath.Join(c.dir, name)
	require.NoError(c.t, os.MkdirAll(filepath.Dir(path), 0o700))
	require.NoError(c.t, os.WriteFile(path, []byte(content), 0o600))
}

func (c checkout) runScript(env []string, args ...string) (string, error) {
	cmd := exec.Command("/bin/sh", append([]string{c.script}, args...)...)
	cmd.Dir, cmd.Env = c.dir, env
	output, err := cmd.CombinedOutput()
	return string(output), err
}

// newStubEnv returns an environment whose PATH has only stubs of programs, and the basic utilities.
func newStubEnv(t *testing.T, system, uid, programs string) []string {
	t.Helper()
	bin := t.TempDir()
	stub, err := filepath.Abs("testdata/stub")
	require.NoError(t, err)
	for name := range strings.FieldsSeq("uname id " + programs) {
		require.NoError(t, os.Symlink(stub, filepath.Join(bin, name)))
	}
	for name := range strings.FieldsSeq("cmp cp dirname env find grep mkdir") {
		path, err := exec.LookPath(name)
		require.NoError(t, err)
		require.NoError(t, os.Symlink(path, filepath.Join(bin, name)))
	}
	return []string{"PATH=" + bin, "STUB_SYSTEM=" + system, "STUB_UID=" + uid}
}

func TestInstallListsAndInstallsOnlyMissingPrograms(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		system, uid, programs, mode string
		output                      string
		fails                       bool
	}{
		"nothing missing": {"Linux", "0", "postgres valkey-server apt-get", "run", `^$`, false},
		"root": {"Linux", "0", "postgres apt-get", "run",
			`(?s)^Missing: Redis\. Installing with apt-get: redis-server\n.*ran: apt-get update.*ran: apt-get install [^\n]*=300 redis-server\n$`, false},
		"sudo": {"Linux", "1000", "postgres apt-get sudo", "run",
			`(?s)^Missing: Redis\. Installing with sudo apt-get.*ran: sudo env [^\n]* apt-get install [^\n]*=300 redis-server\n$`, false},
		"for tests": {"Linux", "0", "postgres redis-server pgbouncer chromium prometheus promtool node apt-get", "test",
			`(?s)^Missing: ps, a C compiler\..*=300 procps gcc libc6-dev\n$`, false},
		"Prometheus is not installed as a service": {"Linux", "1000", "postgres redis-server pgbouncer chromium node npm ps gcc apt-get dpkg-deb mv rm", "test",
			`(?s)^Missing: Prometheus\.[^\n]*\nran: apt-get update -qq\nUnpacking[^\n]*\nran: apt-get download [^\n]* prometheus\nran: dpkg-deb -x `, false},
		"Homebrew":     {"Darwin", "501", "postgres brew", "run", `^Missing: Redis\. Installing with Homebrew: redis\nran: brew install redis\n$`, false},
		"no Homebrew":  {"Darwin", "501", "postgres", "run", `Install Homebrew`, true},
		"no sudo":      {"Linux", "1000", "postgres apt-get", "run", `As root, run: apt-get install redis-server\n$`, true},
		"no apt":       {"Linux", "0", "postgres", "run", `^Missing: Redis\. .* your package manager`, true},
		"no Node":      {"Linux", "0", "postgres redis-server apt-get", "test", `^The tests need Node.js 26`, true},
		"invalid mode": {"Linux", "0", "", "all", `^usage:`, true},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			output, err := newCheckout(t, "install.sh").runScript(newStubEnv(t, test.system, test.uid, test.programs), test.mode)
			assert.Equal(t, test.fails, err != nil)
			assert.Regexp(t, test.output, output)
		})
	}
}

func TestInstallsNpmPackagesUntilTheyMatchTheirLock(t *testing.T) {
	t.Parallel()
	c := newCheckout(t, "install.sh")
	env := newStubEnv(t, "Linux", "0", "postgres redis-server pgbouncer chromium prometheus promtool node npm ps gcc")
	countInstalls := func() int {
		output, err := c.runScript(env, "test")
		require.NoError(t, err, output)
		return strings.Count(output, "ran: npm ci")
	}
	c.writeFile("one/package-lock.json", "1")
	c.writeFile("one/node_modules/dependency/package-lock.json", "1")
	c.writeFile("with space/two/package-lock.json", "1")
	assert.Equal(t, 2, countInstalls())
	assert.Zero(t, countInstalls())

	c.writeFile("one/package-lock.json", "2")
	_, err := c.runScript(append(env, "STUB_FAILING=npm"), "test")
	require.Error(t, err)
	assert.Equal(t, 1, countInstalls())
}

func TestCheckGeneratedFailsOnlyIfGeneratingChangesAFile(t *testing.T) {
	t.Parallel()
	c := newCheckout(t, "check-generated.sh")
	c.writeFile("go.mod", "module example\n")
	c.writeFile("example.go", "package example\n\n//go:"+"generate cp source.txt generated.txt\n")

	for _, source := range []string{"makes a new file", "changes it"} {
		c.writeFile("source.txt", source)
		output, err := c.runScript(nil)
		require.Error(t, err)
		assert.Contains(t, output, "commit them:\ngenerated.txt\n")

		output, err = c.runScript(nil)
		require.NoError(t, err, output)
	}
}
