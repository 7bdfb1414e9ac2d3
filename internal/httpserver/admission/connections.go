package admission

import (
	"container/list"
	"context"
	"io"
	"net"
	"net/http"
	"sync"
	"time"

	"golang.org/x/net/netutil"
)

const (
	// activeEvictionAge exceeds the handler timeout, so a request that is older is blocked on its client.
	activeEvictionAge = 8 * time.Second
	// excessConnectionTimeout is how long a connection beyond the limit has to send a request and receive its 503.
	excessConnectionTimeout = time.Second
)

// ConnectionLimiter limits a server's connections. At the limit, a new connection evicts one that is idle or stalled.
// If there is none, it gets a 503.
type ConnectionLimiter struct {
	maxConnections int

	mu       sync.Mutex
	elements map[net.Conn]*list.Element
	// idle connections await a request, and active ones are serving one. Both lists are ordered oldest first.
	idle, active list.List
}

type trackedConn struct {
	conn      net.Conn
	stateList *list.List
	since     time.Time
}

type excessConnectionKey struct{}

func NewConnectionLimiter(maxConnections int) *ConnectionLimiter {
	return &ConnectionLimiter{maxConnections: maxConnections, elements: map[net.Conn]*list.Element{}}
}

// CountDescriptors returns the most sockets that a limit of maxConnections keeps open, including those being rejected.
func CountDescriptors(maxConnections int) int { return maxConnections + maxConnections/4 + 1 }

// Serve runs server under the limit. Connections beyond CountDescriptors wait in the kernel's accept queue.
func (c *ConnectionLimiter) Serve(server *http.Server, listener net.Listener) error {
	server.ConnContext, server.ConnState = c.admitConnection, c.trackState
	return server.Serve(countingListener{netutil.LimitListener(listener, CountDescriptors(c.maxConnections))})
}

// Reject responds 503 on connections beyond the limit, and 431 to requests with more than maxHeaderLines headers.
func Reject(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if len(r.Header) > maxHeaderLines {
			_ = http.NewResponseController(w).SetReadDeadline(time.Now()) // otherwise net/http retains the headers while it drains the body
			w.Header().Set("Connection", "close")
			w.WriteHeader(http.StatusRequestHeaderFieldsTooLarge)
			return
		}
		if r.Context().Value(excessConnectionKey{}) == nil {
			next.ServeHTTP(w, r)
			return
		}
		_, _ = io.Copy(io.Discard, r.Body) // a client that is still writing might not read the response
		w.Header().Set("Content-Type", "application/json")
		w.Header().Set("Retry-After", "1")
		w.Header().Set("Connection", "close")
		w.WriteHeader(http.StatusServiceUnavailable)
		_, _ = io.WriteString(w, `{"code":"unavailable","detail":"the server has too many connections; try again"}`)
	})
}

func (c *ConnectionLimiter) admitConnection(ctx context.Context, conn net.Conn) context.Context {
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(c.elements) >= c.maxConnections && !c.evictOldest(&c.idle, stallTimeout) && !c.evictOldest(&c.active, activeEvictionAge) {
		time.AfterFunc(excessConnectionTimeout, func() { _ = conn.Close() })
		return context.WithValue(ctx, excessConnectionKey{}, true)
	}
	c.elements[conn] = c.idle.PushBack(&trackedConn{conn, &c.idle, time.Now()})
	return ctx
}

func (c *ConnectionLimiter) evictOldest(stateList *list.List, minAge time.Duration) bool {
	if stateList.Len() == 0 || time.Since(stateList.Front().Value.(*trackedConn).since) < minAge {
		return false
	}
	conn := stateList.Remove(stateList.Front()).(*trackedConn).conn
	delete(c.elements, conn)
	_ = conn.Close()
	return true
}

func (c *ConnectionLimiter) trackState(conn net.Conn, state http.ConnState) {
	conn.(*countingConn).setPastHeaders(state == http.StateActive)
	c.mu.Lock()
	defer c.mu.Unlock()
	element := c.elements[conn]
	if element == nil {
		return
	}
	tracked := element.Value.(*trackedConn)
	tracked.stateList.Remove(element)
	switch state {
	case http.StateNew, http.StateIdle:
		tracked.stateList = &c.idle
	case http.StateActive:
		tracked.stateList = &c.active
	default:
		delete(c.elements, conn)
		return
	}
	tracked.since = time.Now()
	c.elements[conn] = tracked.stateList.PushBack(tracked)
}
