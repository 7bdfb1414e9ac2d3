// Command large runs Surehook's long benchmark. Start it with make bench-large.
package main

import (
	"context"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/alecthomas/kong"

	"github.com/surehook/surehook/internal/test/bench"
)

func main() {
	var options bench.LargeOptions
	command := kong.Parse(&options,
		kong.Name("bench-large"),
		kong.Description("Measures one Surehook as its database grows, and under long loads."),
		kong.Vars{"phases": strings.Join(bench.ListPhaseNames(), ", "), "timeout": "1h"},
	)
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	command.FatalIfErrorf(bench.RunLarge(ctx, options, os.Stdout, os.Stderr))
}
