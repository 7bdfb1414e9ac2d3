package main

import (
	"context"
	"time"

	"github.com/surehook/surehook/internal/cli"
	"github.com/surehook/surehook/internal/cli/importer"
	"github.com/surehook/surehook/sdk/client"
)

type importCommand struct {
	clientFlags
	outputFlags
	From    string `env:"SUREHOOK_IMPORT_FROM" required:"" placeholder:"URL" help:"The server to copy from: Svix, or another Surehook."`
	FromKey string `env:"SUREHOOK_IMPORT_FROM_KEY" required:"" secret:"" placeholder:"KEY" help:"An API key there that may read secrets."`
	importer.Options
}

func (c *importCommand) Run(ctx context.Context) error {
	to, err := c.newClient()
	if err != nil {
		return err
	}
	// A hosted source is rate-limited, so retry for longer than usual.
	const sourceRetries, sourceRetryDelay = 7, 250 * time.Millisecond
	from, err := client.New(c.From, c.FromKey, client.WithRetries(sourceRetries, sourceRetryDelay))
	if err != nil {
		return err
	}
	return importer.Print(ctx, from, to, cli.NewConsole(c.JSON), c.Options)
}
