package api

import (
	"net/http"
	"time"

	"github.com/surehook/surehook/api/wire"
	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/internal/model/id"
	"github.com/surehook/surehook/internal/service/tenants"
)

func (a *API) adminRoutes() []route {
	const (
		tenantsPath = basePath + "/admin/tenant"
		tenantPath  = tenantsPath + "/:tenant"
		// Suspending and deleting touch every endpoint of a tenant.
		wholeTenantTimeout = 2 * time.Minute
	)
	routes := []route{
		get(tenantsPath, a.listTenants),
		post(tenantsPath, withBody(a.createTenant)),
		get(tenantPath, a.scopeToTenant(a.getTenant)),
		{method: http.MethodPatch, path: tenantPath, handle: a.scopeToTenant(withBody(a.patchTenant)), timeout: wholeTenantTimeout},
		{method: http.MethodDelete, path: tenantPath, handle: a.scopeToTenant(a.deleteTenant), timeout: wholeTenantTimeout},
	}
	for _, route := range a.keyAndUsageRoutes(tenantPath) {
		route.handle = a.scopeToTenant(route.handle)
		routes = append(routes, route)
	}
	for i := range routes {
		routes[i].credential = operatorCredential
	}
	return routes
}

// scopeToTenant wraps handle so that the operator's caller is scoped to the tenant in the path.
func (a *API) scopeToTenant(handle handler) handler {
	return func(r *request) (_ response, err error) {
		r.Caller, err = r.services.Tenants.ScopeToTenant(r.Ctx, r.Caller, r.getParam("tenant"))
		if err != nil {
			return response{}, err
		}
		return handle(r)
	}
}

func (a *API) listTenants(r *request) (response, error) {
	return respondList(r.query(), descending, func(page model.PageRequest) (model.Page[model.Tenant], error) {
		return r.services.Tenants.List(r.Ctx, r.Caller, page)
	}, toTenantOut)
}

func (a *API) createTenant(r *request, in wire.TenantIn) (response, error) {
	limits := valueOrZero(in.Limits)
	tenant, token, err := r.services.Tenants.Create(r.Ctx, model.Tenant{
		Name: in.Name, Environment: model.Environment(valueOrZero(in.Environment)),
		Limits: model.Limits{
			RequestsPerSecond: toLimit(limits.RequestsPerSecond), MaxEndpoints: toLimit(limits.MaxEndpoints), MaxBacklog: int64(toLimit(limits.MaxBacklog)),
		},
	})
	if err != nil {
		return response{}, err
	}
	r.Caller.Scope.Tenant = tenant.ID // so that the idempotency record is deleted with the tenant
	out := toTenantOut(tenant)
	return respond(http.StatusCreated, wire.TenantCreated{
		ID: out.ID, Name: out.Name, Environment: out.Environment, Limits: out.Limits, CreatedAt: out.CreatedAt, APIKey: token,
	})
}

func (a *API) getTenant(r *request) (response, error) {
	tenant, err := r.services.Tenants.Get(r.Ctx, r.Caller)
	return respondResult(http.StatusOK, tenant, err, toTenantOut)
}

func (a *API) patchTenant(r *request, in wire.TenantPatch) (response, error) {
	tenant, err := r.services.Tenants.Update(r.Ctx, r.Caller, func(fields *tenants.OperatorFields) {
		setIfPresent(&fields.Name, in.Name)
		setIfPresent(&fields.Suspended, in.Suspended)
		limits, backlog := valueOrZero(in.Limits), int(fields.Limits.MaxBacklog)
		setLimit(&fields.Limits.RequestsPerSecond, limits.RequestsPerSecond)
		setLimit(&fields.Limits.MaxEndpoints, limits.MaxEndpoints)
		setLimit(&backlog, limits.MaxBacklog)
		fields.Limits.MaxBacklog = int64(backlog)
	})
	return respondResult(http.StatusOK, tenant, err, toTenantOut)
}

func (a *API) deleteTenant(r *request) (response, error) {
	return respondNoContent(r.services.Tenants.Delete(r.Ctx, r.Caller))
}

func toTenantOut(tenant model.Tenant) wire.TenantOut {
	return wire.TenantOut{
		ID: id.Tenant.Format(tenant.ID), Name: tenant.Name, Environment: wire.Environment(tenant.Environment),
		Suspended: tenant.Suspended, CreatedAt: tenant.ID.Time(),
		Limits: wire.TenantLimits{
			RequestsPerSecond: nilIfZero(tenant.Limits.RequestsPerSecond), MaxEndpoints: nilIfZero(tenant.Limits.MaxEndpoints),
			MaxBacklog: nilIfZero(int(tenant.Limits.MaxBacklog)),
		},
	}
}
