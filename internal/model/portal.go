package model

import (
	"time"

	"github.com/surehook/surehook/internal/model/id"
)

// PortalToken grants a customer access to one application.
type PortalToken struct {
	ID  id.ID
	App id.ID
	PortalRights
	ExpiresAt time.Time
}

// PortalRights are the identity and permissions of a portal token's holder.
type PortalRights struct {
	// SessionID is the tenant's own name for the holder.
	SessionID string
	// Capabilities is empty for all of them.
	Capabilities []Capability
	ReadOnly     bool
	FeatureFlags []string
}

// Capability is a permission of a portal token.
type Capability string

const (
	ViewBase              Capability = "ViewBase"
	ViewEndpointSecret    Capability = "ViewEndpointSecret"
	ManageEndpointSecret  Capability = "ManageEndpointSecret"
	ManageEndpoint        Capability = "ManageEndpoint"
	CreateAttempts        Capability = "CreateAttempts"
	ManageTransformations Capability = "ManageTransformations"
)

func ListCapabilities() []Capability {
	return []Capability{ViewBase, ViewEndpointSecret, ManageEndpointSecret, ManageEndpoint, CreateAttempts, ManageTransformations}
}
