// Package httpserver holds the request pipeline and the error mapping that api and web share.
package httpserver

import (
	"cmp"
	"context"
	"net/http"
	"strings"
	"time"

	"github.com/labstack/echo/v4"

	"github.com/surehook/surehook/internal/httpserver/admission"
	"github.com/surehook/surehook/internal/model/access"
	"github.com/surehook/surehook/internal/model/id"
	"github.com/surehook/surehook/internal/telemetry"
)

// DefaultTimeout bounds a handler, so that an unresponsive database causes a prompt 503.
const DefaultTimeout = 4 * time.Second

// Pipeline applies the process's limits to authenticated requests.
type Pipeline struct {
	Memory  *admission.MemoryBudget
	Limiter *admission.RequestLimiter
}

// Policy is the limits of one route.
type Policy struct {
	Class admission.RequestClass
	// Body.MaxBytes is zero if the body is not read.
	Body admission.BodyLimits
	// ResponseBytes is reserved before the handler runs, for a route without a body.
	ResponseBytes int
	// Timeout, or DefaultTimeout if it is zero, applies to the wait for a slot and again to the handler.
	Timeout time.Duration
	// TimeoutPerMiB extends the timeout by the size of the body.
	TimeoutPerMiB time.Duration
}

// Request holds the resources of one request, and must be closed. Admit sets Caller, Body and the timeout of Ctx.
type Request struct {
	Echo   echo.Context
	Ctx    context.Context //nolint:containedctx // it has the lifetime of the request
	Caller access.Caller
	Body   []byte
	Memory admission.MemoryLease

	pipeline  Pipeline
	admission *admission.Admission
	cancel    context.CancelFunc
}

// NewRequest returns a value, which the caller can embed without an allocation.
func (p Pipeline) NewRequest(c echo.Context) Request {
	return Request{Echo: c, Ctx: c.Request().Context(), Memory: p.Memory.NewLease(id.ID{}, c.Response(), c.Request()), pipeline: p}
}

// Admit runs the stages between authentication and the handler. It reads the body before it waits for a slot, so that
// a slow upload holds none, and reserves response memory afterwards, so that a queued request holds none.
func (r *Request) Admit(caller access.Caller, policy Policy) error {
	writer, request := r.Echo.Response(), r.Echo.Request()
	r.Caller = caller
	telemetry.Of(writer).Tenant = caller.Scope.Tenant
	var err error
	r.admission, err = r.pipeline.Limiter.Admit(caller, policy.Class, writer, request)
	if err != nil {
		return err
	}
	r.Memory = r.pipeline.Memory.NewLease(caller.Scope.Tenant, writer, request)
	if policy.Body.MaxBytes > 0 {
		r.Body, err = r.Memory.ReadBody(policy.Body)
		if err != nil {
			return err
		}
	}
	timeout := cmp.Or(policy.Timeout, DefaultTimeout) + time.Duration(len(r.Body)>>20)*policy.TimeoutPerMiB
	ctx, err := r.admission.AcquireSlot(r.Ctx, len(r.Body), timeout)
	if err == nil && policy.ResponseBytes > 0 {
		err = r.Memory.Reserve(policy.ResponseBytes)
	}
	if err != nil {
		return err
	}
	r.Ctx, r.cancel = context.WithTimeout(ctx, timeout)
	return nil
}

// BeginResponse releases the slot of an admitted request, so that a slow reader does not hold it.
func (r *Request) BeginResponse() { r.admission.BeginResponse() }

// Close releases whatever Admit acquired.
func (r *Request) Close() {
	if r.cancel != nil {
		r.cancel()
	}
	r.Memory.Release()
	if r.admission != nil {
		r.admission.Close()
	}
}

// GetBearerToken returns the token in the Authorization header, or "" if there is none.
func GetBearerToken(r *http.Request) string {
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if !strings.EqualFold(scheme, "Bearer") {
		return ""
	}
	return strings.TrimSpace(token)
}
