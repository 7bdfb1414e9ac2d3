package importer_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/surehook/surehook/internal/cli/importer"
	"github.com/surehook/surehook/internal/test/apptest"
	"github.com/surehook/surehook/internal/test/testkit"
	"github.com/surehook/surehook/sdk/client"
)

const svixSecret = "whsec_YSBzZWNyZXQgb2YgdHdlbnR5LWZvdXIh"

// startMockSvix serves responses that follow the models of Svix's client, with nulls, omitted fields and deprecated
// names.
func startMockSvix(t *testing.T, receiver string) *client.Client {
	const times = `"createdAt": "2024-08-24T14:15:22Z", "updatedAt": "2024-08-24T14:15:22.123456+00:00"`
	page := func(items ...string) string {
		return `{"data": [` + strings.Join(items, ",") + `], "iterator": null, "prevIterator": null, "done": true}`
	}
	endpoint := func(name, fields string) string {
		return fmt.Sprintf(`{"id": "ep_%s", "uid": %[1]q, "url": %q, "description": "", "metadata": {}, %s, %s}`, name, receiver, times, fields)
	}
	responses := map[string]string{
		"app":       `{"data": [{"id": "app_1", "uid": null, "name": "One", "rateLimit": 0, "metadata": {}, ` + times + `}], "iterator": "app_1", "done": false}`,
		"app?app_1": page(`{"id": "app_2", "uid": "acme", "name": "Two", "throttleRate": 7, "somethingNew": null, ` + times + `}`),
		"event-type": page(
			`{"name": "paid", "description": "", "schemas": null, "featureFlag": "beta", "groupName": null, `+times+`}`,
			`{"name": "old", "description": "Old", "archived": true, "deprecated": false, `+times+`}`,
			`{"name": "odd", "description": "Odd", "schemas": {"1": {"type": 5}}, `+times+`}`),
		"app/app_1/endpoint": page(),
		"app/app_2/endpoint": page(
			endpoint("plain", `"version": 3, "filterTypes": ["paid", "old", "odd"], "rateLimit": 4, "channels": null, "disabled": null`),
			endpoint("ancient", `"eventTypes": ["old"]`), endpoint("unknown", `"eventTypes": ["expunged"]`),
			endpoint("asymmetric", `"channels": []`), endpoint("transformed", `"eventTypes": null`),
			endpoint("oauth", `"channels": []`), endpoint("mtls", `"channels": []`)),
		"app/app_2/endpoint/ep_oauth/oauth":                `{"enabled": true, "config": {"clientId": "c"}}`,
		"app/app_2/endpoint/ep_mtls/mtls":                  `{"enabled": true, "config": {}}`,
		"oauth":                                            `{"enabled": false, "config": null}`,
		"app/app_2/endpoint/ep_asymmetric/secret":          `{"key": "whpk_YSBwdWJsaWMga2V5IG9mIHRoaXJ0eS10d28gYnl0ZXM="}`,
		"app/app_2/endpoint/ep_transformed/transformation": `{"code": "function handler(w) { return w }", "enabled": true}`,
		"app/app_2/destination":                            page(`{"id": "dest_1", "type": "sqs"}`),
		"secret":                                           `{"key": "` + svixSecret + `"}`,
		"headers":                                          `{"headers": {}, "sensitive": []}`,
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		assert.Equal(t, "GET", r.Method, "the source is only read")
		route := strings.TrimSuffix(strings.TrimPrefix(r.URL.Path, "/api/v1/")+"?"+r.URL.Query().Get("iterator"), "?")
		for _, key := range []string{route, route[strings.LastIndex(route, "/")+1:]} {
			if response, ok := responses[key]; ok {
				fmt.Fprint(w, response)
				return
			}
		}
		w.WriteHeader(404)
	}))
	t.Cleanup(server.Close)
	svix, err := client.New(server.URL, "testsk_key.eu")
	require.NoError(t, err)
	return svix
}

func TestFromSvix(t *testing.T) {
	t.Parallel()
	s, receiver := apptest.Start(t), testkit.NewReceiver(t, nil)
	svix := startMockSvix(t, receiver.URL)

	first := runImport(t, svix, s.SDK(), importer.Options{})
	assert.Equal(t, map[string]string{
		"settings": "updated svixHeaders", "paid": "created", "old": "created", "odd": "created", "from-app_1": "created", "acme": "created",
		"acme/plain": "created", "acme/ancient": "skipped", "acme/unknown": "failed", "acme/asymmetric": "created",
		"acme/transformed": "created", "acme/oauth": "created", "acme/mtls": "created", "acme/dest_1": "skipped",
	}, first.listChanges())
	assert.Contains(t, first.joinProblems("odd"), "its schemas were left out")
	assert.Contains(t, first.joinProblems("acme/unknown"), "expunged")
	assert.Contains(t, first.joinProblems("acme/asymmetric"), "asymmetric")
	assert.Contains(t, first.joinProblems("acme/transformed"), "transformation")
	assert.Contains(t, first.joinProblems("acme/oauth"), "oauth2")
	assert.Contains(t, first.joinProblems("acme/mtls"), "clientCertificate")
	assert.Equal(t, []string{"beta"}, s.Get("/event-type/paid").Strings("featureFlags"))
	assert.Equal(t, 7, s.Get("/app/acme").Int("throttleRate"))
	assert.Equal(t, []string{"plain"}, s.Get("/app/acme/endpoint").Strings("data.#(disabled==false)#.uid"))
	plain := s.Patch("/app/acme/endpoint/plain", JSON{"ordering": "strict"}).Expect(200)
	assert.Equal(t, []string{`["odd","paid"]`, "4"}, plain.Strings("[eventTypes,throttleRate]"))

	s.Patch("/app/acme/endpoint/transformed", JSON{"disabled": false}).Expect(200)
	assert.Equal(t, map[string]string{"acme/ancient": "skipped", "acme/unknown": "failed", "acme/dest_1": "skipped"},
		runImport(t, svix, s.SDK(), importer.Options{}).listChanges(), "target settings that Svix lacks are kept")

	s.Post("/app/acme/msg", JSON{"eventType": "paid", "payload": JSON{}}).Expect(202)
	assert.NoError(t, receiver.Wait(t, 1)[0].Verify(svixSecret))
}
