package model

import (
	"time"

	"github.com/surehook/surehook/internal/model/health"
	"github.com/surehook/surehook/internal/model/id"
)

// Endpoint is a URL that receives some of an application's messages.
type Endpoint struct {
	ID     id.ID
	Tenant id.ID
	App    id.ID
	UID    string
	// URL is safe to show: its password is masked.
	URL           string
	Description   string
	Metadata      Metadata
	ContactEmails []string

	// EventTypes, Channels and Filter each restrict the messages that the endpoint receives, unless empty.
	EventTypes []string
	Channels   []string
	Filter     string

	Format   Format
	Ordering Ordering
	// ThrottleRate is in attempts a second. Zero is unlimited.
	ThrottleRate int
	// MaxConcurrency is zero for the operator's default.
	MaxConcurrency int
	Pause          Pause

	// DisabledReason is empty while the endpoint is enabled.
	DisabledReason DisabledReason
	DisabledAt     time.Time
	VerifiedAt     time.Time
	Health         health.State

	UpdatedAt time.Time
	Deleted   bool
}

// EndpointRef is a caller's reference to an endpoint.
type EndpointRef struct {
	App AppRef
	// Name is an id or a uid.
	Name string
}

// Disabled reports whether new messages are recorded as failed instead of being sent.
func (e *Endpoint) Disabled() bool { return e.DisabledReason != "" }

// DisabledReason says who disabled an endpoint, and why.
type DisabledReason string

const (
	DisabledManually DisabledReason = "manual"
	DisabledGone     DisabledReason = "gone"
	DisabledFailing  DisabledReason = "failing"
)

// Format is the encoding of a payload in a request.
type Format string

const (
	FormatRaw                   Format = "raw"
	FormatCloudEventsStructured Format = "cloudevents-structured"
	FormatCloudEventsBinary     Format = "cloudevents-binary"
)

// Ordering says which of an endpoint's deliveries wait for one another.
type Ordering string

const (
	OrderingNone   Ordering = "none"
	OrderingStrict Ordering = "strict"
	OrderingKey    Ordering = "key"
)

// OrderKey returns the key of the FIFO queue for a message with orderingKey, or nil if the delivery is unordered.
func (o Ordering) OrderKey(orderingKey string) *string {
	switch {
	case o == OrderingStrict:
		return new("")
	case o == OrderingKey && orderingKey != "":
		return &orderingKey
	default:
		return nil
	}
}

// Pause is an endpoint's latest pause, and the total duration of earlier ones.
type Pause struct {
	// Since is zero if there is none.
	Since time.Time
	// Until is zero if it lasts until someone resumes.
	Until         time.Time
	PriorDuration time.Duration
}

// Active reports whether the endpoint is paused at now.
func (p Pause) Active(now time.Time) bool {
	return !p.Since.IsZero() && (p.Until.IsZero() || now.Before(p.Until))
}

// Total is the endpoint's cumulative paused time, which does not count towards its retry windows.
func (p Pause) Total(now time.Time) time.Duration {
	if p.Since.IsZero() {
		return p.PriorDuration
	}
	end := p.Until
	if p.Active(now) {
		end = now
	}
	return p.PriorDuration + max(end.Sub(p.Since), 0)
}

// Begin pauses from now, or changes the end of an active pause.
func (p Pause) Begin(now, until time.Time) Pause {
	return Pause{Since: now, Until: until, PriorDuration: p.Total(now)}
}

// End resumes.
func (p Pause) End(now time.Time) Pause {
	return Pause{PriorDuration: p.Total(now)}
}

type AppEndpoint struct {
	App      Application
	Endpoint Endpoint
}

// EndpointCount is how many live endpoints an application has.
type EndpointCount struct {
	All, Unhealthy int
	// More is set if counting stopped at its limit.
	More bool
}
