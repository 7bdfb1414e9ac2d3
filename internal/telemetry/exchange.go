package telemetry

import (
	"cmp"
	"context"
	"log/slog"
	"net/http"
	"strconv"
	"strings"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	semconv "go.opentelemetry.io/otel/semconv/v1.45.0"
	"go.opentelemetry.io/otel/trace"

	"github.com/surehook/surehook/internal/model/apperr"
	"github.com/surehook/surehook/internal/model/id"
)

const (
	requestIDHeader    = "X-Request-Id"
	maxRequestIDLength = 128
	// statusClientClosedRequest is nginx's status for a client that disconnected before the response.
	statusClientClosedRequest = 499
)

// Exchange records one request and its response. It wraps the handler's ResponseWriter, and the handler sets its exported fields.
type Exchange struct {
	http.ResponseWriter
	// Route is a method and a path's pattern. The path itself is never reported, for it may hold a token.
	Route  string
	Tenant id.ID
	// Failure is the error that the request was rejected with, or nil.
	Failure *apperr.Error

	requestID   [1]string
	traceParent string
	status      int
	started     time.Time
	span        trace.Span
	// messages is collected only if verbose, which means that a log line or a span will include it.
	verbose  bool
	messages []string
}

// Of returns the Exchange that w wraps, or an unreported one if the request did not pass through Observe.
func Of(w http.ResponseWriter) *Exchange {
	for {
		switch writer := w.(type) {
		case *Exchange:
			return writer
		case interface{ Unwrap() http.ResponseWriter }:
			w = writer.Unwrap()
		default:
			return &Exchange{ResponseWriter: w}
		}
	}
}

// Unwrap returns the server's own ResponseWriter.
func (e *Exchange) Unwrap() http.ResponseWriter { return e.ResponseWriter }

// WriteHeader records the status.
func (e *Exchange) WriteHeader(status int) {
	e.status = status
	e.ResponseWriter.WriteHeader(status)
}

// TraceParent returns the traceparent to store with the request's messages. It is well-formed or empty.
func (e *Exchange) TraceParent() string { return e.traceParent }

// Accepted records the id of a message that the request created.
func (e *Exchange) Accepted(message id.ID) {
	if e.verbose {
		e.messages = append(e.messages, id.Message.Format(message))
	}
}

// Observe is middleware that assigns a request id, and reports each request after its response.
func (t *Telemetry) Observe(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		e := t.startExchange(w, r)
		returned := false
		defer func() {
			if !returned {
				e.status = http.StatusInternalServerError // the handler panicked or aborted the response
			}
			t.endExchange(e, r)
		}()
		next.ServeHTTP(e, r)
		returned = true
	})
}

func (t *Telemetry) startExchange(w http.ResponseWriter, r *http.Request) *Exchange {
	e := &Exchange{ResponseWriter: w, status: http.StatusOK, started: time.Now(), verbose: t.log.Enabled(r.Context(), slog.LevelDebug)}
	e.requestID[0] = r.Header.Get(requestIDHeader)
	if !isValidRequestID(e.requestID[0]) {
		e.requestID[0] = id.Request.Format(id.New())
	}
	w.Header()[requestIDHeader] = e.requestID[:]

	header := r.Header.Get("Traceparent")
	if t.tracer != nil {
		var ctx context.Context
		ctx, e.span = t.tracer.Start(withTraceParent(header), "request", trace.WithSpanKind(trace.SpanKindServer))
		e.traceParent = formatTraceParent(ctx)
		e.verbose = e.verbose || e.span.IsRecording()
	} else if header != "" {
		e.traceParent = formatTraceParent(withTraceParent(header))
	}
	return e
}

func isValidRequestID(text string) bool {
	isInvalid := func(r rune) bool {
		return (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') && (r < '0' || r > '9') && !strings.ContainsRune("-_.:/+=", r)
	}
	return text != "" && len(text) <= maxRequestIDLength && !strings.ContainsFunc(text, isInvalid)
}

func (t *Telemetry) endExchange(e *Exchange, r *http.Request) {
	duration, ctx := time.Since(e.started), r.Context()
	e.Route = cmp.Or(e.Route, r.Pattern, "other")
	if e.status == http.StatusServiceUnavailable && ctx.Err() != nil {
		e.status = statusClientClosedRequest
	}
	t.metrics.requests.WithLabelValues(e.Route, strconv.Itoa(e.status)).Inc()
	t.metrics.requestDurations.WithLabelValues(e.Route).Observe(duration.Seconds())
	if e.span != nil {
		e.endSpan(r)
	}
	level, text := slog.LevelDebug, "request"
	switch {
	case e.status == http.StatusInternalServerError && ctx.Err() == nil && (e.Failure == nil || e.Failure.Code != apperr.Unavailable):
		level, text = slog.LevelError, "request failed"
	case e.status >= http.StatusInternalServerError:
		level, text = slog.LevelWarn, "request failed"
	}
	if t.log.Enabled(ctx, level) {
		t.log.LogAttrs(ctx, level, text, e.buildLogAttrs(duration)...)
	}
}

func (e *Exchange) buildLogAttrs(duration time.Duration) []slog.Attr {
	attrs := []slog.Attr{slog.String("request", e.requestID[0]), slog.String("route", e.Route), slog.Int("status", e.status), newDurationAttr(duration)}
	if !e.Tenant.IsZero() {
		attrs = append(attrs, slog.String("tenant", id.Tenant.Format(e.Tenant)))
	}
	if len(e.messages) > 0 {
		attrs = append(attrs, slog.String("message", strings.Join(e.messages, ",")))
	}
	if e.Failure != nil {
		attrs = append(attrs, slog.String("outcome", string(e.Failure.Code)))
		// Client errors are not logged, because their text may quote the request.
		if e.Failure.Cause != nil || e.status >= http.StatusInternalServerError {
			attrs = append(attrs, slog.String("error", e.Failure.Error()))
		}
	}
	return appendTraceID(attrs, e.traceParent)
}

func (e *Exchange) endSpan(r *http.Request) {
	defer e.span.End()
	if !e.span.IsRecording() {
		return
	}
	e.span.SetName(e.Route)
	e.span.SetAttributes(semconv.HTTPResponseStatusCode(e.status), attribute.String("surehook.request", e.requestID[0]))
	if _, pattern, routed := strings.Cut(e.Route, " "); routed {
		e.span.SetAttributes(semconv.HTTPRequestMethodKey.String(r.Method), semconv.HTTPRoute(pattern))
	}
	if !e.Tenant.IsZero() {
		e.span.SetAttributes(attribute.String("surehook.tenant", id.Tenant.Format(e.Tenant)))
	}
	if len(e.messages) > 0 {
		e.span.SetAttributes(attribute.StringSlice("surehook.messages", e.messages))
	}
	if e.status >= http.StatusInternalServerError {
		e.span.SetStatus(codes.Error, "")
	}
}

func newDurationAttr(duration time.Duration) slog.Attr {
	return slog.Float64("duration_ms", float64(duration.Microseconds())/1000)
}
