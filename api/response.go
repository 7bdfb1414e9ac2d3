package api

import (
	"cmp"
	"errors"
	"io"
	"net/http"
	"strconv"

	"github.com/labstack/echo/v4"

	"github.com/surehook/surehook/api/wire"
	"github.com/surehook/surehook/internal/httpserver"
	"github.com/surehook/surehook/internal/httpserver/admission"
	"github.com/surehook/surehook/internal/lists"
	"github.com/surehook/surehook/internal/model/apperr"
	"github.com/surehook/surehook/sdk/client/rawjson"
)

// response is a handler's result.
type response struct {
	status int
	// contentType is empty for JSON.
	contentType string
	body        []byte
	// stream, if set, writes a body that is too large to buffer.
	stream func(io.Writer) error
}

// respond encodes out as JSON, and preserves the bytes of the payloads in it.
func respond[Out any](status int, out Out) (response, error) {
	body, err := rawjson.MarshalValid(&out)
	return response{status: status, body: body}, err
}

// respondResult returns err if it is not nil, and otherwise responds with convert(result).
func respondResult[Result, Out any](status int, result Result, err error, convert func(Result) Out) (response, error) {
	if err != nil {
		return response{}, err
	}
	return respond(status, convert(result))
}

// respondNoContent returns a 204 together with err.
func respondNoContent(err error) (response, error) {
	return response{status: http.StatusNoContent}, err
}

func getUpsertStatus(created bool) int {
	if created {
		return http.StatusCreated
	}
	return http.StatusOK
}

// write bypasses the memory budget, so the body must be small.
func (r response) write(c echo.Context) error {
	return r.writeWith(c, func(body []byte) { _, _ = c.Response().Write(body) }) // a write fails only if the client disconnected
}

func (r response) writeWithinBudget(c echo.Context, lease *admission.MemoryLease) error {
	if err := lease.ReserveResponse(len(r.body)); err != nil {
		return err
	}
	return r.writeWith(c, lease.WriteResponse)
}

func (r response) writeWith(c echo.Context, writeBody func([]byte)) error {
	if r.status == http.StatusNoContent {
		return c.NoContent(r.status)
	}
	header := c.Response().Header()
	header["Content-Type"] = []string{cmp.Or(r.contentType, "application/json")}
	header["Cache-Control"] = []string{"no-store"}
	if r.stream != nil {
		return r.stream(c.Response())
	}
	header["Content-Length"] = []string{strconv.Itoa(len(r.body))}
	c.Response().WriteHeader(r.status)
	writeBody(r.body)
	return nil
}

func (a *API) writeError(err error, c echo.Context) {
	appErr := apperr.From(err)
	status := httpserver.GetStatus(appErr.Code)
	if routingErr, ok := errors.AsType[*echo.HTTPError](err); ok {
		appErr = apperr.NewNotFound("route")
		status = routingErr.Code
		if status == http.StatusMethodNotAllowed {
			appErr = apperr.New("method_not_allowed", "this route does not take %s", c.Request().Method)
		}
	}
	httpserver.RecordError(c, appErr)
	if status == http.StatusTooManyRequests || status == http.StatusServiceUnavailable {
		c.Response().Header().Set("Retry-After", "1")
	}
	result, err := respondError(status, appErr)
	if err == nil {
		err = result.write(c)
	}
	if err != nil {
		a.log.Error("cannot encode an error", "error", err)
		c.Response().WriteHeader(status)
	}
}

func respondError(status int, appErr *apperr.Error) (response, error) {
	if appErr.Code != apperr.Invalid {
		return respond(status, wire.ErrorOut{Code: string(appErr.Code), Detail: appErr.Detail, ID: nilIfZero(appErr.ExistingID)})
	}
	return respond(status, wire.ValidationErrorOut{Detail: lists.Map(appErr.FieldErrors, func(p apperr.FieldError) wire.FieldError {
		return wire.FieldError{Loc: p.Location, Msg: p.Reason, Type: "value_error"}
	})})
}
