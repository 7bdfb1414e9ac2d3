package main

import (
	"context"

	"github.com/surehook/surehook/internal/cli/dev"
)

type devCommand struct{ dev.Options }

func (c *devCommand) Run(ctx context.Context) error { return dev.Run(ctx, c.Options) }
