package e2e_test

import (
	"bytes"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	cloudevents "github.com/cloudevents/sdk-go/v2/protocol/http"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/surehook/surehook/internal/test/apptest"
	"github.com/surehook/surehook/internal/test/testkit"
)

// workerCluster is an API client and three workers, which subtests use sequentially.
type workerCluster struct {
	*apptest.Client
	workers []*node
}

// countAttempts returns how many requests each worker has made, by its own metrics.
func (c workerCluster) countAttempts(t *testing.T) []float64 {
	counts := make([]float64, len(c.workers))
	for i, worker := range c.workers {
		for series, value := range apptest.Scrape(t, "http://"+worker.metricsAddress+"/metrics") {
			if strings.HasPrefix(series, "surehook_attempts_total{") {
				counts[i] += value
			}
		}
	}
	return counts
}

// repeatAcrossWorkers calls runCase with a new application at least six times, and until more than one worker has made an
// attempt. It returns the number of calls.
func (c workerCluster) repeatAcrossWorkers(t *testing.T, runCase func(app apptest.App, name string)) (calls int) {
	before := c.countAttempts(t)
	testkit.WaitUntil(t, "more than one worker to have made requests", func() bool {
		runCase(c.For(t).NewApp(), strconv.Itoa(calls))
		activeWorkers := 0
		for i, attemptCount := range c.countAttempts(t) {
			if attemptCount > before[i] {
				activeWorkers++
			}
		}
		calls++
		return calls >= 6 && activeWorkers > 1
	})
	return calls
}

func TestLongRunIntegrationsWorkWithThreeWorkers(t *testing.T) {
	t.Parallel()
	ca, smtpServer := testkit.NewCA(t, "Private"), testkit.NewSMTPServer(t)
	plain, failing := testkit.NewReceiver(t, nil), testkit.NewReceiver(t, testkit.RespondWith(http.StatusNotFound))
	tokenServer := testkit.NewReceiver(t, testkit.IssueTokens("id", "hunter2", "grant_type=client_credentials&scope=write", 3600))
	mutualTLS := testkit.NewTLSReceiverWith(t, ca.Issue(t, "server", time.Hour).ServerTLS(ca), func(_ http.ResponseWriter, r *http.Request) {
		assert.Equal(t, r.URL.Path, "/"+r.TLS.PeerCertificates[0].Subject.CommonName, "each endpoint presents its own certificate")
	})
	receivers := []*testkit.Receiver{plain, failing, tokenServer, mutualTLS}
	var targets []string
	for _, receiver := range receivers {
		targets = append(targets, receiver.Server.Listener.Addr().String())
	}
	var tunnels sync.Map
	proxy := testkit.NewReceiver(t, testkit.NewConnectProxy("u:p", func(from string) { tunnels.Store(from, true) }, targets...))

	cluster := newCluster(t, testkit.NewDatabase(t), "SUREHOOK_EGRESS_PROXY="+strings.Replace(proxy.URL, "//", "//u:p@", 1),
		"SUREHOOK_SMTP_URL="+smtpServer.URL, "SUREHOOK_SMTP_FROM=hooks@example.com",
		"SUREHOOK_RETRY_SCHEDULE=10ms", "SUREHOOK_WARN_AFTER=700ms", "SUREHOOK_DISABLE_AFTER=4s")
	var c workerCluster
	c.Client, c.workers = cluster.startWithThreeWorkers()

	for _, format := range []string{"cloudevents-structured", "cloudevents-binary"} {
		t.Run("the SDK parses "+format, func(t *testing.T) { c.testCloudEvents(t, plain, format) })
	}
	t.Run("OAuth2", func(t *testing.T) { c.testOAuth2(t, plain, tokenServer) })
	t.Run("mutual TLS", func(t *testing.T) { c.testMutualTLS(t, mutualTLS, ca) })
	t.Run("each email is sent once", func(t *testing.T) { c.testEmail(t, cluster, failing, smtpServer) })
	t.Run("every request came through the proxy", func(t *testing.T) {
		for _, receiver := range receivers {
			for _, request := range receiver.Requests() {
				_, tunneled := tunnels.Load(request.RemoteAddr)
				require.True(t, tunneled, "%s%s", receiver.URL, request.Target)
				require.Empty(t, request.Header.Get("Proxy-Authorization"))
			}
		}
	})
}

// deliverMessage sends a message to the endpoint's application, and returns the request that succeeded.
func deliverMessage(t *testing.T, endpoint apptest.Endpoint, receiver *testkit.Receiver) (message string, request testkit.Request) {
	message = endpoint.App.Send()
	endpoint.WaitStatus(message, "success")
	request = receiver.Requests()[receiver.Count()-1]
	require.Equal(t, message, request.ID())
	require.NoError(t, request.Verify(endpoint.Secret))
	return message, request
}

func (c workerCluster) testCloudEvents(t *testing.T, receiver *testkit.Receiver, format string) {
	c.repeatAcrossWorkers(t, func(app apptest.App, _ string) {
		message, request := deliverMessage(t, app.NewEndpoint(receiver.URL, JSON{"format": format}), receiver)
		assert.Equal(t, format == "cloudevents-binary", request.Header.Get("Ce-Id") != "")
		event, err := cloudevents.NewEventFromHTTPRequest(&http.Request{Header: request.Header, Body: io.NopCloser(bytes.NewReader(request.Body))})
		require.NoError(t, err)
		require.NoError(t, event.Validate())
		assert.Equal(t, []string{message, "invoice.paid", app.Path, `{"amount":42}`}, []string{event.ID(), event.Type(), event.Source(), string(event.Data())})
	})
}

func (c workerCluster) testOAuth2(t *testing.T, receiver, tokenServer *testkit.Receiver) {
	var authorizations []string
	c.repeatAcrossWorkers(t, func(app apptest.App, _ string) {
		endpoint := app.NewEndpoint(receiver.URL)
		c.For(t).Put(endpoint.Path+"/auth", JSON{
			"oauth2": JSON{"tokenUrl": tokenServer.URL, "clientId": "id", "clientSecret": "hunter2", "scopes": []string{"write"}},
		}).Expect(200)
		_, request := deliverMessage(t, endpoint, receiver)
		authorizations = append(authorizations, request.Header.Get("Authorization"))
	})
	require.Contains(t, []int{2, 3}, tokenServer.Count(), "each worker that took part fetched one token")
	slices.Sort(authorizations)
	assert.Equal(t, []string{"Bearer t1", "Bearer t2", "Bearer t3"}[:tokenServer.Count()], slices.Compact(authorizations))
}

func (c workerCluster) testMutualTLS(t *testing.T, receiver *testkit.Receiver, ca testkit.Certificate) {
	endpoints := c.repeatAcrossWorkers(t, func(app apptest.App, name string) {
		endpoint, certificate := app.NewEndpoint(receiver.URL+"/"+name), ca.Issue(t, name, time.Hour)
		c.For(t).Put(endpoint.Path+"/auth", JSON{"clientCertificate": certificate.PEM, "clientKey": certificate.KeyPEM, "caCertificate": ca.PEM}).Expect(200)
		deliverMessage(t, endpoint, receiver)
	})
	anonymous := c.For(t).NewApp().NewEndpoint(receiver.URL)
	c.For(t).Put(anonymous.Path+"/auth", JSON{"caCertificate": ca.PEM}).Expect(200)
	anonymous.WaitStatus(anonymous.App.Send(), "fail")
	assert.Equal(t, endpoints, receiver.Count())
}

func (c workerCluster) testEmail(t *testing.T, cluster *cluster, receiver *testkit.Receiver, smtpServer *testkit.SMTPServer) {
	byOwner := map[string]apptest.Endpoint{}
	// sendToEnabled sends to each endpoint that is not yet disabled, and reports whether there was one.
	sendToEnabled := func() (enabled bool) {
		for _, endpoint := range byOwner {
			if !c.For(t).Get(endpoint.Path).Expect(200).Get("disabled").Bool() {
				endpoint.App.Send()
				enabled = true
			}
		}
		return enabled
	}
	c.repeatAcrossWorkers(t, func(app apptest.App, name string) {
		owner := "owner" + name + "@example.com"
		byOwner[owner] = app.NewEndpoint(receiver.URL, JSON{"contactEmails": []string{owner}})
		byOwner[owner].WaitStatus(app.Send(), "fail")
		sendToEnabled()
	})
	testkit.WaitUntil(t, "every endpoint to be disabled", func() bool { return !sendToEnabled() })
	testkit.WaitUntil(t, "every notification to be sent", func() bool {
		return queryValue[bool](cluster, `SELECT NOT EXISTS (SELECT FROM tasks UNION ALL SELECT FROM pending)`)
	})
	for owner := range byOwner {
		assert.ElementsMatch(t, []string{
			"A webhook from Test could not be delivered", "Webhooks from Test are failing", "Webhooks from Test have been disabled",
		}, smtpServer.Subjects(owner), owner)
	}
}
