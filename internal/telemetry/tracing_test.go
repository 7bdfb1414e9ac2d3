package telemetry_test

import (
	"encoding/hex"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	collectorpb "go.opentelemetry.io/proto/otlp/collector/trace/v1"
	commonpb "go.opentelemetry.io/proto/otlp/common/v1"
	tracepb "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/protobuf/proto"

	"github.com/surehook/surehook/internal/test/apptest"
	"github.com/surehook/surehook/internal/test/testkit"
)

const callerSpan = "00f067aa0ba902b7"

// traceParent returns a caller's traceparent header for the trace with this number.
func traceParent(traceNumber int, flags string) string {
	return fmt.Sprintf("00-%032x-%s-%s", traceNumber, callerSpan, flags)
}

// sendSingleAndBatch sends one message alone in trace 1, and two in a batch in trace 2. It returns each one's trace.
func sendSingleAndBatch(s *apptest.Surehook, app apptest.App) map[string]int {
	message := JSON{"app": app.ID, "eventType": "a", "payload": "SENSITIVE"}
	single := s.With("Traceparent", traceParent(1, "01")).Post(app.Path+"/msg", JSON{"eventType": "a", "payload": "SENSITIVE"}).Expect(202)
	batch := s.With("Traceparent", traceParent(2, "01")).Post("/msg/batch", JSON{"messages": []JSON{message, message}}).Expect(200)
	return map[string]int{single.String("id"): 1, batch.String("results.0.id"): 2, batch.String("results.1.id"): 2}
}

func TestATraceParentReachesTheReceiverWithoutACollector(t *testing.T) {
	t.Parallel()
	s := apptest.Start(t)
	receiver := testkit.NewReceiver(t, testkit.FailFirst(3))
	traces := sendSingleAndBatch(s, s.NewApp().NewEndpoint(receiver.URL).App)
	for _, request := range receiver.Wait(t, 6) {
		assert.Equal(t, []string{traceParent(traces[request.ID()], "01")}, request.Header.Values("Traceparent"))
	}
	waitForLogLine(t, s, `msg="attempt failed" .* trace_id=0{31}[12]`)

	receiver = testkit.NewReceiver(t, nil)
	app := s.NewApp().NewEndpoint(receiver.URL).App
	malformed := []string{"", "nonsense", traceParent(0, "01"), traceParent(1, "01") + "-more", strings.ToUpper(traceParent(1, "01"))}
	for _, header := range malformed {
		s.With("Traceparent", header).Post(app.Path+"/msg", JSON{"eventType": "a", "payload": 1}).Expect(202)
	}
	for _, request := range receiver.Wait(t, len(malformed)) {
		assert.NotContains(t, request.Header, "Traceparent")
	}
}

func getAttribute(attributes []*commonpb.KeyValue, key string) string {
	for _, pair := range attributes {
		if pair.GetKey() == key {
			return pair.GetValue().GetStringValue()
		}
	}
	return ""
}

// The following tests set environment variables, so they cannot run in parallel.

func TestSpansJoinTheCallersTrace(t *testing.T) {
	collector := testkit.NewReceiver(t, nil)
	t.Setenv("OTEL_EXPORTER_OTLP_ENDPOINT", collector.URL)
	t.Setenv("OTEL_SERVICE_NAME", "hooks")
	s := apptest.Start(t)
	receiver := testkit.NewReceiver(t, testkit.FailFirst(3))
	app := s.NewApp().NewEndpoint(receiver.URL + "/SENSITIVE").App
	traces := sendSingleAndBatch(s, app)
	requests := receiver.Wait(t, 6)
	s.With("Traceparent", traceParent(3, "00")).Post(app.Path+"/msg", JSON{"eventType": "a", "payload": 1}).Expect(202)
	assert.Regexp(t, `^00-0{31}3-\w{16}-00$`, receiver.Wait(t, 7)[6].Header.Get("Traceparent"))
	s.Server.Stop()

	spans := map[string]*tracepb.Span{}
	for _, request := range collector.Requests() {
		assert.NotContains(t, string(request.Body), "SENSITIVE")
		var export collectorpb.ExportTraceServiceRequest
		require.NoError(t, proto.Unmarshal(request.Body, &export))
		for _, fromService := range export.GetResourceSpans() {
			assert.Equal(t, "hooks", getAttribute(fromService.GetResource().GetAttributes(), "service.name"))
			for _, span := range fromService.GetScopeSpans()[0].GetSpans() {
				spans[fmt.Sprintf("00-%x-%x-01", span.GetTraceId(), span.GetSpanId())] = span
				assert.NotEqual(t, fmt.Sprintf("%032x", 3), hex.EncodeToString(span.GetTraceId()), "the caller did not sample it")
			}
		}
	}
	failures := 0
	for _, request := range requests {
		trace, attempt := traces[request.ID()], spans[request.Header.Get("Traceparent")]
		require.NotNil(t, attempt, "the receiver's traceparent names an exported span")
		assert.Equal(t, "deliver", attempt.GetName())
		assert.Equal(t, request.ID(), getAttribute(attempt.GetAttributes(), "surehook.message"))
		if attempt.GetStatus().GetCode() == tracepb.Status_STATUS_CODE_ERROR {
			failures++
		}
		send := spans[fmt.Sprintf("00-%032x-%x-01", trace, attempt.GetParentSpanId())]
		assert.Equal(t, map[int]string{1: "POST /api/v1/app/:app/msg", 2: "POST /api/v1/msg/batch"}[trace], send.GetName())
		assert.Equal(t, callerSpan, hex.EncodeToString(send.GetParentSpanId()))
	}
	assert.Equal(t, 3, failures)
}
