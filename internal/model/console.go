package model

import (
	"time"

	"github.com/surehook/surehook/internal/model/id"
)

// ConsoleLink grants one person access to a tenant's console. Its token is shown once, and stored only as a hash.
type ConsoleLink struct {
	ID     id.ID
	Tenant id.ID
	Name   string
	Role   Role
	// ExpiresAt and RevokedAt are zero for never.
	ExpiresAt time.Time
	RevokedAt time.Time
}

// Expired reports whether ExpiresAt is set and is not after now.
func (l ConsoleLink) Expired(now time.Time) bool {
	return !l.ExpiresAt.IsZero() && !l.ExpiresAt.After(now)
}

// Role determines a console link's permissions.
type Role string

const (
	// RoleViewer reads everything but secrets.
	RoleViewer Role = "viewer"
	// RoleSupport also replays and sends tests.
	RoleSupport Role = "support"
	RoleAdmin   Role = "admin"
)
