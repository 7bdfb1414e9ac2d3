package webhook

import (
	"bytes"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/internal/test/testkit"
)

type receivedRequest struct {
	*http.Request
	body []byte
}

func newRecordingHandler(requests chan<- receivedRequest) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		requests <- receivedRequest{r, body}
		respondNoContent(w, r)
	}
}

func TestRequestArrivesAsGivenWithItsLength(t *testing.T) {
	t.Parallel()
	runForEachProtocol(t, func(t *testing.T, p protocol) {
		requests := make(chan receivedRequest, 1)
		d := startServer(t, p, newRecordingHandler(requests)).openEndpoint(t)
		for _, body := range [][]byte{[]byte(`{"s":"₹"}`), {}, bytes.Repeat([]byte("x"), 1<<20)} {
			result := d.sendRequest(t.Context(), map[string]string{"Webhook-Id": "msg_1"}, body, longTimeout)
			requireSuccess(t, result)
			assert.Positive(t, result.Duration)
			actual := <-requests
			assert.Equal(t, http.MethodPost, actual.Method)
			assert.Equal(t, p == tlsHTTP2, actual.ProtoMajor == 2)
			assert.True(t, bytes.Equal(body, actual.body))
			assert.EqualValues(t, len(body), actual.ContentLength)
			assert.Empty(t, actual.TransferEncoding)
			actual.Header.Del("Content-Length")
			assert.Equal(t, http.Header{"Webhook-Id": {"msg_1"}, "User-Agent": {"Surehook"}}, actual.Header)
		}
	})
}

func TestURLCredentialsBecomeBasicAuth(t *testing.T) {
	t.Parallel()
	requests := make(chan receivedRequest, 1)
	s := startServer(t, plainHTTP1, newRecordingHandler(requests))
	client := newTestClient(t, newTestOptions())
	for userinfo, expected := range map[string][2]string{"u:p%40ss": {"u", "p@ss"}, ":tok": {"", "tok"}, "tok": {"tok", ""}} {
		requireSuccess(t, postJSON(t, openEndpoint(t, client, s.formatURL(userinfo+"@127.0.0.1"), model.EndpointAuth{})))
		user, password, ok := (<-requests).BasicAuth()
		assert.True(t, ok)
		assert.Equal(t, expected, [2]string{user, password})
	}

	d := openEndpoint(t, client, s.formatURL("u:p@127.0.0.1"), model.EndpointAuth{})
	requireSuccess(t, d.sendRequest(t.Context(), map[string]string{"Authorization": "Bearer own", "User-Agent": "own"}, nil, longTimeout))
	actual := <-requests
	assert.Equal(t, "Bearer own", actual.Header.Get("Authorization"))
	assert.Equal(t, "own", actual.UserAgent())

	failed := postJSON(t, openEndpoint(t, client, "http://token:hunter2@"+testkit.ReserveAddress(t), model.EndpointAuth{}))
	require.Equal(t, model.FailureRefused, failed.Failure)
	assert.NotRegexp(t, "token|hunter2", failed.Cause)
}

func TestUnnormalizedURLsAreDelivered(t *testing.T) {
	t.Parallel()
	requests := make(chan receivedRequest, 1)
	v4 := startServer(t, plainHTTP1, newRecordingHandler(requests))
	v6 := startServer(t, plainHTTP1, newRecordingHandler(requests), withListenAddress(t, "[::1]:0"))
	client := newTestClient(t, newTestOptions())
	for raw, expected := range map[string]string{
		v4.URL + "/hook ":       "/hook",
		v4.URL:                  "/",
		strings.ToUpper(v4.URL): "/",
		v4.URL + "/a%2Fé?k=é#x": "/a%2F%C3%A9?k=%C3%A9",
		v6.URL:                  "/",
	} {
		requireSuccess(t, postJSON(t, openEndpoint(t, client, raw, model.EndpointAuth{})))
		assert.Equal(t, expected, (<-requests).RequestURI, raw)
	}
}

func withListenAddress(t *testing.T, address string) func(*httptest.Server) {
	return func(s *httptest.Server) {
		require.NoError(t, s.Listener.Close())
		listener, err := net.Listen("tcp", address)
		require.NoError(t, err)
		s.Listener = listener
	}
}

func TestInvalidHeaderIsAnInternalFailure(t *testing.T) {
	t.Parallel()
	s := startServer(t, plainHTTP1, respondNoContent)
	result := s.openEndpoint(t).sendRequest(t.Context(), map[string]string{"X-Key": "a\nb"}, nil, longTimeout)
	requireFailure(t, result, model.FailureInternal, "could not form the request")
	assert.Zero(t, s.opened.Load())
}
