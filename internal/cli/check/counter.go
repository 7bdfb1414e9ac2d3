package check

import (
	"bytes"
	"context"
	"fmt"
	"net/http"
	"os/exec"
	"strconv"
	"strings"
	"time"

	"github.com/surehook/surehook/internal/model/clock"
)

const countInterval = 50 * time.Millisecond

// measureDelta returns the count minus before. If expected is positive it first waits up to Options.Wait for a change.
// It always waits Options.Settle, to detect duplicates.
func (c *checker) measureDelta(ctx context.Context, id string, before, expected int64) (int64, error) {
	for deadline := time.Now().Add(c.options.Wait); expected > 0 && time.Now().Before(deadline); {
		now, err := c.readCount(ctx, id)
		if err != nil {
			return 0, err
		}
		if now != before || clock.Sleep(ctx, countInterval) != nil {
			break
		}
	}
	if err := clock.Sleep(ctx, c.options.Settle); err != nil {
		return 0, err
	}
	now, err := c.readCount(ctx, id)
	return now - before, err
}

// readCount reads the number of side effects from CountCommand or CountURL.
func (c *checker) readCount(ctx context.Context, id string) (int64, error) {
	ctx, cancel := context.WithTimeout(ctx, c.options.Timeout)
	defer cancel()
	flag, source, read := "--count-url", c.options.CountURL, c.fetchURL
	if c.options.CountCommand != "" {
		flag, source, read = "--count-command", c.options.CountCommand, runCommand
	}
	// An id is letters, digits and an underscore, so it needs no quoting anywhere.
	text, err := read(ctx, strings.ReplaceAll(source, idPlaceholder, id))
	if err != nil {
		return 0, fmt.Errorf("%s failed: %w", flag, err)
	}
	count, err := strconv.ParseInt(strings.TrimSpace(text), 10, 64)
	if err != nil {
		return 0, fmt.Errorf("%s must give a whole number and nothing else, but gave %.200q", flag, text)
	}
	return count, nil
}

func (c *checker) fetchURL(ctx context.Context, url string) (string, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return "", err
	}
	resp := doRequest(c.sender.client, req)
	if !resp.isAccepted() {
		return "", fmt.Errorf("got %s", resp)
	}
	return resp.body, resp.err
}

func runCommand(ctx context.Context, command string) (string, error) {
	var stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, "sh", "-c", command)
	cmd.Stderr = &stderr
	// The shell's children may hold its output open after it is killed.
	cmd.WaitDelay = time.Second
	output, err := cmd.Output()
	switch {
	case err == nil:
		return string(output), nil
	case ctx.Err() != nil:
		return "", ctx.Err()
	}
	return "", fmt.Errorf("%w, after printing %.500q as its error", err, bytes.TrimSpace(stderr.Bytes()))
}
