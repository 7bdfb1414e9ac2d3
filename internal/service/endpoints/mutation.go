package endpoints

import (
	"context"
	"time"

	"github.com/surehook/surehook/internal/lists"
	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/internal/model/access"
	"github.com/surehook/surehook/internal/model/id"
	"github.com/surehook/surehook/internal/store"
)

// draft is an endpoint with its uncommitted changes.
type draft struct {
	model.Endpoint
	credentials model.Credentials
	app         model.Application
	caller      access.Caller
	now         time.Time
}

func (d *draft) isCustomerEdit() bool { return !d.caller.Can(access.Administer) }

// operation is the kind of a mutation.
type operation int

const (
	opUpdate operation = iota
	opCreate
	opDelete
	// opSaveHealth is the worker's frequent write of an endpoint's health. It affects neither routing nor the worker's
	// settings, so it does not revise the application or notify. It does not decrypt the credentials, which may be unreadable.
	opSaveHealth
	// opDisable is opSaveHealth for a write that disables the endpoint, and therefore revises and notifies.
	opDisable
)

// mutation describes a write to an endpoint.
type mutation struct {
	operation operation
	caller    access.Caller
	// required is the permission that caller needs on the application.
	required access.Permission
	// ref has no Name for opCreate.
	ref model.EndpointRef
	// app replaces ref.App for opSaveHealth, which does not read the application.
	app model.Application
	// auditAction is empty for the worker's writes, which are not audited.
	auditAction string
	// change modifies the draft. It is nil for opDelete.
	change changeFunc
}

type changeFunc func(tx *store.Tx, d *draft) error

// mutate performs every write to an endpoint. It revises the application, saves the change, notifies the endpoint's
// worker, emits the operational events and writes the audit entry. It returns the saved endpoint.
func (s *Service) mutate(ctx context.Context, tx *store.Tx, m mutation) (model.Endpoint, error) {
	d, err := s.lockDraft(ctx, tx, m)
	if err != nil {
		return model.Endpoint{}, err
	}
	before := d.Endpoint
	if m.change != nil {
		if err := m.change(tx, d); err != nil {
			return model.Endpoint{}, err
		}
	}
	if err := s.saveDraft(ctx, tx, m.operation, d); err != nil {
		return model.Endpoint{}, err
	}
	// A new endpoint has no worker yet.
	if m.operation != opCreate && m.operation != opSaveHealth {
		if err := s.deps.Queue.NotifyEndpointChanged(ctx, tx, d.ID); err != nil {
			return model.Endpoint{}, err
		}
	}
	events := lists.Map(listEventNames(m.operation, &before, &d.Endpoint), func(name model.EventName) model.Event {
		return model.NewEndpointEvent(name, d.app, d.Endpoint)
	})
	if err := s.deps.Queue.EmitEvents(ctx, tx, events...); err != nil || m.auditAction == "" {
		return d.Endpoint, err
	}
	return d.Endpoint, s.insertAuditEntry(ctx, tx, d, m.auditAction)
}

// update runs an opUpdate in its own transaction, and returns the saved endpoint.
func (s *Service) update(
	ctx context.Context, caller access.Caller, ref model.EndpointRef, required access.Permission, auditAction string, change changeFunc,
) (saved model.Endpoint, err error) {
	err = s.deps.DB.RunTx(ctx, func(tx *store.Tx) (err error) {
		saved, err = s.mutate(ctx, tx, mutation{operation: opUpdate, caller: caller, required: required, ref: ref, auditAction: auditAction, change: change})
		return err
	})
	return saved, err
}

// lockDraft locks the application and then the endpoint, and returns their current state.
func (s *Service) lockDraft(ctx context.Context, tx *store.Tx, m mutation) (d *draft, err error) {
	d = &draft{caller: m.caller, app: m.app}
	if m.operation != opSaveHealth {
		if err := authorizeOperational(m.caller, m.ref.App, access.Administer); err != nil {
			return nil, err
		}
		d.app, err = s.deps.Applications.Revise(ctx, tx, m.caller, m.ref.App, m.required)
		if err != nil {
			return nil, err
		}
	}
	if m.operation == opCreate {
		d.Endpoint = model.Endpoint{ID: s.deps.Clock.NewID(), Tenant: d.app.Tenant, App: d.app.ID}
		d.now = d.ID.Time()
		return d, nil
	}
	d.Endpoint, err = s.deps.Config.LockEndpoint(ctx, tx, d.app, m.ref.Name)
	d.now = s.deps.Clock.Now()
	if err == nil && m.operation == opUpdate {
		d.credentials, err = s.deps.Config.GetCredentials(ctx, tx, d.Endpoint)
	}
	return d, err
}

func (s *Service) saveDraft(ctx context.Context, tx *store.Tx, op operation, d *draft) (err error) {
	switch op {
	case opDelete:
		return s.deps.Config.DeleteEndpoint(ctx, tx, d.Endpoint)
	case opSaveHealth, opDisable:
		return s.deps.Config.SaveHealth(ctx, tx, d.Endpoint)
	default:
		d.UpdatedAt = d.now
		d.credentials.OldSecrets = d.credentials.ListUnexpiredOldSecrets(d.now)
		d.Endpoint, err = s.deps.Config.SaveEndpoint(ctx, tx, d.Endpoint, d.credentials)
		return err
	}
}

// listEventNames returns the operational events that a mutation causes.
func listEventNames(op operation, before, after *model.Endpoint) (names []model.EventName) {
	switch op {
	case opCreate:
		return []model.EventName{model.EndpointCreated}
	case opDelete:
		return []model.EventName{model.EndpointDeleted}
	case opUpdate:
		names = append(names, model.EndpointUpdated)
	case opSaveHealth, opDisable:
	}
	switch {
	case after.Disabled() && !before.Disabled():
		names = append(names, model.EndpointDisabled)
	case before.Disabled() && !after.Disabled():
		names = append(names, model.EndpointEnabled)
	case !after.Disabled() && after.Health.Warned && !before.Health.Warned:
		names = append(names, model.EndpointFailing)
	}
	return names
}

func (s *Service) insertAuditEntry(ctx context.Context, db store.Querier, d *draft, action string) error {
	appID := d.app.PublicID()
	if d.app.Kind == model.Operational {
		appID = "" // users never see it as an application
	}
	return s.deps.Config.InsertAuditEntry(ctx, db, d.caller, action, appID, id.Endpoint.Format(d.ID))
}

// authorizeOperational requires an additional permission for operational endpoints, which receive the events of
// every application.
func authorizeOperational(caller access.Caller, ref model.AppRef, required access.Permission) error {
	if ref.Kind != model.Operational {
		return nil
	}
	return caller.Require(required)
}

// loadWithCredentials returns an endpoint with its decrypted credentials, without locking it.
func (s *Service) loadWithCredentials(ctx context.Context, caller access.Caller, ref model.EndpointRef, required access.Permission) (d draft, err error) {
	if err := authorizeOperational(caller, ref.App, access.ReadTenant); err != nil {
		return d, err
	}
	d.caller = caller
	d.app, d.Endpoint, err = s.deps.Applications.ResolveEndpoint(ctx, s.deps.DB, caller, ref, required)
	if err != nil {
		return d, err
	}
	d.credentials, err = s.deps.Config.GetCredentials(ctx, s.deps.DB, d.Endpoint)
	return d, err
}
