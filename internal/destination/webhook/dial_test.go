package webhook

import (
	"context"
	"net"
	"net/netip"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/surehook/surehook/internal/destination"
	"github.com/surehook/surehook/internal/model"
)

func TestPolicyIsEnforcedWhenSending(t *testing.T) {
	t.Parallel()
	secure, plain := startServer(t, tlsHTTP1, respondNoContent), startServer(t, plainHTTP1, respondNoContent)
	options := newTestOptions(secure)
	options.Policy = destination.Policy{}
	strict := newTestClient(t, options)
	options.Policy = destination.Policy{AllowNetworks: loopback.AllowNetworks}
	httpsOnly := newTestClient(t, options)

	requireFailure(t, postJSON(t, openEndpoint(t, strict, secure.URL, model.EndpointAuth{})), model.FailureBlocked, "not public")
	requireFailure(t, postJSON(t, openEndpoint(t, httpsOnly, plain.URL, model.EndpointAuth{})), model.FailureBlocked, "plain HTTP")
	named := postJSON(t, openEndpoint(t, strict, secure.formatURL("example.com"), model.EndpointAuth{}))
	requireFailure(t, named, model.FailureBlocked, "example.com has no public address")
	assert.NotContains(t, named.Cause, "127.0.0.1")
	assert.Zero(t, secure.opened.Load()+plain.opened.Load())
}

// startDualStackServers returns two servers on the same port of 127.0.0.1 and ::1.
func startDualStackServers(t *testing.T) (v4, v6 *testServer) {
	v4 = startServer(t, plainHTTP1, respondNoContent)
	_, port, err := net.SplitHostPort(v4.Listener.Addr().String())
	require.NoError(t, err)
	return v4, startServer(t, plainHTTP1, respondNoContent, withListenAddress(t, "[::1]:"+port))
}

func TestEachConnectionDialsOnlyPermittedAddresses(t *testing.T) {
	t.Parallel()
	permitted, forbidden := startDualStackServers(t)
	var rebound atomic.Bool
	client := newTestClient(t, destination.Options{
		Policy: destination.Policy{AllowHTTP: true, AllowNetworks: []netip.Prefix{netip.PrefixFrom(localhost, 32)}},
		Resolver: resolverFunc(func(context.Context, string) ([]netip.Addr, error) {
			if rebound.Load() {
				return []netip.Addr{netip.IPv6Loopback()}, nil
			}
			return []netip.Addr{netip.IPv6Loopback(), netip.MustParseAddr("::ffff:127.0.0.1")}, nil
		}),
	})
	d := openEndpoint(t, client, permitted.formatURL("hooks.test"), model.EndpointAuth{})
	requireSuccess(t, postJSON(t, d))

	rebound.Store(true)
	permitted.CloseClientConnections()
	requireFailure(t, postJSON(t, d), model.FailureBlocked, "no public address")
	assert.Zero(t, forbidden.opened.Load())
}

func TestSecondAddressIsTriedWhenTheFirstIsDown(t *testing.T) {
	t.Parallel()
	live, dead := startDualStackServers(t)
	dead.Close()
	options := newTestOptions()
	options.Resolver = newFixedResolver(netip.IPv6Loopback(), localhost)
	requireSuccess(t, postJSON(t, openEndpoint(t, newTestClient(t, options), live.formatURL("hooks.test"), model.EndpointAuth{})))
	assert.EqualValues(t, 1, live.requests.Load())
}

func TestProxyVariablesAreIgnored(t *testing.T) {
	proxy, s := startServer(t, plainHTTP1, respondNoContent), startServer(t, plainHTTP1, respondNoContent)
	t.Setenv("HTTP_PROXY", proxy.URL)
	t.Setenv("NO_PROXY", "")
	t.Setenv("no_proxy", "")
	requireSuccess(t, postJSON(t, openEndpoint(t, newTestClient(t, newTestOptions()), s.formatURL("hooks.test"), model.EndpointAuth{})))
	assert.Zero(t, proxy.opened.Load())
}
