package chaos

import (
	"context"
	"net"
	"sync"
)

// socketProxy forwards one process's Unix socket connections to one store, and simulates network faults.
type socketProxy struct {
	listener net.Listener
	// pauseLock is write-locked while forwarding is paused.
	pauseLock sync.RWMutex

	mu sync.Mutex
	// Canceling connectionCtx closes all current connections.
	connectionCtx     context.Context
	cancelConnections context.CancelFunc
}

func startSocketProxy(listenPath, targetPath string) (*socketProxy, error) {
	listener, err := net.Listen("unix", listenPath)
	if err != nil {
		return nil, err
	}
	p := &socketProxy{listener: listener}
	p.connectionCtx, p.cancelConnections = context.WithCancel(context.Background())
	go func() {
		for {
			downstream, err := listener.Accept()
			if err != nil {
				return
			}
			go p.relay(downstream, targetPath)
		}
	}()
	return p, nil
}

func (p *socketProxy) relay(downstream net.Conn, targetPath string) {
	defer downstream.Close()
	upstream, err := net.Dial("unix", targetPath)
	if err != nil {
		return
	}
	defer upstream.Close()
	p.mu.Lock()
	ctx, cancel := context.WithCancel(p.connectionCtx)
	p.mu.Unlock()
	go p.copyData(downstream, upstream, cancel)
	go p.copyData(upstream, downstream, cancel)
	<-ctx.Done()
}

// copyData blocks while the proxy is paused, even at EOF. Data that was read earlier is forwarded after the pause.
func (p *socketProxy) copyData(from, to net.Conn, cancel func()) {
	defer cancel()
	buffer := make([]byte, 64<<10)
	for {
		n, readErr := from.Read(buffer)
		p.pauseLock.RLock()
		p.pauseLock.RUnlock() //nolint:staticcheck // the empty critical section waits for the pause to end
		if _, err := to.Write(buffer[:n]); err != nil || readErr != nil {
			return
		}
	}
}

// pause stops forwarding and keeps the connections open.
func (p *socketProxy) pause() (resume func()) {
	p.pauseLock.Lock()
	return p.pauseLock.Unlock
}

func (p *socketProxy) resetConnections() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.cancelConnections()
	p.connectionCtx, p.cancelConnections = context.WithCancel(context.Background())
}

func (p *socketProxy) close() {
	_ = p.listener.Close()
	p.resetConnections()
}
