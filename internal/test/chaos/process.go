package chaos

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"sync"
	"syscall"
	"time"

	"github.com/surehook/surehook/internal/cli/local"
	"github.com/surehook/surehook/internal/model/clock"
)

// startTimeout exceeds the duration of any wave, during which a process may fail to start.
const startTimeout = 2 * time.Minute

// process is an API or worker process, across its restarts.
type process struct {
	binary, name, address, logPath string
	role                           role
	env                            []string
	proxies                        []*socketProxy
	violations                     *violationLog

	// faultMutex is held while a fault is active on the process.
	faultMutex sync.Mutex
	child      *local.Child
	// expectExit must be called before the child is stopped intentionally.
	expectExit context.CancelFunc
}

// start restarts the process until it is ready, as a supervisor would: it exits at startup if Postgres is unavailable.
func (p *process) start(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	for {
		child, err := p.spawn()
		if err != nil {
			return err
		}
		err = child.WaitReady(ctx, p.checkReadiness)
		if err == nil {
			p.monitorExit(child)
			return nil
		}
		child.Stop()
		if clock.Sleep(ctx, 250*time.Millisecond) != nil {
			return fmt.Errorf("start %s: %w", p.name, err)
		}
	}
}

func (p *process) spawn() (*local.Child, error) {
	log, err := os.OpenFile(p.logPath, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return nil, err
	}
	defer log.Close()
	cmd := exec.Command(p.binary, string(p.role))
	cmd.Env, cmd.Stdout, cmd.Stderr = p.env, log, log
	return local.StartChild(cmd, syscall.SIGKILL)
}

func (p *process) checkReadiness(ctx context.Context) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+p.address+"/readyz", nil)
	if err != nil {
		return err
	}
	request.Close = true
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("/readyz returned %s", response.Status)
	}
	return nil
}

func (p *process) monitorExit(child *local.Child) {
	expectedAlive, expectExit := context.WithCancel(context.Background())
	p.child, p.expectExit = child, expectExit
	go func() {
		if err := child.Wait(); expectedAlive.Err() == nil {
			p.violations.add(uncleanExit, "%s exited unexpectedly: %v", p.name, err)
		}
	}()
}

func (p *process) kill() {
	if p.child != nil {
		p.expectExit()
		p.child.Stop()
	}
}

func (p *process) terminate() {
	p.expectExit()
	p.child.Stop(syscall.SIGTERM)
	if err := p.child.Wait(); err != nil {
		p.violations.add(uncleanExit, "%s after SIGTERM: %v", p.name, err)
	}
}
