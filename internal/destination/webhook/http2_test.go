package webhook

import (
	"crypto/tls"
	"io"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"golang.org/x/net/http2"

	"github.com/surehook/surehook/internal/model"
)

func TestHTTP2EarlySuccessDoesNotTruncateTheRequestBody(t *testing.T) {
	t.Parallel()
	const size = 8 << 20
	received := make(chan int64, 1)
	s := startServer(t, tlsHTTP2, func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Length", "0")
		_ = http.NewResponseController(w).Flush()
		n, _ := io.Copy(io.Discard, r.Body)
		received <- n
	})
	requireSuccess(t, s.openEndpoint(t).sendRequest(t.Context(), nil, make([]byte, size), longTimeout))
	assert.EqualValues(t, size, <-received)
}

func TestUnprocessedRequestIsRetriedWithinTheAttempt(t *testing.T) {
	t.Parallel()
	for name, reject := range map[string]func(*http2.Framer, uint32) error{
		"GOAWAY": func(f *http2.Framer, _ uint32) error { return f.WriteGoAway(0, http2.ErrCodeNo, nil) },
		"refused": func(f *http2.Framer, stream uint32) error {
			return f.WriteRSTStream(stream, http2.ErrCodeRefusedStream)
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var remainingRejections atomic.Int64
			s := startServer(t, tlsHTTP2, respondNoContent, func(s *httptest.Server) {
				s.Config.TLSNextProto = map[string]func(*http.Server, *tls.Conn, http.Handler){
					"h2": func(_ *http.Server, conn *tls.Conn, _ http.Handler) {
						serveFrames(conn, func(f *http2.Framer, stream uint32) error {
							if remainingRejections.Add(-1) >= 0 {
								return reject(f, stream)
							}
							const status204 = 0x89 // in HPACK's static table
							return f.WriteHeaders(http2.HeadersFrameParam{StreamID: stream, BlockFragment: []byte{status204}, EndHeaders: true, EndStream: true})
						})
					},
				}
			})
			remainingRejections.Store(maxTries - 1)
			requireSuccess(t, postJSON(t, s.openEndpoint(t)))
			remainingRejections.Store(maxTries)
			assert.Equal(t, model.FailureConnection, postJSON(t, s.openEndpoint(t)).Failure)
		})
	}
}

// serveFrames is a minimal HTTP/2 server, which calls respond at the start of each request.
func serveFrames(conn *tls.Conn, respond func(*http2.Framer, uint32) error) {
	_, _ = io.CopyN(io.Discard, conn, int64(len(http2.ClientPreface)))
	framer := http2.NewFramer(conn, conn)
	for err := framer.WriteSettings(); err == nil; {
		var frame http2.Frame
		frame, err = framer.ReadFrame()
		if headers, ok := frame.(*http2.HeadersFrame); ok {
			err = respond(framer, headers.StreamID)
		}
	}
}
