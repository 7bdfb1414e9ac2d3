// Package tenants holds the use cases of hosting: tenants, their settings, keys and usage.
package tenants

import (
	"cmp"
	"context"
	"log/slog"
	"math"

	"github.com/surehook/surehook/internal/config"
	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/internal/model/access"
	"github.com/surehook/surehook/internal/model/apperr"
	"github.com/surehook/surehook/internal/model/clock"
	"github.com/surehook/surehook/internal/model/id"
	"github.com/surehook/surehook/internal/store"
	"github.com/surehook/surehook/internal/store/configdb"
	"github.com/surehook/surehook/internal/store/counters"
	"github.com/surehook/surehook/internal/store/historydb"
	"github.com/surehook/surehook/internal/store/queuedb"
)

// Dependencies are what a Service uses.
type Dependencies struct {
	DB       store.Querier
	Clock    *clock.Clock
	Config   *configdb.Store
	Queue    *queuedb.Store
	History  *historydb.Store
	Counters *counters.Aggregator
	Settings *config.Settings
	Log      *slog.Logger
}

// Service carries out the use cases.
type Service struct{ deps Dependencies }

// New returns a Service.
func New(deps Dependencies) *Service { return &Service{deps: deps} }

// WithTx returns a Service whose use cases run in tx.
func (s *Service) WithTx(tx *store.Tx) *Service {
	bound := *s
	bound.deps.DB = tx
	return &bound
}

// OperatorFields are the parts of a tenant that only the operator changes.
type OperatorFields struct {
	Name      string
	Suspended bool
	Limits    model.Limits
}

// Create creates a tenant from its name, environment and limits, and returns it with the token of its first API key.
// The calling code must have authenticated the operator.
func (s *Service) Create(ctx context.Context, tenant model.Tenant) (created model.Tenant, token string, err error) {
	tenant.ID = s.deps.Clock.NewID()
	tenant.Environment = cmp.Or(tenant.Environment, model.Production)
	if err := validateTenant(tenant); err != nil {
		return created, "", err
	}
	operator := withTenantScope(access.Operator(), tenant.ID)
	err = s.deps.DB.RunTx(ctx, func(tx *store.Tx) (err error) {
		created, err = s.deps.Config.CreateTenant(ctx, tx, tenant)
		if err != nil {
			return err
		}
		if err := s.auditTenantAction(ctx, tx, operator, "tenant.created"); err != nil {
			return err
		}
		_, token, err = s.WithTx(tx).CreateKey(ctx, operator, model.APIKey{Name: "first"})
		return err
	})
	return created, token, err
}

// List returns a page of all tenants, to the operator.
func (s *Service) List(ctx context.Context, caller access.Caller, page model.PageRequest) (model.Page[model.Tenant], error) {
	if err := requireOperator(caller); err != nil {
		return model.Page[model.Tenant]{}, err
	}
	return s.deps.Config.ListTenants(ctx, s.deps.DB, page)
}

// ScopeToTenant returns the operator as a caller scoped to a tenant, which may be suspended.
func (s *Service) ScopeToTenant(ctx context.Context, caller access.Caller, tenantID string) (access.Caller, error) {
	if err := requireOperator(caller); err != nil {
		return access.Caller{}, err
	}
	parsed, ok := id.Tenant.Parse(tenantID)
	if !ok {
		return access.Caller{}, apperr.NewNotFound("tenant")
	}
	if _, err := s.deps.Config.GetTenant(ctx, s.deps.DB, parsed); err != nil {
		return access.Caller{}, err
	}
	return withTenantScope(caller, parsed), nil
}

// Get returns the caller's tenant.
func (s *Service) Get(ctx context.Context, caller access.Caller) (model.Tenant, error) {
	if err := caller.Require(access.ReadTenant); err != nil {
		return model.Tenant{}, err
	}
	return s.deps.Config.GetTenant(ctx, s.deps.DB, caller.Scope.Tenant)
}

// Update renames, limits, suspends or resumes the operator's scoped tenant.
func (s *Service) Update(ctx context.Context, caller access.Caller, change func(*OperatorFields)) (tenant model.Tenant, err error) {
	if err := requireOperator(caller); err != nil {
		return tenant, err
	}
	err = s.deps.DB.RunTx(ctx, func(tx *store.Tx) (err error) {
		tenant, err = s.deps.Config.ReviseTenant(ctx, tx, caller.Scope.Tenant)
		if err != nil {
			return err
		}
		before := OperatorFields{Name: tenant.Name, Suspended: tenant.Suspended, Limits: tenant.Limits}
		after := before
		change(&after)
		tenant.Name, tenant.Suspended, tenant.Limits = after.Name, after.Suspended, after.Limits
		if err := validateTenant(tenant); err != nil {
			return err
		}
		tenant, err = s.deps.Config.SaveTenant(ctx, tx, tenant)
		if err != nil {
			return err
		}
		if after.Name != before.Name || after.Limits != before.Limits {
			if err := s.auditTenantAction(ctx, tx, caller, "tenant.updated"); err != nil {
				return err
			}
		}
		if after.Suspended == before.Suspended {
			return nil
		}
		if err := s.notifyEndpoints(ctx, tx, tenant.ID); err != nil {
			return err
		}
		if after.Suspended {
			return s.auditTenantAction(ctx, tx, caller, "tenant.suspended")
		}
		return s.auditTenantAction(ctx, tx, caller, "tenant.resumed")
	})
	return tenant, err
}

// Delete soft-deletes the operator's scoped tenant, cancels its deliveries, and starts the erasure of its data.
func (s *Service) Delete(ctx context.Context, caller access.Caller) error {
	if err := requireOperator(caller); err != nil {
		return err
	}
	err := s.deps.DB.RunTx(ctx, func(tx *store.Tx) error {
		tenant := caller.Scope.Tenant
		if err := s.deps.Config.DeleteTenant(ctx, tx, tenant); err != nil {
			return err
		}
		if err := s.notifyEndpoints(ctx, tx, tenant); err != nil {
			return err
		}
		_, err := s.deps.Queue.StartTask(ctx, tx, model.Scope{Tenant: tenant}, model.TaskEraseTenant, struct{}{})
		return err
	})
	if err == nil {
		// The tenant's audit log is erased with it, so this is the only record.
		s.deps.Log.Info("deleted a tenant", "tenant", id.Tenant.Format(caller.Scope.Tenant))
	}
	return err
}

func (s *Service) notifyEndpoints(ctx context.Context, tx *store.Tx, tenant id.ID) error {
	endpoints, err := s.deps.Config.ListTenantEndpointIDs(ctx, tx, tenant)
	if err != nil {
		return err
	}
	return s.deps.Queue.NotifyEndpointChanged(ctx, tx, endpoints...)
}

// auditTenantAction writes an audit entry whose target is the caller's tenant.
func (s *Service) auditTenantAction(ctx context.Context, tx *store.Tx, caller access.Caller, action string) error {
	return s.deps.Config.InsertAuditEntry(ctx, tx, caller, action, "", id.Tenant.Format(caller.Scope.Tenant))
}

func withTenantScope(operator access.Caller, tenant id.ID) access.Caller {
	operator.Scope = model.Scope{Tenant: tenant}
	return operator
}

func requireOperator(caller access.Caller) error {
	if caller.Actor.Kind != access.ActorOperator {
		return apperr.New(apperr.Forbidden, "only the operator may manage tenants")
	}
	return nil
}

func validateTenant(tenant model.Tenant) error {
	var fieldErrors apperr.FieldErrors
	fieldErrors.Check("name", model.CheckText(tenant.Name, 1, model.MaxNameLength))
	fieldErrors.Check("environment", model.CheckChoice(tenant.Environment, model.Production, model.Staging))
	fieldErrors.Check("limits.requestsPerSecond", model.CheckLimit(tenant.Limits.RequestsPerSecond, math.MaxInt32))
	fieldErrors.Check("limits.maxEndpoints", model.CheckLimit(tenant.Limits.MaxEndpoints, math.MaxInt32))
	fieldErrors.Check("limits.maxBacklog", model.CheckLimit(int(tenant.Limits.MaxBacklog), math.MaxInt32))
	return fieldErrors.Err()
}
