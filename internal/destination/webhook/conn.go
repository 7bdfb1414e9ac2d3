package webhook

import (
	"container/list"
	"context"
	"crypto/tls"
	"net"
	"net/http"
	"time"

	"github.com/surehook/surehook/internal/destination"
)

type server struct {
	hostPort string
	useTLS   bool
}

// poolKey is equal for requests that may share a connection.
type poolKey struct {
	server
	identity *tlsIdentity
}

// connection is an open HTTP/1.1 or HTTP/2 connection.
type connection struct {
	key     poolKey
	netConn net.Conn
	// http2 is nil for HTTP/1.1, which carries one request at a time.
	http2 *http.ClientConn
	// certificateRequested is set if the server requested a client certificate.
	certificateRequested bool

	// pool.mu guards these.
	requestCount int
	isAvailable  bool
	idleElement  *list.Element
	idleSince    time.Time
}

// openConnection returns a new connection, which the caller must release.
func (c *Client) openConnection(ctx context.Context, req *request, key poolKey) (*connection, error) {
	req.stage = stageDial
	if err := c.pool.beginDial(); err != nil {
		return nil, err
	}
	defer c.pool.endDial()
	ctx, cancel := context.WithDeadline(ctx, req.deadline)
	defer cancel()
	netConn, err := c.dialer.Dial(ctx, key.hostPort)
	if err != nil {
		return nil, err
	}
	conn := &connection{key: key, netConn: netConn}
	if key.useTLS {
		req.stage = stageHandshake
		err = conn.startTLS(ctx, req.url.Hostname(), c.dialer.Now)
	}
	if err == nil {
		err = c.pool.add(conn)
	}
	if err != nil {
		conn.close()
		return nil, err
	}
	return conn, nil
}

func (c *connection) startTLS(ctx context.Context, host string, now func() time.Time) error {
	identity := c.key.identity
	tlsConn := tls.Client(c.netConn, &tls.Config{
		ServerName: host, RootCAs: identity.roots, NextProtos: []string{"h2", "http/1.1"}, ClientSessionCache: identity.sessions, Time: now,
		// The certificate is sent even if the server lists other CAs, so that the server's alert says why it is invalid.
		GetClientCertificate: func(*tls.CertificateRequestInfo) (*tls.Certificate, error) {
			c.certificateRequested = true
			return identity.certificate, nil
		},
	})
	if err := tlsConn.HandshakeContext(ctx); err != nil {
		return describeHandshakeError(host, err)
	}
	c.netConn = tlsConn
	if tlsConn.ConnectionState().NegotiatedProtocol == "h2" {
		return c.startHTTP2(ctx)
	}
	return nil
}

// close never blocks, and interrupts pending reads and writes.
func (c *connection) close() { _ = destination.UnwrapTLS(c.netConn).Close() }
