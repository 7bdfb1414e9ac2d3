package bench

import (
	"fmt"
	"io"
	"runtime"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/shirou/gopsutil/v4/cpu"
)

// reportRow holds one target's results for a scenario.
type reportRow struct {
	target, note string
	rounds       []roundResult
}

func (r reportRow) sortMetric(metric func(roundResult) float64) []float64 {
	values := make([]float64, len(r.rounds))
	for i, o := range r.rounds {
		values[i] = metric(o)
	}
	slices.Sort(values)
	return values
}

func (r reportRow) median(metric func(roundResult) float64) float64 {
	values := r.sortMetric(metric)
	return (values[(len(values)-1)/2] + values[len(values)/2]) / 2
}

// sumCounts adds the rounds' counts, because a median would hide an error in one round.
func (r reportRow) sumCounts() (total deliveryCounts) {
	for _, o := range r.rounds {
		total.add(o.deliveryCounts)
	}
	return total
}

func writePreamble(out io.Writer, options Options) {
	writeConditions(out, options)
	fmt.Fprintln(out, "Figures are medians of the rounds and counts are sums. CPU is µs a delivery and memory is peak resident MiB,")
	fmt.Fprintln(out, "each as server/Postgres/Redis/load; the memory of Postgres is that of its largest process.")
}

func writeConditions(out io.Writer, options Options) {
	model := runtime.GOARCH
	if info, err := cpu.Info(); err == nil && len(info) > 0 {
		model = info[0].ModelName
	}
	fmt.Fprintf(out, "%d cores (%s), %s, %s; rounds: %d; extra workers: %d\n",
		runtime.NumCPU(), model, runtime.GOOS, runtime.Version(), options.Rounds, options.Workers)
	if changed := slices.Concat(options.Env, options.PostgresSettings); len(changed) > 0 {
		fmt.Fprintf(out, "Not the default settings: %s\n", strings.Join(changed, " "))
	}
	if options.HTTPS {
		fmt.Fprintln(out, "Receivers speak HTTP/1.1 over TLS 1.3, with a P-256 certificate.")
	}
}

// writeScenario requires rows[0] to be the baseline.
func writeScenario(out io.Writer, s scenario, rows []reportRow) {
	fmt.Fprintf(out, "\n%s: %s\n%s\n", s.name, s.summary, s.measured)
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', tabwriter.AlignRight)
	fmt.Fprintln(table, "\tdeliveries/s\trange\tof baseline\tp50 ms\tp99 ms\tCPU µs\tMiB\tmissing\tduplicate\tinvalid\tverified\t429/503\t")
	for _, r := range rows {
		rate, rates, total := r.median(roundResult.perSecond), r.sortMetric(roundResult.perSecond), r.sumCounts()
		fmt.Fprintf(table, "%s\t%.0f\t%.0f-%.0f\t%.2f\t%.2f\t%.2f\t%s\t%s\t%d\t%d\t%d\t%d\t%d\t\n",
			r.target, rate, rates[0], rates[len(rates)-1], rate/rows[0].median(roundResult.perSecond),
			r.median(func(o roundResult) float64 { return toMilliseconds(o.p50) }),
			r.median(func(o roundResult) float64 { return toMilliseconds(o.p99) }),
			r.formatByComponent(func(o roundResult, u usage) float64 {
				return float64(u.cpu.Microseconds()) / float64(max(1, o.deliveries))
			}),
			r.formatByComponent(func(_ roundResult, u usage) float64 { return float64(u.peakRSS) / (1 << 20) }),
			total.missing, total.duplicates, total.invalid, total.verified, total.retried)
	}
	_ = table.Flush()
	for _, r := range rows {
		r.writeNotes(out, s)
	}
}

func (r reportRow) formatByComponent(metric func(roundResult, usage) float64) string {
	var cells []string
	for p := range componentCount {
		cell := "-"
		if r.rounds[0].usage[p] != (usage{}) {
			cell = fmt.Sprintf("%.0f", r.median(func(o roundResult) float64 { return metric(o, o.usage[p]) }))
		}
		cells = append(cells, cell)
	}
	return strings.Join(cells, "/")
}

func (r reportRow) writeNotes(out io.Writer, s scenario) {
	if r.note != "" {
		fmt.Fprintln(out, r.note)
	}
	if requests := r.median(func(o roundResult) float64 { return float64(o.hungRequests) }); requests > 0 {
		fmt.Fprintf(out, "Hung: %s, which got %.0f requests from %s. Its CPU includes the work beside the steady load.\n", s.hung, requests, r.target)
	}
	if seconds := r.median(func(o roundResult) float64 { return o.drainDuration.Seconds() }); seconds > 0 {
		fmt.Fprintf(out, "Relayed: all rows were accepted in %.1f s, %.0f a second. The relay counts as server, and its outbox as Postgres.\n",
			seconds, float64(s.measured.messages)/seconds)
	}
	if rate := r.median(func(o roundResult) float64 { return o.recovery.perSecond() }); rate > 0 {
		fmt.Fprintf(out, "Recovered: %s in %.1f s, %.0f a second; the steady load ran for %.1f s.\n", s.recovered,
			r.median(func(o roundResult) float64 { return o.recovery.elapsed.Seconds() }), rate,
			r.median(func(o roundResult) float64 { return o.elapsed.Seconds() }))
	}
}

func toMilliseconds(d time.Duration) float64 { return d.Seconds() * 1000 }
