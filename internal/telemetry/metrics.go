package telemetry

import (
	"cmp"
	"net/http"
	"strconv"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/surehook/surehook/internal/model"
)

// metrics holds the process's counters and histograms. Series are created at startup, because increase() misses the first
// value of a new series.
type metrics struct {
	accepted, retries, signatureFailures prometheus.Counter
	inboundTooLarge                      prometheus.Counter
	duplicateKeys, duplicateEvents       prometheus.Counter
	attempts                             map[model.Failure]prometheus.Counter
	deliveries                           map[model.Reason]prometheus.Counter
	disablings                           map[model.DisabledReason]prometheus.Counter
	attemptDuration, firstAttemptDelay   prometheus.Histogram
	workerErrors                         map[Operation]prometheus.Counter
	periodicJobFailures                  *prometheus.GaugeVec
	// Most pairs of route and status never occur, so their series are created on first use.
	requests         *prometheus.CounterVec
	requestDurations *prometheus.HistogramVec
}

func (m *metrics) register(registry prometheus.Registerer) {
	factory := promauto.With(registry)
	newCounterVec := func(name, help string, labels ...string) *prometheus.CounterVec {
		return factory.NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, labels)
	}
	m.accepted = newCounterVec("surehook_messages_accepted_total", "Messages stored for senders and inbound sources.").WithLabelValues()
	m.retries = newCounterVec("surehook_retries_total", "Attempts that followed a failed one.").WithLabelValues()
	m.signatureFailures = newCounterVec("surehook_inbound_signature_failures_total", "Requests to inbound sources that failed verification.").WithLabelValues()
	m.inboundTooLarge = newCounterVec("surehook_inbound_too_large_total", "Requests to inbound sources that were rejected for their size.").WithLabelValues()

	duplicates := newCounterVec("surehook_repeats_dropped_total", "Repeats that were not stored again, by what showed them to be.", "key")
	m.duplicateKeys = duplicates.WithLabelValues("idempotency_key")
	m.duplicateEvents = duplicates.WithLabelValues("event_id")

	attempts := newCounterVec("surehook_attempts_total", "Requests made to endpoints, by success or the kind of failure.", "outcome")
	m.attempts = map[model.Failure]prometheus.Counter{}
	for _, failure := range []model.Failure{
		"", model.FailureDNS, model.FailureRefused, model.FailureConnection, model.FailureTLS, model.FailureTimeout,
		model.FailureBlocked, model.FailureRedirect, model.FailureStatus, model.FailureAuth, model.FailureInternal,
	} {
		m.attempts[failure] = attempts.WithLabelValues(formatOutcome(failure))
	}

	deliveries := newCounterVec("surehook_deliveries_total", "Deliveries that have ended. The failed ones are dead letters.", "outcome", "reason")
	m.deliveries = map[model.Reason]prometheus.Counter{model.ReasonSucceeded: deliveries.WithLabelValues("succeeded", "")}
	for _, reason := range []model.Reason{model.ReasonExhausted, model.ReasonEndpointDisabled, model.ReasonFilterError, model.ReasonPayloadCorrupt} {
		m.deliveries[reason] = deliveries.WithLabelValues("failed", string(reason))
	}
	for _, reason := range []model.Reason{model.ReasonEndpointDeleted, model.ReasonPayloadErased} {
		m.deliveries[reason] = deliveries.WithLabelValues("canceled", string(reason))
	}

	disablings := newCounterVec("surehook_endpoint_disablings_total", "Endpoints that Surehook disabled by itself.", "reason")
	m.disablings = newSeries(disablings, model.DisabledGone, model.DisabledFailing)

	workerErrors := newCounterVec("surehook_worker_errors_total", "Failures to claim deliveries, load payloads or record results.", "operation")
	m.workerErrors = newSeries(workerErrors, OperationFetch, OperationLoad, OperationRecord)
	m.periodicJobFailures = factory.NewGaugeVec(prometheus.GaugeOpts{
		Name: "surehook_periodic_job_failures", Help: "Consecutive failed runs of a periodic job in this process.",
	}, []string{"name"})

	m.requests = newCounterVec("surehook_http_requests_total", "Requests answered. 499 means that the client left first.", "route", "status")
	// This series is created at startup, because connections over the limit are rejected in bursts.
	m.requests.WithLabelValues("other", strconv.Itoa(http.StatusServiceUnavailable))
	m.requestDurations = factory.NewHistogramVec(prometheus.HistogramOpts{
		Name: "surehook_http_request_duration_seconds", Help: "How long answering took.",
		Buckets: []float64{.001, .0025, .005, .01, .025, .05, .1, .25, .5, 1, 2.5, 5},
	}, []string{"route"})

	m.attemptDuration = factory.NewHistogram(prometheus.HistogramOpts{
		Name: "surehook_attempt_duration_seconds", Help: "How long requests to endpoints took.",
		Buckets: []float64{.005, .01, .025, .05, .1, .25, .5, 1, 2.5, 5, 10, 15, 30, 60},
	})
	m.firstAttemptDelay = factory.NewHistogram(prometheus.HistogramOpts{
		Name: "surehook_first_attempt_delay_seconds", Help: "Time from a message's acceptance, or its deliverAt, to each delivery's first attempt.",
		Buckets: []float64{.001, .0025, .005, .01, .025, .05, .1, .25, .5, 1, 2.5, 5, 15, 60, 300, 3600},
	})
}

func formatOutcome(failure model.Failure) string { return cmp.Or(string(failure), "succeeded") }

// newSeries creates one series of counters for each label value in kinds.
func newSeries[Kind ~string](counters *prometheus.CounterVec, kinds ...Kind) map[Kind]prometheus.Counter {
	series := map[Kind]prometheus.Counter{}
	for _, kind := range kinds {
		series[kind] = counters.WithLabelValues(string(kind))
	}
	return series
}

// incrementSeries ignores a kind that has no series, so that a missing metric cannot stop a delivery.
func incrementSeries[Kind comparable](series map[Kind]prometheus.Counter, kind Kind) {
	if counter := series[kind]; counter != nil {
		counter.Inc()
	}
}
