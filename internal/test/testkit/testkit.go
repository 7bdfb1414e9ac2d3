// Package testkit gives tests real servers: Postgres, Redis, PgBouncer, webhook
// receivers and the surehook binary. All of it is private to the test binary,
// needs no configuration, and ends with the test that asked for it.
package testkit

import (
	"fmt"
	"os"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/surehook/surehook/internal/cli/local"
)

// Timeout limits every wait in this package. It is long because only a failing test reaches it, and the machine may be
// loaded.
const Timeout = 60 * time.Second

// shared is set by Main.
var shared *fixtures

// fixtures are expensive resources that a test binary creates once, on first use.
type fixtures struct {
	dir             string
	postgres        func() (*sharedPostgres, error)
	binary          func() (string, error)
	wallClockBinary func() (string, error)
	// stopPostgres is nil until a test has asked for a database.
	stopPostgres func()
}

// Main runs a package's tests and then removes the shared fixtures. NewDatabase and BuildBinary require it:
//
//	func TestMain(m *testing.M) { testkit.Main(m) }
//	func TestMain(m *testing.M) { testkit.Main(m) }
func Main(m *testing.M) {
	dir, remove, err := createScratchDir("")
	if err != nil {
		fmt.Fprintln(os.Stderr, "testkit:", err)
		os.Exit(1)
	}
	shared = &fixtures{dir: dir}
	shared.postgres = sync.OnceValues(shared.startPostgres)
	shared.binary = sync.OnceValues(shared.buildBinary)
	shared.wallClockBinary = sync.OnceValues(shared.buildWallClockBinary)

	code := m.Run()
	if shared.stopPostgres != nil {
		shared.stopPostgres()
	}
	remove()
	os.Exit(code)
}

func getSharedFixtures(t testing.TB) *fixtures {
	t.Helper()
	require.NotNil(t, shared, "this package needs: func TestMain(m *testing.M) { testkit.Main(m) }")
	return shared
}

// createScratchDir creates a directory that is removed even if the test binary panics or times out, unlike t.TempDir.
func createScratchDir(parent string) (dir string, remove func(), err error) {
	dir, err = os.MkdirTemp(parent, "surehook-test-")
	if err != nil {
		return "", nil, err
	}
	remove, err = local.RemoveAtExit(dir)
	return dir, remove, err
}

func createTestDir(t testing.TB, parent string) string {
	t.Helper()
	dir, remove, err := createScratchDir(parent)
	require.NoError(t, err)
	t.Cleanup(remove)
	return dir
}

// WaitUntil polls condition, and fails the test if it is not true within Timeout. condition runs on the caller's goroutine,
// so it may use require.
func WaitUntil(t testing.TB, description string, condition func() bool) {
	t.Helper()
	if !pollUntil(condition) {
		t.Fatalf("waited %s for: %s", Timeout, description)
	}
}

func pollUntil(condition func() bool) bool {
	deadline := time.Now().Add(Timeout)
	for delay := time.Millisecond; !condition(); delay = min(2*delay, 50*time.Millisecond) {
		if time.Now().After(deadline) {
			return false
		}
		time.Sleep(delay)
	}
	return true
}

// ReserveAddress returns a loopback host:port that nothing listens on, for a
// process that must be told its port or for a connection that must be refused.
func ReserveAddress(t testing.TB) string {
	t.Helper()
	address, release, err := local.ReserveAddress()
	require.NoError(t, err)
	t.Cleanup(release)
	return address
}
