package telemetry

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"os"
	"strings"
	"time"

	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracehttp"
	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/sdk/resource"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	semconv "go.opentelemetry.io/otel/semconv/v1.45.0"
	"go.opentelemetry.io/otel/trace"
)

// flushTimeout bounds the delay that an unreachable collector adds to a shutdown.
const flushTimeout = 3 * time.Second

// startTracing does nothing if no collector is configured. The SDK reads the remaining OTEL_ variables.
func (t *Telemetry) startTracing(ctx context.Context) error {
	getSetting := func(name string) string {
		return cmp.Or(os.Getenv("OTEL_EXPORTER_OTLP_TRACES_"+name), os.Getenv("OTEL_EXPORTER_OTLP_"+name))
	}
	if getSetting("ENDPOINT") == "" || strings.EqualFold(os.Getenv("OTEL_SDK_DISABLED"), "true") || os.Getenv("OTEL_TRACES_EXPORTER") == "none" {
		return nil
	}
	// A platform may set this variable for all programs, so it is not a startup error.
	if getSetting("PROTOCOL") == "grpc" {
		t.log.Warn("traces are off: set OTEL_EXPORTER_OTLP_PROTOCOL to http/protobuf, and the endpoint to the collector's HTTP port")
		return nil
	}
	service, err := resource.New(ctx,
		resource.WithAttributes(semconv.ServiceName("surehook")), resource.WithTelemetrySDK(), resource.WithHost(), resource.WithFromEnv())
	if err != nil {
		return fmt.Errorf("OTEL_RESOURCE_ATTRIBUTES: %w", err)
	}
	exporter, err := otlptracehttp.New(ctx)
	if err != nil {
		return fmt.Errorf("set up the export of traces: %w", err)
	}
	t.tracerProvider = sdktrace.NewTracerProvider(sdktrace.WithResource(service), sdktrace.WithBatcher(&loggedExporter{SpanExporter: exporter, log: t.log}))
	t.tracer = t.tracerProvider.Tracer("github.com/surehook/surehook")
	return nil
}

// Close exports the spans that are still buffered.
func (t *Telemetry) Close() {
	if t.tracerProvider == nil {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), flushTimeout)
	defer cancel()
	_ = t.tracerProvider.Shutdown(ctx) // loggedExporter logs the error
}

// loggedExporter reports an outage once, in the server's log. The SDK would print each error in a format of its own.
// It is never called concurrently.
type loggedExporter struct {
	sdktrace.SpanExporter
	log     *slog.Logger
	failing bool
}

func (e *loggedExporter) ExportSpans(ctx context.Context, spans []sdktrace.ReadOnlySpan) error {
	err := e.SpanExporter.ExportSpans(ctx, spans)
	if err != nil && !e.failing {
		e.log.Warn("cannot export spans; dropping them until the collector is back", "error", err.Error())
	}
	e.failing = err != nil
	return nil
}

const traceParentKey = "traceparent"

// withTraceParent returns a context with the span context that text encodes, or with none if text is malformed.
func withTraceParent(text string) context.Context {
	return propagation.TraceContext{}.Extract(context.Background(), propagation.MapCarrier{traceParentKey: text})
}

func formatTraceParent(ctx context.Context) string {
	header := propagation.MapCarrier{}
	propagation.TraceContext{}.Inject(ctx, header)
	return header.Get(traceParentKey)
}

func appendTraceID(attrs []slog.Attr, traceParent string) []slog.Attr {
	if span := trace.SpanContextFromContext(withTraceParent(traceParent)); span.IsValid() {
		return append(attrs, slog.String("trace_id", span.TraceID().String()))
	}
	return attrs
}
