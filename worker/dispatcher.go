package worker

import (
	"cmp"
	"context"
	"math/rand/v2"
	"runtime"
	"sync/atomic"
	"time"

	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/internal/model/clock"
	"github.com/surehook/surehook/internal/model/id"
	"github.com/surehook/surehook/internal/store/queuedb"
	"github.com/surehook/surehook/internal/telemetry"
	"github.com/surehook/surehook/internal/telemetry/logs"
	"github.com/surehook/surehook/worker/scheduler"
)

// dispatcher owns the scheduler: it passes it events and the time, runs its fetches and passes its output to the other components.
type dispatcher struct {
	*Options
	scheduler *scheduler.Scheduler
	events    *eventQueue
	leases    *leaseManager
	sender    *sender
	recorder  *recorder
	health    *healthWriter
	// clockStepCount is the clock's StepCount that the scheduler has handled.
	clockStepCount int64
	// backoffLevel is a copy of the scheduler's, for the task runner.
	backoffLevel atomic.Int64
}

func newDispatcher(options *Options, events *eventQueue, leases *leaseManager, health *healthWriter) *dispatcher {
	config := scheduler.Config{
		SlotCount: options.Settings.Concurrency, CPUCount: runtime.GOMAXPROCS(0), HealthPolicy: options.Settings.HealthPolicy(), Random: rand.Float64,
	}
	return &dispatcher{
		Options: options, scheduler: scheduler.New(config), events: events, leases: leases, health: health,
		sender: newSender(options, events, &leases.lease), recorder: newRecorder(options, events, leases),
	}
}

func (d *dispatcher) run(ctx context.Context) {
	wakeTimer := time.NewTimer(0)
	defer wakeTimer.Stop()
	failures := failureReporter{Options: d.Options}
	for ctx.Err() == nil {
		d.handleEvents(d.events.takeBatch())
		d.handleOutput(ctx)
		now := d.Clock.Now()
		if d.scheduler.CanFetch(now) && d.leases.lease.isValid(d.scheduler.Worker()) {
			err := d.fetch(ctx)
			failures.reportResult(ctx, err)
			d.handleOutput(ctx)
			if err != nil {
				d.leases.requestResume() // the database may have failed over
				_ = clock.Sleep(ctx, errorDelay)
			}
			continue
		}
		if wakeAt := d.scheduler.NextWakeTime(now); !wakeAt.IsZero() {
			wakeTimer.Reset(wakeAt.Sub(now))
		}
		select {
		case <-d.events.ready:
		case <-wakeTimer.C:
		case <-ctx.Done():
		}
	}
}

func (d *dispatcher) handleEvents(events eventBatch) {
	if stepCount := d.Clock.StepCount(); stepCount != d.clockStepCount {
		d.clockStepCount = stepCount
		d.scheduler.HandleClockStep(d.Clock.Now())
	}
	d.scheduler.Advance(d.Clock.Now())
	for _, call := range events.calls {
		call(d.scheduler)
	}
	for _, batch := range events.notifications {
		d.scheduler.ObserveNotificationDelay(batch)
		d.leases.applyBatch(d.scheduler, batch)
	}
	d.scheduler.CompleteResults(events.completed)
	d.scheduler.FinishDeliveries(events.recorded)
	d.backoffLevel.Store(int64(d.scheduler.BackoffLevel()))
}

func (d *dispatcher) handleOutput(ctx context.Context) {
	output := d.scheduler.TakeOutput()
	d.sender.startDeliveries(ctx, output.Send)
	d.recorder.addDeliveries(output.Record)
	for _, change := range output.HealthChanges {
		d.health.addChange(change)
	}
	if output.IsReleaseDue {
		signal(d.leases.syncRequests)
	}
}

func (d *dispatcher) fetch(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, queryTimeout)
	defer cancel()
	if err := d.loadTargets(ctx, d.scheduler.ListMissingTargets()); err != nil {
		return err
	}
	plan := d.scheduler.PlanFetch(d.Clock.Now())
	if plan.IsEmpty() {
		return nil
	}
	err := d.Clock.Observe(func() (time.Time, error) {
		err := d.Queue.FetchPending(ctx, &plan.Fetch)
		return plan.Fetch.Now, err
	})
	if err == nil {
		err = d.loadTargets(ctx, plan.ListStaleTargets())
	}
	if err != nil {
		d.scheduler.AbortFetch(plan)
		return err
	}
	d.scheduler.AdmitRows(plan)
	return nil
}

func (d *dispatcher) loadTargets(ctx context.Context, endpoints []id.ID) error {
	if len(endpoints) == 0 {
		return nil
	}
	targets, err := d.Config.GetTargets(ctx, d.Pools.Delivery, endpoints)
	if err != nil {
		return err
	}
	isLoaded := make(map[id.ID]bool, len(targets))
	for _, target := range targets {
		isLoaded[target.Endpoint.ID] = true
		settings := d.Settings.Effective(target.Tenant.Settings)
		d.scheduler.SetTarget(&scheduler.Target{
			Target: target, Settings: settings, Destination: d.Driver.Open(target, settings.RequestTimeout),
			MaxConcurrency: cmp.Or(target.Endpoint.MaxConcurrency, d.Settings.EndpointConcurrency),
		})
	}
	for _, endpoint := range endpoints {
		if !isLoaded[endpoint] {
			erased := &model.Target{Revision: queuedb.NoRevision, Endpoint: model.Endpoint{ID: endpoint, Deleted: true}}
			d.scheduler.SetTarget(&scheduler.Target{Target: erased, MaxConcurrency: 1})
		}
	}
	return nil
}

// failureReporter counts a loop's errors as fetch errors, and logs the start and the end of each series.
type failureReporter struct {
	*Options
	isFailing bool
}

func (r *failureReporter) reportResult(ctx context.Context, err error) {
	if ctx.Err() != nil {
		return
	}
	r.Telemetry.CountWorkerError(telemetry.OperationFetch, err)
	if err != nil && !r.isFailing {
		logs.Error(r.Log, "cannot claim deliveries; trying again", err)
	} else if err == nil && r.isFailing {
		r.Log.Info("claiming deliveries again")
	}
	r.isFailing = err != nil
}
