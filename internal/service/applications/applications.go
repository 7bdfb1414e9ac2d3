// Package applications holds the use cases of a tenant's applications.
package applications

import (
	"context"

	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/internal/model/access"
	"github.com/surehook/surehook/internal/model/apperr"
	"github.com/surehook/surehook/internal/model/id"
	"github.com/surehook/surehook/internal/store"
	"github.com/surehook/surehook/internal/store/configdb"
	"github.com/surehook/surehook/internal/store/queuedb"
)

type Dependencies struct {
	DB     store.Querier
	Config *configdb.Store
	Queue  *queuedb.Store
}

type Service struct{ deps Dependencies }

func New(deps Dependencies) *Service { return &Service{deps: deps} }

// WithTx returns a Service whose use cases run in tx.
func (s *Service) WithTx(tx *store.Tx) *Service {
	bound := *s
	bound.deps.DB = tx
	return &bound
}

func (s *Service) Get(ctx context.Context, caller access.Caller, ref model.AppRef) (model.Application, error) {
	return s.Resolve(ctx, s.deps.DB, caller, ref, access.Read)
}

// List returns a page of the tenant's applications.
func (s *Service) List(ctx context.Context, caller access.Caller, filter model.ApplicationFilter, page model.PageRequest) (model.Page[model.Application], error) {
	if err := caller.Require(access.ReadTenant); err != nil {
		return model.Page[model.Application]{}, err
	}
	return s.deps.Config.ListApplications(ctx, s.deps.DB, caller.Scope, model.Customer, filter, page)
}

// Create creates an application. A uid that is taken is a Conflict.
func (s *Service) Create(ctx context.Context, caller access.Caller, fields model.ApplicationFields) (model.Application, error) {
	if err := caller.Require(access.Administer); err != nil {
		return model.Application{}, err
	}
	return s.createApplication(ctx, caller, fields, "")
}

// CreateOrGet is Create, except that it returns the application that has the uid, unchanged, if there is one.
func (s *Service) CreateOrGet(ctx context.Context, caller access.Caller, fields model.ApplicationFields) (app model.Application, created bool, err error) {
	app, err = s.Create(ctx, caller, fields)
	if apperr.Is(err, apperr.Conflict) {
		app, err = s.Get(ctx, caller, model.CustomerApp(fields.UID))
		return app, false, err
	}
	return app, true, err
}

// Ensure creates the application that a request names and describes in its field "application", unless it exists. It
// requires only the permission of that request.
func (s *Service) Ensure(ctx context.Context, caller access.Caller, name string, fields model.ApplicationFields, required access.Permission) error {
	if err := caller.Require(required); err != nil {
		return err
	}
	if fields.UID != name {
		return apperr.NewInvalidField("application.uid", "must be %q, the application that the request names", name)
	}
	if _, err := s.createApplication(ctx, caller, fields, "application."); !apperr.Is(err, apperr.Conflict) {
		return err
	}
	return nil
}

func (s *Service) createApplication(ctx context.Context, caller access.Caller, fields model.ApplicationFields, fieldPrefix string) (app model.Application, err error) {
	if err := Check(fields, model.Customer, fieldPrefix); err != nil {
		return app, err
	}
	err = s.deps.DB.RunTx(ctx, func(tx *store.Tx) (err error) {
		app, err = s.deps.Config.CreateApplication(ctx, tx, caller.Scope.Tenant, model.Customer, fields)
		if err != nil {
			return err
		}
		return s.deps.Config.InsertAuditEntry(ctx, tx, caller, "application.created", app.PublicID(), app.PublicID())
	})
	return app, err
}

// Put is Update, and also sets the uid. If ref.Name is an unused uid, it creates an application with that uid, from the
// result of change on zero fields.
func (s *Service) Put(
	ctx context.Context, caller access.Caller, ref model.AppRef, uid string, change func(*model.ApplicationFields),
) (app model.Application, created bool, err error) {
	changeWithUID := func(fields *model.ApplicationFields) {
		change(fields)
		fields.UID = uid
	}
	return Upsert[model.Application]{
		Name: ref.Name, Prefix: id.Application, UID: &uid,
		AuthorizeCreate: func() error { return CheckCanCreate(caller, model.Customer) },
		Replace:         func() (model.Application, error) { return s.Update(ctx, caller, ref, changeWithUID) },
		Create: func() (model.Application, error) {
			var fields model.ApplicationFields
			changeWithUID(&fields)
			return s.Create(ctx, caller, fields)
		},
	}.Run()
}

// CheckCanCreate is for a PUT whose application was not found. It returns NotFound if the caller cannot create one.
func CheckCanCreate(caller access.Caller, kind model.AppKind) error {
	if !caller.Can(access.Administer) {
		return apperr.NewNotFound(kind.Noun())
	}
	return nil
}

func (s *Service) Update(ctx context.Context, caller access.Caller, ref model.AppRef, change func(*model.ApplicationFields)) (app model.Application, err error) {
	err = s.deps.DB.RunTx(ctx, func(tx *store.Tx) (err error) {
		app, err = s.Revise(ctx, tx, caller, ref, access.Administer)
		if err != nil {
			return err
		}
		oldRate := app.ThrottleRate
		change(&app.ApplicationFields)
		if err := Check(app.ApplicationFields, app.Kind, ""); err != nil {
			return err
		}
		app, err = s.deps.Config.SaveApplication(ctx, tx, app)
		if err != nil {
			return err
		}
		if app.ThrottleRate != oldRate {
			if err := s.applyThrottleRate(ctx, tx, app); err != nil {
				return err
			}
		}
		return s.deps.Config.InsertAuditEntry(ctx, tx, caller, app.Kind.Noun()+".updated", app.PublicID(), app.PublicID())
	})
	return app, err
}

// applyThrottleRate discards the rate reservations that were made at the old rate.
func (s *Service) applyThrottleRate(ctx context.Context, tx *store.Tx, app model.Application) error {
	endpoints, err := s.deps.Config.ListEndpointIDs(ctx, tx, app)
	if err != nil {
		return err
	}
	if err := s.deps.Queue.NotifyEndpointChanged(ctx, tx, endpoints...); err != nil {
		return err
	}
	return s.deps.Queue.DeleteRateReservations(ctx, tx, app.ID)
}

// Delete hides an application at once, cancels its deliveries, and starts the erasure of its data.
func (s *Service) Delete(ctx context.Context, caller access.Caller, ref model.AppRef) error {
	return s.deps.DB.RunTx(ctx, func(tx *store.Tx) error {
		app, err := s.Revise(ctx, tx, caller, ref, access.Administer)
		if err != nil {
			return err
		}
		endpoints, err := s.deps.Config.DeleteApplication(ctx, tx, app)
		if err != nil {
			return err
		}
		if err := s.deps.Queue.NotifyEndpointChanged(ctx, tx, endpoints...); err != nil {
			return err
		}
		if _, err := s.deps.Queue.StartTask(ctx, tx, model.Scope{Tenant: app.Tenant, App: app.ID}, model.TaskEraseApplication, struct{}{}); err != nil {
			return err
		}
		return s.deps.Config.InsertAuditEntry(ctx, tx, caller, app.Kind.Noun()+".deleted", app.PublicID(), app.PublicID())
	})
}

// Check validates an application's fields, whose names in the request start with fieldPrefix.
func Check(fields model.ApplicationFields, kind model.AppKind, fieldPrefix string) error {
	var fieldErrors apperr.FieldErrors
	fieldErrors.Check(fieldPrefix+"name", model.CheckText(fields.Name, 1, model.MaxNameLength))
	fieldErrors.Check(fieldPrefix+"uid", model.CheckUID(fields.UID, kind.Prefix()))
	fieldErrors.Check(fieldPrefix+"throttleRate", model.CheckLimit(fields.ThrottleRate, model.MaxThrottleRate))
	fieldErrors.Check(fieldPrefix+"metadata", fields.Metadata.Check())
	fieldErrors.Check(fieldPrefix+"contactEmails", model.CheckEmails(fields.ContactEmails))
	return fieldErrors.Err()
}
