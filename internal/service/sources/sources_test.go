package sources_test

import (
	"path"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/surehook/surehook/internal/model/id"
	"github.com/surehook/surehook/internal/test/apptest"
	"github.com/surehook/surehook/internal/test/testkit"
)

func TestManagingSources(t *testing.T) {
	t.Parallel()
	runTenantSubtests(t, map[string]func(*testing.T, *apptest.Surehook, *apptest.Client){
		"create, replace and list":       testLifecycle,
		"verification is never optional": testProviderIsRequired,
		"secrets stay hidden":            testSecretsAreHidden,
		"reading a URL is audited":       testURLReadsAreAudited,
		"rotating the secret":            testSecretRotation,
		"rotating the URL":               testTokenRotation,
		"the portal":                     testPortalAccess,
		"deletion":                       testDeletion,
	})
}

func testLifecycle(t *testing.T, _ *apptest.Surehook, tenant *apptest.Client) {
	const uidPath = sourcesPath + "/slack"
	options := `"signatureHeader": "X-Mac", "signaturePrefix": "v0=", "algorithm": "sha512", "encoding": "base64", "signedContent": "{timestamp}:{body}",
		"timestampHeader": "X-Time", "toleranceSeconds": 60, "idPointers": ["/id"], "typeHeader": "X-Type", "uniqueBodies": true`
	body := `{"name": "Chat", "type": "generic-webhook", "provider": "hmac", "metadata": {"a": "b"}, "config": {"secret": "x", ` + options + `}}`
	created := tenant.Put(uidPath, body).Expect(201)
	assert.JSONEq(t, "{"+options+"}", created.Get("config").Raw)
	assert.Equal(t, "slack", created.String("uid"))
	assert.JSONEq(t, string(created.Body), string(tenant.Get(uidPath).Expect(200).Body))
	assert.Equal(t, created.String("ingestUrl"), tenant.Put(uidPath, body).Expect(200).String("ingestUrl"))

	bare := tenant.Put(uidPath, JSON{"name": "Renamed", "type": "generic-webhook", "config": JSON{}}).Expect(200)
	assert.Equal(t, []string{"Renamed", "hmac", "{}", created.Get("config").Raw},
		[]string{bare.String("name"), bare.String("provider"), bare.Get("metadata").Raw, bare.Get("config").Raw})

	tenant.Post(sourcesPath, JSON{"name": "Again", "uid": "slack", "type": "generic-webhook"}).Expect(409)
	app, second := tenant.NewApp(JSON{"uid": "slack"}), tenant.NewSource()
	page := tenant.Get(sourcesPath + "?limit=1").Expect(200)
	assert.Equal(t, []string{second.ID}, page.Strings("data.#.id"))
	assert.Equal(t, []string{created.String("id")}, tenant.Get(sourcesPath+"?iterator="+page.String("iterator")).Strings("data.#.id"))

	assert.Equal(t, []string{app.ID}, tenant.Get("/app").Strings("data.#.id"))
	assert.Equal(t, "source not found", tenant.Get(sourcesPath+"/"+app.ID+"/endpoint").Expect(404).String("detail"))
	tenant.Post("/app/"+second.ID+"/msg", JSON{"eventType": "a", "payload": 1}).Expect(404)
}

func testProviderIsRequired(t *testing.T, _ *apptest.Surehook, tenant *apptest.Client) {
	for location, bodies := range map[string][]string{
		"body.type": {`{"name": "A"}`, `{"name": "A", "type": "razorpay"}`},
		"body.provider": {
			`{"name": "A", "type": "stripe", "provider": "none"}`, `{"name": "A", "type": "generic-webhook", "provider": "stripe"}`,
			`{"name": "A", "type": "generic-webhook", "provider": "paypal"}`,
		},
		"body.config.secret": {
			`{"name": "A", "type": "github", "config": {"secret": " "}}`,
			`{"name": "A", "type": "generic-webhook", "config": {"secret": "x"}}`,
		},
		"body.config.secrets": {`{"name": "A", "type": "generic-webhook", "config": {"secrets": ["x"]}}`},
		"body.name":           {`{"type": "generic-webhook"}`},
		"body.uid":            {`{"name": "A", "uid": "src_1", "type": "generic-webhook"}`},
	} {
		for _, body := range bodies {
			tenant.Post(sourcesPath, body).ExpectInvalid(location)
		}
	}
	source := tenant.NewSource(newStripeConfig())
	tenant.Put(source.Path, JSON{"name": "A", "type": "generic-webhook"}).ExpectInvalid("body.provider")
	tenant.Put(source.Path, JSON{"name": "A", "type": "github"}).ExpectInvalid("body.config.secret")
	source.Ingest(nil, "{}").Expect(401)
	assert.Equal(t, "none", tenant.Put(source.Path, JSON{"name": "A", "type": "generic-webhook", "provider": "none"}).Expect(200).String("provider"))
	source.Ingest(nil, "{}").Expect(200)
	tenant.Post(source.Path+"/secret/rotate", JSON{"secret": "x"}).ExpectInvalid("body.secret")
}

func testSecretsAreHidden(t *testing.T, s *apptest.Surehook, tenant *apptest.Client) {
	source := tenant.NewSource(JSON{"type": "meta", "config": JSON{"secret": secret, "verifyToken": "the-verify-token"}})
	reader := tenant.As(tenant.Post("/api-key", JSON{"name": "Reader", "kind": "read-only"}).Expect(201).String("token"))
	token, rows := path.Base(source.IngestURL), s.NewInspector(tenant)
	for _, hidden := range []string{secret, "the-verify-token", token} {
		for _, target := range []string{source.Path, sourcesPath, "/audit-log"} {
			assert.NotContains(t, string(reader.Get(target).Expect(200).Body), hidden)
			if hidden != token {
				assert.NotContains(t, string(tenant.Get(target).Expect(200).Body), hidden)
			}
		}
		assert.Zero(t, rows.Count(`sources WHERE position($1::bytea IN config) > 0`, []byte(hidden)))
	}
}

func testSecretRotation(t *testing.T, _ *apptest.Surehook, tenant *apptest.Client) {
	source := tenant.NewSource(newStripeConfig())
	rotate := func(body JSON) apptest.Response { return tenant.Post(source.Path+"/secret/rotate", body) }
	isAccepted := func(key string) bool { return postAsStripe(source, key, buildStripeEvent("evt_1")).Status == 200 }
	assert.False(t, isAccepted("second"))
	rotate(JSON{"secret": "second"}).Expect(204)
	assert.WithinDuration(t, time.Now().Add(48*time.Hour), tenant.Get(source.Path).Get("oldSecretsUntil").Time(), time.Minute)
	tenant.Put(source.Path, JSON{"name": "Renamed", "type": "stripe"}).Expect(200)
	assert.True(t, isAccepted(secret) && isAccepted("second"))

	tenant.Put(source.Path, JSON{"name": "Renamed", "type": "stripe", "config": JSON{"secret": "third"}}).Expect(200)
	assert.False(t, isAccepted(secret) || isAccepted("second"))
	rotate(JSON{"secret": "fourth", "gracePeriodSeconds": 1}).Expect(204)
	testkit.WaitUntil(t, "the old secret to expire", func() bool { return !isAccepted("third") })
	assert.True(t, isAccepted("fourth"))
	rotate(nil).ExpectInvalid("body.secret")
	rotate(JSON{"secret": "x", "gracePeriodSeconds": -1}).ExpectInvalid("body.gracePeriodSeconds")
	assert.Equal(t, []string{"source.secret.rotated", "source.updated", "source.updated", "source.secret.rotated", "source.created"},
		tenant.Get("/audit-log").Strings(`data.#(action!="source.token.viewed")#|#(target=="`+source.ID+`")#.action`))
}

func testURLReadsAreAudited(t *testing.T, _ *apptest.Surehook, tenant *apptest.Client) {
	first, second := tenant.NewSource(), tenant.NewSource()
	listViewedSources := func() []string {
		return tenant.Get("/audit-log").Strings(`data.#(action=="source.token.viewed")#.target`)
	}
	reader := tenant.As(tenant.Post("/api-key", JSON{"name": "Reader", "kind": "read-only"}).Expect(201).String("token"))
	reader.Get(first.Path).Expect(200)
	reader.Get(sourcesPath).Expect(200)
	assert.Empty(t, listViewedSources())

	assert.Equal(t, first.IngestURL, tenant.Get(first.Path).String("ingestUrl"))
	assert.Equal(t, second.IngestURL, tenant.Put(second.Path, JSON{"name": "Renamed", "type": "generic-webhook"}).String("ingestUrl"))
	assert.Equal(t, []string{second.ID, first.ID}, listViewedSources())

	assert.Equal(t, []string{second.IngestURL, first.IngestURL}, tenant.Get(sourcesPath).Strings("data.#.ingestUrl"))
	assert.ElementsMatch(t, []string{first.ID, first.ID, second.ID, second.ID}, listViewedSources())
}

func testTokenRotation(t *testing.T, _ *apptest.Surehook, tenant *apptest.Client) {
	source := tenant.NewSource()
	all := []apptest.Source{source}
	rotate := func(body JSON) {
		source.IngestURL = tenant.Post(source.Path+"/token/rotate", body).Expect(200).String("ingestUrl")
		all = append(all, source)
	}
	statuses := func() (actual []int) {
		for _, source := range all {
			actual = append(actual, source.Ingest(nil, "{}").Status)
		}
		return actual
	}
	for range 3 {
		rotate(JSON{})
	}
	assert.Equal(t, []int{200, 200, 200, 200}, statuses())
	tenant.Post(source.Path+"/token/rotate", nil).Expect(400)
	rotate(JSON{"gracePeriodSeconds": 0})
	assert.Equal(t, []int{404, 404, 404, 404, 200}, statuses())
	assert.Equal(t, source.IngestURL, tenant.Get(source.Path).String("ingestUrl"))
}

func testPortalAccess(t *testing.T, _ *apptest.Surehook, tenant *apptest.Client) {
	source, other, app := tenant.NewSource(), tenant.NewSource(), tenant.NewApp()
	receiver := testkit.NewReceiver(t, testkit.RespondWith(200))
	link := tenant.Post(source.Path+"/dashboard", nil).Expect(200)
	assert.Equal(t, tenant.URL+"/portal/"+source.ID+"#"+link.String("token"), link.String("url"))
	portalClient := tenant.As(link.String("token"))

	endpoint := portalClient.Post(source.Path+"/endpoint", JSON{"url": receiver.URL}).Expect(201).String("id")
	message := source.Ingest(nil, "{}").Expect(200).String("id")
	receiver.Wait(t, 1)
	portalClient.Post(source.Path+"/msg/"+message+"/endpoint/"+endpoint+"/resend", nil).Expect(202)
	receiver.Wait(t, 2)
	assert.False(t, portalClient.Get(source.Path).Expect(200).Get("ingestUrl").Exists())

	for _, target := range []string{other.Path, other.Path + "/msg", app.Path} {
		portalClient.Get(target).Expect(404)
	}
	for _, subpath := range []string{"/token/rotate", "/secret/rotate", "/dashboard"} {
		portalClient.Post(source.Path+subpath, nil).Expect(403)
	}
	portalClient.Put(source.Path, JSON{"name": "Mine", "type": "generic-webhook"}).Expect(403)
	portalClient.Delete(source.Path).Expect(403)
	portalClient.Get(sourcesPath).Expect(403)

	tenant.Post(sourcesPath+"/new/dashboard", JSON{"application": JSON{"name": "New", "uid": "new"}}).ExpectInvalid("body.application")
	tenant.Post(source.Path+"/dashboard/expire-all", nil).Expect(204)
	testkit.WaitUntil(t, "the link to expire", func() bool { return portalClient.Get(source.Path).Status == 401 })
}

func testDeletion(t *testing.T, s *apptest.Surehook, tenant *apptest.Client) {
	source, kept, rows := tenant.NewSource(newRazorpayConfig(), JSON{"uid": "shop"}), tenant.NewSource(), s.NewInspector(tenant)
	signed := headers{"X-Razorpay-Signature": computeHexMAC(secret, "{}"), "X-Razorpay-Event-Id": "1"}
	source.Ingest(signed, "{}").Expect(200)
	kept.Ingest(nil, "{}").Expect(200)
	tenant.Delete(source.Path).Expect(204)
	assert.Zero(t, rows.Count(`sources WHERE app_id = $1`, rows.StoredID(source.ID)))
	source.Ingest(signed, "{}").Expect(404)
	assert.Equal(t, "source.deleted", tenant.Get("/audit-log").String("data.0.action"))
	tenant.NewSource(JSON{"uid": "shop"})
	for _, condition := range []string{"applications WHERE id", "messages WHERE app_id", "event_ids WHERE app_id"} {
		rows.WaitCount(0, condition+` = $1`, rows.StoredID(source.ID))
	}

	admin, path := s.Admin().For(t), "/admin/tenant/"+id.Tenant.Format(tenant.TenantID)
	admin.Patch(path, JSON{"suspended": true}).Expect(200)
	kept.Ingest(nil, "{}").Expect(403)
	admin.Delete(path).Expect(204)
	kept.Ingest(nil, "{}").Expect(404)
	rows.WaitCount(0, `sources WHERE app_id = $1`, rows.StoredID(kept.ID))
}
