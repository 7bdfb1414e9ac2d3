package endpoints_test

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/surehook/surehook/internal/test/apptest"
	"github.com/surehook/surehook/internal/test/testkit"
)

func TestAuthentication(t *testing.T) {
	runCases(t, map[string]func(*testing.T, fixture){
		"headers": testHeaders, "bad headers": testInvalidHeaders, "OAuth2": testOAuth2, "mutual TLS": testMutualTLS,
		"the tenant's credentials stay with their URL": testTenantCredentialsAreBoundToURL,
	})
}

func testHeaders(t *testing.T, s fixture) {
	endpoint := s.app.NewEndpoint(s.receiver.URL, JSON{"headers": JSON{"AUTHORIZATION": "Bearer hidden", "x-api-key": "k", "X-Team": "a", "X-Old": "1"}})
	path := endpoint.Path + "/headers"
	assert.JSONEq(t, `{"headers": {"X-Team": "a", "X-Old": "1"}, "sensitive": ["AUTHORIZATION", "x-api-key"]}`, string(s.Get(path).Body))

	s.receiver = testkit.NewReceiver(t, nil)
	s.Put(endpoint.Path, JSON{"url": s.receiver.URL}).Expect(200)
	s.Patch(path, JSON{"headers": JSON{"x-team": " b ", "x-old": nil, "User-Agent": "Acme"}, "deleteHeaders": []string{"X-API-KEY"}}).Expect(204)
	assert.JSONEq(t, `{"headers": {"x-team": "b", "User-Agent": "Acme"}, "sensitive": ["AUTHORIZATION"]}`, string(s.Get(path).Body))
	sent := s.sendAndReceive().Header
	assert.Subset(t, sent, http.Header{"Authorization": {"Bearer hidden"}, "X-Team": {"b"}, "User-Agent": {"Acme"}})
	assert.NotContains(t, sent, "X-Api-Key")
	assert.NotContains(t, sent, "X-Old")

	s.Put(path, JSON{}).ExpectInvalid("body.headers")
	s.Put(path, JSON{"headers": JSON{}}).Expect(204)
	assert.JSONEq(t, `{"headers": {}, "sensitive": []}`, string(s.Get(path).Body))
	assert.NotContains(t, s.sendAndReceive().Header, "Authorization")
}

func testInvalidHeaders(t *testing.T, s fixture) {
	path := s.app.NewEndpoint(s.receiver.URL).Path + "/headers"
	expectRejected := func(location string, headers JSON) {
		t.Helper()
		s.Post(s.app.Path+"/endpoint", JSON{"url": s.receiver.URL, "headers": headers}).ExpectInvalid(location)
		s.Put(path, JSON{"headers": headers}).ExpectInvalid(location)
		assert.NotContains(t, string(s.Patch(path, JSON{"headers": headers}).ExpectInvalid(location).Body), "hidden")
	}
	for _, name := range []string{
		"Webhook-Id", "webhook_signature", "SVIX-ID", "Surehook-Test", "Host", "Content-Length", "Transfer-Encoding", "Connection", "TE", "a b", "a:", "é", "",
	} {
		expectRejected("body.headers."+name, JSON{name: "hidden"})
	}
	for _, value := range []string{"hidden\nX-Injected: 1", "hidden\r", "hidden\x00"} {
		expectRejected("body.headers.X-A", JSON{"X-A": value})
	}
	expectRejected("body.headers.x-a", JSON{"X-A": "1", "x-a": "2"})
	expectRejected("body.headers", JSON{"X-A": strings.Repeat("x", 4094)})

	s.Put(path, JSON{"headers": JSON{"X-A": strings.Repeat("x", 4093)}}).Expect(204)
	s.Patch(path, JSON{"headers": JSON{"X-B": ""}}).ExpectInvalid("body.headers")
}

func testOAuth2(t *testing.T, s fixture) {
	issuer := testkit.NewReceiver(t, func(w http.ResponseWriter, r *http.Request) {
		client, secret, _ := r.BasicAuth()
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprintf(w, `{"access_token": "%s-%s-%s", "token_type": "Bearer", "expires_in": 3600}`, client, secret, r.FormValue("scope"))
	})
	path := s.app.NewEndpoint(s.receiver.URL).Path + "/auth"
	assert.JSONEq(t, `{}`, string(s.Get(path).Expect(200).Body))
	buildAuth := func(secret string) JSON {
		return JSON{"oauth2": JSON{"tokenUrl": issuer.URL, "clientId": "id", "clientSecret": secret, "scopes": []string{"write"}}}
	}

	saved := s.Put(path, buildAuth("first")).Expect(200)
	assert.JSONEq(t, `{"oauth2": {"tokenUrl": "`+issuer.URL+`", "clientId": "id", "scopes": ["write"]}}`, string(saved.Body))
	assert.Equal(t, saved.Body, s.Get(path).Body)
	for range 3 {
		assert.Equal(t, "Bearer id-first-write", s.sendAndReceive().Header.Get("Authorization"))
	}
	assert.Equal(t, 1, issuer.Count())

	s.Put(path, saved.Body).ExpectInvalid("body.oauth2.clientSecret")
	s.Put(path, JSON{"oauth2": JSON{"tokenUrl": "token", "clientId": "id", "clientSecret": "s"}}).ExpectInvalid("body.oauth2.tokenUrl")
	s.Put(path, buildAuth("second")).Expect(200)
	assert.Equal(t, "Bearer id-second-write", s.sendAndReceive().Header.Get("Authorization"))
	s.Delete(path).Expect(204)
	assert.Empty(t, s.sendAndReceive().Header.Get("Authorization"))
}

func encodePEM(kind string, der []byte) string {
	return string(pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der}))
}

func newIdentity(t *testing.T, name string) (certificate, key string) {
	public, private, err := ed25519.GenerateKey(rand.Reader)
	require.NoError(t, err)
	template := &x509.Certificate{Subject: pkix.Name{CommonName: name}, NotAfter: time.Now().Add(time.Hour)}
	certificateDER, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	require.NoError(t, err)
	keyDER, err := x509.MarshalPKCS8PrivateKey(private)
	require.NoError(t, err)
	return encodePEM("CERTIFICATE", certificateDER), encodePEM("PRIVATE KEY", keyDER)
}

func testMutualTLS(t *testing.T, s fixture) {
	tlsServer := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		r.Header.Set("Client", r.TLS.PeerCertificates[0].Subject.CommonName)
		s.receiver.Server.Config.Handler.ServeHTTP(w, r)
	}))
	tlsServer.TLS = &tls.Config{ClientAuth: tls.RequireAndVerifyClientCert, ClientCAs: x509.NewCertPool()}
	tlsServer.Config.ErrorLog = log.New(io.Discard, "", 0)
	certificates, keys := map[string]string{}, map[string]string{}
	for _, name := range []string{"first", "second"} {
		certificates[name], keys[name] = newIdentity(t, name)
		tlsServer.TLS.ClientCAs.AppendCertsFromPEM([]byte(certificates[name]))
	}
	tlsServer.StartTLS()
	t.Cleanup(tlsServer.Close)
	caCertificate := encodePEM("CERTIFICATE", tlsServer.Certificate().Raw)

	endpoint := s.app.NewEndpoint(tlsServer.URL)
	path := endpoint.Path + "/auth"
	s.Put(path, JSON{"clientCertificate": certificates["first"], "clientKey": keys["second"]}).ExpectInvalid("body.clientKey")
	s.Put(path, JSON{"caCertificate": caCertificate + keys["first"]}).ExpectInvalid("body.caCertificate")
	for _, incomplete := range []JSON{{"caCertificate": caCertificate}, {"clientCertificate": certificates["first"], "clientKey": keys["first"]}} {
		s.Put(path, incomplete).Expect(200)
		endpoint.WaitStatus(s.app.Send(), "fail")
	}
	assert.Zero(t, s.receiver.Count())

	for name, certificate := range certificates {
		_, brokenKey, _ := strings.Cut(keys[name], "\n")
		saved := s.Put(path, JSON{"clientCertificate": certificate + brokenKey, "clientKey": keys[name], "caCertificate": caCertificate}).Expect(200)
		assert.Equal(t, JSON{"clientCertificate": certificate, "caCertificate": caCertificate}, saved.Get("@this").Value())
		assert.Equal(t, saved.Body, s.Get(path).Body)
		assert.Equal(t, name, s.sendAndReceive().Header.Get("Client"))
	}
}

func testTenantCredentialsAreBoundToURL(t *testing.T, s fixture) {
	customer := s.As(s.Post("/auth/app-portal-access/"+s.app.ID, nil).Expect(200).String("token"))
	otherURL := JSON{"url": testkit.NewReceiver(t, nil).URL}
	certificate, key := newIdentity(t, "tenant")
	for name, credential := range map[string]struct {
		route      string
		body, none JSON
	}{
		"the header Authorization": {"/headers", JSON{"headers": JSON{"Authorization": "Bearer hidden"}}, JSON{"headers": JSON{}}},
		"OAuth2":                   {"/auth", JSON{"oauth2": JSON{"tokenUrl": s.receiver.URL, "clientId": "id", "clientSecret": "hidden"}}, JSON{}},
		"a client certificate":     {"/auth", JSON{"clientCertificate": certificate, "clientKey": key}, JSON{}},
	} {
		path := s.app.NewEndpoint(s.receiver.URL).Path
		set := func(by *apptest.Client, body JSON) { require.Less(t, by.Put(path+credential.route, body).Status, 300) }
		originalURL := JSON{"url": s.receiver.URL}

		set(s.Client, credential.body)
		customer.Patch(path+"/headers", JSON{"headers": JSON{"X-Own-Token": "mine"}}).Expect(204)
		assert.Contains(t, customer.Patch(path, otherURL).ExpectInvalid("body.url").String("detail.0.msg"), "("+name+")")
		customer.Put(path, otherURL).ExpectInvalid("body.url")
		customer.Patch(path, JSON{"url": strings.Replace(s.receiver.URL, "http:", "https:", 1)}).ExpectInvalid("body.url")
		customer.Patch(path, JSON{"url": s.receiver.URL + "/another/path"}).ExpectInvalid("body.url")
		s.Patch(path, otherURL).Expect(200)

		set(customer, credential.body)
		customer.Patch(path, originalURL).Expect(200)

		set(s.Client, credential.body)
		customer.Patch(path, otherURL).ExpectInvalid("body.url")
		set(customer, credential.none)
		customer.Patch(path, otherURL).Expect(200)
	}
}
