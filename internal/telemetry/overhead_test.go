package telemetry_test

import (
	"bytes"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/internal/telemetry"
	"github.com/surehook/surehook/internal/telemetry/logs"
	"github.com/surehook/surehook/internal/test/testkit"
)

func newTelemetry(t testing.TB, log io.Writer) *telemetry.Telemetry {
	observer, err := telemetry.New(t.Context(), logs.New(log, logs.JSON, slog.LevelInfo))
	require.NoError(t, err)
	return observer
}

// newDeliveryReporter returns a function that makes every call that one message to one endpoint causes.
func newDeliveryReporter(t testing.TB, observer *telemetry.Telemetry) func() {
	submissions := []*model.Submission{{Recipients: []model.Recipient{{}}, Message: model.Message{TraceParent: traceParent(1, "01")}}}
	results, result := []model.AcceptResult{{}}, &model.Result{Target: &model.Target{}, Attempt: &model.Attempt{StatusCode: 200}}
	ctx := t.Context()
	return func() {
		observer.CountAccepted(submissions, results)
		observer.EndAttempt(ctx, observer.StartAttempt(&submissions[0].Message), result)
		observer.CountResult(ctx, result)
	}
}

func TestDeliveryDoesNotAllocateWithoutTracing(t *testing.T) {
	for name, value := range map[string]string{
		"OTEL_EXPORTER_OTLP_ENDPOINT": "", "OTEL_SDK_DISABLED": "true", "OTEL_TRACES_EXPORTER": "none", "OTEL_EXPORTER_OTLP_PROTOCOL": "grpc",
	} {
		t.Run(name, func(t *testing.T) {
			t.Setenv("OTEL_EXPORTER_OTLP_ENDPOINT", "http://"+testkit.ReserveAddress(t))
			t.Setenv(name, value)
			assert.Zero(t, testing.AllocsPerRun(100, newDeliveryReporter(t, newTelemetry(t, io.Discard))))
		})
	}
}

func TestCollectorFailureIsLoggedOnce(t *testing.T) {
	collector := testkit.NewReceiver(t, testkit.RespondWith(400))
	t.Setenv("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT", collector.URL)
	t.Setenv("OTEL_BSP_MAX_EXPORT_BATCH_SIZE", "1")
	var log bytes.Buffer
	observer := newTelemetry(t, &log)
	for range 3 {
		newDeliveryReporter(t, observer)()
	}
	collector.Wait(t, 3)
	observer.Close()
	assert.Regexp(t, `^\{.*"level":"WARN","msg":"cannot export spans.*\}\n$`, log.String())
}

func BenchmarkDelivery(b *testing.B) {
	report := newDeliveryReporter(b, newTelemetry(b, io.Discard))
	for b.Loop() {
		report()
	}
}

func BenchmarkRequest(b *testing.B) {
	handler := newTelemetry(b, io.Discard).Observe(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		telemetry.Of(w).Route = "POST /api/v1/app/:app/msg"
	}))
	w, r := httptest.NewRecorder(), httptest.NewRequest(http.MethodPost, "/", nil)
	for b.Loop() {
		handler.ServeHTTP(w, r)
	}
}
