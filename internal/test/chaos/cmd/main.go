// Command cmd tests Surehook under faults. Start it with make chaos.
package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"github.com/alecthomas/kong"

	"github.com/surehook/surehook/internal/test/chaos"
)

func main() {
	var options chaos.Options
	command := kong.Parse(&options, kong.Name("chaos"), kong.Description("Checks that Surehook loses nothing while its parts fail."))
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	report, err := chaos.Run(ctx, options, os.Stderr)
	command.FatalIfErrorf(err)
	report.Print(os.Stdout)
	command.FatalIfErrorf(report.Err())
}
