package sources_test

import (
	"fmt"
	"io"
	"log/slog"
	"path"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/surehook/surehook/internal/app"
	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/internal/test/apptest"
	"github.com/surehook/surehook/internal/test/testkit"
)

func TestIngest(t *testing.T) {
	t.Parallel()
	runTenantSubtests(t, map[string]func(*testing.T, *apptest.Surehook, *apptest.Client){
		"forwarding, retries and replay":     testForwarding,
		"rejections are counted":             testRejections,
		"ids that no signature covers":       testUnsignedIDs,
		"WhatsApp":                           testWhatsApp,
		"any bytes, up to the limit":         testArbitraryBodies,
		"the catalog does not apply":         testCatalogDoesNotApply,
		"one Surehook can send to the other": testIngestFromSurehook,
	})
}

func testForwarding(t *testing.T, _ *apptest.Surehook, tenant *apptest.Client) {
	const body = "{\"z\":9007199254740993, \"id\":\"evt_1\",\n\"type\":\"charge.succeeded\",\"s\":\"<₹>&\"}\n"
	source, since := tenant.NewSource(newStripeConfig()), time.Now().Add(-time.Minute)
	flaky, down := testkit.NewReceiver(t, testkit.FailFirst(2)), testkit.NewReceiver(t, testkit.RespondWith(500))
	charges := source.NewEndpoint(flaky.URL, JSON{"eventTypes": []string{"charge.*"}, "filter": `payload.id == "evt_1"`})
	broken, refunds := source.NewEndpoint(down.URL), source.NewEndpoint(down.URL, JSON{"eventTypes": []string{"refund.created"}})

	message := source.Ingest(buildStripeHeaders(time.Now(), body, "old", secret), body).Expect(200).String("id")
	charges.WaitStatus(message, "success")
	tenant.Post(source.Path+"/msg/evt_1/endpoint/"+charges.ID+"/resend", nil).Expect(202)
	for _, r := range flaky.Wait(t, 4) {
		assert.Equal(t, body, string(r.Body))
		assert.Equal(t, message, r.ID())
		assert.Equal(t, "application/json; charset=utf-8", r.Header.Get("Content-Type"))
		assert.Empty(t, r.Header.Get("Stripe-Signature"))
		assert.NoError(t, r.Verify(charges.Secret))
	}
	assert.Contains(t, string(tenant.Get(source.Path+"/msg").Expect(200).Body), strings.TrimSpace(body))
	assert.Empty(t, refunds.Delivery(message).Body)

	broken.WaitStatus(message, "fail")
	assert.Equal(t, 4, tenant.Get(source.Path+"/attempt/endpoint/"+broken.ID).Expect(200).Int("data.#"))
	assert.Equal(t, 1, tenant.Get(source.Path+"/dead-letter").Expect(200).Int("data.#"))
	down.Respond(testkit.RespondWith(200))
	tenant.WaitTask(tenant.Post(broken.Path+"/recover", JSON{"since": since}))
	broken.WaitStatus(message, "success")
	assert.Equal(t, body, string(down.Requests()[4].Body))

	// The eventId is kept after the payload is erased.
	tenant.Delete(source.Path + "/msg/" + message + "/content").Expect(204)
	assert.JSONEq(t, `{"id": "`+message+`", "repeat": true}`, string(postAsStripe(source, secret, body).Expect(200).Body))
}

func testRejections(t *testing.T, s *apptest.Surehook, tenant *apptest.Client) {
	source, body := tenant.NewSource(newStripeConfig()), buildStripeEvent("evt_1")
	for reason, header := range map[string]headers{
		"missing":      nil,
		"matches none": buildStripeHeaders(time.Now(), body, "wrong"),
		"timestamp":    buildStripeHeaders(time.Now().Add(-10*time.Minute), body, secret),
	} {
		assert.Contains(t, source.Ingest(header, body).Expect(401).String("detail"), reason)
		assert.Contains(t, tenant.Get(source.Path).String("counts.lastRejection"), reason)
	}
	// Neither a forged request nor another source may reserve the id of the real event.
	assert.False(t, postAsStripe(source, secret, body).Expect(200).Get("repeat").Bool())
	assert.False(t, postAsStripe(tenant.NewSource(newStripeConfig()), secret, body).Expect(200).Get("repeat").Bool())
	source.Call("GET", "", nil, nil).Expect(200)

	token, other := path.Base(source.IngestURL), tenant.NewSource()
	for _, url := range []string{
		source.IngestURL + "A", strings.TrimSuffix(source.IngestURL, "/"+token), strings.Replace(source.IngestURL, source.ID, other.ID, 1),
		strings.Replace(source.IngestURL, source.ID, "src_"+strings.Repeat("0", 26), 1), strings.Replace(source.IngestURL, source.ID, "x", 1),
	} {
		wrongURL := source
		wrongURL.IngestURL = url
		postAsStripe(wrongURL, secret, buildStripeEvent("evt_2")).Expect(404)
	}
	assert.Equal(t, [3]int{1, 0, 3}, getCounts(tenant, source))
	assert.Equal(t, 1, tenant.Get(source.Path+"/msg").Int("data.#"))

	// A rejection does not wait for a write, so it returns while the row is locked. Its count is saved later.
	rows := s.NewInspector(tenant)
	rows.MustExec(`BEGIN`)
	rows.MustExec(`SELECT FROM sources WHERE app_id = $1 FOR UPDATE`, rows.StoredID(source.ID))
	source.Ingest(nil, body).Expect(401)
	rows.MustExec(`COMMIT`)
	rows.WaitCount(1, `sources WHERE app_id = $1 AND rejected = 4`, rows.StoredID(source.ID))
}

func testUnsignedIDs(t *testing.T, _ *apptest.Surehook, tenant *apptest.Client) {
	razorpay := tenant.NewSource(newRazorpayConfig())
	postPayment := func(id, event string) bool {
		body := `{"event": "` + event + `", "payload": {"payment": {"entity": {"id": "pay_1", "description": "₹500"}}}}`
		return razorpay.Ingest(headers{"X-Razorpay-Signature": computeHexMAC(secret, body), "X-Razorpay-Event-Id": id}, body).Expect(200).Get("repeat").Bool()
	}
	assert.False(t, postPayment("A", "payment.authorized"))
	assert.True(t, postPayment("B", "payment.authorized"), "a seen body under a new id")
	assert.True(t, postPayment("", "payment.authorized"), "a seen body under no id")
	assert.True(t, postPayment("A", "payment.captured"), "a seen id")
	assert.False(t, postPayment("B", "payment.captured"), "a duplicate reserves neither its id nor its body")

	for unique, expected := range map[bool][3]int{false: {2, 1, 0}, true: {1, 2, 0}} {
		github := tenant.NewSource(JSON{"type": "github", "config": JSON{"secret": secret, "uniqueBodies": unique}})
		for _, delivery := range []string{"1", "1", "2"} {
			github.Ingest(headers{"X-Hub-Signature-256": "sha256=" + computeHexMAC(secret, "{}"), "X-GitHub-Delivery": delivery}, "{}").Expect(200)
		}
		assert.Equal(t, expected, getCounts(tenant, github))
	}

	custom := tenant.NewSource(JSON{"provider": "hmac", "config": JSON{"secret": secret, "signatureHeader": "X-Mac", "idPointers": []string{"/id", "/status"}}})
	for _, body := range []string{`{"id":1,"status":"sent"}`, `{"id":1,"status":"read"}`, `{"status":"read","id":1}`, `{"id":1}`, `{"id":1}`} {
		custom.Ingest(headers{"X-Mac": computeHexMAC(secret, body)}, body).Expect(200)
	}
	assert.Equal(t, [3]int{4, 1, 0}, getCounts(tenant, custom))
}

func testWhatsApp(t *testing.T, _ *apptest.Surehook, tenant *apptest.Client) {
	source := tenant.NewSource(JSON{"type": "meta", "config": JSON{"secret": secret, "verifyToken": "let me in"}})
	receiver := testkit.NewReceiver(t, testkit.RespondWith(200))
	source.NewEndpoint(receiver.URL)

	handshake := source.Call("GET", "?hub.mode=subscribe&hub.verify_token=let+me+in&hub.challenge=123", nil, nil).Expect(200)
	assert.Equal(t, "123", string(handshake.Body))
	assert.Equal(t, "text/plain; charset=utf-8", handshake.Header.Get("Content-Type"))
	for _, query := range []string{"?hub.mode=subscribe&hub.verify_token=wrong&hub.challenge=123", "?hub.verify_token=let+me+in&hub.challenge=123"} {
		assert.NotContains(t, string(source.Call("GET", query, nil, nil).Expect(403).Body), "123")
	}

	batch := func(statuses ...string) string {
		for i, status := range statuses {
			statuses[i] = `{"id": "wamid.HBgL==", "status": "` + status + `", "timestamp": "1750000000", "recipient_id": "15550001111"}`
		}
		return `{"object": "whatsapp_business_account", "entry": [{"id": "1", "changes": [{"field": "messages", "value": {"statuses": [` +
			strings.Join(statuses, ",") + `]}}]}]}`
	}
	sent := []string{batch("sent"), batch("sent", "delivered"), batch("read")}
	for _, body := range append(sent, sent[1]) {
		source.Ingest(headers{"X-Hub-Signature-256": "sha256=" + computeHexMAC(secret, body)}, body).Expect(200)
	}
	var actual []string
	for _, r := range receiver.Wait(t, 3) {
		actual = append(actual, gjson.GetBytes(r.Body, "entry.0.changes.0.value.statuses.#.status").Raw)
	}
	assert.ElementsMatch(t, []string{`["sent"]`, `["delivered"]`, `["read"]`}, actual)
	assert.Equal(t, [3]int{3, 3, 2}, getCounts(tenant, source))
}

func testArbitraryBodies(t *testing.T, _ *apptest.Surehook, tenant *apptest.Client) {
	source, receiver := tenant.NewSource(), testkit.NewReceiver(t, testkit.RespondWith(200))
	source.NewEndpoint(receiver.URL)
	largest := strings.Repeat("[", model.MaxPayloadBytes)
	for i, c := range []struct{ body, declared, forwarded string }{
		{"\x00\xff", "", "application/octet-stream"}, {"null", "", "application/json"}, {"{}", "not a type", "application/json"},
		{"<a/>", "text/xml", "text/xml"}, {"", "text/plain", "text/plain"}, {largest, "application/json", "application/json"},
	} {
		message := source.Ingest(headers{"Content-Type": c.declared}, c.body).Expect(200).String("id")
		r := receiver.Wait(t, i+1)[i]
		assert.Equal(t, c.body, string(r.Body))
		assert.Equal(t, c.forwarded, r.Header.Get("Content-Type"))
		assert.Equal(t, "webhook", tenant.Get(source.Path+"/msg/"+message).Expect(200).String("eventType"))
	}
	source.Call("POST", "", nil, io.MultiReader(strings.NewReader(strings.Repeat("[", model.MaxSourcePayloadBytes+1)))).Expect(413)
	source.Ingest(headers{"Content-Encoding": "gzip"}, "x").Expect(400)
	assert.Equal(t, 1, tenant.Get(source.Path).Int("counts.tooLarge"))
	assert.Equal(t, [3]int{6, 0, 0}, getCounts(tenant, source))
}

func testCatalogDoesNotApply(_ *testing.T, _ *apptest.Surehook, tenant *apptest.Client) {
	source, app := tenant.NewSource(), tenant.NewApp()
	tenant.Patch("/settings", JSON{"validatePayloads": true}).Expect(200)
	tenant.Post("/event-type", JSON{"name": "old", "description": "Old", "archived": true}).Expect(201)
	tenant.Post("/event-type", JSON{"name": "strict", "description": "Strict", "schemas": JSON{"1": JSON{"type": "array"}}}).Expect(201)
	for _, name := range []string{"old", "strict"} {
		tenant.Post(app.Path+"/msg", JSON{"eventType": name, "payload": JSON{"type": name}}).Expect(422)
		source.Ingest(nil, `{"type": "`+name+`"}`).Expect(200)
		source.Ingest(headers{"Content-Type": "application/json"}, `{"type": "`+name+`", "labelled": true}`).Expect(200)
	}
}

func testIngestFromSurehook(t *testing.T, _ *apptest.Surehook, tenant *apptest.Client) {
	source := tenant.NewSource(JSON{"type": "svix", "config": JSON{"secret": secret, "typeHeader": "surehook-event-type"}})
	app := tenant.NewApp()
	endpoint := app.NewEndpoint(source.IngestURL, JSON{"secret": secret})
	assert.True(t, tenant.Post(endpoint.Path+"/verify", nil).Expect(200).Get("verified").Bool())
	message := app.Send()
	endpoint.WaitStatus(message, "success")
	assert.Equal(t, "invoice.paid", tenant.Get(source.Path+"/msg/_"+message).Expect(200).String("eventType"))
	assert.Equal(t, [3]int{1, 0, 0}, getCounts(tenant, source))
}

func TestSourcesAreConsistentAcrossNodes(t *testing.T) {
	t.Parallel()
	s, receiver := apptest.Start(t), testkit.NewReceiver(t, testkit.RespondWith(200))
	node := s.Join(apptest.APIOnly)
	throughNode := func(source apptest.Source) apptest.Source {
		source.IngestURL = strings.Replace(source.IngestURL, s.URL, node.URL, 1)
		return source
	}
	stripe, razorpay := s.NewSource(newStripeConfig()), s.NewSource(newRazorpayConfig())
	for i, race := range []struct {
		source apptest.Source
		post   func(apptest.Source, int) apptest.Response
	}{
		{stripe, func(source apptest.Source, _ int) apptest.Response {
			return postAsStripe(source, secret, buildStripeEvent("evt_1"))
		}},
		{razorpay, func(source apptest.Source, n int) apptest.Response {
			return source.Ingest(headers{"X-Razorpay-Signature": computeHexMAC(secret, "{}"), "X-Razorpay-Event-Id": fmt.Sprint(n % 3)}, "{}")
		}},
	} {
		endpoint, routes := race.source.NewEndpoint(receiver.URL), []apptest.Source{race.source, throughNode(race.source)}
		responses := make([]apptest.Response, 20)
		var requests sync.WaitGroup
		for n := range responses {
			requests.Go(func() { responses[n] = race.post(routes[n%2], n) })
		}
		requests.Wait()
		for _, response := range responses {
			assert.Equal(t, responses[0].String("id"), response.Expect(200).String("id"))
		}
		s.NewInspector(s.Client).WaitDrained(endpoint)
		assert.Equal(t, i+1, receiver.Count())
		testkit.WaitUntil(t, "both nodes' counts", func() bool { return getCounts(s.Client, race.source) == [3]int{1, 19, 0} })
	}

	// Continuous requests keep the source in the node's cache.
	assertAppliesWithinOneSecond := func(change apptest.Response, status int, send func() apptest.Response) {
		require.Less(t, change.Status, 300)
		for changed := time.Now(); time.Since(changed) < time.Second; time.Sleep(20 * time.Millisecond) {
			send()
		}
		send().Expect(status)
	}
	postDuplicate := func() apptest.Response { return postAsStripe(throughNode(stripe), secret, buildStripeEvent("evt_1")) }
	postDuplicate().Expect(200)
	assertAppliesWithinOneSecond(s.Post(stripe.Path+"/secret/rotate", JSON{"secret": "next", "gracePeriodSeconds": 0}), 401, postDuplicate)
	assertAppliesWithinOneSecond(s.Delete(stripe.Path), 404, postDuplicate)

	throughNode(razorpay).Ingest(nil, "{}").Expect(401)
	node.Server.Stop()
	assert.Equal(t, [3]int{1, 19, 1}, getCounts(s.Client, razorpay), "a node saves its counts as it stops")
}

func TestIngestReturns503WhilePostgresIsUnavailable(t *testing.T) {
	t.Parallel()
	postgres := testkit.StartPostgres(t)
	s := apptest.Start(t, apptest.APIOnly, func(o *app.Options) {
		o.Database.DatabaseURL, o.Settings.LogLevel = postgres.URL("postgres"), slog.LevelDebug
	})
	busy, idle := s.NewSource(newStripeConfig()), s.NewSource(newStripeConfig())
	postAsStripe(busy, secret, buildStripeEvent("evt_1")).Expect(200)
	postgres.Crash()
	for _, source := range []apptest.Source{busy, idle} {
		assert.NotEmpty(t, postAsStripe(source, secret, buildStripeEvent("evt_2")).Expect(503).Header.Get("Retry-After"))
	}
	require.NoError(t, postgres.Start(t.Context()))
	testkit.WaitUntil(t, "the retry to be stored", func() bool { return postAsStripe(busy, secret, buildStripeEvent("evt_2")).Status == 200 })
	testkit.WaitUntil(t, "both events to be listed", func() bool { return s.Get(busy.Path+"/msg").Int("data.#") == 2 })
	testkit.WaitUntil(t, "both events to be counted", func() bool { return s.Get(busy.Path).Int("counts.accepted") == 2 })

	assert.Contains(t, s.Log(), "/ingest/in/:source/:token")
	for _, hidden := range []string{path.Base(busy.IngestURL), path.Base(idle.IngestURL), secret, "charge.succeeded\""} {
		assert.NotContains(t, s.Log(), hidden)
	}
}
