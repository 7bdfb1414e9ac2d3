package bench

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/surehook/surehook/internal/model/clock"
	"github.com/surehook/surehook/internal/store/keyring"
)

// LargeOptions are the flags of RunLarge.
type LargeOptions struct {
	Phases []string `arg:"" optional:"" name:"phase" help:"Any of ${phases}. All of them by default, and always in this order."`

	IdleDuration     time.Duration `default:"15s" help:"Duration of the idle and idle-seeded phases."`
	LoadDuration     time.Duration `default:"15s" help:"Duration of the load-empty and load-seeded phases."`
	RepeatCount      int           `default:"5" help:"Repetitions of each request in the reads and pages phases. Slow requests get fewer."`
	RequestTimeout   time.Duration `default:"5s" help:"Timeout of a request in the reads and pages phases."`
	DrainDuration    time.Duration `default:"20s" help:"Duration of the drain phase."`
	SustainDuration  time.Duration `default:"10m" help:"Duration of the sustain phase."`
	SnapshotDuration time.Duration `default:"5m" help:"Duration of the snapshot phase."`
	ReportInterval   time.Duration `default:"1m" help:"Interval between rate reports during a load."`
	CommonOptions
}

type phase struct {
	name, summary string
	run           func(*largeRun, context.Context) error
	needsSeedData bool
}

func listPhases() []phase {
	return []phase{
		{"idle", "a new, idle server", (*largeRun).measureIdle, false},
		{"load-empty", "the apps load on the empty database", (*largeRun).measureEmpty, false},
		{"seed", "history, endpoints and a backlog are written to the database", (*largeRun).seedDatabase, false},
		{"idle-seeded", "an idle server with a backlog", (*largeRun).measureIdle, true},
		{"load-seeded", "the apps load on the seeded database", (*largeRun).measureSeeded, true},
		{"reads", "the API's lists, filters, statistics and counts, slowest first", (*largeRun).timeAPI, true},
		{"pages", "the portal's and the console's pages, with their charts, slowest first", (*largeRun).timePages, true},
		{"recover", "one endpoint's failures are recovered", (*largeRun).recoverFailures, true},
		{"drain", "the whole backlog is resumed, and then paused again", (*largeRun).drainBacklog, true},
		{"sustain", "the apps load for a long time", (*largeRun).measureSustained, false},
		{"snapshot", "the apps load under an open REPEATABLE READ snapshot", (*largeRun).measureUnderSnapshot, false},
	}
}

// ListPhaseNames lists the phases of the large run in their order.
func ListPhaseNames() []string {
	var names []string
	for _, p := range listPhases() {
		names = append(names, p.name)
	}
	return names
}

// selectPhases returns the named phases in execution order, and adds "seed" if one of them needs it.
func selectPhases(names []string) ([]phase, error) {
	for _, name := range names {
		if !slices.Contains(ListPhaseNames(), name) {
			return nil, fmt.Errorf("unknown phase %q; choose from %s", name, strings.Join(ListPhaseNames(), ", "))
		}
	}
	requested := func(p phase) bool { return len(names) == 0 || slices.Contains(names, p.name) }
	needsSeed := slices.ContainsFunc(listPhases(), func(p phase) bool { return requested(p) && p.needsSeedData })
	return slices.DeleteFunc(listPhases(), func(p phase) bool { return !requested(p) && (p.name != "seed" || !needsSeed) }), nil
}

// largeRun holds the server, database and tenant that all phases share.
type largeRun struct {
	LargeOptions
	round      *round
	out        io.Writer
	running    service
	tenant     tenant
	secretKey  keyring.Key
	adminToken string

	// load and dataset are nil until a phase creates them.
	load    *stream
	dataset *dataset
	// rates holds the throughput of each completed load phase, for comparison with later ones.
	rates []namedRate
}

// RunLarge runs the selected phases in one round, and writes each result to out immediately. It continues after a failure of
// any phase except "seed".
func RunLarge(ctx context.Context, options LargeOptions, out, progress io.Writer) error {
	shortest := min(options.IdleDuration, options.LoadDuration, options.RequestTimeout, options.DrainDuration, options.SustainDuration, options.SnapshotDuration, options.ReportInterval)
	if shortest <= 0 || options.RepeatCount < 1 || options.Scale <= 0 || options.Workers < 0 {
		return errors.New("all durations, --repeat-count and --scale must be positive, and --workers must not be negative")
	}
	selected, err := selectPhases(options.Phases)
	if err != nil {
		return err
	}
	if _, err := exec.LookPath(options.Binary); err != nil {
		return fmt.Errorf("build Surehook first, with make build: %w", err)
	}
	l := &largeRun{LargeOptions: options, out: out, secretKey: keyring.NewKey(), adminToken: rand.Text() + rand.Text()}
	roundOptions := Options{CommonOptions: options.CommonOptions, Rounds: 1}
	writeConditions(out, roundOptions)
	roundOptions.Env = slices.Concat(roundOptions.Env, []string{"SUREHOOK_SECRET_KEY=" + l.secretKey.Reveal(), "SUREHOOK_ADMIN_TOKEN=" + l.adminToken})
	return withRound(ctx, roundOptions, progress, scenario{}, func(ctx context.Context, r *round) (err error) {
		l.round = r
		l.running, err = startSurehook(ctx, r)
		if err != nil {
			return err
		}
		l.tenant, err = l.running.newTenant(ctx, "large")
		if err != nil {
			return err
		}
		r.printIfKeepRunning("API key %s", l.tenant.getAPIClient().key)
		err = l.runPhases(ctx, selected)
		if options.KeepRunning {
			fmt.Fprintln(progress, "The servers are still running. Interrupt to stop them and delete their data.")
			<-ctx.Done()
		}
		return err
	})
}

func (l *largeRun) runPhases(ctx context.Context, selected []phase) error {
	var failed []string
	for _, p := range selected {
		fmt.Fprintf(l.out, "\n%s: %s\n", p.name, p.summary)
		err := p.run(l, ctx)
		if err != nil && (ctx.Err() != nil || p.name == "seed") {
			return fmt.Errorf("%s: %w", p.name, err)
		}
		if err != nil {
			l.printLine("FAILED: %v", err)
			failed = append(failed, p.name)
		}
	}
	fmt.Fprintln(l.out, "\ntotal")
	err := l.printCounts(ctx)
	if len(failed) > 0 {
		err = errors.Join(err, fmt.Errorf("failed phases: %s", strings.Join(failed, ", ")))
	}
	return err
}

func (l *largeRun) printLine(format string, args ...any) {
	fmt.Fprintf(l.out, "  "+format+"\n", args...)
}

// printCounts prints cumulative counts, so it includes late duplicates from earlier phases.
func (l *largeRun) printCounts(ctx context.Context) error {
	var total deliveryCounts
	if l.dataset != nil {
		var err error
		total, err = l.countDatasetDeliveries(ctx)
		if err != nil {
			return err
		}
	}
	if l.load != nil {
		total.add(l.load.counts())
	}
	l.printLine("so far: %d missing, %d duplicate, %d invalid, %d verified, %d retried after 429 or 503",
		total.missing, total.duplicates, total.invalid, total.verified, total.retried)
	if total.hasErrors() {
		return errors.New("deliveries were missing, duplicated or invalid")
	}
	return nil
}

// withDatabase calls work with a new connection, because seedDatabase restarts Postgres.
func (l *largeRun) withDatabase(ctx context.Context, work func(*pgx.Conn) error) error {
	conn, err := pgx.Connect(ctx, l.running.postgres.URL("postgres"))
	if err != nil {
		return err
	}
	defer conn.Close(context.WithoutCancel(ctx))
	return work(conn)
}

// waitUntil polls until check returns nil, for at most --stall-timeout.
func (l *largeRun) waitUntil(ctx context.Context, description string, check func() error) error {
	for deadline := time.Now().Add(l.StallTimeout); ; {
		err := check()
		if err == nil {
			return nil
		}
		if time.Now().After(deadline) {
			return fmt.Errorf("waiting for %s: %w", description, err)
		}
		if err := clock.Sleep(ctx, 200*time.Millisecond); err != nil {
			return err
		}
	}
}
