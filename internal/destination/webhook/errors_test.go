package webhook

import (
	"context"
	"net"
	"net/http"
	"net/netip"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/internal/test/testkit"
)

func TestClosedPortIsRefused(t *testing.T) {
	t.Parallel()
	address := testkit.ReserveAddress(t)
	result := postJSON(t, openEndpoint(t, newTestClient(t, newTestOptions()), "http://"+address, model.EndpointAuth{}))
	requireFailure(t, result, model.FailureRefused, "The connection to "+address+" was refused.")
	assert.Zero(t, result.StatusCode)
}

func TestFailedLookupNamesTheHostAndNotTheResolver(t *testing.T) {
	t.Parallel()
	options := newTestOptions()
	options.Resolver = resolverFunc(func(ctx context.Context, host string) ([]netip.Addr, error) {
		if host == "unresponsive.test" {
			<-ctx.Done()
		}
		return nil, &net.DNSError{Name: host, Server: "resolver.internal:53", IsNotFound: host == "unknown.test"}
	})
	client := newTestClient(t, options)
	for host, cause := range map[string]string{
		"unknown.test":      "The name unknown.test was not found in DNS.",
		"broken.test":       "The name broken.test could not be looked up: DNS failed or did not answer.",
		"unresponsive.test": "The name unresponsive.test could not be looked up within 1s.",
	} {
		result := openEndpoint(t, client, "https://"+host, model.EndpointAuth{}).sendRequest(t.Context(), nil, nil, time.Second)
		assert.Equal(t, model.FailureDNS, result.Failure)
		assert.Equal(t, cause, result.Cause)
	}
}

func TestTimeoutEndsTheRequestAndItsDial(t *testing.T) {
	t.Parallel()
	runForEachProtocol(t, func(t *testing.T, p protocol) {
		s := startServer(t, p, blockUntilDisconnect)
		result := s.openEndpoint(t).sendRequest(t.Context(), nil, nil, shortTimeout)
		requireFailure(t, result, model.FailureTimeout, "within 300ms")
		assert.GreaterOrEqual(t, result.Duration, shortTimeout)
	})

	disconnected := make(chan struct{})
	address := startTCPServer(t, func(conn net.Conn) {
		discardInput(conn)
		close(disconnected)
	})
	result := openEndpoint(t, newTestClient(t, newTestOptions()), "https://"+address, model.EndpointAuth{}).sendRequest(t.Context(), nil, nil, time.Second)
	requireFailure(t, result, model.FailureTimeout, "The TLS handshake with 127.0.0.1 did not finish within 1s.")
	<-disconnected
}

func TestCancelingIsAnInternalFailure(t *testing.T) {
	t.Parallel()
	runForEachProtocol(t, func(t *testing.T, p protocol) {
		ctx, cancel := context.WithCancel(t.Context())
		d := startServer(t, p, func(w http.ResponseWriter, r *http.Request) {
			cancel()
			blockUntilDisconnect(w, r)
		}).openEndpoint(t)
		requireFailure(t, d.sendRequest(ctx, nil, nil, longTimeout), model.FailureInternal, "Surehook stopped the request")
	})
}

func TestBadCertificatesAreExplained(t *testing.T) {
	t.Parallel()
	s := startServer(t, tlsHTTP2, respondNoContent)
	plain := startServer(t, plainHTTP1, respondNoContent)
	ca := testkit.NewCA(t, "authority")
	expired := startServer(t, tlsHTTP1, respondNoContent, withCertificate(ca.Issue(t, "server", -time.Minute)))
	trusting, untrusting := newTestClient(t, newTestOptions(s)), newTestClient(t, newTestOptions())

	requireSuccess(t, postJSON(t, openEndpoint(t, trusting, s.formatURL("example.com"), model.EndpointAuth{})))
	for cause, d := range map[string]*endpoint{
		"not signed by a trusted authority": openEndpoint(t, untrusting, s.URL, model.EndpointAuth{}),
		"not valid for the name other.test": openEndpoint(t, trusting, s.formatURL("other.test"), model.EndpointAuth{}),
		"has expired":                       openEndpoint(t, untrusting, expired.URL, model.EndpointAuth{CACertificate: ca.PEM}),
		"does not speak TLS":                openEndpoint(t, untrusting, strings.Replace(plain.URL, "http", "https", 1), model.EndpointAuth{}),
	} {
		requireFailure(t, postJSON(t, d), model.FailureTLS, cause)
	}
}
