package importer

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/oapi-codegen/nullable"

	"github.com/surehook/surehook/internal/cli"
	"github.com/surehook/surehook/sdk/client"
)

// copySettings enables the svix-* headers if the source sends them, because its receivers may depend on them.
func (im *importer) copySettings(ctx context.Context) error {
	original, err := readSource[client.SettingsOut](ctx, im.source, nil, "settings")
	if err != nil && !isUnsupportedRoute(err) && !isDenied(err) {
		return err
	}
	im.source.isSurehook = original.RetentionDays > 0
	existing, err := im.target.GetSettings(ctx)
	if err != nil {
		return fmt.Errorf("the destination: %w", err)
	}

	entry := Entry{Kind: "tenant", Name: "settings"}
	var changed []string
	if !existing.SvixHeaders && (original.SvixHeaders || !im.source.isSurehook) {
		changed = []string{"svixHeaders"}
	}
	original.SvixHeaders = existing.SvixHeaders
	if others := diffFields(original, *existing); im.source.isSurehook && len(others) > 0 {
		entry.addNote("these differ at the source, and are not copied: %s", strings.Join(others, ", "))
	}
	if im.planAction(&entry, true, changed) {
		_, err = im.target.PatchSettings(ctx, client.SettingsPatch{SvixHeaders: nullable.NewNullableWithValue(true)})
	}
	return im.finishEntry(entry, err)
}

type eventType struct {
	client.EventTypeOut
	// FeatureFlag is what older servers have in place of FeatureFlags.
	FeatureFlag string `json:"featureFlag"`
}

func (t eventType) buildRequest() client.EventTypePut {
	return client.EventTypePut{
		Description: t.Description, Archived: &t.Archived, Deprecated: &t.Deprecated, Schemas: nilIfEmpty(t.Schemas),
		FeatureFlags: firstNonEmpty(t.FeatureFlags, strings.Fields(t.FeatureFlag)),
		GroupName:    cli.Optional(cli.ValueOf(t.GroupName)),
	}
}

// reviewFlag is a feature flag that no portal token is expected to have, so it hides an event type from portals.
const reviewFlag = "import-needs-review"

// resolveFeatureFlags reports the unknown fields of an event type, and returns its flags. A type with a field that may
// restrict who sees it gets reviewFlag: archiving it instead would make its messages fail.
func (im *importer) resolveFeatureFlags(entry *Entry, unknownFields, sourceFlags, localFlags []string) []string {
	reported := im.reportUnknownFields(entry, "event type", unknownFields)
	switch {
	case slices.Contains(unknownFields, "featureFlagsQuery") && len(localFlags) > 0 && !slices.Contains(localFlags, reviewFlag):
		return localFlags
	case slices.ContainsFunc(reported, func(name string) bool { return name != "descriptionTranslations" }):
		entry.addNote("it has the feature flag %s, which hides it from portals", reviewFlag)
		return []string{reviewFlag}
	default:
		return sourceFlags
	}
}

func (im *importer) copyEventTypes(ctx context.Context) error {
	existing := map[string]client.EventTypePut{}
	for found, err := range client.All(func(iterator *string) (*client.EventTypeList, error) {
		return im.target.ListEventTypes(ctx, &client.ListEventTypesParams{Iterator: iterator, IncludeArchived: new(true), WithContent: new(true)})
	}) {
		if err != nil {
			return fmt.Errorf("the destination: %w", err)
		}
		existing[found.Name] = eventType{EventTypeOut: found}.buildRequest()
	}
	for found, err := range listSource[record[eventType]](ctx, im.source, url.Values{"include_archived": {"true"}, "with_content": {"true"}}, "event-type") {
		if err != nil {
			return err
		}
		original := found.value
		im.archived[original.Name] = original.Archived
		entry, desired := Entry{Kind: "event type", Name: original.Name}, original.buildRequest()
		present, exists := existing[original.Name]
		desired.FeatureFlags = im.resolveFeatureFlags(&entry, found.unknownFields, desired.FeatureFlags, present.FeatureFlags)
		if im.planAction(&entry, exists, diffFields(present, desired)) {
			_, err = im.target.PutEventType(ctx, original.Name, desired)
		}
		// Endpoints can subscribe only to a type that exists, so retry without the rejected schemas.
		if desired.Schemas != nil && hasStatus(err, http.StatusUnprocessableEntity) {
			entry.addProblem("its schemas were left out: %v", err)
			desired.Schemas = present.Schemas
			entry.Changed = nil
			err = nil
			if im.planAction(&entry, exists, diffFields(present, desired)) {
				_, err = im.target.PutEventType(ctx, original.Name, desired)
			}
		}
		if err := im.finishEntry(entry, err); err != nil {
			return err
		}
	}
	return nil
}
