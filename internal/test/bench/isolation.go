package bench

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
)

const (
	bystanderMessagesPerSecond = 25
	bystanderWarmUpMessages    = 5
	targetBystanderP99         = 100 * time.Millisecond
	targetPeakMemoryMB         = 512
)

// isolationScenario measures how one tenant's load affects another tenant, the bystander. It runs only on Surehook,
// and uses only the public API and CLI, so that --binary can be any release.
type isolationScenario struct {
	name, summary string
	// seconds is the duration of the measurement at --scale 1.
	seconds int
	// prepare creates the noisy tenant's data, and returns the requests that it makes during the measurement.
	prepare func(ctx context.Context, noisy *noisyTenant) ([]*requestLoad, error)
	// recoveredMessages, if positive, is the size of a recovery that a third tenant starts once the finite loads end.
	recoveredMessages int
}

// isolationResult is what one round of an isolationScenario measured.
type isolationResult struct {
	timing
	deliveryCounts
	peakMemoryBytes uint64
	loads           []*requestLoad
	noisyDeliveries int64
	// recovery covers the deliveries that arrived, out of expectedRecovered.
	recovery          timing
	expectedRecovered int
}

func scaleCount(count int, scale float64) int { return int(math.Ceil(float64(count) * scale)) }

// runIsolationScenarios reports missed targets, and returns an error if a bystander's delivery was lost or duplicated.
func runIsolationScenarios(ctx context.Context, options Options, selected []isolationScenario, out, progress io.Writer) error {
	var failures []error
	for _, s := range selected {
		fmt.Fprintf(out, "\n%s: %s\n", s.name, s.summary)
		for range options.Rounds {
			err := withRound(ctx, options, progress, scenario{name: s.name}, func(ctx context.Context, r *round) error {
				result, err := r.measureIsolation(ctx, s)
				if err != nil {
					return err
				}
				result.writeReport(out)
				if result.hasErrors() {
					failures = append(failures, fmt.Errorf("the bystander's deliveries were missing, duplicated or invalid in %s", s.name))
				}
				return nil
			})
			if err != nil {
				return fmt.Errorf("%s: %w", s.name, err)
			}
		}
	}
	return errors.Join(failures...)
}

func (r *round) measureIsolation(ctx context.Context, s isolationScenario) (result isolationResult, err error) {
	running, err := startSurehook(ctx, r)
	if err != nil {
		return result, err
	}
	stopMeter := startUsageMeter(running.processes)
	defer func() { result.peakMemoryBytes = stopMeter()[componentServer].peakRSS }()

	bystander, err := r.openBystander(ctx, running, s)
	if err != nil {
		return result, err
	}
	recovered, err := r.createFailedDeliveries(ctx, running, scaleCount(s.recoveredMessages, r.options.Scale))
	if err != nil {
		return result, err
	}
	noisy, err := r.newNoisyTenant(ctx, running)
	if err != nil {
		return result, err
	}
	result.loads, err = s.prepare(ctx, noisy)
	if err != nil {
		return result, fmt.Errorf("prepare the noisy tenant: %w", err)
	}

	messageCount := bystanderWarmUpMessages + bystander.messages
	measured := make(chan struct{})
	group, groupCtx := errgroup.WithContext(ctx)
	group.Go(func() error {
		defer noisy.releaseHungRequests()
		defer close(measured)
		return bystander.sendMessages(groupCtx, bystanderWarmUpMessages, messageCount, bystanderMessagesPerSecond)
	})
	group.Go(func() (err error) {
		runLoads(groupCtx, result.loads, measured)
		if recovered != nil {
			result.expectedRecovered = recovered.messages
			result.recovery, err = r.measureRecovery(groupCtx, recovered)
		}
		return err
	})
	if err := group.Wait(); err != nil {
		return result, err
	}
	err = r.waitForLastDeliveries(ctx, bystander, messageCount)
	result.timing, result.deliveryCounts = bystander.tracker.computeTiming(bystanderWarmUpMessages), bystander.counts()
	result.noisyDeliveries = noisy.receivedCount.Load()
	return result, err
}

// openBystander returns the bystander's stream, after its warm-up.
func (r *round) openBystander(ctx context.Context, running service, s isolationScenario) (*stream, error) {
	messageCount := r.options.Messages
	if messageCount == 0 {
		messageCount = scaleCount(s.seconds*bystanderMessagesPerSecond, r.options.Scale)
	}
	owner, err := running.newTenant(ctx, "bystander")
	if err != nil {
		return nil, err
	}
	bystander, err := r.openStream(ctx, owner, workload{
		apps: 1, endpointsPerApp: 1, messages: messageCount, payloadBytes: 1 << 10, clients: defaultClients, connectionPerRequest: true,
	}, bystanderWarmUpMessages)
	if err != nil {
		return nil, err
	}
	if err := bystander.sendMessages(ctx, 0, bystanderWarmUpMessages, 0); err != nil {
		return nil, err
	}
	return bystander, bystander.tracker.waitForDeliveries(ctx, bystanderWarmUpMessages, r.options.StallTimeout)
}

// createFailedDeliveries sends messages to a new tenant's disabled endpoint. It returns nil if messageCount is 0.
func (r *round) createFailedDeliveries(ctx context.Context, running service, messageCount int) (*stream, error) {
	if messageCount == 0 {
		return nil, nil
	}
	owner, err := running.newTenant(ctx, "recovering")
	if err != nil {
		return nil, err
	}
	failed, err := r.openStream(ctx, owner, workload{
		apps: 1, endpointsPerApp: 1, messages: messageCount, payloadBytes: 1 << 10, clients: 1, batchSize: 100, disabled: true,
	}, 0)
	if err != nil {
		return nil, err
	}
	return failed, failed.sendMessages(ctx, 0, messageCount, 0)
}

// measureRecovery times the deliveries from the request that starts the recovery.
func (r *round) measureRecovery(ctx context.Context, failed *stream) (timing, error) {
	for message := range failed.messages {
		failed.tracker.recordSend(message)
	}
	if err := failed.recoverFailed(ctx); err != nil {
		return timing{}, err
	}
	err := failed.tracker.waitForDeliveries(ctx, failed.messages, r.options.StallTimeout)
	return failed.tracker.computeTiming(0), err
}

func (r isolationResult) writeReport(out io.Writer) {
	formatTarget := func(met bool) string {
		if met {
			return "met"
		}
		return "NOT MET"
	}
	peakMemoryMB := float64(r.peakMemoryBytes) / 1e6
	fmt.Fprintf(out, "  bystander: %d delivered, p50 %.1f ms, p99 %.1f ms (target %.0f ms: %s); %d errors, %d missing, %d duplicate, %d invalid\n",
		r.deliveries, toMilliseconds(r.p50), toMilliseconds(r.p99), toMilliseconds(targetBystanderP99),
		formatTarget(r.missing == 0 && r.p99 < targetBystanderP99), r.retried, r.missing, r.duplicates, r.invalid)
	fmt.Fprintf(out, "  server: peak resident memory %.0f MB (target %d MB: %s)\n",
		peakMemoryMB, targetPeakMemoryMB, formatTarget(peakMemoryMB < targetPeakMemoryMB))
	if r.expectedRecovered > 0 {
		fmt.Fprintf(out, "  another tenant's recovery: %d of %d delivered in %.1f s\n", r.recovery.deliveries, r.expectedRecovered, r.recovery.elapsed.Seconds())
	}
	for _, load := range r.loads {
		fmt.Fprintf(out, "  noisy tenant, %s: %s\n", load.name, load.formatStatusCounts())
	}
	fmt.Fprintf(out, "  noisy tenant's receiver: %d requests\n", r.noisyDeliveries)
}

// selectIsolationScenarios splits names into isolation scenarios and the names of all others.
func selectIsolationScenarios(names []string) (selected []isolationScenario, otherNames []string) {
	all := listIsolationScenarios()
	for _, name := range names {
		if i := slices.IndexFunc(all, func(s isolationScenario) bool { return s.name == name }); i >= 0 {
			selected = append(selected, all[i])
		} else {
			otherNames = append(otherNames, name)
		}
	}
	return selected, otherNames
}
