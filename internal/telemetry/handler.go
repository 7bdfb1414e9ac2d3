package telemetry

import (
	"net/http"
	"net/http/pprof"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"
)

// Handler serves /metrics and /debug/pprof/. It has no authentication, and is not for the public listener.
func (t *Telemetry) Handler(stores Stores) http.Handler {
	scrapeRegistry := prometheus.NewRegistry()
	scrapeRegistry.MustRegister(&gauges{telemetry: t, stores: stores})
	mux := http.NewServeMux()
	mux.Handle("GET /metrics", promhttp.HandlerFor(prometheus.Gatherers{t.registry, scrapeRegistry}, promhttp.HandlerOpts{}))
	// /debug/pprof/cmdline is omitted, because flags may contain secrets.
	mux.HandleFunc("GET /debug/pprof/", pprof.Index)
	mux.HandleFunc("GET /debug/pprof/profile", pprof.Profile)
	mux.HandleFunc("GET /debug/pprof/trace", pprof.Trace)
	return mux
}
