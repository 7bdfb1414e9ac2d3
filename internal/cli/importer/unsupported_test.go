package importer_test

import (
	"encoding/json/v2"
	"encoding/pem"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/surehook/surehook/internal/cli/importer"
	"github.com/surehook/surehook/internal/test/apptest"
	"github.com/surehook/surehook/internal/test/testkit"
	"github.com/surehook/surehook/sdk/client"
)

const mockEndpointPath = "app/app_1/endpoint/ep_1"

// mockSource is a Svix server with the application acme and its endpoint main.
type mockSource struct {
	api *client.Client
	url string
	// responses holds a JSON body or an HTTP status for each path below /api/v1/.
	responses sync.Map
}

func newMockSource(t *testing.T) *mockSource {
	source := &mockSource{url: testkit.NewReceiver(t, nil).URL}
	source.setList("app", JSON{"id": "app_1", "uid": "acme", "name": "Acme"})
	source.setList("event-type")
	source.setEndpoint(JSON{})
	source.responses.Store(mockEndpointPath+"/secret", JSON{"key": svixSecret})
	source.responses.Store(mockEndpointPath+"/headers", JSON{"headers": JSON{}, "sensitive": []string{}})
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		response, _ := source.responses.LoadOrStore(strings.TrimPrefix(r.URL.Path, "/api/v1/"), http.StatusNotFound)
		if status, isStatus := response.(int); isStatus {
			w.WriteHeader(status)
			return
		}
		assert.NoError(t, json.MarshalWrite(w, response))
	}))
	t.Cleanup(server.Close)
	var err error
	source.api, err = client.New(server.URL, "testsk_key")
	require.NoError(t, err)
	return source
}

func (s *mockSource) setList(path string, items ...JSON) {
	s.responses.Store(path, JSON{"data": items, "done": true})
}

func (s *mockSource) setEndpoint(fields JSON) {
	fields["id"], fields["uid"], fields["url"] = "ep_1", "main", s.url
	s.setList("app/app_1/endpoint", fields)
}

func isEndpointDisabled(tenant *apptest.Client) bool {
	return tenant.Get("/app/acme/endpoint/main").Expect(200).Get("disabled").Bool()
}

func TestUnsupportedSettingsDisableTheEndpoint(t *testing.T) {
	t.Parallel()
	s := apptest.Start(t)
	cases := map[string]func(*mockSource){
		"channelsQuery": func(m *mockSource) { m.setEndpoint(JSON{"channelsQuery": `all("a", "b")`}) },
		"expiry":        func(m *mockSource) { m.setEndpoint(JSON{"expiry": "2020-01-01T00:00:00Z"}) },
		"newField":      func(m *mockSource) { m.setEndpoint(JSON{"newField": false}) },
		"newAppField": func(m *mockSource) {
			m.setList("app", JSON{"id": "app_1", "uid": "acme", "name": "Acme", "newAppField": 1})
		},
		"newHeaderField": func(m *mockSource) {
			m.responses.Store(mockEndpointPath+"/headers", JSON{"headers": JSON{}, "newHeaderField": 1})
		},
	}
	for _, route := range []string{"transformation", "oauth", "mtls", "ca"} {
		cases[route] = func(m *mockSource) { m.responses.Store(mockEndpointPath+"/"+route, http.StatusForbidden) }
	}
	for name, configure := range cases {
		t.Run(name, func(t *testing.T) {
			source, tenant := newMockSource(t), s.NewTenant(name).For(t)
			configure(source)
			assert.Contains(t, runImport(t, source.api, tenant.SDK(), importer.Options{}).joinProblems("acme/main"), name)
			assert.True(t, isEndpointDisabled(tenant))

			assert.Empty(t, runImport(t, source.api, tenant.SDK(), importer.Options{Ignore: []string{name}}).joinProblems("acme/main"))
			assert.False(t, isEndpointDisabled(tenant))
		})
	}
}

func TestReimportNeverWidensASubscription(t *testing.T) {
	t.Parallel()
	source, s := newMockSource(t), apptest.Start(t)
	source.setEndpoint(JSON{"channels": []string{"eu"}, "channelsQuery": nil, "expiry": nil})
	assert.Empty(t, runImport(t, source.api, s.SDK(), importer.Options{}).joinProblems("acme/main"))
	assert.False(t, isEndpointDisabled(s.Client))

	source.setEndpoint(JSON{"channelsQuery": `all("eu", "paid")`})
	assert.Contains(t, runImport(t, source.api, s.SDK(), importer.Options{}).joinProblems("acme/main"), "channelsQuery")
	assert.True(t, isEndpointDisabled(s.Client))
	assert.Equal(t, []string{"eu"}, s.Get("/app/acme/endpoint/main").Strings("channels"))
}

func TestUnsupportedEventTypeIsHiddenFromPortals(t *testing.T) {
	t.Parallel()
	source, s := newMockSource(t), apptest.Start(t)
	source.setList("event-type", JSON{"name": "beta.made", "description": "", "featureFlagsQuery": `all("beta", "eu")`})
	assert.Contains(t, runImport(t, source.api, s.SDK(), importer.Options{}).joinProblems("beta.made"), "featureFlagsQuery")
	portal := s.As(s.Post("/auth/app-portal-access/acme", nil).Expect(200).String("token"))
	portal.Get("/event-type/beta.made").Expect(404)

	s.Patch("/event-type/beta.made", JSON{"featureFlags": []string{"beta"}}).Expect(200)
	runImport(t, source.api, s.SDK(), importer.Options{})
	assert.Equal(t, []string{"beta"}, s.Get("/event-type/beta.made").Strings("featureFlags"))
}

func TestDestinationsAreProblems(t *testing.T) {
	t.Parallel()
	source, s := newMockSource(t), apptest.Start(t)
	source.setList("app/app_1/destination", JSON{"id": "dest_1", "type": "sqs"})
	assert.NotEmpty(t, runImport(t, source.api, s.SDK(), importer.Options{}).joinProblems("acme/dest_1"))
	source.responses.Store("app/app_1/destination", http.StatusForbidden)
	assert.Contains(t, runImport(t, source.api, s.SDK(), importer.Options{}).joinProblems("acme/*"), "403")
}

func TestPrivateCAIsCopied(t *testing.T) {
	t.Parallel()
	source, s, receiver := newMockSource(t), apptest.Start(t), testkit.NewReceiver(t, nil)
	tlsServer := httptest.NewTLSServer(receiver.Server.Config.Handler)
	t.Cleanup(tlsServer.Close)
	source.url = tlsServer.URL
	source.setEndpoint(JSON{})

	source.responses.Store(mockEndpointPath+"/ca", JSON{"cert": "not PEM"})
	assert.Contains(t, runImport(t, source.api, s.SDK(), importer.Options{}).joinProblems("acme/main"), "caCertificate")
	require.True(t, isEndpointDisabled(s.Client))

	certificate := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: tlsServer.Certificate().Raw})
	source.responses.Store(mockEndpointPath+"/ca", JSON{"cert": strings.TrimSpace(string(certificate))})
	for _, tenant := range []*apptest.Client{s.Client, s.NewTenant("Empty").For(t)} {
		assert.Empty(t, runImport(t, source.api, tenant.SDK(), importer.Options{}).joinProblems("acme/main"))
		assert.Empty(t, runImport(t, source.api, tenant.SDK(), importer.Options{}).listChanges())
		tenant.Post("/app/acme/msg", JSON{"eventType": "a", "payload": JSON{}}).Expect(202)
	}
	receiver.Wait(t, 2)
}

func TestReimportClearsFieldsThatPutKeeps(t *testing.T) {
	t.Parallel()
	s := apptest.Start(t)
	destination := s.NewTenant("Destination").For(t)
	app := s.NewApp(JSON{"uid": "acme", "contactEmails": []string{"ops@example.com"}})
	endpoint := app.NewEndpoint(testkit.NewReceiver(t, nil).URL, JSON{"uid": "main", "filter": "true", "maxConcurrency": 2})
	runImport(t, s.SDK(), destination.SDK(), importer.Options{})
	s.Patch(app.Path, JSON{"contactEmails": nil}).Expect(200)
	s.Patch(endpoint.Path, JSON{"filter": nil, "maxConcurrency": nil}).Expect(200)
	assert.Len(t, runImport(t, s.SDK(), destination.SDK(), importer.Options{}).listChanges(), 2)
	assert.Empty(t, runImport(t, s.SDK(), destination.SDK(), importer.Options{}).listChanges())
}
