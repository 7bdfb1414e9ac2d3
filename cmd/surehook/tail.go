package main

import (
	"context"
	"errors"

	"github.com/surehook/surehook/internal/cli"
	"github.com/surehook/surehook/internal/cli/tail"
)

// messageFilterFlags select the messages that a command applies to.
type messageFilterFlags struct {
	EventType []string `env:"-" placeholder:"NAME" help:"Only messages of these types."`
	Channel   string   `env:"-" placeholder:"NAME" help:"Only messages with this channel."`
	Tag       string   `env:"-" placeholder:"NAME" help:"Only messages with this tag."`
}

type tailCommand struct {
	clientFlags
	outputFlags
	messageFilterFlags
	App      string       `arg:"" help:"The application's id or uid."`
	Endpoint string       `arg:"" optional:"" help:"An endpoint's id or uid, to see the attempts to it in place of the messages."`
	Failed   bool         `env:"-" help:"Only attempts that failed."`
	Content  bool         `env:"-" help:"Show each message's payload, or each attempt's response."`
	Last     int          `env:"-" short:"n" default:"10" help:"Begin with this many of the latest."`
	Since    cli.TimeFlag `env:"-" placeholder:"TIME" help:"Begin here instead: ${times}."`
	Follow   bool         `env:"-" default:"true" negatable:"" help:"Wait for more, which is the default."`
}

func (c *tailCommand) Validate() error {
	switch {
	case c.Last < 1:
		return errors.New("--last must be at least 1; --since 0s shows only what is new")
	case c.Failed && c.Endpoint == "":
		return errors.New("--failed is for attempts, so name an endpoint")
	default:
		return nil
	}
}

func (c *tailCommand) Run(ctx context.Context) error {
	api, err := c.newClient()
	if err != nil {
		return err
	}
	return tail.Command{
		App: c.App, Endpoint: c.Endpoint, EventTypes: c.EventType, Channel: c.Channel, Tag: c.Tag, Failed: c.Failed,
		Content: c.Content, Since: c.Since.Time, Last: c.Last, Follow: c.Follow,
	}.Run(ctx, api, cli.NewConsole(c.JSON))
}
