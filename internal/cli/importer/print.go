package importer

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/surehook/surehook/internal/cli"
	"github.com/surehook/surehook/sdk/client"
)

// Print calls Run and prints its report. It returns an error if any entry has a problem.
func Print(ctx context.Context, from, to *client.Client, console *cli.Console, options Options) error {
	counts, entryCount, problemCount := map[Action]int{}, int64(0), 0
	stop := console.StartProgress(cli.UnknownTotal, "items")
	err := Run(ctx, from, to, options, func(entry Entry) error {
		entryCount++
		defer console.SetProgress(entryCount)
		counts[entry.Action]++
		if len(entry.Problems) > 0 {
			problemCount++
		}
		details := slices.Concat(entry.Problems, entry.Notes)
		if entry.Action == Unchanged && len(details) == 0 {
			return cli.Print(console, entry)
		}
		if len(entry.Problems) > 0 {
			details[0] = "PROBLEM: " + details[0]
		}
		if len(entry.Changed) > 0 {
			details = slices.Insert(details, 0, "changed fields: "+strings.Join(entry.Changed, ", "))
		}
		return cli.Print(console, entry, fmt.Sprintf("%-9s", entry.Action), entry.Kind+" "+path.Join(entry.App, entry.Name), strings.Join(details, "; "))
	})
	stop()
	console.Notef("%d created, %d updated, %d unchanged, %d skipped, %d failed.",
		counts[Created], counts[Updated], counts[Unchanged], counts[Skipped], counts[Failed])
	if options.DryRun {
		console.Notef("This was a dry run: nothing was changed.")
	}
	switch {
	case err != nil:
		return fmt.Errorf("%w; it is safe to import again", err)
	case problemCount > 0:
		return fmt.Errorf("%d items were not copied completely", problemCount)
	default:
		return nil
	}
}
