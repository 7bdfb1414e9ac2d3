package portal

import (
	"cmp"
	"slices"
	"strings"

	"github.com/surehook/surehook/internal/delivery/match"
	"github.com/surehook/surehook/internal/lists"
	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/internal/service/catalog"
	"github.com/surehook/surehook/web/ui"
)

// maxSelectableTypes bounds the options in a form. Other types can be typed by name.
const maxSelectableTypes = 500

func listOperationalTypes() []model.EventType {
	descriptions := map[model.EventName]string{
		model.EndpointCreated:  "An endpoint was added.",
		model.EndpointUpdated:  "An endpoint’s settings or secret changed.",
		model.EndpointDeleted:  "An endpoint was deleted.",
		model.EndpointEnabled:  "An endpoint was enabled again.",
		model.EndpointDisabled: "An endpoint was disabled, by hand or because it kept failing.",
		model.EndpointFailing:  "An endpoint keeps failing, and will be disabled if that goes on.",
		model.AttemptFailing:   "A delivery has failed four times.",
		model.AttemptExhausted: "A delivery has run out of retries.",
		model.AttemptRecovered: "A delivery that was failing has succeeded.",
		model.TaskEnded:        "A replay or an erasure has ended.",
	}
	return lists.Map(model.ListEventNames(), func(name model.EventName) model.EventType {
		return model.EventType{Name: string(name), Description: descriptions[name]}
	})
}

// listEventTypePage returns the application's event types. A source has none, because its provider defines them.
func (h *handlers) listEventTypePage(rc *ui.RequestContext, page model.PageRequest) (model.Page[model.EventType], error) {
	switch rc.App.Kind {
	case model.Operational:
		return model.Page[model.EventType]{Items: listOperationalTypes(), Done: true}, nil
	case model.Source:
		return model.Page[model.EventType]{Done: true}, nil
	default:
		return h.Catalog.List(rc.Ctx, rc.Caller, catalog.Filter{}, page)
	}
}

func (h *handlers) listSelectableTypes(rc *ui.RequestContext) ([]model.EventType, error) {
	found, err := h.listEventTypePage(rc, model.PageRequest{Limit: maxSelectableTypes})
	return found.Items, err
}

func (h *handlers) listTypeNames(rc *ui.RequestContext) ([]string, error) {
	types, err := h.listSelectableTypes(rc)
	return lists.Map(types, func(t model.EventType) string { return t.Name }), err
}

func (h *handlers) showCatalog(rc *ui.RequestContext) error {
	found, err := h.listEventTypePage(rc, rc.Form.GetAscendingPage(model.MaxPageSize))
	if err != nil {
		return err
	}
	return rc.RenderPage("catalog", ui.NewListing(rc, found, groupTypes(found.Items, nil)))
}

// typeGroup is the event types with the same prefix before the first dot.
type typeGroup struct {
	// Prefix and Pattern are empty for the types that have no dot.
	Prefix, Pattern string
	Selected        bool
	Types           []typeOption
}

type typeOption struct {
	model.EventType
	Selected bool
}

func groupTypes(types []model.EventType, subscriptions []string) (groups []typeGroup) {
	for _, eventType := range types {
		group := typeGroup{}
		if prefix, _, hasDot := strings.Cut(eventType.Name, "."); hasDot && prefix != "" {
			group = typeGroup{Prefix: prefix, Pattern: prefix + ".*", Selected: slices.Contains(subscriptions, prefix+".*")}
		}
		index := slices.IndexFunc(groups, func(g typeGroup) bool { return g.Prefix == group.Prefix })
		if index < 0 {
			index = len(groups)
			groups = append(groups, group)
		}
		groups[index].Types = append(groups[index].Types, typeOption{eventType, slices.Contains(subscriptions, eventType.Name)})
	}
	// A tilde sorts after every prefix.
	slices.SortFunc(groups, func(a, b typeGroup) int { return strings.Compare(cmp.Or(a.Prefix, "~"), cmp.Or(b.Prefix, "~")) })
	return groups
}

// typePicker chooses an endpoint's event types.
type typePicker struct {
	IsRestricted bool
	Groups       []typeGroup
	// UnlistedTypes are the subscriptions without a checkbox, which saving must preserve.
	UnlistedTypes []string
}

func newTypePicker(types []model.EventType, subscriptions []string) typePicker {
	p := typePicker{IsRestricted: len(subscriptions) > 0, Groups: groupTypes(types, subscriptions)}
	p.UnlistedTypes = slices.DeleteFunc(slices.Clone(subscriptions), func(name string) bool {
		if _, isPattern := match.CutPatternPrefix(name); isPattern {
			return slices.ContainsFunc(p.Groups, func(g typeGroup) bool { return g.Pattern == name })
		}
		return slices.ContainsFunc(types, func(t model.EventType) bool { return t.Name == name })
	})
	return p
}

// removeRedundant drops the subscriptions that a pattern covers. It never returns nil, which would mean all types.
func removeRedundant(subscriptions []string) []string {
	minimal := []string{}
	for _, name := range slices.Compact(slices.Sorted(slices.Values(subscriptions))) {
		// A pattern sorts just before what it covers.
		if len(minimal) == 0 || !match.MatchesEventType(minimal[len(minimal)-1:], name) {
			minimal = append(minimal, name)
		}
	}
	return minimal
}
