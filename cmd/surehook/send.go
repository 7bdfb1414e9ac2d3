package main

import (
	"context"
	"errors"
	"time"

	"github.com/surehook/surehook/internal/cli"
	"github.com/surehook/surehook/internal/cli/send"
	"github.com/surehook/surehook/sdk/client"
)

type sendCommand struct {
	clientFlags
	outputFlags
	App       string `arg:"" optional:"" help:"The application's id or uid. With --file, for the lines that name none."`
	EventType string `arg:"" optional:"" help:"The event type. With --file, for the lines that name none."`
	Payload   string `arg:"" optional:"" help:"The payload as JSON, @PATH for a file of it, or @- for standard input."`

	EventID     string    `env:"-" group:"One message" xor:"id" placeholder:"ID" help:"Your own id for the event. A repeat of it sends nothing."`
	Channel     []string  `env:"-" group:"One message" xor:"channel" placeholder:"NAME" help:"The message's channels."`
	Tag         []string  `env:"-" group:"One message" xor:"tag" placeholder:"NAME" help:"Labels to search by."`
	OrderingKey string    `env:"-" group:"One message" xor:"key" placeholder:"KEY" help:"Messages with one key arrive in order at endpoints that ask for it."`
	DeliverAt   time.Time `env:"-" group:"One message" xor:"time" placeholder:"TIME" help:"Hold the message until then, such as 2030-01-31T12:00:00Z."`

	File    string `env:"-" group:"Many messages" xor:"id,channel,tag,key,time" short:"f" predictor:"file" placeholder:"PATH" help:"JSON Lines of messages, or - for standard input. It is safe to send it again."`
	RunName string `env:"-" group:"Many messages" name:"run" placeholder:"NAME" help:"Lines without an eventId count as sent before only under the same name. By default the run is chosen from the input."`
}

func (c *sendCommand) Validate() error {
	switch {
	case c.File == "" && c.Payload == "":
		return errors.New("give an application, an event type and a payload, or --file")
	case c.File != "" && c.Payload != "":
		return errors.New("give a payload or --file, not both")
	case c.File == "" && c.RunName != "":
		return errors.New("--run is for --file; give one message an --event-id")
	default:
		return nil
	}
}

func (c *sendCommand) Run(ctx context.Context) error {
	api, err := c.newClient()
	if err != nil {
		return err
	}
	if c.File != "" {
		return send.File(ctx, api, cli.NewConsole(c.JSON), send.FileOptions{
			Path: c.File, App: c.App, EventType: c.EventType, Run: c.RunName, StateDirectory: send.GetStateDirectory(c.URL),
		})
	}
	payload, err := send.ReadPayload(c.Payload)
	if err != nil {
		return err
	}
	return send.Message(ctx, api, cli.NewConsole(c.JSON), c.App, client.MessageIn{
		EventType: c.EventType, Payload: payload, EventID: cli.Optional(c.EventID), Channels: c.Channel, Tags: c.Tag,
		OrderingKey: cli.Optional(c.OrderingKey), DeliverAt: cli.Optional(c.DeliverAt),
	})
}
