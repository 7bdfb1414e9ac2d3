package webhook

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/surehook/surehook/internal/destination"
	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/internal/test/testkit"
)

func withCertificate(id testkit.Certificate, clientAuthorities ...testkit.Certificate) func(*httptest.Server) {
	return func(s *httptest.Server) { s.TLS = id.ServerTLS(clientAuthorities...) }
}

func TestMutualTLSNeverSharesConnections(t *testing.T) {
	t.Parallel()
	ca := testkit.NewCA(t, "authority")
	newAuth := func(id testkit.Certificate) model.EndpointAuth {
		return model.EndpointAuth{ClientCertificate: id.PEM, ClientKey: id.KeyPEM, CACertificate: ca.PEM}
	}
	for _, p := range []protocol{tlsHTTP1, tlsHTTP2} {
		s := startServer(t, p, func(w http.ResponseWriter, r *http.Request) {
			_, _ = io.WriteString(w, r.TLS.PeerCertificates[0].Subject.CommonName)
		}, withCertificate(ca.Issue(t, "server", time.Hour), ca))
		client := newTestClient(t, newTestOptions())
		identities := map[string]model.EndpointAuth{"a": newAuth(ca.Issue(t, "a", time.Hour)), "b": newAuth(ca.Issue(t, "b", time.Hour))}
		for range 3 {
			for name, auth := range identities {
				result := postJSON(t, openEndpoint(t, client, s.URL, auth))
				requireSuccess(t, result)
				assert.Equal(t, name, string(result.Response))
			}
		}
		assert.EqualValues(t, 2, s.opened.Load(), "equal settings share a connection")

		// None of these may reuse the connections or sessions above.
		requireFailure(t, postJSON(t, openEndpoint(t, client, s.URL, model.EndpointAuth{})), model.FailureTLS, "not signed by a trusted authority")
		for _, auth := range []model.EndpointAuth{{CACertificate: ca.PEM}, newAuth(testkit.NewCA(t, "authority")), newAuth(ca.Issue(t, "old", -time.Minute))} {
			requireFailure(t, postJSON(t, openEndpoint(t, client, s.URL, auth)), model.FailureTLS, "certificate")
		}
		assert.EqualValues(t, 6, s.requests.Load())
	}
}

func TestCACertificateIsAddedToTheRoots(t *testing.T) {
	t.Parallel()
	s := startServer(t, tlsHTTP2, respondNoContent)
	requireSuccess(t, postJSON(t, openEndpoint(t, newTestClient(t, newTestOptions(s)), s.URL, model.EndpointAuth{CACertificate: testkit.NewCA(t, "authority").PEM})))
}

func TestCheckAuthNamesTheField(t *testing.T) {
	t.Parallel()
	ca, other := testkit.NewCA(t, "authority"), testkit.NewCA(t, "authority")
	newOAuth2 := func(edit func(*model.OAuth2)) model.EndpointAuth {
		o := &model.OAuth2{TokenURL: "https://example.com/token", ClientID: "id", ClientSecret: "secret", Scopes: []string{"a:b"}}
		edit(o)
		return model.EndpointAuth{OAuth2: o}
	}
	for _, valid := range []model.EndpointAuth{{}, newOAuth2(func(*model.OAuth2) {}), {ClientCertificate: ca.PEM, ClientKey: ca.KeyPEM, CACertificate: ca.PEM + other.PEM}} {
		assert.NoError(t, CheckAuth(destination.Policy{}, valid))
	}
	for field, cases := range map[string][]model.EndpointAuth{
		"clientCertificate": {
			{ClientKey: ca.KeyPEM},
			{ClientCertificate: "text", ClientKey: ca.KeyPEM},
			{ClientCertificate: ca.PEM + ca.KeyPEM, ClientKey: ca.KeyPEM},
		},
		"clientKey":     {{ClientCertificate: ca.PEM}, {ClientCertificate: ca.PEM, ClientKey: other.KeyPEM}},
		"caCertificate": {{CACertificate: testkit.EncodePEM("CERTIFICATE", []byte("junk"))}, {CACertificate: strings.Repeat(ca.PEM, 100)}},
		"oauth2.tokenUrl": {
			newOAuth2(func(o *model.OAuth2) { o.TokenURL = "https://10.0.0.1/" }),
			newOAuth2(func(o *model.OAuth2) { o.TokenURL = "http://example.com/" }),
			newOAuth2(func(o *model.OAuth2) { o.TokenURL = "https://id:secret@example.com/" }),
		},
		"oauth2.clientId":     {newOAuth2(func(o *model.OAuth2) { o.ClientID = "" })},
		"oauth2.clientSecret": {newOAuth2(func(o *model.OAuth2) { o.ClientSecret = "" })},
		"oauth2.scopes":       {newOAuth2(func(o *model.OAuth2) { o.Scopes = []string{"a b"} })},
		"oauth2.audience":     {newOAuth2(func(o *model.OAuth2) { o.Audience = strings.Repeat("a", 5000) })},
	} {
		for _, auth := range cases {
			var fieldErr *FieldError
			require.ErrorAs(t, CheckAuth(destination.Policy{}, auth), &fieldErr, field)
			assert.Equal(t, field, fieldErr.Field, fieldErr.Reason)
		}
	}
}

func TestBadSettingIsAFailedResult(t *testing.T) {
	t.Parallel()
	s := startServer(t, tlsHTTP1, respondNoContent)
	client := newTestClient(t, newTestOptions(s))
	requireFailure(t, postJSON(t, openEndpoint(t, client, s.URL, model.EndpointAuth{ClientKey: "key"})), model.FailureTLS, "clientCertificate")
	requireFailure(t, postJSON(t, openEndpoint(t, client, s.URL, model.EndpointAuth{OAuth2: &model.OAuth2{}})), model.FailureAuth, "oauth2.tokenUrl")
	assert.Zero(t, s.opened.Load())
}
