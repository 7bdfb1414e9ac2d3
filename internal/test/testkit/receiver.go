package testkit

import (
	"bytes"
	"context"
	"crypto/tls"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
)

// Request is one request that a Receiver got.
type Request struct {
	Method string
	// Target is the path and query as they were sent.
	Target string
	Proto  string
	Host   string
	Header http.Header
	Body   []byte
	// Time is when the whole body had arrived.
	Time       time.Time
	RemoteAddr string
	// ContentLength is -1 if the request did not state one.
	ContentLength    int64
	TransferEncoding []string
}

// ID returns the webhook-id header.
func (r Request) ID() string { return r.Header.Get(standardwebhooks.HeaderWebhookID) }

// Verify checks the signature and timestamp as a customer's server would.
func (r Request) Verify(secret string) error {
	webhook, err := standardwebhooks.NewWebhook(secret)
	if err != nil {
		return err
	}
	return webhook.Verify(r.Body, r.Header)
}

// Receiver is a webhook endpoint on loopback that records what it gets.
type Receiver struct {
	// URL is the receiver's address, with no path.
	URL string
	// Server gives access to the certificate and the open connections.
	Server *httptest.Server

	connections atomic.Int64

	mu       sync.Mutex
	handler  http.HandlerFunc
	requests []Request
	active   int
	peak     int
}

// NewReceiver starts a receiver that records each request and then calls handler. A nil handler responds with 200.
func NewReceiver(t testing.TB, handler http.HandlerFunc) *Receiver {
	t.Helper()
	return newReceiver(t, handler, (*httptest.Server).Start)
}

// NewTLSReceiver is NewReceiver over TLS, with HTTP/2. Its certificate,
// Server.Certificate(), is self-signed.
func NewTLSReceiver(t testing.TB, handler http.HandlerFunc) *Receiver {
	t.Helper()
	return NewTLSReceiverWith(t, nil, handler)
}

// NewTLSReceiverWith is NewTLSReceiver with a TLS configuration, such as one from Certificate.ServerTLS.
func NewTLSReceiverWith(t testing.TB, config *tls.Config, handler http.HandlerFunc) *Receiver {
	t.Helper()
	return newReceiver(t, handler, func(server *httptest.Server) {
		server.TLS, server.EnableHTTP2 = config, true
		server.StartTLS()
	})
}

func newReceiver(t testing.TB, handler http.HandlerFunc, start func(*httptest.Server)) *Receiver {
	r := &Receiver{handler: handler}
	r.Server = httptest.NewUnstartedServer(http.HandlerFunc(r.serve))
	// Request contexts are canceled when the test ends, so that a blocked handler does not delay cleanup.
	r.Server.Config.BaseContext = func(net.Listener) context.Context { return t.Context() }
	r.Server.Config.ConnState = func(_ net.Conn, state http.ConnState) {
		if state == http.StateNew {
			r.connections.Add(1)
		}
	}
	start(r.Server)
	r.URL = r.Server.URL
	t.Cleanup(func() {
		r.Server.CloseClientConnections()
		r.Server.Close()
	})
	return r
}

func (r *Receiver) serve(w http.ResponseWriter, req *http.Request) {
	body, err := io.ReadAll(req.Body)
	if err != nil {
		// The sender disconnected before the body was complete, so the request is not recorded.
		panic(http.ErrAbortHandler)
	}
	req.Body = io.NopCloser(bytes.NewReader(body))

	r.mu.Lock()
	r.requests = append(r.requests, Request{
		Method:           req.Method,
		Target:           req.RequestURI,
		Proto:            req.Proto,
		Host:             req.Host,
		Header:           req.Header.Clone(),
		Body:             body,
		Time:             time.Now(),
		RemoteAddr:       req.RemoteAddr,
		ContentLength:    req.ContentLength,
		TransferEncoding: req.TransferEncoding,
	})
	r.active++
	r.peak = max(r.peak, r.active)
	handler := r.handler
	r.mu.Unlock()

	defer func() {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.active--
	}()
	if handler != nil {
		handler(w, req)
	}
}

// Respond replaces the handler. A nil handler responds with 200.
func (r *Receiver) Respond(handler http.HandlerFunc) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.handler = handler
}

// Requests returns all recorded requests, including those in progress, oldest first.
func (r *Receiver) Requests() []Request {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.requests)
}

// Count returns how many requests have arrived.
func (r *Receiver) Count() int {
	r.mu.Lock()
	defer r.mu.Unlock()
	return len(r.requests)
}

// Wait waits until at least n requests have arrived, and returns all of them.
func (r *Receiver) Wait(t testing.TB, n int) []Request {
	t.Helper()
	if !pollUntil(func() bool { return r.Count() >= n }) {
		t.Fatalf("waited %s for %d requests at %s, and got %d", Timeout, n, r.URL, r.Count())
	}
	return r.Requests()
}

// Connections returns how many connections have ever been opened to the receiver.
func (r *Receiver) Connections() int { return int(r.connections.Load()) }

// Active returns the number of requests in progress.
func (r *Receiver) Active() int {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.active
}

// PeakConcurrency returns the maximum of Active so far.
func (r *Receiver) PeakConcurrency() int {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.peak
}

// RespondWith returns a handler that responds with the status code.
func RespondWith(code int) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(code) }
}

// FailFirst returns a handler that responds with 500 to the first n requests, and then with 200.
func FailFirst(n int) http.HandlerFunc {
	var seen atomic.Int64
	return func(w http.ResponseWriter, _ *http.Request) {
		if seen.Add(1) <= int64(n) {
			w.WriteHeader(http.StatusInternalServerError)
		}
	}
}

// Hang returns a handler that blocks until the sender disconnects or the test ends.
func Hang() http.HandlerFunc { return BlockUntil(nil) }

// BlockUntil returns a handler that blocks until release is closed, and then responds with 200.
func BlockUntil(release <-chan struct{}) http.HandlerFunc {
	return func(_ http.ResponseWriter, req *http.Request) {
		select {
		case <-release:
		case <-req.Context().Done():
			// Returning normally would respond with 200.
			panic(http.ErrAbortHandler)
		}
	}
}
