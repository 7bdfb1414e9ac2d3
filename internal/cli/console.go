// Package cli holds what the commands share: console output, and the parsing of times and text files. Each command has
// a subpackage.
package cli

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"
)

// Console is a command's output. It escapes control characters in everything that it writes.
type Console struct {
	// Out receives results; Err receives notes and the progress bar.
	Out, Err io.Writer
	// JSON makes each result one line of JSON.
	JSON bool
	// Interactive enables the progress bar.
	Interactive bool

	bar *progressbar.ProgressBar
}

// NewConsole returns a Console on standard output and standard error.
func NewConsole(asJSON bool) *Console {
	return &Console{Out: os.Stdout, Err: os.Stderr, JSON: asJSON, Interactive: term.IsTerminal(int(os.Stderr.Fd()))}
}

// Print writes one line: value in JSON mode, otherwise the non-empty columns, if any.
func Print[Value any](c *Console, value Value, columns ...string) error {
	if c.JSON {
		var line strings.Builder
		encoder := json.NewEncoder(&line)
		encoder.SetEscapeHTML(false)
		if err := encoder.Encode(value); err != nil {
			return err
		}
		return c.write(c.Out, strings.TrimSuffix(line.String(), "\n"))
	}
	columns = slices.DeleteFunc(slices.Clone(columns), func(column string) bool { return column == "" })
	if len(columns) == 0 {
		return nil
	}
	return c.write(c.Out, strings.Join(columns, "  "))
}

// Notef writes a line that is not a result to Err.
func (c *Console) Notef(format string, args ...any) {
	_ = c.write(c.Err, fmt.Sprintf(format, args...)) // a failure to write to Err cannot be reported
}

func (c *Console) write(to io.Writer, line string) error {
	if c.bar != nil {
		_ = c.bar.Clear() // SetProgress redraws it
	}
	_, err := fmt.Fprintln(to, EscapeLine(line))
	return err
}

// UnknownTotal makes the progress bar show a count without a total.
const UnknownTotal = -1

// StartProgress shows a bar until stop is called.
func (c *Console) StartProgress(total int64, unit string) (stop func()) {
	if !c.Interactive || total == 0 {
		return func() {}
	}
	c.bar = progressbar.NewOptions64(total, progressbar.OptionSetWriter(c.Err), progressbar.OptionShowCount(),
		progressbar.OptionSetDescription(unit), progressbar.OptionSetWidth(24), progressbar.OptionSetRenderBlankState(true),
		progressbar.OptionSetSpinnerChangeInterval(0), progressbar.OptionClearOnFinish())
	return func() {
		_ = c.bar.Clear()
		c.bar = nil
	}
}

// SetProgress updates the progress bar, if there is one.
func (c *Console) SetProgress(done int64) {
	if c.bar != nil {
		_ = c.bar.Set64(done) // fails only if done exceeds an estimated total
	}
}
