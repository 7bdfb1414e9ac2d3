package app

import (
	"context"
	"fmt"
	"log/slog"
	"time"

	"github.com/surehook/surehook/internal/config"
	"github.com/surehook/surehook/internal/delivery/payloadcache"
	"github.com/surehook/surehook/internal/destination"
	"github.com/surehook/surehook/internal/destination/webhook"
	"github.com/surehook/surehook/internal/model/clock"
	"github.com/surehook/surehook/internal/service"
	"github.com/surehook/surehook/internal/service/auth"
	"github.com/surehook/surehook/internal/service/email"
	"github.com/surehook/surehook/internal/store"
	"github.com/surehook/surehook/internal/store/configdb"
	"github.com/surehook/surehook/internal/store/counters"
	"github.com/surehook/surehook/internal/store/historydb"
	"github.com/surehook/surehook/internal/store/keyring"
	"github.com/surehook/surehook/internal/store/queuedb"
	"github.com/surehook/surehook/internal/telemetry"
	"github.com/surehook/surehook/migrations"
)

const clockSyncTimeout = 5 * time.Second

// Components are the stores, clients and use cases of one process. Only the composition root, commands and tests use
// the whole set; every constructor takes the parts that it needs.
type Components struct {
	Pools    *store.Pools
	Clock    *clock.Clock
	Keys     *keyring.Keyring
	Config   *configdb.Store
	Queue    *queuedb.Store
	Services *service.Services

	history      *historydb.Store
	counters     *counters.Aggregator
	egress       *webhook.Client
	payloadCache *payloadcache.Cache
	email        *email.Service
	settings     *config.Settings
	log          *slog.Logger
	telemetry    *telemetry.Telemetry
}

// Open connects to Postgres, migrates the schema and checks the secret keys, without starting a role or using Redis.
// Workers find the work that its use cases create by polling.
func Open(ctx context.Context, options Options) (*Components, error) {
	return openComponents(ctx, options, nil, nil)
}

func openComponents(ctx context.Context, options Options, notifier queuedb.Notifier, rateLimiter auth.SharedRateLimiter) (*Components, error) {
	settings := &options.Settings
	if err := settings.Check(); err != nil {
		return nil, err
	}
	keys, err := keyring.New(options.Database.SecretKey, options.Database.OtherSecretKeys...)
	if err != nil {
		return nil, err
	}
	if options.LocalClock == nil {
		options.LocalClock = time.Now
	}
	databaseClock := clock.New(options.LocalClock)
	outbound := destination.Options{
		Now: databaseClock.Now, Policy: settings.EgressPolicy(), Resolver: options.Resolver, RootCAs: options.RootCAs,
		MaxSockets: options.maxOutboundSockets,
	}
	if settings.EgressProxy != "" {
		outbound.Proxy, err = destination.ParseProxy(settings.EgressProxy)
		if err != nil {
			return nil, fmt.Errorf("--egress-proxy: %w", err)
		}
	}
	instruments, err := telemetry.New(ctx, options.Log)
	if err != nil {
		return nil, err
	}
	pools, err := store.Open(ctx, options.Database.DatabaseURL, settings.DatabaseConnections)
	if err != nil {
		instruments.Close()
		return nil, err
	}
	c := &Components{
		Pools: pools, Clock: databaseClock, Keys: keys, Config: configdb.New(databaseClock, keys),
		Queue: queuedb.New(pools, databaseClock, notifier), history: historydb.New(databaseClock), counters: counters.NewAggregator(pools.Accept),
		egress: webhook.NewClient(destination.NewDialer(outbound)), settings: settings, log: options.Log, telemetry: instruments,
	}
	if options.Roles.API && options.Roles.Worker {
		c.payloadCache = &payloadcache.Cache{}
	}
	c.email = email.New(email.Dependencies{Clock: c.Clock, Config: c.Config, Queue: c.Queue, Settings: settings, Log: c.log})
	c.Services = c.newServices(rateLimiter)
	if err := c.prepareDatabase(ctx); err != nil {
		c.Close()
		return nil, err
	}
	return c, nil
}

func (c *Components) prepareDatabase(ctx context.Context) error {
	if err := c.Pools.Migrate(ctx, migrations.Files); err != nil {
		return err
	}
	if err := c.syncClock(ctx); err != nil {
		return err
	}
	return c.Config.RegisterKeys(ctx, c.Pools.Requests)
}

func (c *Components) syncClock(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, clockSyncTimeout)
	defer cancel()
	return c.Pools.SyncClock(ctx, c.Clock)
}

func (c *Components) createPartitions(ctx context.Context) error {
	return c.history.CreatePartitions(ctx, c.Pools.Requests, c.settings.RetentionDays)
}

// Close closes all connections.
func (c *Components) Close() {
	c.egress.Close()
	c.Pools.Close()
	c.telemetry.Close()
}

// Migrate updates a database's schema. It needs no secret key.
func Migrate(ctx context.Context, databaseURL string) error {
	pools, err := store.Open(ctx, databaseURL, 1)
	if err != nil {
		return err
	}
	defer pools.Close()
	return pools.Migrate(ctx, migrations.Files)
}
