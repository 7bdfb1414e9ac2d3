package apperr

import (
	"fmt"
	"strings"
)

// FieldError is a validation error of one input.
type FieldError struct {
	// Location is the path to the value. It starts with "body", "query", "path" or "header".
	Location []string
	Reason   string
}

// String formats the error as "field.path: reason", without the first element of Location.
func (e FieldError) String() string {
	if len(e.Location) < 2 {
		return strings.Join(e.Location, "") + ": " + e.Reason
	}
	return strings.Join(e.Location[1:], ".") + ": " + e.Reason
}

// NewInvalidAt returns an Invalid error for the input at location.
func NewInvalidAt(location []string, format string, args ...any) error {
	return FieldErrors{{Location: location, Reason: fmt.Sprintf(format, args...)}}.Err()
}

// NewInvalidField returns an Invalid error for a field of the body. Dots in field separate nested names.
func NewInvalidField(field, format string, args ...any) error {
	var fieldErrors FieldErrors
	fieldErrors.Add(field, format, args...)
	return fieldErrors.Err()
}

// FieldErrors collects validation errors, so that one response lists them all.
type FieldErrors []FieldError

// Add appends an error for a field of the body.
func (e *FieldErrors) Add(field, format string, args ...any) {
	*e = append(*e, FieldError{Location: strings.Split("body."+field, "."), Reason: fmt.Sprintf(format, args...)})
}

// Check appends err for a field of the body, unless err is nil.
func (e *FieldErrors) Check(field string, err error) {
	if err != nil {
		e.Add(field, "%s", err)
	}
}

// Err returns an Invalid error, or nil if the list is empty.
func (e FieldErrors) Err() error {
	if len(e) == 0 {
		return nil
	}
	details := make([]string, len(e))
	for i, fieldError := range e {
		details[i] = fieldError.String()
	}
	return &Error{Code: Invalid, Detail: strings.Join(details, "; "), FieldErrors: e}
}
