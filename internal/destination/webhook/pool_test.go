package webhook

import (
	"context"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/surehook/surehook/internal/destination"
	"github.com/surehook/surehook/internal/model"
)

// postConcurrently sends requestCount requests from each of senderCount goroutines.
func postConcurrently(t *testing.T, d *endpoint, senderCount, requestCount int) {
	var group sync.WaitGroup
	for range senderCount {
		group.Go(func() {
			for range requestCount {
				result := postJSON(t, d)
				assert.Empty(t, result.Failure, result.Cause)
			}
		})
	}
	group.Wait()
}

// newBarrierHandler blocks the first n requests until all have arrived, which makes the
// client open n HTTP/1.1 connections and no more.
func newBarrierHandler(n int64, next http.HandlerFunc) http.HandlerFunc {
	var arrived atomic.Int64
	all := make(chan struct{})
	return func(w http.ResponseWriter, r *http.Request) {
		if arrived.Add(1) == n {
			close(all)
		}
		<-all
		next(w, r)
	}
}

func TestConnectionsAreReused(t *testing.T) {
	t.Parallel()
	runForEachProtocol(t, func(t *testing.T, p protocol) {
		// A body beyond MaxResponseBytes must not close the connection.
		page := strings.Repeat("x", destination.MaxResponseBytes+100)
		s := startServer(t, p, newBarrierHandler(20, func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, page) }))
		postConcurrently(t, s.openEndpoint(t), 20, 25)
		assert.EqualValues(t, 500, s.requests.Load())
		assert.LessOrEqual(t, s.opened.Load(), int64(30))
	})
}

type connKey struct{}

func withConnInContext(s *httptest.Server) {
	s.Config.ConnContext = func(ctx context.Context, conn net.Conn) context.Context {
		return context.WithValue(ctx, connKey{}, conn)
	}
}

func getConn(r *http.Request) net.Conn { return r.Context().Value(connKey{}).(net.Conn) }

func TestStaleConnectionsDoNotFailTheAttempt(t *testing.T) {
	t.Parallel()
	runForEachProtocol(t, func(t *testing.T, p protocol) {
		// The client learns that a connection is stale only by reusing it.
		var used sync.Map
		var stale atomic.Bool
		s := startServer(t, p, newBarrierHandler(5, func(w http.ResponseWriter, r *http.Request) {
			if _, isReused := used.LoadOrStore(getConn(r), true); isReused && stale.Load() {
				_ = getConn(r).Close()
				return
			}
			body, _ := io.ReadAll(r.Body)
			_, _ = w.Write(body)
		}), withConnInContext)
		d := s.openEndpoint(t)
		postConcurrently(t, d, 5, 1)
		stale.Store(true)
		for range 10 {
			result := postJSON(t, d)
			requireSuccess(t, result)
			assert.Equal(t, `{}`, string(result.Response))
		}
		assert.Greater(t, s.requests.Load(), int64(15), "some requests met a stale connection")
	})
}

func TestIdleConnectionsClosedByTheReceiverDoNotFailTheAttempt(t *testing.T) {
	t.Parallel()
	runForEachProtocol(t, func(t *testing.T, p protocol) {
		s := startServer(t, p, respondNoContent)
		d := s.openEndpoint(t)
		for range 20 {
			requireSuccess(t, postJSON(t, d))
			s.CloseClientConnections()
		}
		assert.EqualValues(t, 20, s.requests.Load())
	})
}

func TestGoAwayDoesNotFailTheAttempt(t *testing.T) {
	t.Parallel()
	var served atomic.Int64
	s := startServer(t, tlsHTTP2, func(w http.ResponseWriter, _ *http.Request) {
		if served.Add(1)%25 == 0 {
			w.Header().Set("Connection", "close") // the HTTP/2 server sends GOAWAY
		}
	})
	postConcurrently(t, s.openEndpoint(t), 4, 25)
	assert.EqualValues(t, 100, s.requests.Load())
	assert.GreaterOrEqual(t, s.opened.Load(), int64(4))
}

func TestRequestThatKillsConnectionsIsResentAtMostOnce(t *testing.T) {
	t.Parallel()
	runForEachProtocol(t, func(t *testing.T, p protocol) {
		var poisoned atomic.Int64
		s := startServer(t, p, newBarrierHandler(10, func(_ http.ResponseWriter, r *http.Request) {
			if r.Header.Get("Poison") != "" {
				poisoned.Add(1)
				panic(http.ErrAbortHandler)
			}
		}))
		d := s.openEndpoint(t)
		postConcurrently(t, d, 10, 1)
		result := d.sendRequest(t.Context(), map[string]string{"Poison": "yes"}, []byte(`{}`), longTimeout)
		if p == tlsHTTP2 {
			requireFailure(t, result, model.FailureConnection, "reset with INTERNAL_ERROR")
			assert.EqualValues(t, 1, poisoned.Load(), "a reset stream is not retried")
		} else {
			requireFailure(t, result, model.FailureConnection, "closed the connection without replying")
			assert.EqualValues(t, 2, poisoned.Load())
		}
	})
}

func TestIdleConnectionsAreBoundedAcrossHosts(t *testing.T) {
	t.Parallel()
	runForEachProtocol(t, func(t *testing.T, p protocol) {
		const maxIdle = 4
		s := startServer(t, p, respondNoContent)
		client := newTestClient(t, newTestOptions(s))
		client.pool.maxIdle = maxIdle
		for _, name := range "abcdefghijklmnopqrstuvwxyz" {
			requireSuccess(t, postJSON(t, openEndpoint(t, client, s.formatURL(string(name)+".example.com"), model.EndpointAuth{})))
		}
		countOpen := func() int64 { return s.opened.Load() - s.closed.Load() }
		require.Eventually(t, func() bool { return countOpen() == maxIdle }, longTimeout, pollInterval)
		client.Close()
		require.Eventually(t, func() bool { return countOpen() == 0 }, longTimeout, pollInterval)
	})
}

func TestClosingTheClientIsAnInternalFailure(t *testing.T) {
	t.Parallel()
	runForEachProtocol(t, func(t *testing.T, p protocol) {
		clients := make(chan *Client, 1)
		s := startServer(t, p, func(w http.ResponseWriter, r *http.Request) {
			(<-clients).Close()
			blockUntilDisconnect(w, r)
		})
		client := newTestClient(t, newTestOptions(s))
		clients <- client
		d := openEndpoint(t, client, s.URL, model.EndpointAuth{})
		requireFailure(t, postJSON(t, d), model.FailureInternal, "Surehook stopped the request")
		requireFailure(t, postJSON(t, d), model.FailureInternal, "Surehook stopped the request")
		assert.EqualValues(t, 1, s.requests.Load())
	})
}

func BenchmarkPost(b *testing.B) {
	d := startServer(b, plainHTTP1, respondNoContent).openEndpoint(b)
	body := make([]byte, 1024)
	b.ReportAllocs()
	for b.Loop() {
		if result := d.sendRequest(b.Context(), map[string]string{}, body, longTimeout); result.Failure != "" {
			b.Fatal(result.Cause)
		}
	}
}

func TestIdleConnectionsExpire(t *testing.T) {
	t.Parallel()
	runForEachProtocol(t, func(t *testing.T, p protocol) {
		s := startServer(t, p, respondNoContent)
		client := newTestClient(t, newTestOptions(s))
		client.pool.idleTimeout = 50 * time.Millisecond
		for round := range int64(2) {
			requireSuccess(t, postJSON(t, openEndpoint(t, client, s.URL, model.EndpointAuth{})))
			require.Eventually(t, func() bool { return s.closed.Load() == round+1 }, longTimeout, pollInterval)
		}
	})
}

func TestHTTP2OpensAnotherConnectionWhenOneIsFull(t *testing.T) {
	t.Parallel()
	var busy atomic.Bool
	barrier := newBarrierHandler(12, respondNoContent)
	s := startServer(t, tlsHTTP2, func(w http.ResponseWriter, r *http.Request) {
		if busy.Load() {
			barrier(w, r)
		}
	}, func(s *httptest.Server) { s.Config.HTTP2 = &http.HTTP2Config{MaxConcurrentStreams: 10} })
	d := s.openEndpoint(t)
	requireSuccess(t, postJSON(t, d))
	// A stream counts as in flight briefly after its response has been read.
	for first := range d.client.pool.open {
		require.Eventually(t, func() bool { return first.http2.InFlight() == 0 }, longTimeout, pollInterval)
	}
	busy.Store(true)
	postConcurrently(t, d, 12, 1)
	assert.LessOrEqual(t, s.opened.Load(), int64(3), "ten requests share the first connection")
}

func TestDialClosesIdleConnectionsAndFailsOnlyWhenAllAreActive(t *testing.T) {
	t.Parallel()
	p := newPool(4)
	defer p.close()
	var connections []*connection
	for range 3 {
		require.NoError(t, p.beginDial())
		netConn, _ := net.Pipe()
		conn := &connection{netConn: netConn}
		require.NoError(t, p.add(conn))
		p.endDial()
		connections = append(connections, conn)
	}
	require.ErrorIs(t, p.beginDial(), destination.ErrResourcesExhausted)

	p.release(connections[0], true)
	p.release(connections[1], true)
	require.NoError(t, p.beginDial())
	assert.Equal(t, map[*connection]struct{}{connections[1]: {}, connections[2]: {}}, p.open)
}
