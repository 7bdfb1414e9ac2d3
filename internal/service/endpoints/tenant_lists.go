package endpoints

import (
	"context"

	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/internal/model/access"
	"github.com/surehook/surehook/internal/model/id"
)

// ListUnhealthy returns a page of the endpoints, in all of the tenant's applications, that are failing or that Surehook has disabled.
func (s *Service) ListUnhealthy(ctx context.Context, caller access.Caller, page model.PageRequest) (emptyPage model.Page[model.AppEndpoint], err error) {
	if err := caller.Require(access.ReadTenant); err != nil {
		return emptyPage, err
	}
	return s.deps.Config.ListUnhealthyEndpoints(ctx, s.deps.DB, caller.Scope.Tenant, page)
}

// Lookup returns those of these endpoints that are the tenant's, in whichever applications.
func (s *Service) Lookup(ctx context.Context, caller access.Caller, endpoints []id.ID) ([]model.AppEndpoint, error) {
	if err := caller.Require(access.ReadTenant); err != nil {
		return nil, err
	}
	return s.deps.Config.ListAppEndpoints(ctx, s.deps.DB, caller.Scope.Tenant, endpoints)
}

// CountByApplication counts the endpoints of each of these applications of the tenant.
func (s *Service) CountByApplication(ctx context.Context, caller access.Caller, apps []id.ID) ([]model.EndpointCount, error) {
	if err := caller.Require(access.ReadTenant); err != nil {
		return nil, err
	}
	return s.deps.Config.CountEndpointsByApplication(ctx, s.deps.DB, caller.Scope.Tenant, apps)
}
