package httpserver

import (
	"cmp"
	"net/http"

	"github.com/labstack/echo/v4"

	"github.com/surehook/surehook/internal/model/apperr"
	"github.com/surehook/surehook/internal/telemetry"
)

var statusByCode = map[apperr.Code]int{
	apperr.BadRequest:      http.StatusBadRequest,
	apperr.Unauthenticated: http.StatusUnauthorized,
	apperr.Forbidden:       http.StatusForbidden,
	apperr.NotFound:        http.StatusNotFound,
	apperr.Unsupported:     http.StatusNotFound,
	apperr.Conflict:        http.StatusConflict,
	apperr.TooLarge:        http.StatusRequestEntityTooLarge,
	apperr.Invalid:         http.StatusUnprocessableEntity,
	apperr.RateLimited:     http.StatusTooManyRequests,
	apperr.Unavailable:     http.StatusServiceUnavailable,
}

// GetStatus returns the HTTP status of an error code.
func GetStatus(code apperr.Code) int {
	return cmp.Or(statusByCode[code], http.StatusInternalServerError)
}

// RecordError reports err to telemetry. If the response has begun, it aborts the connection, which is the only way to
// tell the client that the body is truncated.
func RecordError(c echo.Context, err *apperr.Error) {
	telemetry.Of(c.Response()).Failure = err
	if c.Response().Committed {
		panic(http.ErrAbortHandler)
	}
}
