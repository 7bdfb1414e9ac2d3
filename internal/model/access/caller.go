// Package access defines authenticated callers and their permissions.
package access

import (
	"cmp"

	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/internal/model/apperr"
	"github.com/surehook/surehook/internal/model/id"
)

// Caller is an authenticated user of one tenant, through whichever interface.
type Caller struct {
	Scope       model.Scope
	Permissions Permission
	Actor       Actor
	// FeatureFlags unlock flagged event types for a caller who is confined to one application.
	FeatureFlags []string
}

// Actor names a caller in the audit log.
type Actor struct {
	Kind ActorKind
	// ID is that of the key, link or token.
	ID string
	// Name is the key's or link's name, or the portal token's sessionId.
	Name string
}

// ActorKind is the kind of credential that a caller holds.
type ActorKind string

const (
	ActorAPIKey   ActorKind = "api-key"
	ActorPortal   ActorKind = "portal"
	ActorConsole  ActorKind = "console"
	ActorOperator ActorKind = "operator"
)

// Permission is a bit set of the operations that a caller may perform within its scope.
type Permission uint16

const (
	// Read shows applications, endpoints, messages, attempts and event types, but no secret.
	Read Permission = 1 << iota
	// ReadTenant shows what spans applications: their list, settings, usage and the audit log.
	ReadTenant
	ReadSecrets
	ManageSecrets
	ManageEndpoints
	// Replay resends, recovers, skips and sends examples.
	Replay
	Send
	// Administer changes applications, event types, settings and keys, erases, and mints tokens.
	Administer

	// AllPermissions is all of the above.
	AllPermissions = Administer<<1 - 1
)

var permissionActions = map[Permission]string{
	Read:            "read this",
	ReadTenant:      "read across applications",
	ReadSecrets:     "read secrets",
	ManageSecrets:   "change secrets",
	ManageEndpoints: "change endpoints",
	Replay:          "replay messages",
	Send:            "send messages",
}

// Can reports whether the caller has the permission.
func (c Caller) Can(required Permission) bool { return c.Permissions&required == required }

// Require returns a Forbidden error unless the caller has the permission.
func (c Caller) Require(required Permission) error {
	if c.Can(required) {
		return nil
	}
	action := cmp.Or(permissionActions[required], "administer the tenant")
	return &apperr.Error{Code: apperr.Forbidden, Detail: "this credential may not " + action, DeniedAction: action}
}

// Operator returns the caller for the admin token and the CLI. It belongs to no tenant.
func Operator() Caller {
	return Caller{Permissions: AllPermissions, Actor: Actor{Kind: ActorOperator}}
}

// AuditEntry is one action of a caller. Its time is that of ID.
type AuditEntry struct {
	ID     id.ID
	Actor  Actor
	Action string
	// App and Target are formatted ids, and may be empty.
	App, Target string
}
