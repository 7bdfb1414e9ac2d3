package testkit

import (
	"fmt"
	"os"
	"runtime"
	"strings"
	"syscall"

	"github.com/stretchr/testify/require"
)

// PeakMemory returns the process's peak RSS in bytes. On macOS it kills the process to read it.
func (p *Process) PeakMemory() int64 {
	p.t.Helper()
	if runtime.GOOS == "darwin" {
		p.Kill()
		return p.cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss
	}
	// On Linux, rusage would include the test's memory, which the child shared until exec.
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", p.PID()))
	require.NoError(p.t, err)
	_, rest, _ := strings.Cut(string(status), "VmHWM:")
	var kibibytes int64
	_, err = fmt.Sscan(rest, &kibibytes)
	require.NoError(p.t, err)
	return kibibytes << 10
}
