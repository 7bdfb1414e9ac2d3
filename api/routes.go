package api

import (
	"cmp"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/surehook/surehook/internal/httpserver"
	"github.com/surehook/surehook/internal/httpserver/admission"
	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/openapi"
)

// The paths that many routes start with.
const (
	basePath     = "/api/v1"
	appPath      = basePath + "/app/:app"
	endpointPath = appPath + "/endpoint/:endpoint"
	messagePath  = appPath + "/msg/:message"
)

type handler func(r *request) (response, error)

type credential int

const (
	// tenantCredential is an API key or a portal token.
	tenantCredential credential = iota
	operatorCredential
	noCredential
)

type route struct {
	method, path string
	handle       handler
	credential   credential
	// maxBody and timeout are zero for the defaults.
	maxBody int64
	timeout time.Duration
	// ownIdempotency leaves the Idempotency-Key to the handler, which then runs outside any transaction.
	ownIdempotency bool
	// largeResponse reserves memory for a page of payloads before the handler reads it.
	largeResponse bool
}

func (r route) getPolicy() httpserver.Policy {
	policy := httpserver.Policy{Class: r.getRequestClass(), Timeout: r.timeout}
	if r.largeResponse {
		policy.ResponseBytes = model.MaxPagePayloadBytes
	} else {
		policy.Body.MaxBytes = cmp.Or(r.maxBody, maxBodyBytes)
	}
	return policy
}

// getRequestClass returns the class whose per-tenant limit applies to the route.
func (r route) getRequestClass() admission.RequestClass {
	switch {
	case r.credential == noCredential:
		return admission.ClassAnonymous
	case r.method == http.MethodPost && slices.Contains([]string{appPath + "/msg", basePath + "/msg/batch", appPath + "/msg/precheck/active"}, r.path):
		return admission.ClassSend
	case strings.HasSuffix(r.path, "/verify"):
		return admission.ClassOutbound
	case strings.HasSuffix(r.path, "/export"):
		return admission.ClassExport
	case r.path == basePath+"/filter/test", r.method != http.MethodGet && strings.HasPrefix(r.path, basePath+"/event-type"):
		return admission.ClassCompute
	default:
		return admission.ClassStandard
	}
}

func get(path string, handle handler) route {
	return route{method: http.MethodGet, path: path, handle: handle}
}
func getLarge(path string, handle handler) route {
	return route{method: http.MethodGet, path: path, handle: handle, largeResponse: true}
}
func post(path string, handle handler) route {
	return route{method: http.MethodPost, path: path, handle: handle}
}

// postQuery is a POST that changes nothing. It ignores an Idempotency-Key, whose record a read-only token could
// otherwise write without limit.
func postQuery(path string, handle handler) route {
	return route{method: http.MethodPost, path: path, handle: handle, ownIdempotency: true}
}
func put(path string, handle handler) route {
	return route{method: http.MethodPut, path: path, handle: handle}
}
func patch(path string, handle handler) route {
	return route{method: http.MethodPatch, path: path, handle: handle}
}
func remove(path string, handle handler) route {
	return route{method: http.MethodDelete, path: path, handle: handle}
}

func (a *API) routes() []route {
	return slices.Concat(
		a.applicationRoutes(), a.endpointRoutes(), a.eventTypeRoutes(), a.sendRoutes(), a.historyRoutes(), a.replayRoutes(),
		a.erasureRoutes(), a.portalRoutes(), a.tenantRoutes(), a.adminRoutes(), a.auditRoutes(), a.sourceRoutes(), a.deliveryReportRoutes(),
		[]route{
			{method: http.MethodGet, path: basePath + "/health", credential: noCredential, handle: func(*request) (response, error) { return respondNoContent(nil) }},
			{method: http.MethodGet, path: basePath + "/openapi.yaml", credential: noCredential, handle: func(*request) (response, error) {
				return response{status: http.StatusOK, contentType: "application/yaml", body: openapi.Document}, nil
			}},
		})
}

// Operations lists the routes, each as a method and a path, for comparison with the contract.
func (a *API) Operations() []string {
	var operations []string
	for _, route := range a.routes() {
		operations = append(operations, route.method+" "+route.path)
	}
	return operations
}

// rebaseRoutes selects the routes whose path below appPath is in paths, and moves them below base.
func rebaseRoutes(routes []route, base string, paths ...string) (picked []route) {
	for _, route := range routes {
		if below, found := strings.CutPrefix(route.path, appPath); found && slices.Contains(paths, below) {
			route.path = base + below
			picked = append(picked, route)
		}
	}
	return picked
}
