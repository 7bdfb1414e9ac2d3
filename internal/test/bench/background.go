package bench

import (
	"context"
	"errors"
	"time"

	"github.com/surehook/surehook/internal/model/clock"
)

// backgroundLoad is the hung and recovering traffic that runs concurrently with the measured load.
type backgroundLoad struct {
	hung, recovered *stream // nil if the scenario has none
	recoveryStart   time.Duration
}

func (r *round) startBackgroundLoad(ctx context.Context, running service, owner tenant, s scenario) (b backgroundLoad, err error) {
	preload := func(t tenant, tenantName string, w workload) (preloaded *stream, err error) {
		if w.messages == 0 {
			return nil, nil
		}
		if t == nil {
			t, err = running.newTenant(ctx, tenantName)
			if err != nil {
				return nil, err
			}
		}
		preloaded, err = r.openStream(ctx, t, w, 0)
		if err != nil {
			return nil, err
		}
		return preloaded, preloaded.sendMessages(ctx, 0, w.messages, 0)
	}
	b.recovered, err = preload(nil, "recovering", s.recovered)
	if err != nil {
		return b, err
	}
	// Flush the failed deliveries now, so that the kernel does not write them back during the measurement.
	if b.recovered != nil && running.postgres != nil {
		_, err = r.connectAndExec(ctx, running.postgres.URL("postgres"), `CHECKPOINT`)
		if err != nil {
			return b, err
		}
	}
	if s.hungInOtherTenant {
		owner = nil
	}
	b.hung, err = preload(owner, "hung", s.hung)
	if err != nil || b.recovered == nil {
		return b, err
	}
	b.recoveryStart = time.Since(b.recovered.tracker.epoch)
	return b, b.recovered.recoverFailed(ctx)
}

func (b backgroundLoad) collectResults(ctx context.Context, options Options, result *roundResult) error {
	if b.hung != nil {
		result.hungRequests = b.hung.tracker.delivered.Load() + b.hung.tracker.duplicates.Load()
		if result.hungRequests == 0 {
			return errors.New("invalid round: the hung endpoints received no request")
		}
	}
	if b.recovered == nil {
		return nil
	}
	tracker := b.recovered.tracker
	if err := tracker.waitForDeliveries(ctx, b.recovered.messages, options.StallTimeout); err != nil {
		return err
	}
	// The latency of a recovered message is measured from the start of the recovery.
	for i := range tracker.sentAt {
		tracker.sentAt[i].Store(int64(b.recoveryStart))
	}
	err := clock.Sleep(ctx, options.DuplicateWindow)
	result.recovery = tracker.computeTiming(0)
	result.add(b.recovered.counts())
	return err
}
