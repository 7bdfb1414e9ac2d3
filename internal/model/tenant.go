// Package model defines Surehook's domain types and validates their values. It performs no I/O.
package model

import (
	"time"

	"github.com/surehook/surehook/internal/model/id"
)

// Tenant is a company that sends webhooks.
type Tenant struct {
	ID          id.ID
	Name        string
	Environment Environment
	// Suspended rejects the tenant's credentials and pauses its deliveries.
	Suspended bool
	Settings  Settings
	Limits    Limits
	UpdatedAt time.Time
	Deleted   bool
}

// OperationalApp is the application that carries the tenant's operational events. It shares the tenant's id.
func OperationalApp(tenant id.ID) id.ID { return tenant }

// Environment labels a tenant on its pages.
type Environment string

const (
	Production Environment = "production"
	Staging    Environment = "staging"
)

// Settings are a tenant's overrides. A zero value selects the operator's default.
type Settings struct {
	// RetrySchedule is nil for the operator's, and empty for no retries.
	RetrySchedule    []time.Duration
	RequestTimeout   time.Duration
	RetentionDays    int
	SvixHeaders      bool
	ValidatePayloads bool
}

// MaxRequestTimeout bounds Settings.RequestTimeout.
const MaxRequestTimeout = time.Minute

// Limits are what the operator allows a tenant. Zero is unlimited.
type Limits struct {
	RequestsPerSecond int
	MaxEndpoints      int
	MaxBacklog        int64
}

// Scope is the set of applications that a caller can access. Anything outside it is reported as not found.
type Scope struct {
	Tenant id.ID
	// App is zero for all of the tenant's applications.
	App id.ID
}

// Covers reports whether the application lies inside the scope.
func (s Scope) Covers(app Application) bool {
	return s.Tenant == app.Tenant && (s.App.IsZero() || s.App == app.ID)
}
