package applications

import (
	"context"

	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/internal/model/access"
	"github.com/surehook/surehook/internal/store"
)

// Resolve returns the application that ref names, if the caller has the required permission on it.
// An application outside the caller's scope is NotFound, whatever their permissions.
func (s *Service) Resolve(ctx context.Context, db store.Querier, caller access.Caller, ref model.AppRef, required access.Permission) (model.Application, error) {
	app, err := s.deps.Config.GetApplication(ctx, db, caller.Scope, ref)
	return app, Authorize(caller, ref, required, err)
}

// Revise is Resolve for a transaction that changes the application or its endpoints. It locks the application and
// increments its version.
func (s *Service) Revise(ctx context.Context, tx *store.Tx, caller access.Caller, ref model.AppRef, required access.Permission) (model.Application, error) {
	app, err := s.deps.Config.ReviseApplication(ctx, tx, caller.Scope, ref)
	return app, Authorize(caller, ref, required, err)
}

// ResolveEndpoint is Resolve, and also returns the endpoint that ref names.
func (s *Service) ResolveEndpoint(
	ctx context.Context, db store.Querier, caller access.Caller, ref model.EndpointRef, required access.Permission,
) (model.Application, model.Endpoint, error) {
	app, err := s.Resolve(ctx, db, caller, ref.App, required)
	if err != nil {
		return app, model.Endpoint{}, err
	}
	endpoint, err := s.deps.Config.GetEndpoint(ctx, db, app, ref.Name)
	return app, endpoint, err
}

// Authorize returns the error for a request about ref, given lookupErr from reading ref in the caller's scope.
func Authorize(caller access.Caller, ref model.AppRef, required access.Permission, lookupErr error) error {
	// Every tenant has an operational application, so a portal token gets Forbidden for it instead of NotFound.
	if ref.Kind == model.Operational && !caller.Scope.App.IsZero() {
		return caller.Require(access.Administer)
	}
	if lookupErr != nil {
		return lookupErr
	}
	return caller.Require(required)
}
