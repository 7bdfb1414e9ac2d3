package webhook

import (
	"bufio"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/surehook/surehook/internal/destination"
	"github.com/surehook/surehook/internal/model"
)

func runForEachHTTP1(t *testing.T, test func(t *testing.T, p protocol)) {
	for _, p := range []protocol{plainHTTP1, tlsHTTP1} {
		t.Run(string(p), func(t *testing.T) {
			t.Parallel()
			test(t, p)
		})
	}
}

// newHijackingHandler passes the raw connection to handle, after the request headers have been read.
func newHijackingHandler(t *testing.T, handle func(r *http.Request, conn *bufio.ReadWriter)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		conn, buffered, err := http.NewResponseController(w).Hijack()
		if assert.NoError(t, err) {
			defer func() { _ = conn.Close() }()
			handle(r, buffered)
		}
	}
}

func writeAndFlush(conn *bufio.ReadWriter, text string) {
	_, _ = conn.WriteString(text)
	_ = conn.Flush()
}

const emptyOK = "HTTP/1.1 200 OK\r\nContent-Length: 0\r\n\r\n"

func TestUnsolicitedResponseIsNotUsedForTheNextRequest(t *testing.T) {
	t.Parallel()
	runForEachHTTP1(t, func(t *testing.T, p protocol) {
		for _, when := range []string{"immediately", "later"} {
			responded, duplicateSent := make(chan struct{}), make(chan struct{})
			respondTwice := newHijackingHandler(t, func(_ *http.Request, conn *bufio.ReadWriter) {
				if when == "later" {
					writeAndFlush(conn, emptyOK)
					<-responded
					writeAndFlush(conn, emptyOK)
				} else {
					writeAndFlush(conn, emptyOK+emptyOK)
				}
				close(duplicateSent)
				_, _ = io.Copy(io.Discard, conn)
			})
			d := startServer(t, p, func(w http.ResponseWriter, r *http.Request) {
				if r.Header.Get("First") != "" {
					respondTwice(w, r)
				} else {
					w.WriteHeader(http.StatusTeapot)
				}
			}).openEndpoint(t)
			requireSuccess(t, d.sendRequest(t.Context(), map[string]string{"First": "yes"}, nil, longTimeout))
			close(responded)
			<-duplicateSent
			assert.Equal(t, http.StatusTeapot, postJSON(t, d).StatusCode, when)
		}
	})
}

func TestEarlyErrorResponseEndsTheAttempt(t *testing.T) {
	t.Parallel()
	runForEachHTTP1(t, func(t *testing.T, p protocol) {
		s := startServer(t, p, newHijackingHandler(t, func(_ *http.Request, conn *bufio.ReadWriter) {
			writeAndFlush(conn, "HTTP/1.1 413 Too Large\r\nContent-Length: 0\r\n\r\n")
			<-t.Context().Done()
		}))
		result := s.openEndpoint(t).sendRequest(t.Context(), nil, make([]byte, 32<<20), longTimeout)
		requireFailure(t, result, model.FailureStatus, "413")
		assert.Less(t, result.Duration, longTimeout)
	})
}

func TestEarlySuccessDoesNotTruncateTheRequestBody(t *testing.T) {
	t.Parallel()
	runForEachHTTP1(t, func(t *testing.T, p protocol) {
		const size = 32 << 20
		received := make(chan int64, 1)
		s := startServer(t, p, newHijackingHandler(t, func(_ *http.Request, conn *bufio.ReadWriter) {
			writeAndFlush(conn, "HTTP/1.1 200 OK\r\nConnection: close\r\nContent-Length: 0\r\n\r\n")
			n, _ := io.Copy(io.Discard, conn)
			received <- n
		}))
		requireSuccess(t, s.openEndpoint(t).sendRequest(t.Context(), nil, make([]byte, size), longTimeout))
		assert.EqualValues(t, size, <-received)
	})
}

func TestEveryFramingKeepsTheConnection(t *testing.T) {
	t.Parallel()
	runForEachHTTP1(t, func(t *testing.T, p protocol) {
		s := startServer(t, p, func(w http.ResponseWriter, r *http.Request) {
			body, _ := io.ReadAll(r.Body)
			if r.Header.Get("Chunked") == "yes" {
				_ = http.NewResponseController(w).Flush()
			}
			_, _ = w.Write(body)
		})
		d := s.openEndpoint(t)
		for _, chunked := range []string{"no", "yes"} {
			for _, size := range []int{0, 1, 1000, maxInlineBodyBytes, maxInlineBodyBytes + 1, destination.MaxResponseBytes, destination.MaxResponseBytes + 1} {
				body := strings.Repeat("x", size)
				result := d.sendRequest(t.Context(), map[string]string{"Chunked": chunked}, []byte(body), longTimeout)
				requireSuccess(t, result)
				require.Equal(t, body[:min(size, destination.MaxResponseBytes)], string(result.Response))
			}
		}
		assert.EqualValues(t, 1, s.opened.Load())
	})
}
