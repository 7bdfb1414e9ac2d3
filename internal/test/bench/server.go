package bench

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"syscall"

	"github.com/surehook/surehook/internal/cli/local"
)

// startServer runs a command that listens on the address it is given, until
// the round ends. It returns once the server is ready.
func (r *round) startServer(ctx context.Context, name string, command func(address string) *exec.Cmd) (address string, pid int, err error) {
	address, release, err := local.ReserveAddress()
	if err != nil {
		return "", 0, err
	}
	r.addCleanup(release)
	log, err := os.CreateTemp(r.dir, strings.ReplaceAll(name, " ", "-")+"-*.log")
	if err != nil {
		return "", 0, err
	}
	defer log.Close()
	r.logPaths = append(r.logPaths, log.Name())

	cmd := command(address)
	cmd.Env = append(cmd.Environ(), r.caEnv...)
	cmd.Stdout, cmd.Stderr = log, log
	child, err := local.StartChild(cmd, syscall.SIGKILL)
	if err != nil {
		return "", 0, err
	}
	// SIGKILL, because a graceful shutdown would wait for hung endpoints.
	r.addCleanup(func() { child.Stop() })
	go func() {
		_ = child.Wait()
		r.abort(fmt.Errorf("%s exited (%s)", name, cmd.ProcessState))
	}()

	probe := r.newAPIClient(address, "")
	err = child.WaitReady(ctx, func(ctx context.Context) error {
		_, err := probe.fetchID(ctx, http.MethodGet, "/readyz", nil)
		return err
	})
	if err != nil {
		return "", 0, fmt.Errorf("start %s: %w", name, err)
	}
	r.printIfKeepRunning("%s at http://%s, process %d, log %s", name, address, child.PID(), log.Name())
	return address, child.PID(), nil
}
