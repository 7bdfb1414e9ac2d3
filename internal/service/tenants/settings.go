package tenants

import (
	"context"
	"time"

	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/internal/model/access"
	"github.com/surehook/surehook/internal/model/apperr"
	"github.com/surehook/surehook/internal/model/retry"
	"github.com/surehook/surehook/internal/store"
)

// GetSettings returns the effective settings: the tenant's overrides on top of the operator's defaults.
func (s *Service) GetSettings(ctx context.Context, caller access.Caller) (model.Settings, error) {
	tenant, err := s.Get(ctx, caller)
	if err != nil {
		return model.Settings{}, err
	}
	return s.deps.Settings.Effective(tenant.Settings), nil
}

// UpdateSettings changes the tenant's overrides, and returns the effective settings.
func (s *Service) UpdateSettings(ctx context.Context, caller access.Caller, change func(overrides *model.Settings)) (effective model.Settings, err error) {
	if err := caller.Require(access.Administer); err != nil {
		return effective, err
	}
	err = s.deps.DB.RunTx(ctx, func(tx *store.Tx) error {
		tenant, err := s.deps.Config.ReviseTenant(ctx, tx, caller.Scope.Tenant)
		if err != nil {
			return err
		}
		// The operator may have shortened the retention since the tenant chose its own. That must not block other changes.
		tenant.Settings.RetentionDays = min(tenant.Settings.RetentionDays, s.deps.Settings.RetentionDays)
		change(&tenant.Settings)
		if err := s.checkSettings(tenant.Settings); err != nil {
			return err
		}
		tenant, err = s.deps.Config.SaveTenant(ctx, tx, tenant)
		if err != nil {
			return err
		}
		effective = s.deps.Settings.Effective(tenant.Settings)
		return s.auditTenantAction(ctx, tx, caller, "settings.updated")
	})
	return effective, err
}

func (s *Service) checkSettings(overrides model.Settings) error {
	var fieldErrors apperr.FieldErrors
	fieldErrors.Check("retrySchedule", retry.Schedule(overrides.RetrySchedule).Check())
	if overrides.RequestTimeout != 0 {
		fieldErrors.Check("requestTimeoutSeconds", model.CheckRange(overrides.RequestTimeout, time.Second, model.MaxRequestTimeout))
	}
	if err := model.CheckLimit(overrides.RetentionDays, s.deps.Settings.RetentionDays); err != nil {
		fieldErrors.Add("retentionDays", "%s, the server's maximum retention", err)
	}
	return fieldErrors.Err()
}
