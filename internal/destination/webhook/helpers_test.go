package webhook

import (
	"context"
	"crypto/x509"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/surehook/surehook/internal/destination"
	"github.com/surehook/surehook/internal/model"
)

const (
	longTimeout  = 30 * time.Second       // never expires in a passing test
	shortTimeout = 300 * time.Millisecond // is expected to expire
	pollInterval = 5 * time.Millisecond
)

var (
	localhost = netip.MustParseAddr("127.0.0.1")
	loopback  = destination.Policy{AllowHTTP: true, AllowNetworks: []netip.Prefix{
		netip.MustParsePrefix("127.0.0.0/8"), netip.MustParsePrefix("::1/128"),
	}}
)

type resolverFunc func(ctx context.Context, host string) ([]netip.Addr, error)

func (f resolverFunc) LookupNetIP(ctx context.Context, _, host string) ([]netip.Addr, error) {
	return f(ctx, host)
}

func newFixedResolver(addresses ...netip.Addr) destination.Resolver {
	return resolverFunc(func(context.Context, string) ([]netip.Addr, error) { return addresses, nil })
}

// newTestOptions returns options that allow loopback, resolve every name to it, and trust servers.
func newTestOptions(servers ...*testServer) destination.Options {
	roots := x509.NewCertPool()
	for _, s := range servers {
		if s.Certificate() != nil {
			roots.AddCert(s.Certificate())
		}
	}
	return destination.Options{Policy: loopback, Resolver: newFixedResolver(localhost), RootCAs: roots}
}

func newTestClient(t testing.TB, options destination.Options) *Client {
	t.Helper()
	require.NotNil(t, options.Resolver, "tests never use real DNS")
	client := NewClient(destination.NewDialer(options))
	t.Cleanup(client.Close)
	return client
}

func newTarget(t testing.TB, rawURL string, auth model.EndpointAuth) *model.Target {
	t.Helper()
	u, err := ParseURL(loopback, rawURL)
	require.NoError(t, err)
	return &model.Target{Endpoint: model.Endpoint{URL: u.Display}, Credentials: model.Credentials{Userinfo: u.Userinfo, Auth: auth}}
}

func openEndpoint(t testing.TB, client *Client, rawURL string, auth model.EndpointAuth) *endpoint {
	t.Helper()
	return client.newEndpoint(newTarget(t, rawURL, auth), longTimeout)
}

// sendRequest calls Send on a copy of e that has the given timeout.
func (e *endpoint) sendRequest(ctx context.Context, headers map[string]string, body []byte, timeout time.Duration) destination.Result {
	withTimeout := *e
	withTimeout.timeout = timeout
	return withTimeout.Send(ctx, []destination.Envelope{{Headers: headers, Body: body}})[0]
}

func postJSON(t testing.TB, e *endpoint) destination.Result {
	return e.sendRequest(t.Context(), nil, []byte(`{}`), longTimeout)
}

func requireSuccess(t testing.TB, result destination.Result) {
	t.Helper()
	require.Empty(t, result.Failure, result.Cause)
	require.Equal(t, 2, result.StatusCode/100)
	require.Empty(t, result.Cause)
}

func requireFailure(t testing.TB, result destination.Result, failure model.Failure, cause string) {
	t.Helper()
	require.Equal(t, failure, result.Failure, result.Cause)
	require.Contains(t, result.Cause, cause)
}

type protocol string

const (
	plainHTTP1 protocol = "HTTP1"
	tlsHTTP1   protocol = "HTTP1 over TLS"
	tlsHTTP2   protocol = "HTTP2"
)

func runForEachProtocol(t *testing.T, test func(t *testing.T, p protocol)) {
	for _, p := range []protocol{plainHTTP1, tlsHTTP1, tlsHTTP2} {
		t.Run(string(p), func(t *testing.T) {
			t.Parallel()
			test(t, p)
		})
	}
}

// testServer is a loopback receiver that counts its connections and requests.
type testServer struct {
	*httptest.Server
	opened, closed, requests atomic.Int64
}

func startServer(t testing.TB, p protocol, handler http.HandlerFunc, setups ...func(*httptest.Server)) *testServer {
	t.Helper()
	s := &testServer{}
	s.Server = httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.requests.Add(1)
		handler(w, r)
	}))
	s.Config.ErrorLog = log.New(io.Discard, "", 0)
	s.Config.ConnState = func(_ net.Conn, state http.ConnState) {
		if state == http.StateNew {
			s.opened.Add(1)
		}
		if state == http.StateClosed {
			s.closed.Add(1)
		}
	}
	s.EnableHTTP2 = p == tlsHTTP2
	for _, setup := range setups {
		setup(s.Server)
	}
	if p == plainHTTP1 {
		s.Start()
	} else {
		s.StartTLS()
	}
	t.Cleanup(func() {
		s.CloseClientConnections()
		s.Close()
	})
	return s
}

// openEndpoint returns an endpoint for the server, with a new Client.
func (s *testServer) openEndpoint(t testing.TB) *endpoint {
	t.Helper()
	return openEndpoint(t, newTestClient(t, newTestOptions(s)), s.URL, model.EndpointAuth{})
}

// formatURL returns the server's URL with name in place of its address. httptest's
// certificate is valid for example.com.
func (s *testServer) formatURL(name string) string {
	return strings.Replace(s.URL, "127.0.0.1", name, 1)
}

func respondNoContent(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusNoContent) }

// blockUntilDisconnect returns once the client has disconnected.
func blockUntilDisconnect(_ http.ResponseWriter, r *http.Request) {
	_, _ = io.Copy(io.Discard, r.Body)
	<-r.Context().Done()
}

// startTCPServer passes each connection to handle, and returns the address.
func startTCPServer(t testing.TB, handle func(net.Conn)) string {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			go func() {
				defer func() { _ = conn.Close() }()
				handle(conn)
			}()
		}
	}()
	return listener.Addr().String()
}

func discardInput(conn net.Conn) { _, _ = io.Copy(io.Discard, conn) }
