package bench

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/surehook/surehook/internal/cli/local"
	"github.com/surehook/surehook/internal/model/clock"
)

const logTailBytes = 2 << 10

// round is one scenario run once on one freshly started target.
type round struct {
	options  Options
	scenario scenario
	progress io.Writer
	dir      string
	logPaths []string
	cleanups []func()
	// With --https, receivers use tlsConfig, and caEnv is added to each server's environment.
	tlsConfig *tls.Config
	caEnv     []string
	// lifetime is canceled after the cleanups, so that no target sends to a port that a receiver has released.
	lifetime context.Context
	abort    func(error)
}

// roundResult is what a round measured.
type roundResult struct {
	timing
	deliveryCounts
	usage [componentCount]usage
	// hungRequests and recovery are zero if the scenario has no background load.
	hungRequests int64
	recovery     timing
	// drainDuration is the time that the relay took to send the whole outbox.
	drainDuration time.Duration
}

// runRound calls report with the result while the target is still running.
func runRound(ctx context.Context, options Options, progress io.Writer, t target, s scenario, report func(roundResult)) error {
	// Outpost outlives its round, and goes on writing its history for seconds after the last delivery.
	if options.OutpostURL != "" {
		if idle, err := waitForIdleCPU(ctx, options.StallTimeout); err != nil {
			return err
		} else if !idle {
			fmt.Fprintln(progress, "The machine is still busy, which will slow the next round.")
		}
	}
	return withRound(ctx, options, progress, s, func(ctx context.Context, r *round) error {
		result, err := r.measureTarget(ctx, t)
		if err != nil {
			return err
		}
		if result.hasErrors() {
			r.printLogTails()
		}
		report(result)
		return nil
	})
}

// withRound calls work with a new round, and runs the round's cleanups afterwards.
func withRound(ctx context.Context, options Options, progress io.Writer, s scenario, work func(context.Context, *round) error) error {
	ctx, cancel := context.WithTimeoutCause(ctx, options.Timeout, fmt.Errorf("the round took longer than --timeout (%s)", options.Timeout))
	defer cancel()
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	lifetime, end := context.WithCancel(context.Background())
	defer end()
	r := &round{options: options, scenario: s, progress: progress, lifetime: lifetime, abort: fail}
	defer func() {
		for _, cleanup := range slices.Backward(r.cleanups) {
			cleanup()
		}
	}()
	if err := r.createDataDir(); err != nil {
		return err
	}
	if options.HTTPS {
		if err := r.createCA(); err != nil {
			return err
		}
	}

	err := work(ctx, r)
	if err != nil && ctx.Err() != nil && !errors.Is(err, context.Cause(ctx)) {
		err = fmt.Errorf("%w: %w", context.Cause(ctx), err)
	}
	if err != nil {
		r.printLogTails()
	}
	return err
}

func (r *round) addCleanup(cleanup func()) { r.cleanups = append(r.cleanups, cleanup) }

func (r *round) createDataDir() (err error) {
	r.dir, err = os.MkdirTemp(r.options.Dir, "surehook-bench-")
	if err != nil {
		return err
	}
	remove, err := local.RemoveAtExit(r.dir)
	if err != nil {
		return err
	}
	r.addCleanup(remove)
	return os.Chmod(r.dir, 0o711) // Postgres may run as another user
}

// printIfKeepRunning prints a progress line only with --keep-running.
func (r *round) printIfKeepRunning(format string, args ...any) {
	if r.options.KeepRunning {
		fmt.Fprintf(r.progress, "  "+format+"\n", args...)
	}
}

func (r *round) printLogTails() {
	for _, path := range r.logPaths {
		if output, err := os.ReadFile(path); err == nil && len(output) > 0 {
			fmt.Fprintf(r.progress, "The end of %s:\n%s\n", filepath.Base(path), output[max(0, len(output)-logTailBytes):])
		}
	}
}

func (r *round) measureTarget(ctx context.Context, t target) (roundResult, error) {
	s := r.scenario
	running, err := t.start(ctx, r)
	if err != nil {
		return roundResult{}, err
	}
	owner, err := running.newTenant(ctx, "measured")
	if err != nil {
		return roundResult{}, err
	}
	// The warm-up opens connections and fills caches. Its deliveries are verified but not timed.
	warmUp := max(s.measured.apps, min(s.measured.messages/10, 1000))
	measured, err := r.openStream(ctx, owner, s.measured, warmUp)
	if err != nil {
		return roundResult{}, err
	}
	if err := measured.sendMessages(ctx, 0, warmUp, 0); err != nil {
		return roundResult{}, err
	}
	if err := measured.tracker.waitForDeliveries(ctx, warmUp, r.options.StallTimeout); err != nil {
		return roundResult{}, err
	}
	background, err := r.startBackgroundLoad(ctx, running, owner, s)
	if err != nil {
		return roundResult{}, err
	}

	var result roundResult
	send := func() error { return measured.sendMessages(ctx, warmUp, warmUp+measured.messages, measured.perSecond) }
	if measured.relayed {
		filled, err := r.fillOutbox(ctx, &running, measured, warmUp)
		if err != nil {
			return roundResult{}, err
		}
		send = func() (err error) {
			result.drainDuration, err = filled.drain(ctx)
			return err
		}
	}

	r.printIfKeepRunning("measuring")
	stopMeter := startUsageMeter(running.processes)
	err = send()
	if err == nil {
		err = r.waitForLastDeliveries(ctx, measured, warmUp+measured.messages)
	}
	result.usage = stopMeter()
	if err == nil {
		err = background.collectResults(ctx, r.options, &result)
	}
	result.timing = measured.tracker.computeTiming(warmUp)
	result.add(measured.counts())
	return result, err
}

func (r *round) waitForLastDeliveries(ctx context.Context, s *stream, end int) error {
	if err := s.tracker.waitForDeliveries(ctx, end, r.options.StallTimeout); err != nil {
		return err
	}
	// Wait for late duplicates, and include the CPU time spent recording the last deliveries.
	return clock.Sleep(ctx, r.options.DuplicateWindow)
}
