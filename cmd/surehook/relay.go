package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"time"

	"github.com/surehook/surehook/internal/cli/relay"
	"github.com/surehook/surehook/internal/telemetry/logs"
	"github.com/surehook/surehook/sdk/client"
	"github.com/surehook/surehook/sdk/outbox"
)

// relayCommand's variables differ from the server's, so that a relay on the same host uses neither its database nor its
// port.
type relayCommand struct {
	clientFlags
	OutboxURL   string        `env:"SUREHOOK_OUTBOX_URL" name:"outbox-url" secret:"" placeholder:"URL" help:"Your own Postgres, which holds the outbox, directly or through PgBouncer."`
	Table       outbox.Table  `env:"SUREHOOK_OUTBOX_TABLE" default:"surehook_outbox" placeholder:"[SCHEMA.]NAME" help:"The outbox table (default: ${default})."`
	PrintSchema bool          `env:"-" help:"Only print the SQL that creates the outbox, for your own migrations."`
	CreateTable bool          `env:"SUREHOOK_RELAY_CREATE_TABLE" help:"Create the outbox if it is missing."`
	Poll        time.Duration `env:"SUREHOOK_RELAY_POLL" default:"100ms" help:"The maximum interval between polls of an empty outbox."`
	Lease       time.Duration `env:"SUREHOOK_RELAY_LEASE" default:"5s" help:"How long other relays wait for this one if it dies or freezes."`
	Listen      string        `env:"SUREHOOK_RELAY_LISTEN" placeholder:"ADDR" help:"Serve /metrics, /healthz and /readyz here. By default no port is opened."`
}

func (c *relayCommand) Run(ctx context.Context) error {
	if c.PrintSchema {
		_, err := fmt.Print(c.Table.Schema())
		return err
	}
	if c.OutboxURL == "" {
		return errors.New("no database: set SUREHOOK_OUTBOX_URL or pass --outbox-url")
	}
	api, err := c.newClient(client.WithRetries(0, 0))
	if err != nil {
		return err
	}
	return relay.Run(ctx, relay.Options{
		DatabaseURL: c.OutboxURL, Table: c.Table, CreateTable: c.CreateTable, API: api,
		Poll: c.Poll, Lease: c.Lease, Listen: c.Listen, Log: logs.New(os.Stderr, logs.JSON, slog.LevelInfo),
	})
}
