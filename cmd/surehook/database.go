package main

import (
	"context"
	"log/slog"
	"os"

	"github.com/surehook/surehook/internal/app"
	"github.com/surehook/surehook/internal/config"
	"github.com/surehook/surehook/internal/telemetry/logs"
)

// databaseFlags belong to the commands that work on the database directly.
type databaseFlags struct {
	config.Database `embed:""`
}

func (f *databaseFlags) withComponents(ctx context.Context, run func(*app.Components) error) error {
	settings, err := config.Defaults()
	if err != nil {
		return err
	}
	// The command prints its own results, so only warnings are logged.
	log := logs.New(os.Stderr, logs.Text, slog.LevelWarn)
	c, err := app.Open(ctx, app.Options{Database: f.Database, Settings: settings, Log: log})
	if err != nil {
		return err
	}
	defer c.Close()
	return run(c)
}

type migrateCommand struct {
	DatabaseURL string `required:"" secret:"" placeholder:"URL" help:"Postgres 14 or later, directly or through PgBouncer."`
}

func (c *migrateCommand) Run(ctx context.Context) error { return app.Migrate(ctx, c.DatabaseURL) }
