// Package api is the REST API. A handler decodes the request, calls one service method and encodes the response;
// validation and authorization belong to the service.
package api

import (
	"encoding/binary"
	"log/slog"
	"net/http"

	"github.com/labstack/echo/v4"
	"github.com/labstack/echo/v4/middleware"

	"github.com/surehook/surehook/internal/httpserver"
	"github.com/surehook/surehook/internal/model/access"
	"github.com/surehook/surehook/internal/model/apperr"
	"github.com/surehook/surehook/internal/model/flowcontrol"
	"github.com/surehook/surehook/internal/service"
	"github.com/surehook/surehook/internal/service/idempotency"
	"github.com/surehook/surehook/internal/telemetry"
)

// API serves the routes of openapi/openapi.yaml.
type API struct {
	services *service.Services
	log      *slog.Logger
	router   *echo.Echo
	pipeline httpserver.Pipeline
}

// New returns the API.
func New(services *service.Services, pipeline httpserver.Pipeline, log *slog.Logger) *API {
	a := &API{services: services, pipeline: pipeline, log: log, router: echo.New()}
	a.router.HTTPErrorHandler = a.writeError
	a.router.Pre(middleware.RemoveTrailingSlash())
	for _, route := range a.routes() {
		a.router.Add(route.method, route.path, a.newHandler(route))
	}
	a.addIngestRoutes()
	a.addUnsupportedRoutes()
	return a
}

func (a *API) ServeHTTP(w http.ResponseWriter, r *http.Request) { a.router.ServeHTTP(w, r) }

func (a *API) newHandler(route route) echo.HandlerFunc {
	name, policy := route.method+" "+route.path, route.getPolicy()
	return func(c echo.Context) error {
		r := &request{Request: a.pipeline.NewRequest(c), services: a.services, exchange: telemetry.Of(c.Response())}
		defer r.Close()
		r.exchange.Route = name
		caller, err := a.authenticate(c.Request(), route.credential)
		if err != nil {
			return err
		}
		if err := r.Admit(caller, policy); err != nil {
			return err
		}
		if err := checkFilters(name, c.Request().URL.RawQuery); err != nil {
			return err
		}
		if route.method == http.MethodPost && route.credential != noCredential {
			r.idempotency, err = idempotency.Identify(caller, c.Request().URL.Path, c.Request().Header.Get("Idempotency-Key"), r.Body)
			if err != nil {
				return err
			}
		}
		if route.method == http.MethodGet {
			r.Ctx = flowcontrol.WithMemoryReserver(r.Ctx, r.Memory.Reserve)
		}
		result, err := a.handleOnce(route, r)
		if err != nil {
			return err
		}
		r.BeginResponse()
		return result.writeWithinBudget(c, &r.Memory)
	}
}

func (a *API) authenticate(r *http.Request, required credential) (access.Caller, error) {
	switch token := httpserver.GetBearerToken(r); {
	case required == noCredential:
		return access.Caller{}, nil
	case token == "":
		return access.Caller{}, apperr.New(apperr.Unauthenticated, "send the header Authorization: Bearer <token>")
	case required == operatorCredential:
		return a.services.Auth.AuthenticateOperator(token)
	default:
		return a.services.Auth.Authenticate(r.Context(), token)
	}
}

// handleOnce runs the handler, or returns the stored response of an earlier request with the same Idempotency-Key.
// The stored format is the status as a big-endian uint16, followed by the body.
func (a *API) handleOnce(route route, r *request) (response, error) {
	if r.idempotency.IsZero() || route.ownIdempotency {
		return route.handle(r)
	}
	stored, err := a.services.RunOnce(r.Ctx, r.idempotency, r.getIdempotencyOwner, func(txServices *service.Services) ([]byte, error) {
		r.services = txServices
		result, err := route.handle(r)
		return append(binary.BigEndian.AppendUint16(nil, uint16(result.status)), result.body...), err
	})
	if err != nil {
		return response{}, err
	}
	return response{status: int(binary.BigEndian.Uint16(stored)), body: stored[2:]}, nil
}
