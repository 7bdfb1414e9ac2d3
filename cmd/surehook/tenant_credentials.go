package main

import (
	"context"
	"time"

	"github.com/surehook/surehook/internal/cli/tenant"

	"github.com/surehook/surehook/internal/model"
)

// credentialFlags belong to the commands that create an API key or a console link.
type credentialFlags struct {
	tenantFlags
	outputFlags
	ExpiresIn *time.Duration `env:"-" placeholder:"DURATION" help:"How long it lasts, such as 720h. By default, until it is revoked."`
}

type tenantKeyCommand struct {
	Create keyCreateCommand `cmd:"" help:"Create an API key and print it."`
	List   keyListCommand   `cmd:"" help:"List a tenant's API keys, oldest first."`
	Revoke keyRevokeCommand `cmd:"" help:"Revoke an API key."`
}

type keyCreateCommand struct {
	credentialFlags
	Name string        `arg:"" help:"The key's name, which the audit log shows."`
	Kind model.KeyKind `env:"-" enum:"full,send-only,read-only" default:"full" help:"What the key may do: ${enum}."`
}

func (c *keyCreateCommand) Run(ctx context.Context) error {
	return c.runScoped(ctx, c.JSON, func(command tenant.Command) error {
		return command.CreateKey(ctx, c.Name, c.Kind, c.ExpiresIn)
	})
}

type keyListCommand struct {
	tenantFlags
	outputFlags
}

func (c *keyListCommand) Run(ctx context.Context) error {
	return c.runScoped(ctx, c.JSON, func(command tenant.Command) error { return command.ListKeys(ctx) })
}

type keyRevokeCommand struct {
	tenantFlags
	Key string `arg:"" help:"The key's id."`
}

func (c *keyRevokeCommand) Run(ctx context.Context) error {
	return c.runScoped(ctx, false, func(command tenant.Command) error { return command.RevokeKey(ctx, c.Key) })
}

type tenantLinkCommand struct {
	Create linkCreateCommand `cmd:"" help:"Create a link that signs in to the console, and print it."`
	List   linkListCommand   `cmd:"" help:"List a tenant's console links, oldest first."`
	Revoke linkRevokeCommand `cmd:"" help:"Revoke a console link."`
}

type linkCreateCommand struct {
	credentialFlags
	Name      string     `arg:"" help:"Whose link it is, which the audit log shows."`
	Role      model.Role `env:"-" enum:"viewer,support,admin" default:"viewer" help:"What its holder may do: ${enum}."`
	PublicURL string     `env:"SUREHOOK_PUBLIC_URL,SUREHOOK_URL" default:"http://127.0.0.1:8071" placeholder:"URL" help:"Where users reach the server (default: ${default})."`
}

func (c *linkCreateCommand) Run(ctx context.Context) error {
	return c.runScoped(ctx, c.JSON, func(command tenant.Command) error {
		return command.CreateLink(ctx, c.Name, c.Role, c.ExpiresIn, c.PublicURL)
	})
}

type linkListCommand struct {
	tenantFlags
	outputFlags
}

func (c *linkListCommand) Run(ctx context.Context) error {
	return c.runScoped(ctx, c.JSON, func(command tenant.Command) error { return command.ListLinks(ctx) })
}

type linkRevokeCommand struct {
	tenantFlags
	Link string `arg:"" help:"The link's id."`
}

func (c *linkRevokeCommand) Run(ctx context.Context) error {
	return c.runScoped(ctx, false, func(command tenant.Command) error { return command.RevokeLink(ctx, c.Link) })
}
