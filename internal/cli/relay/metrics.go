package relay

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"
)

const scrapeTimeout = 5 * time.Second

// metrics reads its gauges from the table at each scrape, so they are correct for a stuck or standby relay.
type metrics struct {
	table         *table
	rows          *prometheus.CounterVec
	lag, setAside *prometheus.Desc
}

func newMetrics(t *table) *metrics {
	m := &metrics{
		table: t,
		rows: prometheus.NewCounterVec(prometheus.CounterOpts{
			Name: "surehook_relay_rows_total", Help: "Rows that this relay has sent, found to be accepted already, or set aside.",
		}, []string{"outcome"}),
		lag:      prometheus.NewDesc("surehook_relay_lag_seconds", "Age of the first row that waits in the outbox, or 0 if none does.", nil, nil),
		setAside: prometheus.NewDesc("surehook_relay_set_aside_rows", "Rows in the outbox that were refused.", nil, nil),
	}
	for _, o := range []outcome{sent, duplicate, setAside} {
		m.rows.WithLabelValues(string(o))
	}
	return m
}

func (m *metrics) Describe(descriptions chan<- *prometheus.Desc) {
	descriptions <- m.lag
	descriptions <- m.setAside
}

// Collect fails the scrape if the table cannot be read, instead of reporting a lag of 0.
func (m *metrics) Collect(samples chan<- prometheus.Metric) {
	ctx, cancel := context.WithTimeout(context.Background(), scrapeTimeout)
	defer cancel()
	lag, setAside, err := m.table.getBacklog(ctx)
	if err != nil {
		samples <- prometheus.NewInvalidMetric(m.lag, err)
		return
	}
	samples <- prometheus.MustNewConstMetric(m.lag, prometheus.GaugeValue, lag)
	samples <- prometheus.MustNewConstMetric(m.setAside, prometheus.GaugeValue, setAside)
}

func (m *metrics) serve(address string) (stop func(), err error) {
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return nil, fmt.Errorf("serve metrics: %w", err)
	}
	registry := prometheus.NewRegistry()
	registry.MustRegister(m, m.rows)
	mux := http.NewServeMux()
	mux.Handle("GET /metrics", promhttp.HandlerFor(registry, promhttp.HandlerOpts{}))
	mux.HandleFunc("GET /healthz", func(http.ResponseWriter, *http.Request) {})
	mux.HandleFunc("GET /readyz", func(w http.ResponseWriter, r *http.Request) {
		ctx, cancel := context.WithTimeout(r.Context(), scrapeTimeout)
		defer cancel()
		if _, err := m.table.hasPendingRows(ctx); err != nil {
			http.Error(w, "the outbox cannot be read", http.StatusServiceUnavailable)
		}
	})
	server := &http.Server{Handler: mux, ReadHeaderTimeout: scrapeTimeout}
	go func() { _ = server.Serve(listener) }()
	return func() { _ = server.Close() }, nil
}
