package webhook

import (
	"io"
	"net/http"
	"net/netip"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/internal/test/testkit"
)

func newOAuth2Auth(tokenURL string) model.EndpointAuth {
	return model.EndpointAuth{OAuth2: &model.OAuth2{TokenURL: tokenURL, ClientID: "id", ClientSecret: "hunter2", Scopes: []string{"a", "b"}, Audience: "hooks"}}
}

func newJSONHandler(status int, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}
}

// startTokenServer issues t1, t2, ... to the client of newOAuth2Auth.
func startTokenServer(t *testing.T, lifetimeSeconds int) *testServer {
	return startServer(t, tlsHTTP2, testkit.IssueTokens("id", "hunter2", "audience=hooks&grant_type=client_credentials&scope=a+b", lifetimeSeconds))
}

func echoAuthorization(w http.ResponseWriter, r *http.Request) {
	_, _ = io.WriteString(w, r.Header.Get("Authorization"))
}

func TestTokenIsFetchedOnceAndSharedOnlyByEqualSettings(t *testing.T) {
	t.Parallel()
	tokens, s := startTokenServer(t, 3600), startServer(t, plainHTTP1, echoAuthorization)
	client := newTestClient(t, newTestOptions(tokens))
	postConcurrently(t, openEndpoint(t, client, s.URL, newOAuth2Auth(tokens.URL)), 20, 3)
	assert.Equal(t, "Bearer t1", string(postJSON(t, openEndpoint(t, client, s.URL, newOAuth2Auth(tokens.URL))).Response))
	assert.EqualValues(t, 1, tokens.requests.Load())

	wrong := newOAuth2Auth(tokens.URL)
	wrong.OAuth2.ClientSecret = "guess"
	requireFailure(t, postJSON(t, openEndpoint(t, client, s.URL, wrong)), model.FailureAuth, "401 Unauthorized (invalid_client)")
}

func TestTokenAboutToExpireIsReplaced(t *testing.T) {
	t.Parallel()
	tokens, s := startTokenServer(t, 1), startServer(t, plainHTTP1, echoAuthorization)
	d := openEndpoint(t, newTestClient(t, newTestOptions(tokens)), s.URL, newOAuth2Auth(tokens.URL))
	assert.Equal(t, "Bearer t1", string(postJSON(t, d).Response))
	assert.Equal(t, "Bearer t2", string(postJSON(t, d).Response))
}

func TestFreshTokenAfter401(t *testing.T) {
	t.Parallel()
	var accepted atomic.Value
	tokens := startTokenServer(t, 3600)
	s := startServer(t, plainHTTP1, func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != accepted.Load() || r.ContentLength != 2 {
			w.WriteHeader(http.StatusUnauthorized)
		}
	})
	d := openEndpoint(t, newTestClient(t, newTestOptions(tokens)), s.URL, newOAuth2Auth(tokens.URL))
	for _, step := range []struct {
		name, validToken string
		status, requests int
	}{
		{"the first token works", "t1", 200, 1},
		{"a revoked token is replaced within the attempt", "t2", 200, 2},
		{"it is replaced only once", "none", 401, 2},
		{"a new token is not tried twice", "none", 401, 1},
		{"a rejected token is not kept", "t5", 200, 1},
	} {
		accepted.Store("Bearer " + step.validToken)
		assert.Equal(t, step.status, postJSON(t, d).StatusCode, step.name)
		assert.EqualValues(t, step.requests, s.requests.Swap(0), step.name)
	}
}

func TestTokenFailuresAreExplainedWithoutTheSecret(t *testing.T) {
	t.Parallel()
	s := startServer(t, plainHTTP1, respondNoContent)
	client := newTestClient(t, newTestOptions())
	startResponder := func(handler http.HandlerFunc) string { return startServer(t, plainHTTP1, handler).URL }
	for tokenURL, cause := range map[string]string{
		startResponder(newJSONHandler(400, `{"error":"bad hunter2","error_description":"hunter2"}`)): "answered 400 Bad Request.",
		startResponder(newJSONHandler(200, `hunter2`)):                                               "no usable access token",
		startResponder(newJSONHandler(200, `{"access_token":"a\nb"}`)):                               "no usable access token",
		startResponder(http.RedirectHandler(s.URL, http.StatusTemporaryRedirect).ServeHTTP):          "answered 307",
		"http://" + startTCPServer(t, newRawHandler(switchingProtocols)):                             "answered 101",
		"http://" + testkit.ReserveAddress(t):                                                        "was refused",
	} {
		result := postJSON(t, openEndpoint(t, client, s.URL, newOAuth2Auth(tokenURL)))
		requireFailure(t, result, model.FailureAuth, cause)
		assert.NotContains(t, result.Cause, "hunter2")
	}
	timedOut := openEndpoint(t, client, s.URL, newOAuth2Auth(startResponder(blockUntilDisconnect))).sendRequest(t.Context(), nil, nil, shortTimeout)
	requireFailure(t, timedOut, model.FailureAuth, "within 300ms")
	assert.Zero(t, s.opened.Load())
}

func TestTokenURLIsCheckedByThePolicy(t *testing.T) {
	t.Parallel()
	tokens := startTokenServer(t, 3600)
	s := startServer(t, plainHTTP1, respondNoContent, withListenAddress(t, "[::1]:0"))
	options := newTestOptions(tokens)
	options.Policy.AllowNetworks = []netip.Prefix{netip.MustParsePrefix("::1/128")}
	client := newTestClient(t, options)
	requireFailure(t, postJSON(t, openEndpoint(t, client, s.URL, newOAuth2Auth(tokens.URL))), model.FailureAuth, "not public")
	requireFailure(t, postJSON(t, openEndpoint(t, client, s.URL, newOAuth2Auth(tokens.formatURL("example.com")))), model.FailureAuth, "no public address")
	assert.Zero(t, tokens.opened.Load()+s.opened.Load())
}
