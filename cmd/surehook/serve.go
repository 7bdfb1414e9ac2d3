package main

import (
	"context"
	"os"

	"github.com/surehook/surehook/internal/app"
	"github.com/surehook/surehook/internal/app/heap"
	"github.com/surehook/surehook/internal/config"
	"github.com/surehook/surehook/internal/queue"
	"github.com/surehook/surehook/internal/telemetry/logs"
)

type serverFlags struct {
	config.Database `embed:""`
	config.Redis    `embed:""`
	config.Settings `embed:""`
}

type serveCommand struct{ serverFlags }

func (c *serveCommand) Run(ctx context.Context) error {
	return c.run(ctx, app.Roles{API: true, Worker: true})
}

type apiCommand struct{ serverFlags }

func (c *apiCommand) Run(ctx context.Context) error { return c.run(ctx, app.Roles{API: true}) }

type workerCommand struct{ serverFlags }

func (c *workerCommand) Run(ctx context.Context) error { return c.run(ctx, app.Roles{Worker: true}) }

func (f *serverFlags) run(ctx context.Context, roles app.Roles) error {
	log := logs.New(os.Stderr, f.LogFormat, f.LogLevel)
	queue.DisableRedisLogging(log)
	go heap.TuneGC(ctx)
	server, err := app.Start(ctx, app.Options{
		Database: f.Database, Settings: f.Settings, Log: log, Redis: f.Redis, Roles: roles,
	})
	if err != nil {
		return err
	}
	log.Info("started", "url", server.URL, "api", roles.API, "worker", roles.Worker)
	<-ctx.Done()
	log.Info("stopping")
	server.Stop()
	return nil
}
