package testkit

import (
	"encoding/binary"
	"encoding/json/v2"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// Go reads the clock through the vDSO, which libfaketime cannot intercept, and time namespaces do not cover the wall
// clock. So the program is built with a time.Now that adds the seconds in a file to its wall clock reading. The
// monotonic reading is unchanged, as it is when an operator or NTP sets the clock.
const (
	wallClockVariable = "TEST_WALL_CLOCK_OFFSET_FILE"
	nowPrologue       = "func Now() Time {\n\tsec, nsec, mono := runtimeNow()\n"
	addOffset         = "\tsec += *wallClockOffset\n"
	// The file is memory-mapped because timers call time.Now on the system stack, where a system call is fatal.
	offsetSource = `package time

import (
	"syscall"
	"unsafe"
)

var wallClockOffset = func() *int64 {
	path, _ := syscall.Getenv("` + wallClockVariable + `")
	file, _ := syscall.Open(path, syscall.O_RDONLY, 0)
	mapped, err := syscall.Mmap(file, 0, 8, syscall.PROT_READ, syscall.MAP_SHARED)
	if err != nil {
		panic("map " + path + ": " + err.Error())
	}
	return (*int64)(unsafe.Pointer(&mapped[0]))
}()
`
)

// WallClock is the wall clock of the processes that run its Binary with its Env.
type WallClock struct {
	Binary, Env string
	t           testing.TB
	offsetFile  *os.File
}

// NewWallClock returns a wall clock that is wrong by offset.
func NewWallClock(t testing.TB, offset time.Duration) *WallClock {
	t.Helper()
	program, err := getSharedFixtures(t).wallClockBinary()
	require.NoError(t, err)
	offsetFile, err := os.Create(filepath.Join(t.TempDir(), "offset"))
	require.NoError(t, err)
	t.Cleanup(func() { _ = offsetFile.Close() })
	clock := &WallClock{Binary: program, Env: wallClockVariable + "=" + offsetFile.Name(), t: t, offsetFile: offsetFile}
	clock.SetOffset(offset)
	return clock
}

// SetOffset steps the clock, in whole seconds.
func (c *WallClock) SetOffset(offset time.Duration) {
	c.t.Helper()
	require.NoError(c.t, binary.Write(io.NewOffsetWriter(c.offsetFile, 0), binary.NativeEndian, int64(offset.Seconds())))
}

func (f *fixtures) buildWallClockBinary() (string, error) {
	goroot, err := exec.Command("go", "env", "GOROOT").Output()
	if err != nil {
		return "", err
	}
	original := filepath.Join(strings.TrimSpace(string(goroot)), "src", "time", "time.go")
	source, err := os.ReadFile(original)
	if err != nil {
		return "", err
	}
	if !strings.Contains(string(source), nowPrologue) {
		return "", errors.New("time.Now in " + original + " no longer starts with nowPrologue")
	}
	patched := strings.Replace(string(source), nowPrologue, nowPrologue+addOffset, 1)
	patchedFile, addedFile, overlayFile := filepath.Join(f.dir, "time.go"), filepath.Join(f.dir, "offset.go"), filepath.Join(f.dir, "overlay.json")
	overlay, err := json.Marshal(struct{ Replace map[string]string }{map[string]string{
		original: patchedFile, filepath.Join(filepath.Dir(original), "offset.go"): addedFile,
	}})
	if err != nil {
		return "", err
	}
	err = errors.Join(os.WriteFile(patchedFile, []byte(patched), 0o600), os.WriteFile(addedFile, []byte(offsetSource), 0o600),
		os.WriteFile(overlayFile, overlay, 0o600))
	if err != nil {
		return "", err
	}
	path := filepath.Join(f.dir, "surehook-wall-clock")
	if err := Build(mainPackage, path, "-overlay", overlayFile); err != nil {
		return "", err
	}
	return path, statSourceFiles()
}
