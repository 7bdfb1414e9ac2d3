package destination

import (
	"bufio"
	"context"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"net/http"
	"net/netip"
	"net/url"

	"github.com/surehook/surehook/internal/model"
)

var (
	errProxyUnreachable = Errorf(model.FailureInternal, "Surehook could not reach its egress proxy.")
	errProxyResponse    = Errorf(model.FailureInternal, "Surehook's egress proxy gave no valid reply.")
)

// ParseProxy checks the operator's setting for Options.Proxy. Its error does
// not quote the URL, which may hold a password.
func ParseProxy(raw string) (*url.URL, error) {
	u, err := url.Parse(raw)
	if err != nil || u.Hostname() == "" || u.Scheme != "http" && u.Scheme != "https" {
		return nil, errors.New("the egress proxy must be a URL like http://[user:password@]host:port, or the same with https")
	}
	return u, nil
}

// proxy opens tunnels through the operator's HTTP proxy. net/http's own
// support would let the proxy resolve the name, bypassing the Policy.
type proxy struct {
	address string
	header  http.Header
	tls     *tls.Config // nil for plain HTTP
}

func newProxy(options Options) *proxy {
	u := options.Proxy
	if u == nil {
		return nil
	}
	p := &proxy{address: GetHostPort(u), header: http.Header{"User-Agent": {UserAgent}}}
	if u.Scheme == "https" {
		p.tls = &tls.Config{ServerName: u.Hostname(), RootCAs: options.RootCAs, Time: options.Now}
	}
	if u.User != nil {
		p.header.Set("Proxy-Authorization", FormatBasicAuth(u.User))
	}
	return p
}

func (p *proxy) openTunnel(ctx context.Context, target netip.AddrPort) (net.Conn, error) {
	conn, err := p.dial(ctx)
	if err != nil {
		return nil, errProxyUnreachable
	}
	stopCloseOnCancel := context.AfterFunc(ctx, func() { _ = conn.Close() })
	err = p.sendConnect(conn, target)
	if !stopCloseOnCancel() {
		return nil, ctx.Err()
	}
	if err != nil {
		_ = conn.Close()
		return nil, err
	}
	return conn, nil
}

func (p *proxy) dial(ctx context.Context) (net.Conn, error) {
	conn, err := dialSocket(ctx, p.address)
	if err != nil || p.tls == nil {
		return conn, err
	}
	tlsConn := tls.Client(conn, p.tls)
	if err := tlsConn.HandshakeContext(ctx); err != nil {
		_ = conn.Close()
		return nil, err
	}
	return tlsConn, nil
}

func (p *proxy) sendConnect(conn net.Conn, target netip.AddrPort) error {
	request := &http.Request{Method: http.MethodConnect, URL: &url.URL{Host: target.String()}, Header: p.header}
	if err := request.Write(conn); err != nil {
		return errProxyResponse
	}
	// In HTTP and TLS the client sends first, so the buffer cannot consume
	// bytes of the tunnel.
	response, err := http.ReadResponse(bufio.NewReader(io.LimitReader(conn, MaxHeaderBytes)), request) //nolint:bodyclose // the body is the tunnel
	switch {
	case err != nil:
		return errProxyResponse
	case response.StatusCode/100 == 2:
		return nil
	// Proxies report an unreachable target with 5xx, which must count against the endpoint.
	case response.StatusCode/100 == 5:
		return Errorf(model.FailureConnection, "Surehook's egress proxy could not connect to %s (%s).", target, FormatStatus(response.StatusCode))
	// Proxies deny a destination with 403 or 407, and sometimes with another status.
	default:
		return Errorf(model.FailureBlocked, "Surehook's egress proxy does not allow connections to %s (%s).", target, FormatStatus(response.StatusCode))
	}
}
