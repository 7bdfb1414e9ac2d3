package model

import (
	"time"

	"github.com/surehook/surehook/internal/model/id"
)

// APIKey is a tenant's credential. Its token is shown once, and stored only as a hash.
type APIKey struct {
	ID     id.ID
	Tenant id.ID
	Name   string
	Kind   KeyKind
	// ExpiresAt and RevokedAt are zero for never.
	ExpiresAt time.Time
	RevokedAt time.Time
}

// KeyKind determines an API key's permissions.
type KeyKind string

const (
	KeyFull     KeyKind = "full"
	KeySendOnly KeyKind = "send-only"
	KeyReadOnly KeyKind = "read-only"
)

// Expired reports whether ExpiresAt is set and is not after now.
func (k APIKey) Expired(now time.Time) bool { return !k.ExpiresAt.IsZero() && !k.ExpiresAt.After(now) }
