package e2e_test

import (
	"net"
	"net/http"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/surehook/surehook/internal/test/apptest"
	"github.com/surehook/surehook/internal/test/testkit"
)

func TestLongRunConnectionsStayWithinDescriptorLimit(t *testing.T) {
	t.Parallel()
	const appCount, endpointsPerApp, clientCount = 15, 100, 100
	c := newCluster(t, testkit.NewDatabase(t))
	n := &node{role: "serve", address: testkit.ReserveAddress(t), metricsAddress: testkit.ReserveAddress(t)}
	n.Process = testkit.StartProcess(t, "sh", []string{
		"-c", `ulimit -n 1024 && exec "$@"`, "sh", testkit.BuildBinary(t), n.role, "--listen", n.address, "--metrics-listen", n.metricsAddress,
	}, c.env)
	n.WaitOutput(`"started"`)
	client := c.newClient(n)

	// Each endpoint has its own port, so no two share a connection.
	var requestCount atomic.Int64
	receiver := &http.Server{Handler: http.HandlerFunc(func(http.ResponseWriter, *http.Request) { requestCount.Add(1) })}
	t.Cleanup(func() { _ = receiver.Close() })
	var apps []apptest.App
	for range appCount {
		app := client.NewApp()
		for range endpointsPerApp {
			listener, err := net.Listen("tcp", "127.0.0.1:0")
			require.NoError(t, err)
			go func() { _ = receiver.Serve(listener) }()
			app.NewEndpoint("http://" + listener.Addr().String())
		}
		apps = append(apps, app)
	}
	for _, app := range apps {
		app.Send()
	}
	testkit.WaitUntil(t, "every delivery to arrive", func() bool { return requestCount.Load() >= appCount*endpointsPerApp })

	// Each client opens a connection and keeps it open.
	for range clientCount {
		transport := &http.Transport{ResponseHeaderTimeout: testkit.Timeout}
		t.Cleanup(transport.CloseIdleConnections)
		response, err := (&http.Client{Transport: transport}).Head(client.URL + "/healthz")
		require.NoError(t, err)
		require.NoError(t, response.Body.Close())
		require.Equal(t, http.StatusOK, response.StatusCode)
	}
	metrics := apptest.Scrape(t, "http://"+n.metricsAddress+"/metrics")
	assert.Zero(t, metrics[`surehook_attempts_total{outcome="internal"}`])
	assert.NotContains(t, n.Output(), "too many open files")
}
