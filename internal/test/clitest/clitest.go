// Package clitest captures the output of commands under test.
package clitest

import (
	"strings"
	"sync"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/surehook/surehook/internal/cli"
	"github.com/surehook/surehook/internal/test/testkit"
)

// Output is a buffer that may be read while a command writes to it.
type Output struct {
	mu   sync.Mutex
	text strings.Builder
}

func (o *Output) Write(text []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.Write(text)
}

func (o *Output) String() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.String()
}

// GetField returns the value at the gjson path in each line of JSON.
func (o *Output) GetField(path string) (values []string) {
	for line := range strings.Lines(o.String()) {
		values = append(values, gjson.Get(line, path).String())
	}
	return values
}

// WaitFor blocks until the output contains text.
func (o *Output) WaitFor(t *testing.T, text string) {
	t.Helper()
	testkit.WaitUntil(t, "the output to contain "+text, func() bool { return strings.Contains(o.String(), text) })
}

// NewConsole returns a console that writes to stdout and stderr.
func NewConsole(asJSON bool) (console *cli.Console, stdout, stderr *Output) {
	stdout, stderr = &Output{}, &Output{}
	return &cli.Console{Out: stdout, Err: stderr, JSON: asJSON}, stdout, stderr
}
