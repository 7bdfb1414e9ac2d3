package endpoints

import (
	"context"
	"errors"

	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/internal/model/access"
	"github.com/surehook/surehook/internal/model/health"
	"github.com/surehook/surehook/internal/model/id"
	"github.com/surehook/surehook/internal/service/email"
	"github.com/surehook/surehook/internal/store"
)

// HealthChange is an endpoint's new health, as its worker observed it.
type HealthChange struct {
	State health.State
	// DisabledReason, if set, disables the endpoint.
	DisabledReason model.DisabledReason
	// Recovered is set if the endpoint was down and is up again. Its waiting retries then become due.
	Recovered bool
}

var errStaleHealth = errors.New("the endpoint's health epoch has changed")

// SaveHealth stores change for target's endpoint, with the events, emails and tasks that it causes. It ignores a
// change that was observed before an edit reset the endpoint's health. Only the worker may call it.
func (s *Service) SaveHealth(ctx context.Context, db store.Querier, target *model.Target, change HealthChange) error {
	var before model.Endpoint
	app := target.App
	m := mutation{
		operation: opSaveHealth, caller: access.Caller{Scope: model.Scope{Tenant: app.Tenant}, Permissions: access.AllPermissions},
		required: access.ManageEndpoints, ref: model.EndpointRef{App: app.Ref(), Name: id.Endpoint.Format(target.Endpoint.ID)}, app: app,
		change: func(_ *store.Tx, d *draft) error {
			if d.Health.Epoch != change.State.Epoch {
				return errStaleHealth
			}
			before, app = d.Endpoint, d.app
			d.Health = change.State
			if change.DisabledReason != "" && !d.Disabled() {
				d.DisabledReason, d.DisabledAt = change.DisabledReason, d.now
			}
			return nil
		},
	}
	if change.DisabledReason != "" {
		m.operation = opDisable
	}
	err := db.RunTx(ctx, func(tx *store.Tx) error {
		after, err := s.mutate(ctx, tx, m)
		if err != nil {
			return err
		}
		if change.Recovered {
			scope := model.Scope{Tenant: app.Tenant, App: app.ID}
			if _, err := s.deps.Queue.StartTask(ctx, tx, scope, model.TaskExpedite, struct{ Endpoint id.ID }{after.ID}); err != nil {
				return err
			}
		}
		return s.reportHealth(ctx, tx, app, before, after)
	})
	if errors.Is(err, errStaleHealth) {
		return nil
	}
	return err
}

// reportHealth emails the endpoint's contacts once for each deterioration.
func (s *Service) reportHealth(ctx context.Context, tx *store.Tx, app model.Application, before, after model.Endpoint) error {
	if before.Disabled() {
		return nil
	}
	if after.Disabled() {
		tx.AfterCommit(func() { s.deps.Telemetry.CountEndpointDisabled(&after) })
		return s.deps.Email.Enqueue(ctx, tx, email.Disabled, app, after)
	}
	if after.Health.Warned && !before.Health.Warned {
		if err := s.deps.Email.Enqueue(ctx, tx, email.Failing, app, after); err != nil {
			return err
		}
	}
	if after.Health.DeadLetterNotifiedAt.After(before.Health.DeadLetterNotifiedAt) {
		return s.deps.Email.Enqueue(ctx, tx, email.DeadLetter, app, after)
	}
	return nil
}
