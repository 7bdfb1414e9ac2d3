package importer

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/surehook/surehook/sdk/client"
)

// endpointJob copies one endpoint.
type endpointJob struct {
	*importer
	sourceApp string
	original  client.EndpointOut
	// existing is nil if the target does not have the endpoint yet.
	existing *client.EndpointOut
	entry    Entry
	// hasUnknownFields is set if the source has a field that may restrict which messages the endpoint gets.
	hasUnknownFields bool
}

func buildEndpointRequest(e client.EndpointOut) client.EndpointPut {
	return client.EndpointPut{
		URL: e.URL, UID: new(getTargetUID(e.ID, e.UID)), Description: &e.Description, Disabled: &e.Disabled, Metadata: nilIfEmpty(e.Metadata),
		EventTypes: firstNonEmpty(e.EventTypes, e.FilterTypes), Channels: firstNonEmpty(e.Channels), ThrottleRate: firstPositive(e.ThrottleRate, e.RateLimit),
		ContactEmails: firstNonEmpty(e.ContactEmails), Filter: e.Filter, MaxConcurrency: e.MaxConcurrency, Paused: &e.Paused, PausedUntil: e.PausedUntil,
		Format: new(cmp.Or(e.Format, client.FormatRaw)), Ordering: new(cmp.Or(e.Ordering, client.OrderingNone)),
	}
}

func (j *endpointJob) checkUnknownFields(owner string, names []string) {
	if len(j.reportUnknownFields(&j.entry, owner, names)) > 0 {
		j.hasUnknownFields = true
	}
}

// keepLocalFields copies from existing to original the fields for which the source has no equivalent.
func (j *endpointJob) keepLocalFields(unknownFields []string) {
	existing, original := j.existing, &j.original
	if existing == nil {
		return
	}
	if slices.Contains(unknownFields, "channelsQuery") {
		original.Channels = existing.Channels
	}
	if !j.source.isSurehook {
		original.ContactEmails, original.Filter, original.MaxConcurrency = existing.ContactEmails, existing.Filter, existing.MaxConcurrency
		original.Paused, original.PausedUntil, original.Format, original.Ordering = existing.Paused, existing.PausedUntil, existing.Format, existing.Ordering
	}
}

func (j *endpointJob) run(ctx context.Context) error {
	if j.existing != nil {
		j.entry.ID = j.existing.ID
	}
	desired := buildEndpointRequest(j.original)
	desired.URL = j.planURL()
	desired.EventTypes = j.removeArchivedTypes(desired.EventTypes)
	if desired.EventTypes != nil && len(desired.EventTypes) == 0 {
		// An empty list would subscribe to every type.
		j.entry.Action = Skipped
		j.entry.addNote("all of its event types are archived, so it gets no messages")
		return nil
	}
	credentials, err := j.planCredentials(ctx)
	if err != nil {
		return err
	}

	// An endpoint with problems must not start delivering. One that a user has enabled on the target stays enabled,
	// unless an unknown field may restrict its messages at the source.
	if isEnabledOnTarget := j.existing != nil && !j.existing.Disabled; (!isEnabledOnTarget || j.hasUnknownFields) && !j.original.Disabled {
		desired.Disabled = new(j.Standby || len(j.entry.Problems) > 0)
		if len(j.entry.Problems) > 0 {
			j.entry.addNote("it is kept disabled")
		}
	}
	if j.existing == nil {
		return j.create(ctx, desired, credentials)
	}
	return j.update(ctx, desired, credentials)
}

// removeArchivedTypes omits archived types, which can be neither sent nor subscribed to. It returns nil only if names is nil.
func (j *endpointJob) removeArchivedTypes(names []string) []string {
	var archived []string
	active := slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		unusable := j.archived[name] && (j.existing == nil || !slices.Contains(j.existing.EventTypes, name))
		if unusable {
			archived = append(archived, name)
		}
		return unusable
	})
	if len(archived) > 0 && len(active) > 0 {
		j.entry.addNote("archived event types were left out: %s", strings.Join(archived, ", "))
	}
	return active
}

func (j *endpointJob) create(ctx context.Context, e client.EndpointPut, c credentials) error {
	if !j.planAction(&j.entry, false, nil) {
		return nil
	}
	// The endpoint stays disabled until it has its private CA.
	awaitsCA := c.caCertificate != nil && !*e.Disabled
	created, err := j.target.CreateEndpoint(ctx, j.entry.App, client.EndpointIn{
		URL: e.URL, UID: e.UID, Description: e.Description, Disabled: new(*e.Disabled || awaitsCA), Metadata: e.Metadata, EventTypes: e.EventTypes,
		Channels: e.Channels, ThrottleRate: e.ThrottleRate, ContactEmails: e.ContactEmails, Filter: e.Filter, MaxConcurrency: e.MaxConcurrency,
		Paused: e.Paused, PausedUntil: e.PausedUntil, Format: e.Format, Ordering: e.Ordering, Secret: c.secret, Headers: c.setHeaders,
	})
	if err != nil {
		return err
	}
	j.entry.ID = created.ID
	if err := j.writeCA(ctx, c.caCertificate); err != nil || !awaitsCA {
		return err
	}
	_, err = j.target.PatchEndpoint(ctx, j.entry.App, created.ID, client.EndpointPatch{Disabled: new(false)})
	return err
}

func (j *endpointJob) writeCA(ctx context.Context, certificate *string) error {
	if certificate == nil {
		return nil
	}
	_, err := j.target.PutEndpointAuth(ctx, j.entry.App, j.entry.ID, client.EndpointAuthIn{CACertificate: certificate})
	return err
}

// update writes the settings last, because they may enable the endpoint.
func (j *endpointJob) update(ctx context.Context, desired client.EndpointPut, c credentials) error {
	settings := diffFields(buildEndpointRequest(*j.existing), desired)
	changed := slices.Clone(settings)
	if c.secret != nil {
		changed = append(changed, "secret")
	}
	if c.caCertificate != nil {
		changed = append(changed, "caCertificate")
	}
	headers := client.HeadersPatch{Headers: map[string]*string{}, DeleteHeaders: c.deleteHeaders}
	for name, value := range c.setHeaders {
		headers.Headers[name] = &value
	}
	newHeaders := len(c.setHeaders)+len(c.deleteHeaders) > 0
	if newHeaders {
		changed = append(changed, "headers")
	}
	if !j.planAction(&j.entry, true, changed) {
		return nil
	}

	patch, err := buildPatch[client.EndpointPatch](desired, settings)
	if err == nil {
		err = j.writeCA(ctx, c.caCertificate)
	}
	if err == nil && c.secret != nil {
		_, err = j.target.RotateEndpointSecret(ctx, j.entry.App, j.existing.ID, client.SecretRotateIn{Key: c.secret})
	}
	if err == nil && newHeaders {
		err = j.target.PatchEndpointHeaders(ctx, j.entry.App, j.existing.ID, headers)
	}
	if err == nil && len(settings) > 0 {
		_, err = j.target.PatchEndpoint(ctx, j.entry.App, j.existing.ID, patch)
	}
	return err
}
