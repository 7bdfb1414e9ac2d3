package model

import (
	"time"

	"github.com/surehook/surehook/internal/model/id"
)

// Attempt is one request to an endpoint. It began at ID.Time().
type Attempt struct {
	ID       id.ID
	Message  id.ID
	Endpoint id.ID
	URL      string
	// Manual is set for a resend, a replay or a test.
	Manual bool
	// Class is set by the destination's driver. It is not stored, so it is empty in an attempt read from the history.
	Class ResultClass
	// StatusCode is 0 if there was no response.
	StatusCode int
	// Response is the start of the response body, or nil once erased.
	Response []byte
	Duration time.Duration
	// Failure and Cause are empty for a success.
	Failure Failure
	Cause   string
}

// Succeeded reports whether the destination acknowledged the message.
func (a *Attempt) Succeeded() bool { return a.Failure == "" }

// StatusClass is the first digit of the status code, from 0 to 5.
func (a *Attempt) StatusClass() int { return min(a.StatusCode/100, 5) }

// ResultClass is the protocol-independent outcome of an attempt, on which scheduling is based.
// Every failure is retried; the classes differ in their effect on the endpoint's concurrency and health.
type ResultClass string

const (
	ResultSuccess     ResultClass = "success"
	ResultRetryable   ResultClass = "retryable"   // a server error, or no response
	ResultThrottled   ResultClass = "throttled"   // the destination's rate limit was exceeded
	ResultUnavailable ResultClass = "unavailable" // the destination is overloaded or timed out
	ResultGone        ResultClass = "gone"        // the destination asks to be disabled
	ResultRejected    ResultClass = "rejected"    // the destination works, but did not accept this message
	ResultInternal    ResultClass = "internal"    // Surehook failed, not the destination
)

// IndicatesOverload reports whether the endpoint's concurrency should be reduced.
func (c ResultClass) IndicatesOverload() bool { return c == ResultThrottled || c == ResultUnavailable }

// IndicatesOutage reports whether the result counts towards marking the endpoint as down.
func (c ResultClass) IndicatesOutage() bool { return c == ResultRetryable || c == ResultUnavailable }

// Failure is the category of a failed attempt, as stored and shown to users.
type Failure string

const (
	FailureDNS        Failure = "dns"
	FailureRefused    Failure = "refused"
	FailureConnection Failure = "connection"
	FailureTLS        Failure = "tls"
	FailureTimeout    Failure = "timeout"
	FailureBlocked    Failure = "blocked" // by the address policy or the egress proxy
	FailureRedirect   Failure = "redirect"
	FailureStatus     Failure = "status"
	FailureAuth       Failure = "auth"     // no OAuth2 token could be fetched
	FailureInternal   Failure = "internal" // Surehook failed, not the endpoint
)
