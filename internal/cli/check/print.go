package check

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
)

const (
	rowFormat = "%-30s %-8s %-13s %9s"
	lineWidth = 100
)

// ErrFailed is Print's error for a receiver that failed a check.
var ErrFailed = errors.New("the receiver failed the check")

// Print calls Run and writes to out either a table, row by row, or one JSON document at the end.
func Print(ctx context.Context, options Options, out io.Writer, asJSON bool) error {
	table := &table{out: out}
	if asJSON {
		table.out = io.Discard
	}
	report, err := Run(ctx, options, table.add)
	if err != nil {
		return err
	}
	table.writeSummary(report)
	if asJSON {
		if err := json.NewEncoder(out).Encode(report); err != nil {
			return err
		}
	}
	if report.Count(Failed) > 0 {
		return ErrFailed
	}
	return nil
}

type table struct {
	out     io.Writer
	started bool
	// skipReasons holds the distinct reasons why checks were not run.
	skipReasons []string
}

func (t *table) add(result Result) {
	if !t.started {
		t.started = true
		t.writeRow("CHECK", "ANSWER", "SIDE EFFECTS", "TIME")
	}
	var effects, duration string
	if result.Effects != nil {
		effects = formatStatus(result.Effects.Status)
	}
	if result.Response.Status != NotRun {
		duration = fmt.Sprintf("%.1f ms", result.Milliseconds)
	}
	t.writeRow(result.Name, formatStatus(result.Response.Status), effects, duration)

	for _, outcome := range result.listOutcomes() {
		if outcome.Status == Failed {
			t.writeDetail(outcome.Detail)
		}
		if outcome.Status == NotRun && !slices.Contains(t.skipReasons, outcome.Detail) {
			t.skipReasons = append(t.skipReasons, outcome.Detail)
		}
	}
}

func formatStatus(status Status) string {
	if status == Failed {
		return "FAILED"
	}
	return string(status)
}

func (t *table) writeRow(name, response, effects, duration string) {
	fmt.Fprintln(t.out, strings.TrimRight(fmt.Sprintf(rowFormat, name, response, effects, duration), " "))
}

// writeDetail writes text indented and wrapped.
func (t *table) writeDetail(text string) {
	const indent = "   "
	line := indent
	for word := range strings.FieldsSeq(text) {
		if line != indent && len(line)+len(word) >= lineWidth {
			fmt.Fprintln(t.out, line)
			line = indent
		}
		line += " " + word
	}
	fmt.Fprintln(t.out, line)
}

func (t *table) writeSummary(report Report) {
	fmt.Fprintf(t.out, "\n%d passed, %d failed, %d not run\n", report.Count(Passed), report.Count(Failed), report.Count(NotRun))
	for _, reason := range t.skipReasons {
		fmt.Fprintf(t.out, "Not run because %s.\n", reason)
	}
}
