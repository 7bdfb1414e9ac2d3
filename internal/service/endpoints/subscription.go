package endpoints

import (
	"context"
	"slices"

	"github.com/surehook/surehook/internal/delivery/match"
	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/internal/model/access"
	"github.com/surehook/surehook/internal/model/apperr"
	"github.com/surehook/surehook/internal/store"
)

const (
	maxEventTypes    = 1000
	maxReportedTypes = 10
)

// checkSubscription validates the channels, filter and event types of f, and adds the errors to fieldErrors.
func (s *Service) checkSubscription(ctx context.Context, tx *store.Tx, d *draft, f Fields, fieldErrors *apperr.FieldErrors) error {
	if d.app.Kind == model.Operational && f.Channels != nil {
		fieldErrors.Add("channels", "must be left out, for operational events have none")
	} else {
		fieldErrors.Check("channels", model.CheckChannels(f.Channels))
	}
	if d.app.Kind == model.Operational && f.Filter != "" {
		fieldErrors.Add("filter", "is not supported on an operational endpoint; use eventTypes")
	} else if f.Filter != "" && f.Filter != d.Filter {
		_, err := compileFilter(f.Filter)
		fieldErrors.Check("filter", err)
	}
	if err := match.CheckEventTypes(f.EventTypes, maxEventTypes); err != nil {
		fieldErrors.Check("eventTypes", err)
		return nil
	}

	// Existing subscriptions stay valid even if their event type has been archived.
	added := slices.DeleteFunc(slices.Clone(f.EventTypes), func(name string) bool { return slices.Contains(d.EventTypes, name) })
	switch d.app.Kind {
	case model.Operational:
		if unknown := slices.DeleteFunc(added, isOperationalEvent); len(unknown) > 0 {
			fieldErrors.Add("eventTypes", "holds %q, but the operational events are %q", unknown[0], model.ListEventNames())
		}
	case model.Customer:
		unknown, err := s.listUnregisteredTypes(ctx, tx, d.caller, added)
		if len(unknown) > 0 {
			fieldErrors.Add("eventTypes", "holds types that are not registered, or are archived: %q", unknown[:min(len(unknown), maxReportedTypes)])
		}
		return err
	case model.Source: // its provider names the types
	}
	return nil
}

func isOperationalEvent(subscription string) bool {
	return slices.ContainsFunc(model.ListEventNames(), func(name model.EventName) bool { return match.MatchesEventType([]string{subscription}, string(name)) })
}

// listUnregisteredTypes returns the names that the caller cannot subscribe to. Patterns need not match any type.
func (s *Service) listUnregisteredTypes(ctx context.Context, tx *store.Tx, caller access.Caller, subscriptions []string) ([]string, error) {
	names := slices.DeleteFunc(subscriptions, func(name string) bool { _, isPattern := match.CutPatternPrefix(name); return isPattern })
	if len(names) == 0 {
		return nil, nil
	}
	active, err := s.deps.Config.ListActiveEventTypes(ctx, tx, caller, names)
	return slices.DeleteFunc(names, func(name string) bool { return slices.Contains(active, name) }), err
}
