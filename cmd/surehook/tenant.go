package main

import (
	"context"
	"os"

	"github.com/surehook/surehook/internal/cli/tenant"

	"github.com/surehook/surehook/internal/app"
	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/internal/model/access"
	"github.com/surehook/surehook/internal/service/tenants"
)

// tenantCommand works on the database, so it needs no running server. Per-call flags have no environment variable.
type tenantCommand struct {
	Create  tenantCreateCommand  `cmd:"" help:"Create a tenant and print its first API key."`
	List    tenantListCommand    `cmd:"" help:"List the tenants, oldest first."`
	Suspend tenantSuspendCommand `cmd:"" help:"Reject a tenant's requests and pause its deliveries."`
	Resume  tenantResumeCommand  `cmd:"" help:"End a suspension."`
	Limit   tenantLimitCommand   `cmd:"" help:"Change a tenant's limits. 0 removes one."`
	Delete  tenantDeleteCommand  `cmd:"" help:"Delete a tenant and erase its data."`
	Key     tenantKeyCommand     `cmd:"" help:"Manage a tenant's API keys."`
	Link    tenantLinkCommand    `cmd:"" help:"Manage the links that sign in to a tenant's console."`
}

func (f *databaseFlags) runTenantCommand(ctx context.Context, asJSON bool, run func(tenant.Command) error) error {
	return f.withComponents(ctx, func(components *app.Components) error {
		return run(tenant.Command{Service: components.Services.Tenants, Operator: access.Operator(), Out: os.Stdout, JSON: asJSON})
	})
}

// tenantFlags belong to the commands that act on an existing tenant.
type tenantFlags struct {
	databaseFlags
	Tenant string `arg:"" help:"The tenant's id."`
}

func (f *tenantFlags) runScoped(ctx context.Context, asJSON bool, run func(tenant.Command) error) error {
	return f.runTenantCommand(ctx, asJSON, func(command tenant.Command) (err error) {
		command.Operator, err = command.Service.ScopeToTenant(ctx, command.Operator, f.Tenant)
		if err != nil {
			return err
		}
		return run(command)
	})
}

type tenantUpdateFlags struct {
	tenantFlags
	outputFlags
}

func (f *tenantUpdateFlags) setSuspended(ctx context.Context, suspended bool) error {
	return f.runScoped(ctx, f.JSON, func(command tenant.Command) error {
		return command.Update(ctx, func(fields *tenants.OperatorFields) { fields.Suspended = suspended })
	})
}

type tenantCreateCommand struct {
	databaseFlags
	outputFlags
	Name        string            `arg:"" help:"The tenant's name."`
	Environment model.Environment `env:"-" enum:"production,staging" default:"production" help:"Label on the tenant's pages: ${enum}."`
}

func (c *tenantCreateCommand) Run(ctx context.Context) error {
	return c.runTenantCommand(ctx, c.JSON, func(command tenant.Command) error {
		return command.Create(ctx, model.Tenant{Name: c.Name, Environment: c.Environment})
	})
}

type tenantListCommand struct {
	databaseFlags
	outputFlags
}

func (c *tenantListCommand) Run(ctx context.Context) error {
	return c.runTenantCommand(ctx, c.JSON, func(command tenant.Command) error { return command.List(ctx) })
}

type tenantSuspendCommand struct{ tenantUpdateFlags }

func (c *tenantSuspendCommand) Run(ctx context.Context) error {
	return c.setSuspended(ctx, true)
}

type tenantResumeCommand struct{ tenantUpdateFlags }

func (c *tenantResumeCommand) Run(ctx context.Context) error {
	return c.setSuspended(ctx, false)
}

type tenantLimitCommand struct {
	tenantUpdateFlags
	RequestsPerSecond *int   `env:"-" placeholder:"N" help:"API requests a second, across all API processes."`
	MaxEndpoints      *int   `env:"-" placeholder:"N" help:"Endpoints in all applications together."`
	MaxBacklog        *int64 `env:"-" placeholder:"N" help:"Pending deliveries, beyond which messages are rejected."`
}

func (c *tenantLimitCommand) Run(ctx context.Context) error {
	return c.runScoped(ctx, c.JSON, func(command tenant.Command) error {
		return command.SetLimits(ctx, c.RequestsPerSecond, c.MaxEndpoints, c.MaxBacklog)
	})
}

type tenantDeleteCommand struct {
	tenantFlags
	Yes bool `env:"-" help:"Confirm it. A deletion cannot be undone."`
}

func (c *tenantDeleteCommand) Run(ctx context.Context) error {
	return c.runScoped(ctx, false, func(command tenant.Command) error { return command.Delete(ctx, c.Yes) })
}
