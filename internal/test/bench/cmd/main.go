// Command cmd runs Surehook's benchmark. Start it with make bench.
package main

import (
	"context"
	"log"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/alecthomas/kong"

	"github.com/surehook/surehook/internal/test/bench"
)

func main() {
	if len(os.Args) == 4 && os.Args[1] == bench.BaselineCommand {
		log.Fatal(bench.ServeBaseline(os.Args[2], os.Args[3]))
	}
	var options bench.Options
	command := kong.Parse(&options,
		kong.Name("bench"),
		kong.Description("Measures Surehook's deliveries against a baseline relay that stores nothing."),
		kong.Vars{"scenarios": strings.Join(bench.ListScenarioNames(), ", ")},
	)
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	command.FatalIfErrorf(bench.Run(ctx, options, os.Stdout, os.Stderr))
}
