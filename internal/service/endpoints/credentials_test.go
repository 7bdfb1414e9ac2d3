package endpoints_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/surehook/surehook/internal/test/apptest"
)

func TestCredentialProtection(t *testing.T) {
	runCases(t, map[string]func(*testing.T, fixture){
		"header values require ReadSecrets": testHeaderValuesRequireReadSecrets,
		"marked header is write-only":       testMarkedHeaderIsWriteOnly,
		"PUT keeps write-only headers":      testPutKeepsWriteOnlyHeaders,
		"bound to the exact URL":            testCredentialsAreBoundToExactURL,
		"URL password has an owner":         testURLPasswordOwner,
	})
}

func (s fixture) newPortalClient(rights JSON) *apptest.Client {
	return s.As(s.Post("/auth/app-portal-access/"+s.app.ID, rights).Expect(200).String("token"))
}

func testHeaderValuesRequireReadSecrets(t *testing.T, s fixture) {
	path := s.app.NewEndpoint(s.receiver.URL, JSON{"headers": JSON{"X-Access-Code": "1234"}}).Path + "/headers"
	readOnlyKey := s.As(s.Post("/api-key", JSON{"name": "Reader", "kind": "read-only"}).Expect(201).String("token"))
	for _, client := range []*apptest.Client{
		readOnlyKey, s.newPortalClient(JSON{"readOnly": true}), s.newPortalClient(JSON{"capabilities": []string{"CreateAttempts"}}),
	} {
		assert.JSONEq(t, `{"headers": {}, "sensitive": ["X-Access-Code"]}`, string(client.Get(path).Expect(200).Body))
	}
	secretReader := s.newPortalClient(JSON{"capabilities": []string{"ViewEndpointSecret"}})
	assert.Equal(t, "1234", secretReader.Get(path).String("headers.X-Access-Code"))
}

func testMarkedHeaderIsWriteOnly(t *testing.T, s fixture) {
	endpoint := s.app.NewEndpoint(s.receiver.URL, JSON{"headers": JSON{"X-Code": "1", "X-Pin": "2"}, "sensitiveHeaders": []string{"x-code"}})
	path := endpoint.Path + "/headers"
	assert.JSONEq(t, `{"headers": {"X-Pin": "2"}, "sensitive": ["X-Code"]}`, string(s.Get(path).Body))
	s.Patch(path, JSON{"headers": JSON{"X-Code": "3"}, "sensitive": []string{"X-Pin"}}).Expect(204)
	s.Patch(path, JSON{"headers": JSON{}, "sensitive": []string{"X-Typo"}}).ExpectInvalid("body.sensitive")
	assert.JSONEq(t, `{"headers": {}, "sensitive": ["X-Code", "X-Pin"]}`, string(s.Get(path).Body))
	assert.Equal(t, "3", s.sendAndReceive().Header.Get("X-Code"))

	// Removing the mark never reveals the stored value.
	s.Put(path, JSON{"headers": JSON{"X-Code": "4"}, "sensitive": nil}).Expect(204)
	assert.JSONEq(t, `{"headers": {"X-Code": "4"}, "sensitive": []}`, string(s.Get(path).Body))
}

func testPutKeepsWriteOnlyHeaders(t *testing.T, s fixture) {
	path := s.app.NewEndpoint(s.receiver.URL, JSON{"headers": JSON{"Authorization": "Bearer a", "X-Api-Key": "b", "X-Old": "c"}}).Path + "/headers"
	s.Put(path, JSON{"headers": JSON{"X-New": "d", "x-api-key": nil}}).Expect(204)
	assert.JSONEq(t, `{"headers": {"X-New": "d"}, "sensitive": ["Authorization"]}`, string(s.Get(path).Body))
	s.Put(path, JSON{"headers": JSON{}, "sensitive": []string{"Authorization"}}).Expect(204)
	assert.Equal(t, "Bearer a", s.sendAndReceive().Header.Get("Authorization"))
}

func testCredentialsAreBoundToExactURL(t *testing.T, s fixture) {
	customer := s.newPortalClient(nil)
	url := s.receiver.URL + "/bin/tenant?id=1"
	endpoint := s.app.NewEndpoint(url, JSON{"headers": JSON{"Authorization": "Bearer hidden"}})
	// Neither write makes the customer the owner of the stored value.
	customer.Put(endpoint.Path+"/headers", JSON{"headers": JSON{"X-Own": "1"}}).Expect(204)
	customer.Patch(endpoint.Path, JSON{"url": addUserinfo(url, "own:password"), "description": "Edited"}).Expect(200)
	for _, target := range []string{"/bin/other?id=1", "/bin/tenant?id=2", "/bin/tenant", "/bin/tenant/../other?id=1", "/bin/Tenant?id=1"} {
		customer.Patch(endpoint.Path, JSON{"url": s.receiver.URL + target}).ExpectInvalid("body.url")
	}
	request := s.sendAndReceive()
	assert.Equal(t, []string{"/bin/tenant?id=1", "Bearer hidden"}, []string{request.Target, request.Header.Get("Authorization")})
}

func testURLPasswordOwner(t *testing.T, s fixture) {
	customer := s.newPortalClient(nil)
	endpoint := s.app.NewEndpoint(addUserinfo(s.receiver.URL, "u:tenant"))
	masked := s.Get(endpoint.Path).String("url")
	customer.Put(endpoint.Path, JSON{"url": masked}).Expect(200)
	customer.Patch(endpoint.Path, JSON{"url": masked + "#fragment"}).Expect(200)
	assert.Contains(t, customer.Patch(endpoint.Path, JSON{"url": masked + "other"}).ExpectInvalid("body.url").String("detail.0.msg"), "password")

	customer.Patch(endpoint.Path, JSON{"url": addUserinfo(s.receiver.URL, "u:customer") + "/own"}).Expect(200)
	customer.Patch(endpoint.Path, JSON{"url": masked + "other"}).Expect(200)
	request := s.sendAndReceive()
	assert.Equal(t, []string{"/other", encodeBasicAuth("u:customer")}, []string{request.Target, request.Header.Get("Authorization")})

	s.Patch(endpoint.Path, JSON{"url": addUserinfo(s.receiver.URL, "u:tenant")}).Expect(200)
	customer.Patch(endpoint.Path, JSON{"url": masked + "other"}).ExpectInvalid("body.url")
}
