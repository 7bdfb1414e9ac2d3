package client

import (
	"encoding/json/v2"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"
)

const maxErrorBytes = 1 << 20

// Error is a response with a non-2xx status.
type Error struct {
	StatusCode int
	// Code is a stable name such as not_found. It is empty for a 422, and for a response from an intermediary.
	Code string
	// Detail describes the error.
	Detail string
	// ID is the first message's id, when a send repeats an eventId.
	ID string
	// Fields are the validation errors of a 422.
	Fields []FieldError
	// RetryAfter is the Retry-After header of a 429 or 503.
	RetryAfter time.Duration
}

func (e *Error) Error() string {
	return fmt.Sprintf("HTTP %d: %s", e.StatusCode, e.Detail)
}

func readError(response *http.Response) *Error {
	e := &Error{StatusCode: response.StatusCode, Detail: http.StatusText(response.StatusCode), RetryAfter: parseRetryAfter(response)}
	// The status is reported even if the body is truncated.
	body, _ := io.ReadAll(io.LimitReader(response.Body, maxErrorBytes))

	var plain ErrorOut
	var invalid ValidationErrorOut
	switch location := response.Header.Get("Location"); {
	case json.Unmarshal(body, &plain) == nil && plain.Detail != "":
		e.Code, e.Detail = plain.Code, plain.Detail
		if plain.ID != nil {
			e.ID = *plain.ID
		}
	case json.Unmarshal(body, &invalid) == nil && len(invalid.Detail) > 0:
		messages := make([]string, len(invalid.Detail))
		for i, field := range invalid.Detail {
			messages[i] = strings.Join(field.Loc, ".") + ": " + field.Msg
		}
		e.Fields, e.Detail = invalid.Detail, strings.Join(messages, "; ")
	case location != "":
		e.Detail = "redirected to " + location + "; check the server URL"
	}
	return e
}
