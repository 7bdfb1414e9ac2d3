package chaos

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"text/tabwriter"
	"time"
)

// Report is the result of a run.
type Report struct {
	Seed       uint64
	Messages   int
	Deliveries int64
	// ReceiverFailures counts the requests that receivers failed intentionally.
	ReceiverFailures int64
	Duplicates       int
	Faults           int
	// Elapsed is the time from the first send to the last delivery.
	Elapsed    time.Duration
	Violations []Violation
	waves      []*wave
}

func (r *run) buildReport(waves []*wave, elapsed time.Duration) *Report {
	sum := r.tracker.sumReceipts(func(*endpoint) bool { return true })
	report := &Report{
		Seed: r.Seed, Messages: r.tracker.countMessages(), Deliveries: sum.deliveries, ReceiverFailures: sum.failed,
		Elapsed: elapsed, Violations: r.violations.snapshot(), waves: waves,
	}
	for _, w := range waves {
		report.Faults += len(w.faults)
		report.Duplicates += w.duplicates
	}
	return report
}

// Err returns nil if there were no violations.
func (r *Report) Err() error {
	var counts []string
	for _, violation := range r.Violations {
		counts = append(counts, fmt.Sprint(violation.Count, " ", violation.Kind))
	}
	if counts == nil {
		return nil
	}
	return fmt.Errorf("with seed %d: %s", r.Seed, strings.Join(counts, ", "))
}

// Print writes the report as text.
func (r *Report) Print(out io.Writer) {
	fmt.Fprintf(out, "\nSeed %d: %d messages, %d deliveries, %d requests failed by receivers, %d faults, %.0f s.\n\n",
		r.Seed, r.Messages, r.Deliveries, r.ReceiverFailures, r.Faults, r.Elapsed.Seconds())
	r.printRecoveries(out)
	for _, violation := range r.Violations {
		fmt.Fprintf(out, "\n%d %s:\n  %s\n", violation.Count, violation.Kind, strings.Join(violation.Examples, "\n  "))
	}
	if r.Violations == nil {
		fmt.Fprintf(out, "\nNone was lost, altered, wrongly signed or out of order, and the history agrees. %d duplicates followed a fault.\n", r.Duplicates)
	}
}

func (r *Report) printRecoveries(out io.Writer) {
	recoveries, duplicates := map[string][]time.Duration{}, map[string]int{}
	for _, w := range r.waves {
		name := "several at once"
		if len(w.faults) == 1 {
			name = w.faults[0].faultType.String()
		}
		if w.recovery > 0 {
			recoveries[name] = append(recoveries[name], w.recovery)
			duplicates[name] += w.duplicates
		}
	}
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "Fault\tTimes\tRecovery, median\tLongest\tDuplicates")
	for _, name := range slices.Sorted(maps.Keys(recoveries)) {
		times := slices.Sorted(slices.Values(recoveries[name]))
		fmt.Fprintf(table, "%s\t%d\t%.1f s\t%.1f s\t%d\n", name, len(times), times[len(times)/2].Seconds(), times[len(times)-1].Seconds(), duplicates[name])
	}
	_ = table.Flush()
}
