package bench

import (
	"bytes"
	"context"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/surehook/surehook/internal/test/testkit"
)

func TestMain(m *testing.M) {
	if len(os.Args) == 4 && os.Args[1] == BaselineCommand {
		log.Fatal(ServeBaseline(os.Args[2], os.Args[3]))
	}
	testkit.Main(m)
}

func newSmallOptions(t *testing.T) Options {
	return Options{Messages: 40, Rounds: 1, BaselineOnly: true, Scale: 0.005, Dir: t.TempDir(), StallTimeout: time.Minute, Timeout: 2 * time.Minute}
}

func TestEveryScenarioRunsOnTheBaseline(t *testing.T) {
	t.Parallel()
	options := newSmallOptions(t)
	var report strings.Builder
	require.NoError(t, Run(t.Context(), options, &report, t.Output()))
	for _, name := range listComparisonNames() {
		// No delivery is missing, duplicated or invalid, and some are verified.
		assert.Regexp(t, `\n`+name+`: .*\n40 messages .*\n.*\n +baseline .* 0 +0 +0 +[1-9]\d* +0\n`, report.String())
	}
	entries, err := os.ReadDir(options.Dir)
	require.NoError(t, err)
	assert.Empty(t, entries)
}

// newInterceptedTarget returns the baseline, with intercept called for each API request.
func newInterceptedTarget(intercept func(w http.ResponseWriter, body []byte, forward func(w http.ResponseWriter, body []byte))) target {
	return target{
		name:  "intercepted",
		adapt: newSurehookTarget().adapt,
		start: func(_ context.Context, r *round) (service, error) {
			handler := newBaseline(baselineMaxInFlight)
			server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
				body, _ := io.ReadAll(request.Body)
				intercept(w, body, func(w http.ResponseWriter, body []byte) {
					handler.ServeHTTP(w, httptest.NewRequest(request.Method, request.RequestURI, bytes.NewReader(body)))
				})
			}))
			r.addCleanup(server.Close)
			owner := surehookTenant{r.newAPIClient(server.Listener.Addr().String(), "key")}
			return service{newTenant: func(context.Context, string) (tenant, error) { return owner, nil }}, nil
		},
	}
}

func newSmallScenario() scenario {
	return scenario{name: "small", measured: workload{apps: 2, endpointsPerApp: 1, messages: 40, payloadBytes: 1 << 10, clients: 4}}
}

func TestMissingAndDuplicateDeliveriesFailTheRun(t *testing.T) {
	t.Parallel()
	var rejected atomic.Bool
	lossy := newInterceptedTarget(func(w http.ResponseWriter, body []byte, forward func(http.ResponseWriter, []byte)) {
		switch message, _ := parseSequence(body); {
		case message == 10:
			w.WriteHeader(http.StatusAccepted)
		case message == 11:
			forward(httptest.NewRecorder(), body)
			forward(w, body)
		case message == 12 && rejected.CompareAndSwap(false, true):
			w.WriteHeader(http.StatusServiceUnavailable)
		default:
			forward(w, body)
		}
	})
	options := newSmallOptions(t)
	options.StallTimeout = 5 * time.Second
	var report strings.Builder
	err := compareTargets(t.Context(), options, []scenario{newSmallScenario()}, []target{lossy}, &report, t.Output())
	require.ErrorContains(t, err, "missing, duplicated or invalid: intercepted in small")
	// 1 missing, 1 duplicate, 0 invalid, 3 verified, 1 retried.
	assert.Regexp(t, `intercepted .* 1 +1 +0 +3 +1\n`, report.String())
}

func TestInvalidSignaturesAreDetected(t *testing.T) {
	t.Parallel()
	wrongKey := newInterceptedTarget(func(w http.ResponseWriter, body []byte, forward func(http.ResponseWriter, []byte)) {
		forward(w, bytes.Replace(body, []byte("whsec_"), []byte("whsec_AAAA"), 1))
	})
	var actual roundResult
	require.NoError(t, runRound(t.Context(), newSmallOptions(t), t.Output(), wrongKey, newSmallScenario(), func(o roundResult) { actual = o }))
	assert.Equal(t, deliveryCounts{invalid: 3}, actual.deliveryCounts)
}

func TestHungBacklogIsNotCountedAsMissing(t *testing.T) {
	t.Parallel()
	s := newSmallScenario()
	s.measured.perSecond = 15
	s.hung = workload{apps: 2, endpointsPerApp: 1, messages: 6, payloadBytes: 1 << 10, clients: 2, hung: true}
	var actual roundResult
	require.NoError(t, runRound(t.Context(), newSmallOptions(t), t.Output(), newBaselineTarget(), s, func(o roundResult) { actual = o }))
	assert.Equal(t, deliveryCounts{verified: 3}, actual.deliveryCounts)
	assert.Positive(t, actual.hungRequests)
	assert.GreaterOrEqual(t, actual.elapsed, 500*time.Millisecond, "the load is paced")
	assert.Positive(t, actual.usage[componentServer].peakRSS)
}

func TestRecoveredDeliveriesAreCounted(t *testing.T) {
	t.Parallel()
	deferredSends := make(chan func(), 1)
	recovering := newInterceptedTarget(func(w http.ResponseWriter, body []byte, forward func(http.ResponseWriter, []byte)) {
		switch text := string(body); {
		case strings.HasPrefix(text, `{"messages"`):
			deferredSends <- func() {
				forward(httptest.NewRecorder(), body)
				forward(httptest.NewRecorder(), body)
			}
			_, _ = io.WriteString(w, `{"results":[{"status":202},{"status":202}]}`)
		case strings.HasPrefix(text, `{"since"`):
			(<-deferredSends)()
			_, _ = io.WriteString(w, `{}`)
		case text != `{"disabled":false}`:
			forward(w, body)
		}
	})
	s := newSmallScenario()
	s.recovered = workload{apps: 1, endpointsPerApp: 1, messages: 2, payloadBytes: 1 << 10, clients: 1, batchSize: 2, disabled: true}
	options := newSmallOptions(t)
	options.DuplicateWindow = 4 * time.Second
	var actual roundResult
	require.NoError(t, runRound(t.Context(), options, t.Output(), recovering, s, func(o roundResult) { actual = o }))
	assert.Equal(t, 2, actual.recovery.deliveries)
	assert.Positive(t, actual.recovery.perSecond())
	assert.Zero(t, actual.missing)
	assert.EqualValues(t, 2, actual.duplicates)
}

func TestInvalidOptionsAreRejected(t *testing.T) {
	t.Parallel()
	for expectedError, edit := range map[string]func(*Options){
		`unknown scenario "fast"`: func(o *Options) { o.Scenarios = []string{"fast"} },
		"--rounds":                func(o *Options) { o.Rounds = 0 },
		"make build":              func(o *Options) { o.BaselineOnly, o.Binary = false, o.Dir+"/surehook" },
	} {
		options := newSmallOptions(t)
		edit(&options)
		assert.ErrorContains(t, Run(t.Context(), options, io.Discard, io.Discard), expectedError)
	}
	_, err := newOutpostTarget("https://outpost.example", "key")
	assert.ErrorContains(t, err, "loopback")
}
