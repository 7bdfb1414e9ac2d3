// Package apperr defines the errors that are shown to callers. Any other error is logged, and shown only as Internal.
package apperr

import (
	"errors"
	"fmt"
)

// Code is an error code, as the API returns it.
type Code string

const (
	BadRequest      Code = "bad_request"
	Unauthenticated Code = "authentication_failed"
	Forbidden       Code = "insufficient_access"
	NotFound        Code = "not_found"
	Conflict        Code = "conflict"
	TooLarge        Code = "payload_too_large"
	Invalid         Code = "validation"
	RateLimited     Code = "rate_limited"
	Unsupported     Code = "not_supported"
	Unavailable     Code = "unavailable"
	Internal        Code = "internal"
)

// Error is an error whose Detail is safe to show to the caller.
type Error struct {
	Code   Code
	Detail string
	// FieldErrors is set for Invalid.
	FieldErrors []FieldError
	// ExistingID is the id of the conflicting resource, for Conflict. It is optional.
	ExistingID string
	// DeniedAction is set for Forbidden if a permission is missing, for example "read secrets".
	DeniedAction string
	// Cause is logged, and never shown to the caller.
	Cause error
}

func (e *Error) Error() string {
	if e.Cause != nil {
		return e.Detail + ": " + e.Cause.Error()
	}
	return e.Detail
}

func (e *Error) Unwrap() error { return e.Cause }

// New returns an Error with a formatted Detail.
func New(code Code, format string, args ...any) *Error {
	return &Error{Code: code, Detail: fmt.Sprintf(format, args...)}
}

// NewNotFound returns the error for a resource that does not exist or is outside the caller's scope.
func NewNotFound(resource string) *Error {
	return New(NotFound, "%s not found", resource)
}

// From returns the Error that err wraps, or an Internal one with err as its Cause.
func From(err error) *Error {
	if appErr, ok := errors.AsType[*Error](err); ok {
		return appErr
	}
	return &Error{Code: Internal, Detail: "internal error", Cause: err}
}

// Is reports whether err wraps an Error with this code.
func Is(err error, code Code) bool {
	return err != nil && From(err).Code == code
}
