// Package chaos sends messages through a cluster of real processes while a seeded schedule injects faults. It checks only
// externally visible behavior: API responses, receivers' requests, exit codes and logs. It starts every server that it
// disrupts, and all traffic stays on this machine.
package chaos

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/surehook/surehook/internal/model/clock"
)

// Options are the command line.
type Options struct {
	Seed          uint64   `default:"1" help:"Determines the faults, the payloads, and the requests that receivers fail."`
	Messages      int      `default:"1000000" help:"Messages to send."`
	Rate          int      `default:"3000" help:"Maximum messages per second."`
	Waves         int      `help:"Maximum number of waves of faults. By default, waves continue until all messages are sent."`
	FaultsPerWave int      `help:"Faults in each wave. By default most waves have one, and the rest two or three."`
	FaultTypes    []string `placeholder:"FAULT" help:"Inject only these fault types, named as in the report."`

	Binary       string        `default:"bin/surehook" help:"Path of the surehook binary to test."`
	Dir          string        `default:"/var/tmp" help:"Parent of the directory for data and logs, which is kept if the run fails."`
	StallTimeout time.Duration `default:"60s" help:"Time without progress of the oldest undelivered message, with no fault active, after which the run fails."`
	Timeout      time.Duration `default:"60m" help:"Maximum duration of the run."`
}

// run is the state of one call of Run.
type run struct {
	Options
	progress   io.Writer
	startTime  time.Time
	cluster    *cluster
	apps       []*application
	tracker    *deliveryTracker
	violations *violationLog
	cleanups   []func()
}

// Run writes a line to progress for each wave of faults. It returns an error only if the run could not complete; Report.Err
// returns the violations.
func Run(ctx context.Context, options Options, progress io.Writer) (report *Report, err error) {
	if options.Messages < 1 || options.Rate < 1 || options.Waves < 0 || options.FaultsPerWave < 0 {
		return nil, errors.New("--messages and --rate must be positive, and --waves and --faults-per-wave must not be negative")
	}
	selected, err := selectFaultTypes(options.FaultTypes)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, options.Timeout)
	defer cancel()
	dir, err := os.MkdirTemp(options.Dir, "surehook-chaos-")
	if err != nil {
		return nil, err
	}
	r := &run{Options: options, progress: progress, violations: &violationLog{}, startTime: time.Now()}
	r.tracker = newDeliveryTracker(options.Messages, r.violations)
	defer func() {
		for _, cleanup := range slices.Backward(r.cleanups) {
			cleanup()
		}
		if err == nil && report.Err() == nil {
			err = os.RemoveAll(dir)
		} else {
			fmt.Fprintln(progress, "The data and logs are left in", dir)
		}
	}()
	if err := r.startCluster(ctx, dir); err != nil {
		return nil, err
	}
	if err := r.createApplications(ctx); err != nil {
		return nil, err
	}
	return r.runWorkload(ctx, newSchedule(options.Seed, options.FaultsPerWave, selected))
}

func (r *run) addCleanup(cleanup func()) { r.cleanups = append(r.cleanups, cleanup) }

func (r *run) runWorkload(ctx context.Context, schedule *schedule) (*Report, error) {
	var waves []*wave
	loadStart := time.Now()
	group, groupCtx := errgroup.WithContext(ctx)
	group.Go(func() error { return r.sendAll(groupCtx) })
	group.Go(func() (err error) {
		waves, err = r.injectWaves(groupCtx, schedule)
		if err != nil {
			return err
		}
		return r.waitForDeliveries(groupCtx, r.Messages)
	})
	err := group.Wait()
	elapsed := time.Since(loadStart)
	if err == nil {
		err = r.checkHistory(ctx)
	}
	if err != nil && !errors.Is(err, errStalled) {
		return nil, err
	}
	if err := r.cluster.checkLogs(); err != nil {
		return nil, err
	}
	r.attributeDuplicates(waves)
	return r.buildReport(waves, elapsed), nil
}

// injectWaves injects waves until all messages are sent. It waits for delivery after each wave, because a later fault makes
// workers rescan their queues, which would hide a skipped delivery.
func (r *run) injectWaves(ctx context.Context, schedule *schedule) (waves []*wave, err error) {
	for r.Waves == 0 || len(waves) < r.Waves {
		next := schedule.nextWave()
		if err := clock.Sleep(ctx, next.startDelay); err != nil || r.tracker.countMessages() == r.Messages {
			return waves, err
		}
		waves = append(waves, next)
		if err := r.cluster.injectWave(ctx, next); err != nil {
			return waves, err
		}
		clearedAt := time.Now()
		if err := r.waitForDeliveries(ctx, r.tracker.countMessages()); err != nil {
			fmt.Fprintf(r.progress, "not recovered from: %s\n", next)
			return waves, err
		}
		next.recovery = time.Since(clearedAt)
		fmt.Fprintf(r.progress, "%5.0fs %8d sent, recovered in %4.1fs from: %s\n",
			time.Since(r.startTime).Seconds(), r.tracker.countMessages(), next.recovery.Seconds(), next)
	}
	return waves, nil
}

var errStalled = errors.New("no delivery progress within --stall-timeout")

// waitForDeliveries waits until the first count messages are accepted and delivered to all their endpoints.
func (r *run) waitForDeliveries(ctx context.Context, count int) error {
	for lastPrefix, lastProgressAt := -1, time.Now(); ; {
		switch prefix := r.tracker.advanceDeliveredPrefix(); {
		case prefix >= count:
			return nil
		case prefix > lastPrefix:
			lastPrefix, lastProgressAt = prefix, time.Now()
		case time.Since(lastProgressAt) > r.StallTimeout:
			r.tracker.reportMissing(count)
			return errStalled
		}
		if err := clock.Sleep(ctx, 20*time.Millisecond); err != nil {
			return err
		}
	}
}

// newRandom returns a generator that depends only on --seed and stream.
func (r *run) newRandom(stream uint64) *rand.Rand { return rand.New(rand.NewPCG(r.Seed, stream)) }
