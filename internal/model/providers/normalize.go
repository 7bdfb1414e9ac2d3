package providers

import (
	"crypto/sha256"
	"encoding/hex"
	"strings"

	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/internal/model/id"
)

const (
	// unknownType is the type of an event that specifies none.
	unknownType  = "webhook"
	hashedPrefix = "sha256."
	escapePrefix = "_"
)

func hashSHA256(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:])
}

// deriveBodyID identifies an event that has no id of its own by its bytes.
func deriveBodyID(body []byte) string { return "body." + hashSHA256(body) }

// normalizeEventID turns a provider's id into a valid eventId, readable where it can be. No two ids give the same one.
func normalizeEventID(providerID string) string {
	escaped := providerID
	if strings.HasPrefix(providerID, string(id.Message)) || strings.HasPrefix(providerID, escapePrefix) {
		escaped = escapePrefix + providerID
	}
	if model.CheckUID(escaped, id.Message) != nil || strings.HasPrefix(providerID, hashedPrefix) {
		return hashedPrefix + hashSHA256([]byte(providerID))
	}
	return escaped
}

// normalizeEventType turns a provider's name for an event into a valid event type, so that orders/paid matches orders.*.
func normalizeEventType(providerType string) string {
	name := strings.Trim(strings.Map(func(r rune) rune {
		switch {
		case r == '/' || r == ':':
			return '.'
		case 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9' || r == '.' || r == '-':
			return r
		default:
			return '_'
		}
	}, providerType[:min(len(providerType), model.MaxNameLength)]), ".")
	if name == "" {
		return unknownType
	}
	return name
}
