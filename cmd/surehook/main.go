// Command surehook is the Surehook server and its tools.
package main

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"

	"github.com/alecthomas/kong"

	"github.com/surehook/surehook/internal/cli"
	"github.com/surehook/surehook/internal/config"
)

type commands struct {
	Version kong.VersionFlag `env:"-" help:"Print the version."`

	Dev        devCommand        `cmd:"" group:"Run" help:"Run everything on this machine, with a private Postgres and Redis."`
	Serve      serveCommand      `cmd:"" group:"Run" help:"Run the API, the web pages and a worker."`
	API        apiCommand        `cmd:"" group:"Run" help:"Run the API and the web pages."`
	Worker     workerCommand     `cmd:"" group:"Run" help:"Run a worker."`
	Migrate    migrateCommand    `cmd:"" group:"Operate" help:"Bring the database's schema up to date. Every role also does so at start."`
	Tenant     tenantCommand     `cmd:"" group:"Operate" help:"Manage tenants and their API keys."`
	Rekey      rekeyCommand      `cmd:"" group:"Operate" help:"Re-encrypt everything under the current secret key."`
	Send       sendCommand       `cmd:"" group:"Use" help:"Send a message, or a file of them."`
	Tail       tailCommand       `cmd:"" group:"Use" help:"Watch an application's messages, or the attempts to an endpoint."`
	Replay     replayCommand     `cmd:"" group:"Use" help:"Send messages to an endpoint again."`
	Import     importCommand     `cmd:"" group:"Use" help:"Copy event types, applications, endpoints and secrets from Svix or another tenant."`
	Completion completionCommand `cmd:"" group:"Use" help:"Print the script that sets up completion in bash, zsh or fish."`
	Relay      relayCommand      `cmd:"" group:"Use" help:"Send the rows of an outbox table in your own Postgres."`
	Reconcile  reconcileCommand  `cmd:"" group:"Use" help:"Compare your own system's ids with what was accepted and delivered."`
	Listen     listenCommand     `cmd:"" group:"Receive" help:"Receive webhooks on this machine, verify them and print them."`
	Check      checkCommand      `cmd:"" group:"Receive" help:"Test that a receiver verifies and deduplicates."`
}

type outputFlags struct {
	JSON bool `env:"-" name:"json" help:"Print JSON, one object a line."`
}

func main() {
	// The first signal starts a graceful shutdown. A second one is not caught, and terminates the process.
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop)

	parser := kong.Must(&commands{}, kong.Vars{"version": "surehook " + getVersion(), "times": cli.TimeFormats},
		kong.Name("surehook"), kong.Description("Surehook delivers webhooks, and never loses one."),
		kong.DefaultEnvars("SUREHOOK"), config.SecretFiles(), kong.BindTo(ctx, (*context.Context)(nil)),
		kong.ConfigureHelp(kong.HelpOptions{Compact: true, NoExpandSubcommands: true}))
	handleCompletion(parser)
	command, err := parser.Parse(os.Args[1:])
	parser.FatalIfErrorf(err)
	if err := command.Run(); err != nil {
		// An error may contain text from a user or another server.
		parser.Errorf("%s", cli.EscapeControlChars(err.Error()))
		parser.Exit(getExitCode(err))
	}
}

const (
	exitFailure    = 1
	exitIncomplete = 2
)

func getExitCode(err error) int {
	if errors.As(err, new(incompleteError)) {
		return exitIncomplete
	}
	return exitFailure
}

// getVersion returns the tag or commit in the build information.
func getVersion() string {
	if build, ok := debug.ReadBuildInfo(); ok {
		return build.Main.Version
	}
	return "(unknown)"
}
