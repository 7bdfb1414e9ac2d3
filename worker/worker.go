// Package worker does the I/O of delivery, and runs long tasks. Package scheduler makes the decisions.
//
// A worker leases endpoints, and is then the only one to send to them. So an endpoint's concurrency, rate, order and
// health hold across the cluster although they are kept in one scheduler's memory.
//
//	Asynq ─▶ eventQueue ─▶ dispatcher ─▶ sender, recorder, leaseManager ─▶ eventQueue
//	                       (scheduler) ─▶ healthWriter
package worker

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"github.com/surehook/surehook/internal/config"
	"github.com/surehook/surehook/internal/delivery/payloadcache"
	"github.com/surehook/surehook/internal/destination"
	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/internal/model/clock"
	"github.com/surehook/surehook/internal/model/id"
	"github.com/surehook/surehook/internal/queue"
	"github.com/surehook/surehook/internal/service/endpoints"
	"github.com/surehook/surehook/internal/service/jobs"
	"github.com/surehook/surehook/internal/store"
	"github.com/surehook/surehook/internal/store/configdb"
	"github.com/surehook/surehook/internal/store/queuedb"
	"github.com/surehook/surehook/internal/telemetry"
	"github.com/surehook/surehook/internal/telemetry/logs"
)

const (
	queryTimeout = 5 * time.Second
	// errorDelay is how long a loop waits after a database error.
	errorDelay = 250 * time.Millisecond
	// releaseTimeout bounds the queries with which Stop ends.
	releaseTimeout = 2 * time.Second
)

// Options are the stores, clients and settings that a Worker uses.
type Options struct {
	Pools  *store.Pools
	Clock  *clock.Clock
	Config *configdb.Store
	Queue  *queuedb.Store
	Driver destination.Driver
	// PayloadCache is nil unless the process also accepts messages.
	PayloadCache *payloadcache.Cache
	Endpoints    *endpoints.Service
	Settings     config.Settings
	Log          *slog.Logger
	Telemetry    *telemetry.Telemetry
	RedisURL     string
	Producer     *queue.Producer
	Steps        jobs.Steps
}

// Worker is the running role.
type Worker struct {
	Options
	events         *eventQueue
	health         *healthWriter
	leases         *leaseManager
	dispatcher     *dispatcher
	sharedConsumer *queue.Consumer
	taskSignal     chan struct{}
	// cancelLoops also cancels the requests in flight.
	cancelLoops context.CancelFunc
	loops       sync.WaitGroup
	drained     chan struct{}
}

// Start starts a worker.
func Start(options Options) (*Worker, error) {
	w := &Worker{Options: options, events: newEventQueue(), taskSignal: make(chan struct{}, 1), drained: make(chan struct{})}
	w.health = newHealthWriter(&w.Options)
	w.leases = newLeaseManager(&w.Options, w.events, w.health)
	w.dispatcher = newDispatcher(&w.Options, w.events, w.leases, w.health)
	consumer, err := queue.Consume(w.RedisURL, id.ID{}, w, w.Log)
	if err != nil {
		return nil, err
	}
	w.sharedConsumer = consumer
	ctx, cancel := context.WithCancel(context.Background())
	w.cancelLoops = cancel

	w.loops.Go(func() {
		defer close(w.drained)
		w.leases.run(ctx)
	})
	for _, loop := range []func(context.Context){
		w.dispatcher.run, w.dispatcher.recorder.run, w.health.run, w.leases.runRenewals, w.leases.recoverLostNotifications, w.consumeOwnQueue,
	} {
		w.loops.Go(func() { loop(ctx) })
	}
	w.startTaskRunners(ctx)
	return w, nil
}

// HandleNotifications implements queue.Handler.
func (w *Worker) HandleNotifications(batch model.NotificationBatch) {
	w.events.post(func(b *eventBatch) { b.notifications = append(b.notifications, batch) })
}

// HandleTaskStarted implements queue.Handler.
func (w *Worker) HandleTaskStarted() { signal(w.taskSignal) }

// Stop finishes and records the deliveries in flight, and hands the endpoints over to other workers.
// If ctx ends first, it cancels the remaining requests, which will be sent again.
func (w *Worker) Stop(ctx context.Context) {
	w.sharedConsumer.Close()
	w.leases.startDrain()
	select {
	case <-w.drained:
	case <-ctx.Done():
	}
	w.cancelLoops()
	w.loops.Wait()

	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), releaseTimeout)
	defer cancel()
	w.health.flush(ctx)
	worker := w.leases.lease.getID()
	if worker.IsZero() {
		return // there never was a lease, and the zero id names the shared queue
	}
	if err := w.Queue.ReleaseWorkerLease(ctx, worker); err != nil {
		logs.Error(w.Log, "cannot give up the lease; it will run out by itself", err)
	}
	w.Producer.DeleteWorkerQueue(worker)
}

// signal sends to a channel of capacity 1 without blocking.
func signal(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}
