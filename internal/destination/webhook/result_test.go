package webhook

import (
	"bufio"
	"bytes"
	"io"
	"net"
	"net/http"
	"strconv"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/surehook/surehook/internal/destination"
	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/internal/model/retry"
)

// openRawEndpoint returns an endpoint that responds with the given bytes and keeps the connection open.
func openRawEndpoint(t *testing.T, rawResponse string) *endpoint {
	t.Helper()
	return openEndpoint(t, newTestClient(t, newTestOptions()), "http://"+startTCPServer(t, newRawHandler(rawResponse)), model.EndpointAuth{})
}

func newRawHandler(rawResponse string) func(net.Conn) {
	return func(conn net.Conn) {
		if _, err := http.ReadRequest(bufio.NewReader(conn)); err == nil {
			_, _ = io.WriteString(conn, rawResponse)
			discardInput(conn)
		}
	}
}

func TestEvery2xxIsOneSuccess(t *testing.T) {
	t.Parallel()
	for _, status := range []int{200, 201, 202, 204, 299} {
		s := startServer(t, plainHTTP1, func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(status) })
		result := postJSON(t, s.openEndpoint(t))
		requireSuccess(t, result)
		assert.Equal(t, status, result.StatusCode)
		assert.EqualValues(t, 1, s.requests.Load())
	}
}

func TestErrorStatusKeepsBodyAndRetryAfter(t *testing.T) {
	t.Parallel()
	runForEachProtocol(t, func(t *testing.T, p protocol) {
		result := postJSON(t, startServer(t, p, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Retry-After", "120")
			http.Error(w, "slow down", http.StatusTooManyRequests)
		}).openEndpoint(t))
		result.Duration = 0
		assert.Equal(t, destination.Result{
			StatusCode: 429, Response: []byte("slow down\n"), RetryAfter: 2 * time.Minute, Class: model.ResultThrottled,
			Failure: model.FailureStatus, Cause: "The endpoint answered 429 Too Many Requests.",
		}, result)
	})
}

func TestRedirectIsAFailureThatShowsLocation(t *testing.T) {
	t.Parallel()
	page := startServer(t, plainHTTP1, respondNoContent)
	for _, status := range []int{301, 302, 303, 307, 308} {
		result := postJSON(t, startServer(t, plainHTTP1, http.RedirectHandler(page.URL+"/new", status).ServeHTTP).openEndpoint(t))
		requireFailure(t, result, model.FailureRedirect, page.URL+"/new")
		assert.Equal(t, status, result.StatusCode)
	}
	assert.Zero(t, page.opened.Load())
}

func TestLocationIsShownSafely(t *testing.T) {
	t.Parallel()
	for location, expected := range map[string]string{
		"https://u:hunter2@example.com/":    "https://u:xxxxx@example.com/",
		"https://u:hunter2%zz@example.com/": "a malformed URL",
		"/caf\xe9\u202e":                    "/caf\ufffd\ufffd",
		"/" + strings.Repeat("₹", 5000):     "₹…",
	} {
		result := postJSON(t, openRawEndpoint(t, "HTTP/1.1 302 Found\r\nContent-Length: 0\r\nLocation: "+location+"\r\n\r\n"))
		requireFailure(t, result, model.FailureRedirect, expected)
		assert.True(t, utf8.ValidString(result.Cause))
		assert.Less(t, len(result.Cause), 1100)
	}
}

func TestBinaryResponseIsASuccess(t *testing.T) {
	t.Parallel()
	// The limit falls inside a three-byte character.
	body := "\x00\xff" + strings.Repeat("₹", destination.MaxResponseBytes)
	result := postJSON(t, openRawEndpoint(t, "HTTP/1.1 200 \xe9\r\nX-Name: caf\xe9\r\nContent-Length: "+strconv.Itoa(len(body))+"\r\n\r\n"+body))
	requireSuccess(t, result)
	assert.Equal(t, []byte(body[:destination.MaxResponseBytes]), result.Response)
}

func TestCompressedResponseIsNotDecompressed(t *testing.T) {
	t.Parallel()
	result := postJSON(t, openRawEndpoint(t, "HTTP/1.1 200 OK\r\nContent-Encoding: gzip\r\nContent-Length: 3\r\n\r\n\x1f\x8b\x08"))
	requireSuccess(t, result)
	assert.Equal(t, []byte("\x1f\x8b\x08"), result.Response)
}

func TestBodyThatNeverEndsIsTruncatedAndStillASuccess(t *testing.T) {
	t.Parallel()
	for name, pause := range map[string]time.Duration{"endless": 0, "slow": 20 * time.Millisecond, "stalled": time.Hour} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			runForEachProtocol(t, func(t *testing.T, p protocol) {
				closed := make(chan struct{})
				d := startServer(t, p, func(w http.ResponseWriter, r *http.Request) {
					defer close(closed)
					_, _ = io.Copy(io.Discard, r.Body)
					for r.Context().Err() == nil {
						_, _ = w.Write(bytes.Repeat([]byte("x"), 100))
						_ = http.NewResponseController(w).Flush()
						select {
						case <-time.After(pause):
						case <-r.Context().Done():
						}
					}
				}).openEndpoint(t)
				result := postJSON(t, d)
				requireSuccess(t, result)
				assert.Less(t, result.Duration, longTimeout, "the body must not use up the timeout")
				assert.NotEmpty(t, result.Response)
				assert.LessOrEqual(t, len(result.Response), destination.MaxResponseBytes)
				<-closed
			})
		})
	}
}

func TestHugeHeadersAreRejected(t *testing.T) {
	t.Parallel()
	runForEachProtocol(t, func(t *testing.T, p protocol) {
		s := startServer(t, p, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("X-Huge", strings.Repeat("x", 2*destination.MaxHeaderBytes))
		})
		requireFailure(t, postJSON(t, s.openEndpoint(t)), model.FailureConnection, "headers passed 64 KiB")
		assert.EqualValues(t, 1, s.requests.Load())
	})
}

func TestUnusualResponsesEndTheAttempt(t *testing.T) {
	t.Parallel()
	requireFailure(t, postJSON(t, openRawEndpoint(t, "SSH-2.0-\x00\xff\r\n")), model.FailureConnection, "not valid HTTP")
	requireFailure(t, postJSON(t, openRawEndpoint(t, strings.Repeat("HTTP/1.1 102 Processing\r\n\r\n", 5000))), model.FailureConnection, "headers passed")
	requireFailure(t, postJSON(t, openRawEndpoint(t, switchingProtocols)), model.FailureStatus, "101 Switching Protocols")
	requireSuccess(t, postJSON(t, openRawEndpoint(t, "HTTP/1.1 103 Early Hints\r\n\r\nHTTP/1.1 204 No Content\r\n\r\n")))

	unfinished := openRawEndpoint(t, "HTTP/1.1 200 OK\r\nX-Slow: ").sendRequest(t.Context(), nil, nil, shortTimeout)
	require.Equal(t, model.FailureTimeout, unfinished.Failure)
	assert.Zero(t, unfinished.StatusCode)
}

const switchingProtocols = "HTTP/1.1 101 Switching Protocols\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n\r\n"

func TestParseRetryAfter(t *testing.T) {
	now := time.Date(2030, 1, 1, 12, 0, 0, 0, time.UTC)
	for header, wait := range map[string]time.Duration{
		"120": 2 * time.Minute, " 7 ": 7 * time.Second, "0": 0, "": 0, "-5": 0, "1.5": 0, "soon": 0,
		"86401": 24 * time.Hour, "99999999999999999999999": 24 * time.Hour,
		"Tue, 01 Jan 2030 12:01:00 GMT": time.Minute, "Tue, 01 Jan 2030 11:00:00 GMT": 0, "Fri, 31 Dec 9999 00:00:00 GMT": 24 * time.Hour,
	} {
		assert.Equal(t, wait, parseRetryAfter(http.StatusTooManyRequests, header, now), header)
		assert.Equal(t, wait, parseRetryAfter(http.StatusServiceUnavailable, header, now), header)
		assert.Zero(t, parseRetryAfter(http.StatusInternalServerError, header, now), header)
	}
}

func FuzzParseRetryAfter(f *testing.F) {
	f.Add("120")
	f.Add("Tue, 01 Jan 2030 12:01:00 GMT")
	f.Fuzz(func(t *testing.T, header string) {
		wait := parseRetryAfter(http.StatusTooManyRequests, header, time.Unix(1_900_000_000, 0))
		require.True(t, wait >= 0 && wait <= retry.MaxRetryAfter)
	})
}

func TestResultClasses(t *testing.T) {
	t.Parallel()
	for status, expected := range map[int]model.ResultClass{
		101: model.ResultRejected, 204: model.ResultSuccess, 302: model.ResultRejected, 404: model.ResultRejected,
		410: model.ResultGone, 429: model.ResultThrottled, 500: model.ResultRetryable, 502: model.ResultUnavailable,
		503: model.ResultUnavailable, 504: model.ResultUnavailable, 505: model.ResultRetryable, 999: model.ResultRetryable,
	} {
		assert.Equal(t, expected, classifyStatus(status), "status %d", status)
	}
	for failure, expected := range map[model.Failure]model.ResultClass{
		model.FailureTimeout: model.ResultUnavailable, model.FailureInternal: model.ResultInternal, model.FailureDNS: model.ResultRetryable, model.FailureAuth: model.ResultRetryable,
	} {
		assert.Equal(t, expected, destination.Errorf(failure, "cause").ToResult(0).Class, failure)
	}
}
