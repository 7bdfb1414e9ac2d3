package destination

import (
	"context"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"syscall"
)

// socket is a TCP connection that supports non-blocking reads.
type socket struct {
	net.Conn
	raw syscall.RawConn
	// nonBlocking makes a Read that would block fail with EAGAIN, which crypto/tls treats as a temporary error.
	nonBlocking bool
}

func dialSocket(ctx context.Context, hostPort string) (net.Conn, error) {
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", hostPort)
	if err != nil {
		return nil, err
	}
	raw, err := conn.(*net.TCPConn).SyscallConn()
	return &socket{Conn: conn, raw: raw}, err
}

func (s *socket) Read(buffer []byte) (int, error) {
	if !s.nonBlocking {
		return s.Conn.Read(buffer)
	}
	return s.readNonBlocking(buffer)
}

// readNonBlocking is separate from Read because its closure moves the results to the heap.
func (s *socket) readNonBlocking(buffer []byte) (n int, err error) {
	if controlErr := s.raw.Control(func(fd uintptr) { n, err = syscall.Read(int(fd), buffer) }); controlErr != nil {
		return 0, controlErr
	}
	if n == 0 && err == nil {
		return 0, io.EOF
	}
	return max(n, 0), err
}

// UnwrapTLS returns the connection beneath all TLS layers of conn. Closing it never blocks, whereas closing conn
// may block on the close_notify alert.
func UnwrapTLS(conn net.Conn) net.Conn {
	if tlsConn, ok := conn.(*tls.Conn); ok {
		return UnwrapTLS(tlsConn.NetConn())
	}
	return conn
}

// IsOpenAndIdle reports, without blocking, whether the peer has neither closed conn nor sent unread data.
// conn must come from Dial, optionally wrapped in TLS, and must be closed if the result is false.
func IsOpenAndIdle(conn net.Conn) bool {
	s := UnwrapTLS(conn).(*socket)
	s.nonBlocking = true
	n, err := conn.Read(make([]byte, 1))
	s.nonBlocking = false
	return n == 0 && errors.Is(err, syscall.EAGAIN)
}
