// Package destination defines the interface between the worker and the drivers that send messages, and the Dialer
// through which every driver connects. Each driver is a subpackage.
package destination

import (
	"context"
	"fmt"
	"time"

	"github.com/surehook/surehook/internal/model"
)

// Driver implements one destination type. It owns the connections that its Destinations share.
type Driver interface {
	// Open prepares target's endpoint without I/O. timeout bounds each Send. Invalid settings are reported in
	// every Result, so that they are recorded as failed attempts.
	Open(target *model.Target, timeout time.Duration) Destination
}

// Destination is one revision of an endpoint. It is safe for concurrent use.
type Destination interface {
	Limits() Limits
	// Send makes one attempt for a batch within Limits, and returns one Result for each Envelope, in order.
	// It takes ownership of the envelopes: it may modify their headers, and read their bodies after it returns.
	Send(ctx context.Context, batch []Envelope) []Result
	// Close releases the resources that are not shared through the Driver.
	Close() error
}

// Limits bound one batch.
type Limits struct {
	MaxMessages int
	// MaxBytes bounds the sum of the bodies. Zero is no limit.
	MaxBytes int
	// MaxWait is how long a message may wait for its batch to fill.
	MaxWait time.Duration
}

// Envelope is a formatted and signed message.
type Envelope struct {
	// Headers has names in canonical MIME form, such as Content-Type.
	Headers map[string]string
	Body    []byte
}

// MaxResponseBytes is the maximum length of Result.Response.
const MaxResponseBytes = 16 << 10

// Result is the outcome of sending one Envelope. Scheduling reads only Class, RetryAfter and Duration;
// the other fields are recorded in the attempt.
type Result struct {
	Class model.ResultClass
	// RetryAfter is the delay that the destination requested, or zero.
	RetryAfter time.Duration
	Duration   time.Duration

	StatusCode int    // 0 if there was no response
	Response   []byte // the start of the response body, unmodified
	Failure    model.Failure
	Cause      string // empty for a success; otherwise a printable sentence without credentials
}

// Error is a failure without a response, with a Cause that may be shown to the endpoint's owner. It never includes
// the text of a network error, which names the operator's addresses, resolvers and proxy.
type Error struct {
	Failure model.Failure
	Cause   string
}

// Errorf returns an Error with a formatted Cause.
func Errorf(failure model.Failure, format string, args ...any) *Error {
	return &Error{Failure: failure, Cause: fmt.Sprintf(format, args...)}
}

func (e *Error) Error() string { return e.Cause }

// ToResult returns the Result of an attempt that failed with e after duration.
func (e *Error) ToResult(duration time.Duration) Result {
	result := Result{Class: model.ResultRetryable, Duration: duration, Failure: e.Failure, Cause: e.Cause}
	switch e.Failure {
	case model.FailureInternal:
		result.Class = model.ResultInternal
	case model.FailureTimeout:
		result.Class = model.ResultUnavailable
	default:
	}
	return result
}
