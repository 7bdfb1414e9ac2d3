package main

import (
	"context"
	"errors"
	"os"

	"github.com/surehook/surehook/internal/cli"
	"github.com/surehook/surehook/internal/cli/reconcile"
)

type reconcileCommand struct {
	File string `arg:"" help:"The ids that your own system knows: one a line, or a CSV file with --column. - is standard input."`
	clientFlags
	reconcile.Options
	MetricsFile string `env:"SUREHOOK_RECONCILE_METRICS_FILE" placeholder:"FILE" help:"Write the counts here, as Prometheus text."`
	JSON        bool   `env:"SUREHOOK_RECONCILE_JSON" name:"json" help:"Print the report as JSON."`
}

func (c *reconcileCommand) Help() string {
	return "Exits with 0 if all agrees, 1 on a mismatch, and 2 if it could not finish."
}

// incompleteError has its own exit code, so that a script can distinguish a failed reconciliation from a mismatch.
type incompleteError struct{ error }

func (c *reconcileCommand) Run(ctx context.Context) error {
	report, err := c.compare(ctx)
	// There is a report even if resending failed.
	if report != nil {
		write := report.WriteText
		if c.JSON {
			write = report.WriteJSON
		}
		if c.MetricsFile != "" {
			err = errors.Join(err, report.WriteMetrics(c.MetricsFile))
		}
		err = errors.Join(err, write(os.Stdout))
	}
	if err != nil {
		return incompleteError{err}
	}
	if report.CountMismatches() > 0 {
		return errors.New("the file and Surehook disagree")
	}
	return nil
}

func (c *reconcileCommand) compare(ctx context.Context) (*reconcile.Report, error) {
	api, err := c.newClient()
	if err != nil {
		return nil, err
	}
	file, err := cli.OpenTextFile(c.File)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	c.API = api
	return reconcile.Run(ctx, c.Options, file)
}
