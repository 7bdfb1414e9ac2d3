// Package importer implements `surehook import`: it copies a tenant's configuration from a source server, Svix or
// Surehook, to a target. It only reads from the source, and is idempotent.
package importer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"net/url"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/surehook/surehook/sdk/client"
)

const applicationConcurrency = 4

// Options configures Run. Its fields are the command's flags.
type Options struct {
	Apps      []string `env:"-" name:"app" placeholder:"APP" help:"Only these applications, by their id or uid at the source."`
	DryRun    bool     `env:"-" help:"Report what would change, and change nothing."`
	Standby   bool     `env:"-" help:"Keep the endpoints disabled, so that nothing is delivered from here until an import without this flag."`
	Overwrite bool     `env:"-" help:"Also change applications that are already in use here."`
	Ignore    []string `env:"-" placeholder:"NAME" help:"Import without this unsupported field or route of the source, as a reported problem names it."`
}

type importer struct {
	Options
	source source
	target *client.Client
	// archived marks the source's archived event types, to which endpoints cannot subscribe.
	archived map[string]bool

	reportMu sync.Mutex
	report   func(Entry) error
}

// Run copies from one server to another, and calls report for each resource, never concurrently. It reports a rejected
// resource and continues. Any other error ends the import.
func Run(ctx context.Context, from, to *client.Client, options Options, report func(Entry) error) error {
	im := &importer{Options: options, source: source{api: from}, target: to, archived: map[string]bool{}, report: report}
	for _, step := range []func(context.Context) error{
		im.checkServers, im.copySettings, im.copyEventTypes, im.copyApplications, im.reportUncopied,
	} {
		if err := step(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (im *importer) checkServers(ctx context.Context) error {
	original, err := readSource[client.ApplicationList](ctx, im.source, url.Values{"limit": {"1"}}, "app")
	if err != nil {
		return err
	}
	existing, err := im.target.ListApplications(ctx, &client.ListApplicationsParams{Limit: new(1)})
	if err != nil {
		return fmt.Errorf("the destination: %w", err)
	}
	if len(original.Data) > 0 && len(existing.Data) > 0 && original.Data[0].ID == existing.Data[0].ID {
		return errors.New("the source and the destination are the same tenant")
	}
	return nil
}

func (im *importer) copyApplications(ctx context.Context) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(applicationConcurrency)
	for app, err := range im.listApplications(ctx) {
		group.Go(func() error {
			if err != nil {
				return err
			}
			return im.copyApplication(ctx, app)
		})
		if err != nil || ctx.Err() != nil {
			break
		}
	}
	return group.Wait()
}

func (im *importer) listApplications(ctx context.Context) iter.Seq2[record[client.ApplicationOut], error] {
	if len(im.Apps) == 0 {
		return listSource[record[client.ApplicationOut]](ctx, im.source, nil, "app")
	}
	return func(yield func(record[client.ApplicationOut], error) bool) {
		done := map[string]bool{}
		for _, name := range im.Apps {
			app, err := readSource[record[client.ApplicationOut]](ctx, im.source, nil, "app", name)
			if !done[app.value.ID] && !yield(app, err) {
				return
			}
			done[app.value.ID] = true
		}
	}
}

// reportUncopied reports the tenant's operational endpoints and sources, which are not copied.
func (im *importer) reportUncopied(ctx context.Context) error {
	if len(im.Apps) > 0 {
		return nil
	}
	return errors.Join(
		im.reportSkipped(ctx, Entry{
			Kind: "operational endpoint", Notes: []string{"it would receive events from both servers; create it here when you are ready"},
		}, "operational-webhook", "endpoint"),
		im.reportSkipped(ctx, Entry{
			Kind: "source", Notes: []string{"its secret cannot be read and its URL changes; create it here"},
		}, ingestSources),
	)
}

// reportSkipped emits a copy of template for each item of the list at path. If the source denies access to the list,
// it emits one copy named "*".
func (im *importer) reportSkipped(ctx context.Context, template Entry, path ...string) error {
	template.Action = Skipped
	for item, err := range listSource[identifiers](ctx, im.source, nil, path...) {
		entry := template
		entry.Name = cmp.Or(item.UID, item.ID)
		entry.SourceID = item.ID
		switch {
		case isUnsupportedRoute(err):
			return nil
		case isDenied(err):
			entry.Name = "*"
			if reason := []string{fmt.Sprintf("the list is unreadable: %v", err)}; len(entry.Problems) > 0 {
				entry.Problems = append(reason, entry.Problems...)
			} else {
				entry.Notes = reason
			}
			return im.emit(entry)
		case err != nil:
			return err
		}
		if err := im.emit(entry); err != nil {
			return err
		}
	}
	return nil
}
