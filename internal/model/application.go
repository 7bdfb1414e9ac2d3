package model

import (
	"time"

	"github.com/surehook/surehook/internal/model/id"
)

// AppKind identifies the origin of an application's messages.
type AppKind string

// The kinds of application. All use the same delivery path.
const (
	// Customer carries a tenant's messages to one of its customers.
	Customer AppKind = "customer"
	// Operational carries Surehook's events to the tenant itself.
	Operational AppKind = "operational"
	// Source carries a provider's webhooks to the tenant.
	Source AppKind = "source"
)

// Prefix is the id prefix of applications of this kind.
func (k AppKind) Prefix() id.Prefix {
	if k == Source {
		return id.Source
	}
	return id.Application
}

// Noun is the user-facing term for an application of this kind.
func (k AppKind) Noun() string {
	if k == Source {
		return "source"
	}
	return "application"
}

// AppRef is a caller's reference to an application.
type AppRef struct {
	Kind AppKind
	// Name is an id or a uid. A tenant has one operational application, which needs none.
	Name string
}

// CustomerApp refers to a customer's application by id or uid.
func CustomerApp(name string) AppRef { return AppRef{Kind: Customer, Name: name} }

// SourceApp refers to a source by id or uid.
func SourceApp(name string) AppRef { return AppRef{Kind: Source, Name: name} }

// Application owns endpoints and messages.
type Application struct {
	ID     id.ID
	Tenant id.ID
	Kind   AppKind
	ApplicationFields
	// ErasedBefore is the id below which every message's payload is erased.
	ErasedBefore id.ID
	UpdatedAt    time.Time
	Deleted      bool
}

// ApplicationFields are the parts of an application that a caller sets.
type ApplicationFields struct {
	Name string
	UID  string
	// ThrottleRate limits all of its endpoints together, in attempts a second. Zero is unlimited.
	ThrottleRate  int
	Metadata      Metadata
	ContactEmails []string
}

// PublicID is the application's id as users see it.
func (a Application) PublicID() string { return a.Kind.Prefix().Format(a.ID) }

func (a Application) Ref() AppRef { return AppRef{Kind: a.Kind, Name: a.PublicID()} }

type ApplicationFilter struct {
	// WithEndpoints excludes applications that have no endpoints.
	WithEndpoints bool
	// NotAllDisabled excludes applications whose endpoints are all disabled.
	NotAllDisabled bool
}
