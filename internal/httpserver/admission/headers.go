package admission

import (
	"bytes"
	"errors"
	"net"
	"sync/atomic"
)

// maxHeaderLines complements the server's byte limit, because a header line of 5 bytes takes about 100 when parsed.
const maxHeaderLines = 200

type countingListener struct{ net.Listener }

func (l countingListener) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	if err != nil {
		return nil, err
	}
	return &countingConn{Conn: conn}, nil
}

// countingConn counts the lines that are read while the server waits for a request's headers to end.
type countingConn struct {
	net.Conn
	pastHeaders atomic.Bool
	lineCount   atomic.Int64
}

func (c *countingConn) Read(buffer []byte) (int, error) {
	if c.pastHeaders.Load() {
		return c.Conn.Read(buffer)
	}
	// The count is checked one read late, because the last read of the headers may include lines of the body.
	if c.lineCount.Load() > maxHeaderLines {
		return 0, errors.New("too many header lines")
	}
	n, err := c.Conn.Read(buffer)
	c.lineCount.Add(int64(bytes.Count(buffer[:n], []byte("\n"))))
	return n, err
}

func (c *countingConn) setPastHeaders(past bool) {
	c.lineCount.Store(0)
	c.pastHeaders.Store(past)
}
