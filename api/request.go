package api

import (
	"net/url"
	"slices"

	"github.com/surehook/surehook/internal/httpserver"
	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/internal/service"
	"github.com/surehook/surehook/internal/telemetry"
)

// request is an admitted request, whose body has been read.
type request struct {
	httpserver.Request
	// services are bound to the transaction of the Idempotency-Key, if the request has one. Handlers use no others.
	services    *service.Services
	idempotency model.Idempotency
	exchange    *telemetry.Exchange
	// responseApp is set by a handler whose response concerns one application that the path does not name.
	responseApp model.AppRef
}

// getParam returns an unescaped path parameter.
func (r *request) getParam(name string) string {
	value := r.Echo.Param(name)
	if r.Echo.Request().URL.RawPath == "" {
		return value
	}
	// Echo routes on RawPath if it is set. net/http has validated its escapes.
	unescaped, _ := url.PathUnescape(value)
	return unescaped
}

// getAppRef returns the application or source in the path, or the operational one if the route has neither.
func (r *request) getAppRef() model.AppRef {
	if slices.Contains(r.Echo.ParamNames(), "source") {
		return model.SourceApp(r.getParam("source"))
	}
	if !slices.Contains(r.Echo.ParamNames(), "app") {
		return model.AppRef{Kind: model.Operational}
	}
	return model.CustomerApp(r.getParam("app"))
}

func (r *request) getEndpointRef() model.EndpointRef {
	return model.EndpointRef{App: r.getAppRef(), Name: r.getParam("endpoint")}
}
