// Package bench measures a Surehook binary over HTTP, and compares it with a baseline (a relay that stores nothing) and
// optionally with a running Hookdeck Outpost. Every round starts its own servers, and all traffic stays on loopback. A
// missing, duplicate or incorrectly signed delivery fails the run.
package bench

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"strings"
	"time"
)

// CommonOptions are the flags that Run and RunLarge share.
type CommonOptions struct {
	Scale       float64 `default:"1" help:"Multiplies the numbers of applications and messages, backlogs included."`
	Workers     int     `help:"Number of 'surehook worker' processes beside 'surehook serve'."`
	HTTPS       bool    `name:"https" help:"Deliver over TLS, with a temporary CA that is trusted through SSL_CERT_FILE."`
	KeepRunning bool    `help:"Print the database URL, addresses and logs, and keep the last round's servers running until interrupted."`

	Binary           string   `default:"bin/surehook" help:"Path of the surehook binary to measure."`
	Dir              string   `default:"/var/tmp" help:"Parent of each round's data directory. It must be on a disk, so that fsync has its real cost."`
	Env              []string `name:"env" sep:"none" placeholder:"NAME=VALUE" help:"An environment variable for Surehook's processes. Repeatable."`
	PostgresSettings []string `name:"postgres" sep:"none" placeholder:"NAME=VALUE" help:"A Postgres setting. Repeatable."`

	StallTimeout    time.Duration `default:"60s" help:"Time without a new delivery after which the remaining ones count as missing."`
	DuplicateWindow time.Duration `default:"1s" help:"How long to watch for duplicates after the last delivery."`
	Timeout         time.Duration `default:"${timeout=10m}" help:"Maximum duration of a round."`
}

// Options are the benchmark's command line.
type Options struct {
	Scenarios    []string `arg:"" optional:"" name:"scenario" help:"Any of ${scenarios}. All of them by default."`
	Messages     int      `help:"Messages to measure, in place of each scenario's own number."`
	Rounds       int      `default:"1" help:"Times to run each scenario; the median is reported."`
	BaselineOnly bool     `help:"Do not run Surehook."`
	CommonOptions

	OutpostURL string `placeholder:"http://127.0.0.1:3333" help:"Also measure this Outpost, run with DESTINATIONS_WEBHOOK_MODE=standard."`
	OutpostKey string `env:"OUTPOST_API_KEY" help:"Outpost's admin API key."`
}

// Run writes the report to out, and a line for each round to progress.
func Run(ctx context.Context, options Options, out, progress io.Writer) error {
	if options.Rounds < 1 || options.Scale <= 0 || options.Messages < 0 || options.Workers < 0 {
		return errors.New("--rounds and --scale must be positive, and --messages and --workers must not be negative")
	}
	names := options.Scenarios
	if len(names) == 0 && (options.BaselineOnly || options.HTTPS) {
		names = listComparisonNames()
	} else if len(names) == 0 {
		names = ListScenarioNames()
	}
	isolation, comparisonNames := selectIsolationScenarios(names)
	if len(isolation) > 0 && (options.BaselineOnly || options.HTTPS) {
		return fmt.Errorf("scenario %s supports neither --baseline-only nor --https", isolation[0].name)
	}
	selected, err := selectScenarios(options, comparisonNames)
	if err != nil {
		return err
	}
	targets, err := selectTargets(options)
	if err != nil {
		return err
	}
	if len(selected) == 0 {
		writeConditions(out, options)
	} else if err := compareTargets(ctx, options, selected, targets, out, progress); err != nil {
		return err
	}
	return runIsolationScenarios(ctx, options, isolation, out, progress)
}

// selectTargets returns the baseline first, as the report requires, and Surehook last, so that --keep-running keeps it.
func selectTargets(options Options) ([]target, error) {
	targets := []target{newBaselineTarget()}
	if options.OutpostURL != "" {
		if options.HTTPS {
			return nil, errors.New("--https cannot be combined with --outpost-url: a running Outpost does not trust the temporary CA")
		}
		outpost, err := newOutpostTarget(options.OutpostURL, options.OutpostKey)
		if err != nil {
			return nil, err
		}
		targets = append(targets, outpost)
	}
	if options.BaselineOnly {
		return targets, nil
	}
	if _, err := exec.LookPath(options.Binary); err != nil {
		return nil, fmt.Errorf("build Surehook first, with make build: %w", err)
	}
	return append(targets, newSurehookTarget()), nil
}

func compareTargets(ctx context.Context, options Options, selected []scenario, targets []target, out, progress io.Writer) error {
	writePreamble(out, options)
	var failures []string
	for i, s := range selected {
		rows := make([]reportRow, len(targets))
		// Targets alternate, so that drift in the machine's speed affects all of them equally.
		for iteration := range options.Rounds * len(targets) {
			t, r := targets[iteration%len(targets)], &rows[iteration%len(targets)]
			adapted, note := t.adapt(s)
			r.target, r.note = t.name, note
			err := runRound(ctx, options, progress, t, adapted, func(o roundResult) {
				r.rounds = append(r.rounds, o)
				fmt.Fprintf(progress, "%s, round %d, %s: %.0f a second, p99 %.1f ms\n", s.name, len(r.rounds), t.name, o.perSecond(), toMilliseconds(o.p99))
				if o.hasErrors() {
					failures = append(failures, t.name+" in "+s.name)
				}
				if iteration < options.Rounds*len(targets)-1 {
					return
				}
				writeScenario(out, s, rows)
				if options.KeepRunning && i == len(selected)-1 {
					fmt.Fprintln(progress, "The servers are still running. Interrupt to stop them and delete their data.")
					<-ctx.Done()
				}
			})
			if err != nil {
				return fmt.Errorf("%s in %s: %w", t.name, s.name, err)
			}
		}
	}
	if len(failures) > 0 {
		return fmt.Errorf("deliveries were missing, duplicated or invalid: %s", strings.Join(failures, ", "))
	}
	return nil
}
