// Package match decides which endpoints a message is for.
package match

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/surehook/surehook/internal/model"
)

// MatchesEventType reports whether eventType matches one of subscriptions. An empty list matches every type.
func MatchesEventType(subscriptions []string, eventType string) bool {
	return len(subscriptions) == 0 || slices.ContainsFunc(subscriptions, func(subscription string) bool {
		if prefix, isPattern := CutPatternPrefix(subscription); isPattern {
			return strings.HasPrefix(eventType, prefix)
		}
		return subscription == eventType
	})
}

// CheckEventTypes validates a list of names and patterns. It rejects a non-nil empty list, which would match every type.
func CheckEventTypes(subscriptions []string, limit int) error {
	if subscriptions != nil && len(subscriptions) == 0 {
		return errors.New("must not be empty; leave it out for all types")
	}
	return model.CheckItems(subscriptions, limit, func(name string) error {
		if prefix, isPattern := CutPatternPrefix(name); isPattern {
			name = prefix
		}
		if err := model.CheckName(name); err != nil {
			return fmt.Errorf("is neither a name nor a pattern such as invoice.*: it %w", err)
		}
		return nil
	})
}

// CutPatternPrefix returns "invoice." for "invoice.*", which matches every type with that prefix.
func CutPatternPrefix(subscription string) (prefix string, isPattern bool) {
	prefix, isPattern = strings.CutSuffix(subscription, "*")
	return prefix, isPattern && strings.HasSuffix(prefix, ".")
}

// MatchesChannels reports whether the endpoint and the message share a channel. An endpoint without channels matches every message.
func MatchesChannels(endpoint, message []string) bool {
	return len(endpoint) == 0 || slices.ContainsFunc(endpoint, func(channel string) bool { return slices.Contains(message, channel) })
}
