package main

import (
	"context"

	"github.com/surehook/surehook/internal/cli"
	"github.com/surehook/surehook/internal/cli/replay"
	"github.com/surehook/surehook/sdk/client"
)

type replayCommand struct {
	Resend  resendCommand     `cmd:"" help:"Make one more attempt for each of the given messages."`
	Recover recoverCommand    `cmd:"" help:"Send what failed and never succeeded."`
	Missing missingCommand    `cmd:"" help:"Send what matches the endpoint and was never sent there."`
	Bulk    bulkReplayCommand `cmd:"" help:"Send the deliveries that match again, those that succeeded too."`
}

type replayTargetFlags struct {
	clientFlags
	outputFlags
	App      string `arg:"" help:"The application's id or uid."`
	Endpoint string `arg:"" help:"The endpoint's id or uid."`
	DryRun   bool   `env:"-" help:"Count what would be sent, and send nothing."`
}

func (t *replayTargetFlags) runReplay(wait bool, run func(replay.Command) error) error {
	api, err := t.newClient()
	if err != nil {
		return err
	}
	return run(replay.Command{API: api, Console: cli.NewConsole(t.JSON), App: t.App, Endpoint: t.Endpoint, DryRun: t.DryRun, Wait: wait})
}

type resendCommand struct {
	replayTargetFlags
	Messages []string `arg:"" name:"message" help:"The messages' ids or eventIds."`
}

func (c *resendCommand) Run(ctx context.Context) error {
	return c.runReplay(false, func(r replay.Command) error { return r.Resend(ctx, c.Messages) })
}

type replayPeriodFlags struct {
	replayTargetFlags
	Since cli.TimeFlag `env:"-" required:"" placeholder:"TIME" help:"Messages accepted from then on: ${times}."`
	Until cli.TimeFlag `env:"-" placeholder:"TIME" help:"Messages accepted before then (default: now)."`
	Wait  bool         `env:"-" default:"true" negatable:"" help:"Wait until all are queued, which is the default."`
}

func (p *replayPeriodFlags) getPeriod() client.ReplayIn {
	return client.ReplayIn{Since: p.Since.Time, Until: cli.Optional(p.Until.Time)}
}

type recoverCommand struct{ replayPeriodFlags }

func (c *recoverCommand) Run(ctx context.Context) error {
	return c.runReplay(c.Wait, func(r replay.Command) error { return r.Recover(ctx, c.getPeriod()) })
}

type missingCommand struct{ replayPeriodFlags }

func (c *missingCommand) Run(ctx context.Context) error {
	return c.runReplay(c.Wait, func(r replay.Command) error { return r.SendMissing(ctx, c.getPeriod()) })
}

type bulkReplayCommand struct {
	replayPeriodFlags
	messageFilterFlags
	Status          string `env:"-" enum:"any,success,pending,fail,sending" default:"any" help:"Only deliveries with this status: ${enum}."`
	StatusCodeClass *int   `env:"-" placeholder:"CLASS" help:"Only deliveries whose latest response was of this class: 100 to 500, or 0 for no response."`
}

func (c *bulkReplayCommand) Run(ctx context.Context) error {
	return c.runReplay(c.Wait, func(r replay.Command) error {
		return r.ResendMatching(ctx, client.BulkReplayIn{
			Since: c.Since.Time, Until: cli.Optional(c.Until.Time), EventTypes: c.EventType, Channel: cli.Optional(c.Channel),
			Tag: cli.Optional(c.Tag), Status: cli.ParseStatus(c.Status), StatusCodeClass: c.StatusCodeClass,
		})
	})
}
