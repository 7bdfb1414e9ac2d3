package main

import (
	"context"
	"os"

	"github.com/surehook/surehook/internal/cli/check"
)

type checkCommand struct {
	check.Options
	JSON bool `env:"SUREHOOK_CHECK_JSON" name:"json" help:"Print the report as JSON."`
}

func (c *checkCommand) Run(ctx context.Context) error {
	return check.Print(ctx, c.Options, os.Stdout, c.JSON)
}
