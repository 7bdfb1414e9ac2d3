// Package endpoints holds the use cases of endpoints: their settings, secrets, headers and authentication.
package endpoints

import (
	"context"

	"github.com/surehook/surehook/internal/config"
	"github.com/surehook/surehook/internal/destination/webhook"
	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/internal/model/access"
	"github.com/surehook/surehook/internal/model/apperr"
	"github.com/surehook/surehook/internal/model/clock"
	"github.com/surehook/surehook/internal/model/id"
	"github.com/surehook/surehook/internal/service/applications"
	"github.com/surehook/surehook/internal/service/email"
	"github.com/surehook/surehook/internal/store"
	"github.com/surehook/surehook/internal/store/configdb"
	"github.com/surehook/surehook/internal/store/queuedb"
	"github.com/surehook/surehook/internal/telemetry"
)

type Dependencies struct {
	DB           store.Querier
	Clock        *clock.Clock
	Config       *configdb.Store
	Queue        *queuedb.Store
	Egress       *webhook.Client
	Settings     *config.Settings
	Telemetry    *telemetry.Telemetry
	Applications *applications.Service
	Email        *email.Service
}

type Service struct{ deps Dependencies }

func New(deps Dependencies) *Service { return &Service{deps: deps} }

// WithTx returns a Service whose use cases run in tx.
func (s *Service) WithTx(tx *store.Tx) *Service {
	bound := *s
	bound.deps.DB = tx
	return &bound
}

func (s *Service) Get(ctx context.Context, caller access.Caller, ref model.EndpointRef) (model.Endpoint, error) {
	if err := authorizeOperational(caller, ref.App, access.ReadTenant); err != nil {
		return model.Endpoint{}, err
	}
	_, endpoint, err := s.deps.Applications.ResolveEndpoint(ctx, s.deps.DB, caller, ref, access.Read)
	return endpoint, err
}

// List returns a page of an application's endpoints.
func (s *Service) List(ctx context.Context, caller access.Caller, ref model.AppRef, page model.PageRequest) (model.Page[model.Endpoint], error) {
	if err := authorizeOperational(caller, ref, access.ReadTenant); err != nil {
		return model.Page[model.Endpoint]{}, err
	}
	app, err := s.deps.Applications.Resolve(ctx, s.deps.DB, caller, ref, access.Read)
	if err != nil {
		return model.Page[model.Endpoint]{}, err
	}
	return s.deps.Config.ListEndpoints(ctx, s.deps.DB, app, page)
}

// InitialCredentials are the optional credentials of a new endpoint.
type InitialCredentials struct {
	// Secret is nil for a random one.
	Secret  *string
	Headers map[string]string
	// SensitiveHeaders names those of Headers to mark as write-only.
	SensitiveHeaders []string
}

// Create creates an endpoint. A uid that is taken is a Conflict.
func (s *Service) Create(ctx context.Context, caller access.Caller, ref model.AppRef, fields Fields, initial InitialCredentials) (created model.Endpoint, err error) {
	err = s.deps.DB.RunTx(ctx, func(tx *store.Tx) error {
		limit, err := s.deps.Config.LockEndpointLimit(ctx, tx, caller.Scope.Tenant)
		if err != nil {
			return err
		}
		created, err = s.mutate(ctx, tx, mutation{
			operation: opCreate, caller: caller, required: access.ManageEndpoints, ref: model.EndpointRef{App: ref}, auditAction: string(model.EndpointCreated),
			change: func(tx *store.Tx, d *draft) error {
				if err := s.applyFields(ctx, tx, d, fields); err != nil {
					return err
				}
				return d.setInitialCredentials(initial)
			},
		})
		if err != nil {
			return err
		}
		return s.checkEndpointLimit(ctx, tx, created.Tenant, limit)
	})
	return created, err
}

func (d *draft) setInitialCredentials(initial InitialCredentials) (err error) {
	if initial.Secret != nil {
		if err := d.caller.Require(access.ManageSecrets); err != nil {
			return err
		}
	}
	d.credentials.Secret, err = parseOrGenerateSecret(initial.Secret, "secret")
	if err != nil {
		return err
	}
	return d.changeHeaders(HeaderChange{Set: initial.Headers, Sensitive: initial.SensitiveHeaders}, "sensitiveHeaders")
}

func (s *Service) checkEndpointLimit(ctx context.Context, tx *store.Tx, tenant id.ID, limit int) error {
	if limit == 0 {
		return nil
	}
	count, err := s.deps.Config.CountEndpoints(ctx, tx, tenant)
	if count > limit {
		return apperr.New(apperr.BadRequest, "the tenant has reached its limit of %d endpoints; delete one, or ask the operator for more", limit)
	}
	return err
}

// Put is Update, and also sets the uid. If ref.Name is an unused uid, it creates an endpoint with that uid, from the
// result of change on zero Fields.
func (s *Service) Put(ctx context.Context, caller access.Caller, ref model.EndpointRef, uid string, change func(*Fields)) (endpoint model.Endpoint, created bool, err error) {
	changeWithUID := func(fields *Fields) {
		change(fields)
		fields.UID = uid
	}
	return applications.Upsert[model.Endpoint]{
		Name: ref.Name, Prefix: id.Endpoint, UID: &uid,
		AuthorizeCreate: func() error {
			_, err := s.deps.Applications.Resolve(ctx, s.deps.DB, caller, ref.App, access.ManageEndpoints)
			return err
		},
		Replace: func() (model.Endpoint, error) { return s.Update(ctx, caller, ref, changeWithUID) },
		Create: func() (model.Endpoint, error) {
			var fields Fields
			changeWithUID(&fields)
			return s.Create(ctx, caller, ref.App, fields, InitialCredentials{})
		},
	}.Run()
}

// Update changes an endpoint's Fields.
func (s *Service) Update(ctx context.Context, caller access.Caller, ref model.EndpointRef, change func(*Fields)) (model.Endpoint, error) {
	return s.update(ctx, caller, ref, access.ManageEndpoints, string(model.EndpointUpdated), func(tx *store.Tx, d *draft) error {
		fields := extractFields(d.Endpoint, d.now)
		change(&fields)
		return s.applyFields(ctx, tx, d, fields)
	})
}

// Delete removes an endpoint and its credentials. Its worker then cancels what is pending for it.
func (s *Service) Delete(ctx context.Context, caller access.Caller, ref model.EndpointRef) error {
	return s.deps.DB.RunTx(ctx, func(tx *store.Tx) error {
		_, err := s.mutate(ctx, tx, mutation{
			operation: opDelete, caller: caller, required: access.ManageEndpoints, ref: ref, auditAction: string(model.EndpointDeleted),
		})
		return err
	})
}
