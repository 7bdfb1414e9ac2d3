package webhook

import (
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/surehook/surehook/internal/destination"
	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/internal/test/testkit"
)

// startProxy starts a proxy that accepts the user u:p@ss and tunnels only to target.
func startProxy(t *testing.T, p protocol, target *testServer) *testServer {
	return startServer(t, p, testkit.NewConnectProxy("u:p@ss", nil, target.Listener.Addr().String()))
}

func newProxiedClient(t *testing.T, proxyURL string, options destination.Options) *Client {
	var err error
	options.Proxy, err = destination.ParseProxy(proxyURL)
	require.NoError(t, err)
	return newTestClient(t, options)
}

func TestProxyTunnelsToTheCheckedAddress(t *testing.T) {
	t.Parallel()
	runForEachProtocol(t, func(t *testing.T, p protocol) {
		for _, proxyProtocol := range []protocol{plainHTTP1, tlsHTTP1} {
			requests := make(chan receivedRequest, 1)
			s := startServer(t, p, newRecordingHandler(requests))
			proxy := startProxy(t, proxyProtocol, s)
			client := newProxiedClient(t, proxy.formatURL("u:p%40ss@127.0.0.1"), newTestOptions(s, proxy))
			for range 3 {
				requireSuccess(t, postJSON(t, openEndpoint(t, client, s.formatURL("example.com"), model.EndpointAuth{})))
				actual := <-requests
				assert.Contains(t, actual.Host, "example.com:")
				assert.Equal(t, p == tlsHTTP2, actual.ProtoMajor == 2)
				assert.Empty(t, actual.Header.Get("Proxy-Authorization"))
			}
			assert.EqualValues(t, 1, proxy.requests.Load(), "the tunnel is pooled")
		}
	})
}

func TestPolicyIsEnforcedWithAProxy(t *testing.T) {
	t.Parallel()
	s := startServer(t, tlsHTTP1, respondNoContent)
	proxy := startProxy(t, plainHTTP1, s)
	options := newTestOptions(s)
	options.Policy = destination.Policy{}
	client := newProxiedClient(t, proxy.formatURL("u:p%40ss@127.0.0.1"), options)
	requireFailure(t, postJSON(t, openEndpoint(t, client, s.formatURL("example.com"), model.EndpointAuth{})), model.FailureBlocked, "no public address")
	assert.Zero(t, proxy.opened.Load())
}

func TestProxyFailuresDistinguishInternalFromEndpointFailures(t *testing.T) {
	t.Parallel()
	s := startServer(t, plainHTTP1, respondNoContent)
	startResponder := func(status int) string { return startServer(t, plainHTTP1, newJSONHandler(status, "")).URL }
	for proxyURL, failure := range map[string]model.Failure{
		"http://u:hunter2@" + testkit.ReserveAddress(t):          model.FailureInternal,
		"http://" + startTCPServer(t, newRawHandler("junk\r\n")): model.FailureInternal,
		startResponder(http.StatusProxyAuthRequired):             model.FailureBlocked,
		startResponder(http.StatusForbidden):                     model.FailureBlocked,
		startResponder(http.StatusServiceUnavailable):            model.FailureConnection,
	} {
		result := postJSON(t, openEndpoint(t, newProxiedClient(t, proxyURL, newTestOptions()), s.URL, model.EndpointAuth{}))
		requireFailure(t, result, failure, "egress proxy")
		assert.NotContains(t, result.Cause, "hunter2")
	}

	unreachable := newProxiedClient(t, "http://"+testkit.ReserveAddress(t), newTestOptions())
	requireFailure(t, postJSON(t, openEndpoint(t, unreachable, s.URL, newOAuth2Auth(s.URL))), model.FailureInternal, "egress proxy")

	// A proxy does not respond while it waits for its target.
	unresponsive := newProxiedClient(t, "http://"+startTCPServer(t, discardInput), newTestOptions())
	requireFailure(t, openEndpoint(t, unresponsive, s.URL, model.EndpointAuth{}).sendRequest(t.Context(), nil, nil, time.Second), model.FailureTimeout, "No connection")
	assert.Zero(t, s.opened.Load())
}
