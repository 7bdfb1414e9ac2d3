package endpoints_test

import (
	"encoding/base64"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/surehook/surehook/internal/test/apptest"
	"github.com/surehook/surehook/internal/test/testkit"
)

func TestURLs(t *testing.T) {
	runCases(t, map[string]func(*testing.T, fixture){
		"credentials": testURLCredentials, "masked credentials": testMaskedCredentials, "pasted": testURLNormalization, "changed": testURLChange,
	})
}

func encodeBasicAuth(credentials string) string {
	return "Basic " + base64.StdEncoding.EncodeToString([]byte(credentials))
}

func addUserinfo(url, userinfo string) string {
	return strings.Replace(url, "://", "://"+userinfo+"@", 1)
}

func testURLCredentials(t *testing.T, s fixture) {
	for userinfo, decoded := range map[string]string{"u:hunter%402": "u:hunter@2", ":hunter": ":hunter", "hunter": "hunter:"} {
		s.receiver.Respond(testkit.FailFirst(1))
		endpoint := s.app.NewEndpoint(addUserinfo(s.receiver.URL, userinfo))
		request := s.sendAndReceive()
		assert.Equal(t, encodeBasicAuth(decoded), request.Header.Get("Authorization"))

		endpoint.WaitStatus(request.ID(), "success")
		for _, path := range []string{
			endpoint.Path, s.app.Path + "/endpoint", s.app.Path + "/attempt/msg/" + request.ID(), s.app.Path + "/msg/" + request.ID() + "/endpoint",
		} {
			shown := string(s.Get(path).Expect(200).Body)
			assert.Contains(t, shown, "xxxxx@")
			assert.NotContains(t, shown, "hunter")
		}
		s.Delete(endpoint.Path).Expect(204)
	}
	assert.NotContains(t, string(s.Post(s.app.Path+"/endpoint", JSON{"url": addUserinfo(s.receiver.URL, "u:hunter%")}).Expect(422).Body), "hunter")
	assert.NotContains(t, s.server.Log(), "hunter")
}

func testMaskedCredentials(t *testing.T, s fixture) {
	endpoint := s.app.NewEndpoint(addUserinfo(s.receiver.URL, "u:hunter"))
	masked := s.Get(endpoint.Path).String("url")
	for _, url := range []string{masked, masked + "elsewhere"} {
		s.Put(endpoint.Path, JSON{"url": url}).Expect(200)
		assert.Equal(t, encodeBasicAuth("u:hunter"), s.sendAndReceive().Header.Get("Authorization"))
	}

	s.Patch(endpoint.Path, JSON{"url": addUserinfo(testkit.NewReceiver(t, nil).URL, "u:xxxxx")}).ExpectInvalid("body.url")
	s.Post(s.app.Path+"/endpoint", JSON{"url": masked}).ExpectInvalid("body.url")

	s.Patch(endpoint.Path, JSON{"url": addUserinfo(s.receiver.URL, "u:changed") + "/elsewhere"}).Expect(200)
	assert.Equal(t, encodeBasicAuth("u:changed"), s.sendAndReceive().Header.Get("Authorization"))
	s.Patch(endpoint.Path, JSON{"url": s.receiver.URL}).Expect(200)
	assert.Empty(t, s.sendAndReceive().Header.Get("Authorization"))
}

func testURLNormalization(t *testing.T, s fixture) {
	base := s.receiver.URL
	normalizedURLs := map[string]string{
		base + "/in \n": base + "/in", base: base + "/", strings.Replace(base, "http", "HTTP", 1) + "/In?a=%2F#top": base + "/In?a=%2F",
	}
	// A machine without IPv6 can still save such a URL, which the webhook package tests.
	if listener, err := net.Listen("tcp", "[::1]:0"); err == nil {
		second := &httptest.Server{Listener: listener, Config: &http.Server{Handler: s.receiver.Server.Config.Handler}}
		second.Start()
		t.Cleanup(second.Close)
		normalizedURLs[second.URL] = second.URL + "/"
	}
	for url, normalized := range normalizedURLs {
		endpoint := s.app.NewEndpoint(url)
		assert.Equal(t, normalized, s.Get(endpoint.Path).String("url"))
		request := s.sendAndReceive()
		assert.Equal(t, normalized, "http://"+request.Host+request.Target)
		s.Delete(endpoint.Path).Expect(204)
	}
}

func testURLChange(t *testing.T, s fixture) {
	endpoint := s.app.NewEndpoint(s.receiver.URL)
	otherNode := s.server.Join(apptest.APIOnly).For(t).As(s.Token)
	s.sendAndReceive()
	for i := range 20 {
		path := fmt.Sprint("/", i)
		otherNode.Patch(endpoint.Path, JSON{"url": s.receiver.URL + path}).Expect(200)
		assert.Equal(t, path, s.sendAndReceive().Target)
	}
}
