package telemetry

import (
	"context"
	"log/slog"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	semconv "go.opentelemetry.io/otel/semconv/v1.45.0"
	"go.opentelemetry.io/otel/trace"

	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/internal/model/id"
)

// AttemptTrace is the trace context of one attempt.
type AttemptTrace struct {
	// Parent is the traceparent header for the endpoint, or empty for none.
	Parent string
	// span is nil unless spans are exported.
	span trace.Span
}

// StartAttempt is called before a request to an endpoint, and EndAttempt after it.
func (t *Telemetry) StartAttempt(message *model.Message) AttemptTrace {
	if t.tracer == nil {
		return AttemptTrace{Parent: message.TraceParent}
	}
	ctx, span := t.tracer.Start(withTraceParent(message.TraceParent), "deliver", trace.WithSpanKind(trace.SpanKindClient))
	return AttemptTrace{Parent: formatTraceParent(ctx), span: span}
}

// EndAttempt reports result.Attempt, which is nil if a shutdown canceled the request.
func (t *Telemetry) EndAttempt(ctx context.Context, attemptTrace AttemptTrace, result *model.Result) {
	if attemptTrace.span != nil {
		endAttemptSpan(attemptTrace.span, result)
	}
	attempt, row := result.Attempt, &result.Pending
	if attempt == nil {
		return
	}
	incrementSeries(t.metrics.attempts, attempt.Failure)
	t.metrics.attemptDuration.Observe(attempt.Duration.Seconds())
	if row.Attempts > 0 {
		t.metrics.retries.Inc()
	} else if row.Class == model.ClassInitial {
		t.metrics.firstAttemptDelay.Observe(max(attempt.ID.Time().Sub(row.Due), 0).Seconds())
	}

	level, text := slog.LevelDebug, "attempt succeeded"
	if !attempt.Succeeded() {
		level, text = slog.LevelInfo, "attempt failed"
	}
	if t.log.Enabled(ctx, level) {
		t.log.LogAttrs(ctx, level, text, appendTraceID(buildAttemptAttrs(result), attemptTrace.Parent)...)
	}
}

func buildDeliveryAttrs(result *model.Result) []slog.Attr {
	return append(make([]slog.Attr, 0, 12),
		slog.String("tenant", id.Tenant.Format(result.Target.Tenant.ID)), slog.String("app", result.Target.App.PublicID()),
		slog.String("message", id.Message.Format(result.Pending.Message)), slog.String("endpoint", id.Endpoint.Format(result.Pending.Endpoint)))
}

func buildAttemptAttrs(result *model.Result) []slog.Attr {
	attempt := result.Attempt
	attrs := append(buildDeliveryAttrs(result),
		slog.String("attempt", id.Attempt.Format(attempt.ID)), slog.Int("number", result.Pending.Attempts+1),
		slog.String("outcome", formatOutcome(attempt.Failure)), slog.Int("status", attempt.StatusCode), newDurationAttr(attempt.Duration))
	// Other causes can quote the response, such as a redirect's Location, which may contain a token.
	if attempt.StatusCode == 0 && attempt.Failure != model.FailureAuth {
		attrs = append(attrs, slog.String("cause", attempt.Cause))
	}
	return attrs
}

func endAttemptSpan(span trace.Span, result *model.Result) {
	defer span.End()
	if !span.IsRecording() {
		return
	}
	for _, field := range buildDeliveryAttrs(result) {
		span.SetAttributes(attribute.String("surehook."+field.Key, field.Value.String()))
	}
	span.SetAttributes(semconv.HTTPRequestMethodPost, attribute.Int("surehook.attempt.number", result.Pending.Attempts+1))
	attempt := result.Attempt
	if attempt == nil {
		span.SetStatus(codes.Error, "cut off by a shutdown")
		return
	}
	span.SetAttributes(attribute.String("surehook.attempt", id.Attempt.Format(attempt.ID)))
	if attempt.StatusCode != 0 {
		span.SetAttributes(semconv.HTTPResponseStatusCode(attempt.StatusCode))
	}
	if !attempt.Succeeded() {
		span.SetAttributes(semconv.ErrorTypeKey.String(string(attempt.Failure)))
		span.SetStatus(codes.Error, "")
	}
}

// CountResult counts a result after it is committed.
func (t *Telemetry) CountResult(ctx context.Context, result *model.Result) {
	if result.Retry != nil || result.Pending.SendNumber != model.SendOriginal {
		return
	}
	incrementSeries(t.metrics.deliveries, result.Reason)
	// The other reasons are not logged, because one operation can end a million deliveries.
	if result.Reason == model.ReasonExhausted {
		t.log.LogAttrs(ctx, slog.LevelInfo, "delivery failed", append(buildDeliveryAttrs(result), slog.String("outcome", string(result.Reason)))...)
	}
}

// CountEndpointDisabled reports that Surehook has disabled an endpoint.
func (t *Telemetry) CountEndpointDisabled(endpoint *model.Endpoint) {
	incrementSeries(t.metrics.disablings, endpoint.DisabledReason)
	t.log.Info("disabled an endpoint",
		"tenant", id.Tenant.Format(endpoint.Tenant), "endpoint", id.Endpoint.Format(endpoint.ID), "reason", endpoint.DisabledReason)
}
