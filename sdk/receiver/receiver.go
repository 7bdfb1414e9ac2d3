// Package receiver receives Standard Webhooks and acts on each event once.
//
// A [Receiver] is an http.Handler that verifies a delivery, stores it in
// Postgres under a unique key, and only then responds with 2xx. [Receiver.Run] passes
// each stored event to a [Handler], inside the transaction that marks the event
// done. What the handler writes in that transaction therefore commits once,
// however often the event arrives, however many processes run and wherever one
// of them crashes. A call to another system may repeat, and
// [Event.IdempotencyKey] lets that system drop the duplicate.
//
// The queue is River (riverqueue.com), in a schema of the receiver's own.
package receiver

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"
	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
)

const (
	pollInterval    = 100 * time.Millisecond
	shutdownTimeout = 10 * time.Second
)

// Receiver stores deliveries and runs a handler for each. It is safe for
// concurrent use, and any number of processes may share one database and schema.
type Receiver struct {
	config    Config
	pool      *pgxpool.Pool
	verifiers []*standardwebhooks.Webhook
	// queue only inserts jobs. River sends one NOTIFY per FetchCooldown, and with the workers' short cooldown these would
	// serialize commits.
	queue *river.Client[pgx.Tx]
	// largeBodySlots is a semaphore for the requests whose body exceeds smallBodyBytes.
	largeBodySlots chan struct{}
}

// New returns a receiver that keeps its events in pool's database, and creates
// or upgrades its tables there.
func New(ctx context.Context, pool *pgxpool.Pool, config Config) (*Receiver, error) {
	config, err := config.applyDefaults(int(pool.Config().MaxConns))
	if err != nil {
		return nil, fmt.Errorf("receiver: %w", err)
	}
	r := &Receiver{config: config, pool: pool, largeBodySlots: make(chan struct{}, maxLargeBodies)}
	for i, secret := range config.Secrets {
		// The library needs the base64 padding that a pasted secret often lacks.
		key := strings.TrimPrefix(strings.TrimSpace(secret), "whsec_")
		verifier, err := standardwebhooks.NewWebhook(key + strings.Repeat("=", -len(key)&3))
		if err != nil {
			return nil, fmt.Errorf("receiver: Secrets[%d] is not whsec_ followed by base64", i)
		}
		r.verifiers = append(r.verifiers, verifier)
	}
	r.queue, err = river.NewClient(riverpgxv5.New(pool), &river.Config{
		Schema:      config.Schema,
		Logger:      config.Logger,
		MaxAttempts: config.MaxAttempts,
	})
	if err != nil {
		return nil, fmt.Errorf("receiver: %w", err)
	}
	if err := r.migrate(ctx); err != nil {
		return nil, fmt.Errorf("receiver: prepare schema %s: %w", config.Schema, err)
	}
	return r, nil
}

// Run passes stored events to handler until ctx ends. It then gives running
// handlers ten seconds to finish before it cancels them, and returns nil.
// It returns an error only if it cannot start: it retries through later outages.
//
// Deliveries are stored whether or not Run is running, so it may have a process
// of its own.
func (r *Receiver) Run(ctx context.Context, handler Handler) error {
	workers := river.NewWorkers()
	river.AddWorker(workers, &worker{receiver: r, handler: handler})
	client, err := river.NewClient(riverpgxv5.New(r.pool), &river.Config{
		Schema:          r.config.Schema,
		Logger:          r.config.Logger,
		Workers:         workers,
		Queues:          map[string]river.QueueConfig{river.QueueDefault: {MaxWorkers: r.config.Workers}},
		JobTimeout:      r.config.Timeout,
		SoftStopTimeout: shutdownTimeout,

		// Unlike LISTEN, polling works through PgBouncer.
		PollOnly:          true,
		FetchPollInterval: pollInterval,
		FetchCooldown:     river.FetchCooldownMin,

		// The events table records completion. Cancelled and discarded jobs are the dead letters.
		CompletedJobRetentionPeriod: time.Minute,
		CancelledJobRetentionPeriod: -1,
		DiscardedJobRetentionPeriod: -1,
	})
	if err == nil {
		err = client.Start(ctx)
	}
	if err != nil {
		if ctx.Err() != nil {
			return nil
		}
		return fmt.Errorf("receiver: start: %w", err)
	}

	rescuer := &rescuer{receiver: r}
	var periodicJobs sync.WaitGroup
	periodicJobs.Go(func() { r.runPeriodically(ctx, rescueInterval, "resume interrupted events", rescuer.rescueJobs) })
	periodicJobs.Go(func() { r.runPeriodically(ctx, purgeInterval, "delete expired keys", r.deleteExpiredEvents) })
	periodicJobs.Wait()
	<-client.Stopped()
	return nil
}

// runPeriodically runs job immediately and then interval after each run, until ctx ends.
func (r *Receiver) runPeriodically(ctx context.Context, interval time.Duration, description string, job func(context.Context) error) {
	for {
		if err := job(ctx); err != nil && ctx.Err() == nil {
			r.config.Logger.ErrorContext(ctx, "receiver: could not "+description, "error", err)
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(interval):
		}
	}
}
