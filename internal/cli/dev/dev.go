// Package dev runs all of Surehook on one machine with no configuration, for trying it out and for development.
package dev

import (
	"context"
	"fmt"
	"net/netip"
	"os"
	"path/filepath"

	"github.com/surehook/surehook/internal/app"
	"github.com/surehook/surehook/internal/cli/local"
	"github.com/surehook/surehook/internal/config"
	"github.com/surehook/surehook/internal/queue"
	"github.com/surehook/surehook/internal/telemetry/logs"
)

// Options configures Run. Its fields are the command's flags.
type Options struct {
	DataDir         string `type:"path" placeholder:"DIR" help:"Where the data and the secret key are kept. Defaults to ~/.local/share/surehook."`
	config.Settings `embed:"" set:"log_format=text"`
}

// Run serves until ctx is canceled, or Postgres or Redis exits.
func Run(ctx context.Context, options Options) error {
	dir, err := resolveDataDir(options.DataDir)
	if err != nil {
		return err
	}
	postgres, err := local.StartPostgres(ctx, local.PostgresOptions{Dir: dir})
	if err != nil {
		return err
	}
	defer postgres.Stop()
	redis, err := local.StartRedis(ctx, local.RedisOptions{Dir: dir})
	if err != nil {
		return err
	}
	defer redis.Stop()

	saved, err := loadState(dir)
	if err != nil {
		return err
	}
	settings := options.Settings
	settings.AllowHTTP = true
	settings.AllowNetworks = append(settings.AllowNetworks, netip.MustParsePrefix("127.0.0.0/8"), netip.MustParsePrefix("::1/128"))
	log := logs.New(os.Stderr, settings.LogFormat, settings.LogLevel)
	queue.DisableRedisLogging(log)

	databaseURL := postgres.URL("postgres")
	server, err := app.Start(ctx, app.Options{
		Database: config.Database{DatabaseURL: databaseURL, SecretKey: saved.key}, Settings: settings, Log: log,
		Redis: config.Redis{RedisURL: redis.URL()}, Roles: app.Roles{API: true, Worker: true},
	})
	if err != nil {
		return err
	}
	defer server.Stop()
	if err := printBanner(ctx, server, saved, databaseURL); err != nil {
		return err
	}

	select {
	case <-ctx.Done():
		return nil
	case <-postgres.Done():
		return fmt.Errorf("the private Postgres has exited; see %s", postgres.LogPath())
	case <-redis.Done():
		return fmt.Errorf("the private Redis has exited; see %s", redis.LogPath())
	}
}

func resolveDataDir(flagValue string) (string, error) {
	if flagValue != "" {
		return flagValue, nil
	}
	home, err := os.UserHomeDir()
	if err != nil {
		return "", fmt.Errorf("choose a directory with --data-dir: %w", err)
	}
	return filepath.Join(home, ".local", "share", "surehook"), nil
}
