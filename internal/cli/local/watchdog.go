package local

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"syscall"
)

// watchdog is a shell that runs a script once the pipe from this process
// closes. The kernel closes it however this process ends, which is the one way
// to clean up after SIGKILL that Linux and macOS share.
type watchdog struct {
	shell *exec.Cmd
	pipe  io.Closer
}

// startWatchdog starts the shell as the leader of a new process group, out of
// reach of the terminal's Ctrl-C. The script reads its argument from $ARG: on
// the command line, a pattern meant to kill this process could match it.
func startWatchdog(script, arg string) (*watchdog, error) {
	shell := exec.Command("/bin/sh", "-c", `trap "" HUP INT QUIT TERM; read -r _; `+script)
	shell.Dir = "/"
	shell.Env = []string{"PATH=/usr/bin:/bin:" + os.Getenv("PATH"), "ARG=" + arg}
	shell.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	pipe, err := shell.StdinPipe()
	if err != nil {
		return nil, fmt.Errorf("start a watchdog: %w", err)
	}
	if err := shell.Start(); err != nil {
		return nil, fmt.Errorf("start a watchdog: %w", err)
	}
	return &watchdog{shell: shell, pipe: pipe}, nil
}

// trigger runs the script now and waits for it.
func (w *watchdog) trigger() {
	_ = w.pipe.Close()
	_ = w.shell.Wait()
}

// RemoveAtExit deletes a directory when this process ends, however it ends.
// The function it returns deletes it at once.
func RemoveAtExit(dir string) (remove func(), err error) {
	// The retry covers a server that was still writing to dir while it exited.
	w, err := startWatchdog(`rm -rf -- "$ARG" || { sleep 2; rm -rf -- "$ARG"; }`, dir)
	if err != nil {
		return nil, err
	}
	return w.trigger, nil
}
