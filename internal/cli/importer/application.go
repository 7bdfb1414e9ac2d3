package importer

import (
	"cmp"
	"context"
	"maps"
	"net/http"
	"slices"

	"github.com/surehook/surehook/sdk/client"
)

// targetApplication is an application's state on the target server.
type targetApplication struct {
	uid string
	// app is nil if the application does not exist yet.
	app *client.ApplicationOut
	// endpoints is keyed by uid, or by id for those without one.
	endpoints map[string]*client.EndpointOut
}

func buildApplicationRequest(app client.ApplicationOut) client.ApplicationIn {
	return client.ApplicationIn{
		Name: app.Name, UID: new(getTargetUID(app.ID, app.UID)), Metadata: nilIfEmpty(app.Metadata),
		ThrottleRate: firstPositive(app.ThrottleRate, app.RateLimit), ContactEmails: firstNonEmpty(app.ContactEmails),
	}
}

func (im *importer) copyApplication(ctx context.Context, app record[client.ApplicationOut]) error {
	original := app.value
	entry := Entry{Kind: "application", Name: getTargetUID(original.ID, original.UID), SourceID: original.ID}
	existing, err := im.readTargetApplication(ctx, entry.Name)
	if err == nil {
		err = im.writeApplication(ctx, &entry, original, existing)
	}
	if entry.Action != Skipped {
		im.reportUnknownFields(&entry, "application", app.unknownFields)
	}
	if fatalErr := im.finishEntry(entry, err); fatalErr != nil || err != nil || entry.Action == Skipped {
		return fatalErr
	}

	for found, err := range listSource[record[client.EndpointOut]](ctx, im.source, nil, "app", original.ID, "endpoint") {
		if err != nil {
			return im.finishEntry(entry, err)
		}
		endpoint := found.value
		uid := getTargetUID(endpoint.ID, endpoint.UID)
		job := endpointJob{
			importer: im, sourceApp: original.ID, original: endpoint, existing: existing.endpoints[uid],
			entry: Entry{Kind: "endpoint", App: existing.uid, Name: uid, SourceID: endpoint.ID},
		}
		job.checkUnknownFields("application", app.unknownFields)
		job.checkUnknownFields("endpoint", found.unknownFields)
		job.keepLocalFields(found.unknownFields)
		err = job.run(ctx)
		if err := im.finishEntry(job.entry, err); err != nil {
			return err
		}
		if job.entry.Action != Skipped {
			delete(existing.endpoints, uid)
		}
	}
	if err := im.disableOrphans(ctx, existing); err != nil || im.source.isSurehook || slices.Contains(im.Ignore, "destination") {
		return err
	}
	return im.reportSkipped(ctx, Entry{Kind: "destination", App: existing.uid, Problems: []string{
		"Surehook delivers only to HTTP endpoints, so a destination would get no messages; --ignore destination imports without them",
	}}, "app", original.ID, "destination")
}

func (im *importer) readTargetApplication(ctx context.Context, uid string) (existing targetApplication, err error) {
	existing = targetApplication{uid: uid, endpoints: map[string]*client.EndpointOut{}}
	existing.app, err = im.target.GetApplication(ctx, uid)
	if hasStatus(err, http.StatusNotFound) {
		return existing, nil
	} else if err != nil {
		return existing, err
	}
	for endpoint, err := range client.All(func(iterator *string) (*client.EndpointList, error) {
		return im.target.ListEndpoints(ctx, uid, &client.ListEndpointsParams{Iterator: iterator})
	}) {
		if err != nil {
			return existing, err
		}
		existing.endpoints[*cmp.Or(endpoint.UID, &endpoint.ID)] = &endpoint
	}
	return existing, nil
}

func (im *importer) writeApplication(ctx context.Context, entry *Entry, original client.ApplicationOut, existing targetApplication) error {
	desired := buildApplicationRequest(original)
	var changed []string
	if existing.app != nil {
		entry.ID = existing.app.ID
		if reason, err := im.findSkipReason(ctx, existing); err != nil {
			return err
		} else if reason != "" {
			im.skipApplication(entry, reason)
			return nil
		}
		if !im.source.isSurehook {
			desired.ContactEmails = firstNonEmpty(existing.app.ContactEmails)
		}
		changed = diffFields(buildApplicationRequest(*existing.app), desired)
	}
	if !im.planAction(entry, existing.app != nil, changed) {
		return nil
	}
	if existing.app != nil {
		patch, err := buildPatch[client.ApplicationPatch](desired, changed)
		if err == nil {
			_, err = im.target.PatchApplication(ctx, existing.uid, patch)
		}
		return err
	}
	saved, err := im.target.PutApplication(ctx, existing.uid, desired)
	if err == nil {
		entry.ID = saved.ID
	}
	return err
}

// skipApplication reports a problem if Options.Apps names the application, so that the command fails, and otherwise a
// note.
func (im *importer) skipApplication(entry *Entry, reason string) {
	entry.Action = Skipped
	addDetail := entry.addNote
	if len(im.Apps) > 0 {
		addDetail = entry.addProblem
	}
	addDetail("%s, so it is taken to have moved; --overwrite replaces its settings with the source's", reason)
}

// findSkipReason returns a reason if the application is in use on the target, where its customer may have changed it.
func (im *importer) findSkipReason(ctx context.Context, existing targetApplication) (reason string, err error) {
	if im.Overwrite {
		return "", nil
	}
	for _, endpoint := range existing.endpoints {
		if im.Standby && !endpoint.Disabled {
			return "it has an enabled endpoint here", nil
		}
	}
	messages, err := im.target.ListMessages(ctx, existing.uid, &client.ListMessagesParams{Limit: new(1), WithContent: new(false)})
	if err != nil || len(messages.Data) == 0 {
		return "", err
	}
	return "it has messages here", nil
}

// disableOrphans disables the target's endpoints that were deleted or renamed at the source.
func (im *importer) disableOrphans(ctx context.Context, existing targetApplication) error {
	for _, name := range slices.Sorted(maps.Keys(existing.endpoints)) {
		orphan := existing.endpoints[name]
		entry := Entry{Kind: "endpoint", App: existing.uid, Name: name, ID: orphan.ID}
		entry.addNote("it gets no messages at the source, so it is kept disabled")
		var changed []string
		if !orphan.Disabled {
			changed = []string{"disabled"}
		}
		var err error
		if im.planAction(&entry, true, changed) {
			_, err = im.target.PatchEndpoint(ctx, existing.uid, orphan.ID, client.EndpointPatch{Disabled: new(true)})
		}
		if err := im.finishEntry(entry, err); err != nil {
			return err
		}
	}
	return nil
}
