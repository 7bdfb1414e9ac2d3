package check_test

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"sync"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/surehook/surehook/internal/cli/check"
	"github.com/surehook/surehook/internal/test/testkit"
	"github.com/surehook/surehook/sdk/receiver"
)

const (
	secret = "whsec_dGhlIHNlY3JldCB0aGF0IHRoZSBjaGVjayB1c2VzISE="
	// Twelve scenarios have a response check and a side-effect check each, plus one speed check.
	allChecks = 25
)

func TestMain(m *testing.M) { testkit.Main(m) }

func newOptions(url string) check.Options {
	return check.Options{
		URL: url, Secret: secret, EventType: "surehook.check", Copies: 10,
		MaxAnswer: testkit.Timeout, Timeout: testkit.Timeout, Wait: testkit.Timeout, Settle: 150 * time.Millisecond,
	}
}

func runCheck(t *testing.T, options check.Options) check.Report {
	t.Helper()
	report, err := check.Run(t.Context(), options, func(check.Result) {})
	require.NoError(t, err)
	return report
}

func listFailures(report check.Report) (names []string, details string) {
	for _, result := range report.Results {
		if result.Response.Status == check.Failed {
			names = append(names, result.Name)
			details += result.Response.Detail
		}
		if result.Effects != nil && result.Effects.Status == check.Failed {
			names = append(names, result.Name+" effects")
			details += result.Effects.Detail
		}
	}
	return names, details
}

func TestReceiverKitPasses(t *testing.T) {
	t.Parallel()
	pool, err := pgxpool.New(t.Context(), testkit.NewDatabase(t))
	require.NoError(t, err)
	t.Cleanup(pool.Close)
	_, err = pool.Exec(t.Context(), `CREATE TABLE effects (id text)`)
	require.NoError(t, err)
	kit, err := receiver.New(t.Context(), pool, receiver.Config{Secrets: []string{secret}, Logger: slog.New(slog.DiscardHandler)})
	require.NoError(t, err)
	var running sync.WaitGroup
	t.Cleanup(running.Wait)
	running.Go(func() {
		assert.NoError(t, kit.Run(t.Context(), func(ctx context.Context, tx pgx.Tx, event receiver.Event) error {
			_, err := tx.Exec(ctx, `INSERT INTO effects VALUES ($1)`, event.ID)
			return err
		}))
	})

	routes := http.NewServeMux()
	routes.Handle("/webhooks", kit)
	routes.HandleFunc("/count/{id}", func(w http.ResponseWriter, req *http.Request) {
		var count int
		assert.NoError(t, pool.QueryRow(req.Context(), `SELECT count(*) FROM effects WHERE id = $1`, req.PathValue("id")).Scan(&count))
		fmt.Fprint(w, count)
	})
	server := httptest.NewServer(routes)
	t.Cleanup(server.Close)

	options := newOptions(server.URL + "/webhooks")
	options.CountURL = server.URL + "/count/{{id}}"
	var out bytes.Buffer
	assert.NoError(t, check.Print(t.Context(), options, &out, false))
	assert.Contains(t, out.String(), "25 passed, 0 failed, 0 not run")
}

func TestEffectsWithoutACounterAreNotRun(t *testing.T) {
	t.Parallel()
	options := startMockReceiver(t, func(m *mockReceiver) { m.isDuplicate = func(http.Header) bool { return false } })
	options.CountURL = ""
	var out bytes.Buffer
	require.NoError(t, check.Print(t.Context(), options, &out, false))
	assert.Regexp(t, `many copies at once +passed +not run +\d+\.\d ms`, out.String())
	assert.Contains(t, out.String(), "13 passed, 0 failed, 12 not run\nNot run because no --count-command or --count-url was given.\n")
}

func TestConstantCounterSkipsEffectChecks(t *testing.T) {
	t.Parallel()
	options := startMockReceiver(t, noDefect)
	options.CountURL, options.CountCommand = "", "echo 0"
	report := runCheck(t, options)
	assert.Equal(t, check.Failed, report.Results[0].Effects.Status)
	assert.Equal(t, 11, report.Count(check.NotRun))
}

func TestRejectedValidEventSkipsOtherChecks(t *testing.T) {
	t.Parallel()
	redirect := httptest.NewServer(http.RedirectHandler("/login", http.StatusFound))
	t.Cleanup(redirect.Close)
	otherSecret := startMockReceiver(t, noDefect)
	otherSecret.Secret = "whsec_YW5vdGhlciBzZWNyZXQgdGhhbiB0aGUgY2hlY2sncw"
	hung := newOptions(testkit.NewReceiver(t, testkit.Hang()).URL)
	hung.Timeout = 50 * time.Millisecond

	for expected, options := range map[string]check.Options{
		`got 401 "bad signature". Check the URL and --secret`: otherSecret,
		`302, a redirect to "/login"`:                         newOptions(redirect.URL),
		"connection refused":                                  newOptions("http://" + testkit.ReserveAddress(t) + "/?token=hunter2"),
		"Timeout exceeded":                                    hung,
	} {
		report := runCheck(t, options)
		_, details := listFailures(report)
		assert.Contains(t, details, expected)
		assert.NotContains(t, details, "hunter2")
		assert.Equal(t, allChecks-1, report.Count(check.NotRun))
	}
}

func TestFailureIsExplainedAndIsAnError(t *testing.T) {
	t.Parallel()
	options := startMockReceiver(t, func(m *mockReceiver) { m.duplicateStatus = 409 })
	var text, document bytes.Buffer
	assert.ErrorIs(t, check.Print(t.Context(), options, &text, false), check.ErrFailed)
	assert.Regexp(t, `old event again +FAILED +passed .*\n    Expected 2xx, but got 409\. Answer a repeat`, text.String())

	assert.ErrorIs(t, check.Print(t.Context(), options, &document, true), check.ErrFailed)
	var report check.Report
	require.NoError(t, json.Unmarshal(document.Bytes(), &report))
	assert.Equal(t, []int{allChecks - 2, 2}, []int{report.Count(check.Passed), report.Count(check.Failed)})
}

func TestOwnPayloadAndHeadersAreSent(t *testing.T) {
	t.Parallel()
	for template, nonASCIIPrefix := range map[string]string{
		"\uFEFF{\n  \"pay\": \"{{id}}\"\n}\n":   `{"surehookCheck":"Zoë`,
		`{"name": "{{text}}", "pay": "{{id}}"}`: `{"name":"Zoë`,
	} {
		target := testkit.NewReceiver(t, testkit.RespondWith(200))
		options := newOptions(target.URL)
		options.Payload, options.EventType, options.Headers = []byte(template), "payment.captured", []string{"X-Token: a:b, c"}
		runCheck(t, options)

		nonASCII := 0
		for _, request := range target.Requests() {
			var body struct{ Pay string }
			require.NoError(t, json.Unmarshal(request.Body, &body))
			assert.Equal(t, request.ID(), body.Pay)
			assert.Equal(t, "a:b, c", request.Header.Get("X-Token"))
			assert.Equal(t, "payment.captured", request.Header.Get("Surehook-Event-Type"))
			if bytes.HasPrefix(request.Body, []byte(nonASCIIPrefix)) {
				nonASCII++
			}
		}
		assert.Equal(t, 1, nonASCII)
	}
}

func TestBadOptionsAreExplainedBeforeAnythingIsSent(t *testing.T) {
	t.Parallel()
	target, down := testkit.NewReceiver(t, testkit.RespondWith(200)), testkit.NewReceiver(t, testkit.RespondWith(500))
	for expected, change := range map[string]func(*check.Options){
		"URL must start with http://":    func(o *check.Options) { o.URL = "localhost:3000" },
		"--secret must be whsec_":        func(o *check.Options) { o.Secret = "x" },
		"--header number 1":              func(o *check.Options) { o.Headers = []string{"a b: c"} },
		"--copies must be from 2 to 500": func(o *check.Options) { o.Copies = 1 },
		"more than zero":                 func(o *check.Options) { o.Settle = 0 },
		"--payload is not JSON":          func(o *check.Options) { o.Payload = []byte("{") },
		"with {{id}} in a string":        func(o *check.Options) { o.Payload = []byte("{}") },
		"not both":                       func(o *check.Options) { o.CountURL, o.CountCommand = down.URL, "echo 0" },
		"--count-url must start":         func(o *check.Options) { o.CountURL = "count" },
		"--count-url failed: got 500":    func(o *check.Options) { o.CountURL = down.URL },
		`but gave "(1 row)\n"`:           func(o *check.Options) { o.CountCommand = "echo '(1 row)'" },
		`3, after printing "no table"`:   func(o *check.Options) { o.CountCommand = "echo no table >&2; exit 3" },
		"deadline exceeded":              func(o *check.Options) { o.CountCommand, o.Timeout = "exec sleep 60", time.Millisecond },
	} {
		options := newOptions(target.URL)
		change(&options)
		assert.ErrorContains(t, check.Print(t.Context(), options, io.Discard, false), expected)
	}
	assert.Empty(t, target.Requests())
}

func TestCanceledCheckReturnsError(t *testing.T) {
	t.Parallel()
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	_, err := check.Run(ctx, startMockReceiver(t, noDefect), func(check.Result) { stop() })
	assert.ErrorIs(t, err, context.Canceled)
}
