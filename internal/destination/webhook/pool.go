package webhook

import (
	"container/list"
	"slices"
	"sync"
	"time"

	"github.com/surehook/surehook/internal/destination"
)

const (
	maxIdleConnections = 4096
	// idleTimeout is below the 60 s after which many load balancers close a connection.
	idleTimeout = 50 * time.Second
	// sweepsPerTimeout is how often idle connections are checked within one idleTimeout.
	sweepsPerTimeout = 10
)

// pool holds every connection of a Client. It replaces http.Transport's pool, whose idle limit covers one TLS identity
// only and excludes HTTP/2, and which cannot close an idle connection to keep a new one within a descriptor budget.
type pool struct {
	maxIdle     int
	idleTimeout time.Duration
	// maxSockets bounds len(open) plus destination.SocketsPerDial for each dial in progress.
	maxSockets int

	mu        sync.Mutex
	open      map[*connection]struct{}
	dialCount int
	// available lists the connections that may accept a request. They are used in LIFO order, so that surplus ones expire.
	available map[poolKey][]*connection
	// idle is ordered by idleSince. sweepTimer is set while it is not empty.
	idle       list.List
	sweepTimer *time.Timer
	closed     bool
}

func newPool(maxSockets int) *pool {
	return &pool{
		maxIdle: maxIdleConnections, idleTimeout: idleTimeout, maxSockets: maxSockets,
		open: map[*connection]struct{}{}, available: map[poolKey][]*connection{},
	}
}

// beginDial reserves sockets for a new connection, closing idle ones if necessary. The caller must call endDial.
func (p *pool) beginDial() error {
	p.mu.Lock()
	defer p.mu.Unlock()
	for len(p.open)+destination.SocketsPerDial*(p.dialCount+1) > p.maxSockets {
		if p.idle.Len() == 0 {
			return destination.ErrResourcesExhausted
		}
		p.discard(p.getOldestIdle())
	}
	p.dialCount++
	return nil
}

func (p *pool) endDial() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.dialCount--
}

// add registers a new connection that carries one request.
func (p *pool) add(conn *connection) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.closed {
		return errCanceled
	}
	p.open[conn] = struct{}{}
	conn.requestCount = 1
	if conn.http2 != nil {
		p.markAvailable(conn)
	}
	return nil
}

// acquire returns a connection with capacity for a request, or nil. The caller must release it.
func (p *pool) acquire(key poolKey) *connection {
	for {
		conn := p.reserve(key)
		// Unsolicited data, such as a 408 or a duplicate response, would be read as the next request's response.
		if conn == nil || conn.http2 != nil || destination.IsOpenAndIdle(conn.netConn) {
			return conn
		}
		p.release(conn, false)
	}
}

func (p *pool) reserve(key poolKey) *connection {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, conn := range slices.Backward(p.available[key]) {
		if conn.http2 == nil {
			p.markUnavailable(conn)
		} else if conn.http2.Reserve() != nil {
			continue
		}
		p.removeIdle(conn)
		conn.requestCount++
		return conn
	}
	return nil
}

func (p *pool) release(conn *connection, reusable bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	conn.requestCount--
	if !reusable || p.closed {
		p.discard(conn)
		return
	}
	p.markAvailable(conn)
	if conn.requestCount > 0 {
		return
	}
	conn.idleElement = p.idle.PushBack(conn)
	conn.idleSince = time.Now()
	if p.idle.Len() > p.maxIdle {
		p.discard(p.getOldestIdle())
	}
	if p.sweepTimer == nil {
		p.sweepTimer = time.AfterFunc(p.idleTimeout/sweepsPerTimeout, p.discardExpired)
	}
}

func (p *pool) discardExpired() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for p.idle.Len() > 0 {
		oldest := p.getOldestIdle()
		if time.Since(oldest.idleSince) < p.idleTimeout {
			p.sweepTimer.Reset(p.idleTimeout / sweepsPerTimeout)
			return
		}
		p.discard(oldest)
	}
	p.sweepTimer = nil
}

func (p *pool) getOldestIdle() *connection { return p.idle.Front().Value.(*connection) }

func (p *pool) discard(conn *connection) {
	p.markUnavailable(conn)
	p.removeIdle(conn)
	delete(p.open, conn)
	conn.close()
}

func (p *pool) markAvailable(conn *connection) {
	if !conn.isAvailable {
		conn.isAvailable = true
		p.available[conn.key] = append(p.available[conn.key], conn)
	}
}

func (p *pool) markUnavailable(conn *connection) {
	if !conn.isAvailable {
		return
	}
	conn.isAvailable = false
	remaining := slices.DeleteFunc(p.available[conn.key], func(other *connection) bool { return other == conn })
	p.available[conn.key] = remaining
	if len(remaining) == 0 {
		delete(p.available, conn.key)
	}
}

func (p *pool) removeIdle(conn *connection) {
	if conn.idleElement != nil {
		p.idle.Remove(conn.idleElement)
		conn.idleElement = nil
	}
}

func (p *pool) close() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.closed = true
	for conn := range p.open {
		p.discard(conn)
	}
}

func (p *pool) isClosed() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.closed
}
