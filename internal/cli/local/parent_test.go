package local_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"os/exec"
	"os/signal"
	"os/user"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/surehook/surehook/internal/cli/local"
	"github.com/surehook/surehook/internal/test/testkit"
)

// The test binary doubles as a program that uses the package, so that tests can
// kill that program and run it as another user.
const (
	serveVariable = "LOCAL_TEST_SERVE"
	dialVariable  = "LOCAL_TEST_DIAL"
)

func TestMain(m *testing.M) {
	var err error
	switch {
	case os.Getenv(serveVariable) != "":
		err = serve(os.Getenv(serveVariable))
	case os.Getenv(dialVariable) != "":
		_, err = net.Dial("unix", os.Getenv(dialVariable))
	default:
		os.Exit(m.Run())
	}
	if err != nil {
		fmt.Println(err)
		os.Exit(1)
	}
}

// startupReport is what the program prints once its servers are running.
type startupReport struct {
	RunCount int
	Sockets  []string
}

func serve(dir string) error {
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM)
	defer stop()
	postgres, err := local.StartPostgres(ctx, local.PostgresOptions{Dir: dir, Settings: []string{"fsync=off"}})
	if err != nil {
		return err
	}
	defer postgres.Stop()
	redis, err := local.StartRedis(ctx, local.RedisOptions{Dir: dir})
	if err != nil {
		return err
	}
	defer redis.Stop()

	config, err := pgconn.ParseConfig(postgres.URL("postgres"))
	if err != nil {
		return err
	}
	_, socket := pgconn.NetworkAddress(config.Host, config.Port)
	visits, err := incrementRunCount(ctx, postgres.URL("postgres"))
	if err != nil {
		return err
	}
	err = json.NewEncoder(os.Stdout).Encode(startupReport{visits, []string{socket, strings.TrimPrefix(redis.URL(), "unix://")}})
	<-ctx.Done()
	return err
}

// testUser is a user with a private home directory and a copy of the program.
type testUser struct {
	home, program string
	credential    *syscall.Credential
}

// newTestUser creates a home directory for the named user, or for the current user if name is empty.
func newTestUser(t *testing.T, name string) testUser {
	t.Helper()
	shared, err := os.MkdirTemp("/tmp", "surehook-test-")
	require.NoError(t, err)
	remove, err := local.RemoveAtExit(shared)
	require.NoError(t, err)
	t.Cleanup(remove)
	require.NoError(t, os.Chmod(shared, 0o755))

	p := testUser{home: filepath.Join(shared, "home"), program: filepath.Join(shared, "program")}
	self, err := os.Executable()
	require.NoError(t, err)
	// A file that this process wrote could still be open in a concurrent fork,
	// and would then refuse to run.
	require.NoError(t, exec.Command("install", "-m", "755", self, p.program).Run())
	require.NoError(t, os.Mkdir(p.home, 0o700))
	if name != "" {
		found, err := user.Lookup(name)
		require.NoError(t, err)
		uid, uidErr := strconv.Atoi(found.Uid)
		gid, gidErr := strconv.Atoi(found.Gid)
		require.NoError(t, errors.Join(uidErr, gidErr, os.Chown(p.home, uid, gid)))
		p.credential = &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}
	}
	return p
}

// asEachUser runs test as the current user and, if that is root, as an ordinary one too.
func asEachUser(t *testing.T, test func(*testing.T, testUser)) {
	users := map[string]string{"current user": ""}
	if canSwitchUser() {
		users["ordinary user"] = "nobody"
	}
	for label, name := range users {
		t.Run(label, func(t *testing.T) {
			t.Parallel()
			test(t, newTestUser(t, name))
		})
	}
}

func canSwitchUser() bool { return os.Geteuid() == 0 && runtime.GOOS == "linux" }

func (p testUser) run(t *testing.T, variable, value string) *testkit.Process {
	t.Helper()
	cmd := exec.Command(p.program)
	cmd.Dir = p.home
	cmd.Env = []string{
		variable + "=" + value,
		"PATH=" + os.Getenv("PATH"),
		"GORACE=atexit_sleep_ms=0",
		// Settings that a user may have for other reasons must not get in the way.
		"PGDATA=/nonexistent", "PGPORT=1", "PGUSER=someone", "PGSSLMODE=require", "LC_ALL=xx_XX", "TMPDIR=" + p.home,
	}
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: p.credential}
	return testkit.StartCommand(t, cmd)
}

func (p testUser) serve(t *testing.T, dir string) (*testkit.Process, startupReport) {
	t.Helper()
	process := p.run(t, serveVariable, dir)
	var r startupReport
	require.NoError(t, json.Unmarshal([]byte(process.WaitOutput("}\n")), &r))
	return process, r
}

func listDescendants(t *testing.T, pid int) []int {
	t.Helper()
	output, err := exec.Command("ps", "-A", "-o", "pid=", "-o", "ppid=").Output()
	require.NoError(t, err)
	children := map[int][]int{}
	for line := range strings.Lines(string(output)) {
		var child, parent int
		_, err := fmt.Sscan(line, &child, &parent)
		require.NoError(t, err)
		children[parent] = append(children[parent], child)
	}
	found := children[pid]
	for i := 0; i < len(found); i++ {
		found = append(found, children[found[i]]...)
	}
	require.NotEmpty(t, found)
	return found
}

func waitForCleanup(t *testing.T, pids []int, sockets []string) {
	t.Helper()
	for _, pid := range pids {
		testkit.WaitUntil(t, fmt.Sprintf("process %d to end", pid), func() bool { return !testkit.IsRunning(t, pid) })
	}
	for _, socket := range sockets {
		assert.NoDirExists(t, filepath.Dir(socket))
	}
}

func getPermissions(t *testing.T, path string) fs.FileMode {
	t.Helper()
	info, err := os.Stat(path)
	require.NoError(t, err)
	return info.Mode().Perm()
}

func TestCleansUpAndRestartsAfterKill(t *testing.T) {
	t.Parallel()
	asEachUser(t, func(t *testing.T, p testUser) {
		dir := filepath.Join(`it's "my" $data, é`, strings.Repeat("long", 50))
		killed, first := p.serve(t, dir)
		assert.Equal(t, 1, first.RunCount)

		concurrent := p.run(t, serveVariable, dir)
		assert.Equal(t, 1, concurrent.Wait())
		assert.Contains(t, concurrent.Output(), "in use by another process")

		orphans := listDescendants(t, killed.PID())
		killed.Kill()
		// No wait: the old Postgres may still be shutting down.
		stopped, second := p.serve(t, dir)
		assert.Equal(t, 2, second.RunCount)
		waitForCleanup(t, orphans, first.Sockets)

		children := listDescendants(t, stopped.PID())
		assert.Zero(t, stopped.Terminate())
		waitForCleanup(t, children, second.Sockets)
		assert.Equal(t, fs.FileMode(0o700), getPermissions(t, p.home))
	})
}

func TestStartsAgainAfterAKillDuringInitdb(t *testing.T) {
	t.Parallel()
	asEachUser(t, func(t *testing.T, p testUser) {
		killed := p.run(t, serveVariable, "data")
		testkit.WaitUntil(t, "initdb to begin", func() bool {
			begun, _ := filepath.Glob(filepath.Join(p.home, "data", "pgdata*", "PG_VERSION"))
			return len(begun) > 0
		})
		orphans := listDescendants(t, killed.PID())
		killed.Kill()

		_, r := p.serve(t, "data")
		assert.Positive(t, r.RunCount)
		waitForCleanup(t, orphans, nil)
	})
}

func TestOtherUsersCannotConnect(t *testing.T) {
	t.Parallel()
	asEachUser(t, func(t *testing.T, p testUser) {
		_, r := p.serve(t, "data")
		for _, socket := range r.Sockets {
			assert.Zero(t, p.run(t, dialVariable, socket).Wait())
			assert.Equal(t, fs.FileMode(0o700), getPermissions(t, filepath.Dir(socket)))
			if canSwitchUser() {
				otherUser := newTestUser(t, "daemon").run(t, dialVariable, socket)
				assert.Equal(t, 1, otherUser.Wait())
				assert.Contains(t, otherUser.Output(), "permission denied")
			}
		}
	})
}

func TestRunAsAnotherUserKeepsDataOwnership(t *testing.T) {
	t.Parallel()
	asEachUser(t, func(t *testing.T, owner testUser) {
		// When the tests run as root, the second iteration simulates a run under sudo.
		currentUser := testUser{home: owner.home, program: owner.program}
		for i, p := range []testUser{owner, currentUser, owner} {
			process, r := p.serve(t, "data")
			assert.Equal(t, i+1, r.RunCount)
			assert.Zero(t, process.Terminate())
		}
	})
}
