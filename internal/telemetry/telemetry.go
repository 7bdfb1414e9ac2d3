// Package telemetry emits a process's logs, Prometheus metrics and OpenTelemetry spans. None of them contains a
// payload, a response body, a URL or a credential.
//
// It runs for every request and attempt, so series are resolved at startup, and disabled log lines and unsampled spans are never
// formatted.
package telemetry

import (
	"context"
	"log/slog"
	"sync/atomic"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/trace"
)

// Telemetry belongs to one server, and is safe for concurrent use.
type Telemetry struct {
	log      *slog.Logger
	registry *prometheus.Registry
	metrics  metrics
	waits    atomic.Pointer[QueueWaits]
	// tracerProvider and tracer are nil unless spans are exported.
	tracerProvider *sdktrace.TracerProvider
	tracer         trace.Tracer
}

// New returns a Telemetry that exports spans if the standard OTEL_ variables name a collector.
func New(ctx context.Context, log *slog.Logger) (*Telemetry, error) {
	t := &Telemetry{log: log, registry: prometheus.NewRegistry()}
	t.registry.MustRegister(
		collectors.NewGoCollector(), collectors.NewBuildInfoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	t.metrics.register(t.registry)
	return t, t.startTracing(ctx)
}
