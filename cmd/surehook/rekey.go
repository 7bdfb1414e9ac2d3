package main

import (
	"context"
	"os"

	"github.com/surehook/surehook/internal/app"
	"github.com/surehook/surehook/internal/cli/rekey"
)

type rekeyCommand struct {
	databaseFlags
}

func (c *rekeyCommand) Help() string {
	return `To rotate the secret key with no downtime, finish each step on every process before the next:

  1. Add the new key to SUREHOOK_OTHER_SECRET_KEYS.
  2. Swap the two: the new key in SUREHOOK_SECRET_KEY, the old in SUREHOOK_OTHER_SECRET_KEYS.
  3. Run this command once, with the settings of step 2.
  4. Remove the old key.`
}

func (c *rekeyCommand) Run(ctx context.Context) error {
	return c.withComponents(ctx, func(components *app.Components) error {
		return rekey.Print(ctx, components, os.Stdout)
	})
}
