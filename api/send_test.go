package api_test

import (
	"fmt"
	"io"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/internal/model/id"
	"github.com/surehook/surehook/internal/test/apptest"
	"github.com/surehook/surehook/internal/test/testkit"
)

// generateJSON generates JSON values in every form that re-encoding would change.
func generateJSON(depth int) *rapid.Generator[string] {
	space := rapid.SampledFrom([]string{"", " ", "\n\t", "\r\n"})
	text := rapid.Map(rapid.SliceOfN(rapid.SampledFrom([]string{
		"a", "<", "&", "₹", "😀", `\u0000`, `\u00e9`, `\/`, `\ud800`, `\"`, `\\`, "\u2028",
	}), 0, 5), func(parts []string) string { return `"` + strings.Join(parts, "") + `"` })
	scalar := rapid.OneOf(text, rapid.SampledFrom([]string{"0", "-0", "1.0", "1E+2", "9007199254740993", "1e400", "true", "false"}))
	if depth == 0 {
		return scalar
	}
	return rapid.OneOf(scalar, rapid.Custom(func(t *rapid.T) string {
		items, object := rapid.SliceOfN(rapid.OneOf(generateJSON(depth-1), rapid.Just("null")), 0, 4).Draw(t, "items"), rapid.Bool().Draw(t, "object")
		for i := range items {
			items[i] = space.Draw(t, "space") + items[i]
			if object {
				items[i] = text.Draw(t, "name") + space.Draw(t, "space") + ":" + items[i]
			}
		}
		if object {
			return "{" + strings.Join(items, ",") + space.Draw(t, "space") + "}"
		}
		return "[" + strings.Join(items, ",") + space.Draw(t, "space") + "]"
	}))
}

func TestPayloadBytesAreKept(t *testing.T) {
	t.Parallel()
	s := apptest.Start(t)
	receiver := testkit.NewReceiver(t, nil)
	app := s.NewApp()
	endpoint := app.NewEndpoint(receiver.URL)

	payloads := []string{`"hi"`, `[]`, `{}`, `0`, `false`}
	for seed := range 100 {
		payloads = append(payloads, generateJSON(3).Example(seed))
	}
	sent := map[string]string{}
	for i, payload := range payloads {
		// The contract validator cannot parse a number as large as 1e400, so those responses omit the payload.
		content := "?with_content=" + strconv.FormatBool(!strings.Contains(payload, "1e400"))
		var message string
		if i%2 == 0 {
			response := s.Post(app.Path+"/msg"+content, `{"eventType":"a","payload": `+payload+` }`).Expect(202)
			message = response.String("id")
			assert.Equal(t, s.Get(app.Path+"/msg/"+message+content).Body, response.Body)
		} else {
			message = s.Post("/msg/batch", `{"messages":[{"app":"`+app.ID+`","eventType":"a","payload":`+payload+`}]}`).String("results.0.id")
		}
		sent[message] = payload
		if strings.HasSuffix(content, "true") {
			assert.Equal(t, payload, s.Get(app.Path+"/msg/"+message).Get("payload").Raw)
		}
	}
	for _, request := range receiver.Wait(t, len(payloads)) {
		assert.Equal(t, sent[request.ID()], string(request.Body))
		require.NoError(t, request.Verify(endpoint.Secret))
	}
}

func TestPayloadLimits(t *testing.T) {
	t.Parallel()
	s := apptest.Start(t)
	receiver := testkit.NewReceiver(t, nil)
	app := s.NewApp()
	app.NewEndpoint(receiver.URL)
	message := func(size int) string { return `{"eventType":"a","payload":"` + strings.Repeat("x", size-2) + `"}` }
	chunked := func(body string) io.Reader { return io.MultiReader(strings.NewReader(body)) }

	for _, body := range []any{message(model.MaxPayloadBytes + 1), chunked(message(model.MaxPayloadBytes + 1)), chunked(message(4<<20 + 1))} {
		assert.Equal(t, "payload_too_large", s.Post(app.Path+"/msg", body).Expect(413).String("code"))
	}
	nested := strings.Repeat("[", 10_001) + strings.Repeat("]", 10_001)
	assert.Contains(t, s.Post(app.Path+"/msg", `{"eventType":"a","payload":`+nested+`}`).ExpectInvalid("body").String("detail.0.msg"), "depth")

	s.Post(app.Path+"/msg", chunked(message(model.MaxPayloadBytes))).Expect(202)
	assert.Len(t, receiver.Wait(t, 1)[0].Body, model.MaxPayloadBytes)
	assert.Equal(t, 1, s.Get(app.Path+"/msg?with_content=false").Int("data.#"))
}

func TestInvalidMessageReportsField(t *testing.T) {
	t.Parallel()
	s := apptest.Start(t)
	app := s.NewApp()
	s.Post("/event-type", JSON{"name": "old", "description": "Old", "archived": true}).Expect(201)
	for fields, location := range map[string]string{
		`"payload":{}`:                                                                                        "eventType",
		`"eventType":"a b","payload":{}`:                                                                      "eventType",
		`"eventType":"old","payload":{}`:                                                                      "eventType",
		`"eventType":"a"`:                                                                                     "payload",
		`"eventType":"a","payload":null`:                                                                      "payload",
		`"eventType":"a","payload":1,"eventId":"msg_1"`:                                                       "eventId",
		`"eventType":"a","payload":1,"channels":[]`:                                                           "channels",
		`"eventType":"a","payload":1,"channels":["a,b"]`:                                                      "channels",
		`"eventType":"a","payload":1,"chanels":["a"]`:                                                         "chanels",
		`"eventType":"a","payload":1,"tags":["1","2","3","4","5","6"]`:                                        "tags",
		`"eventType":"a","payload":1,"orderingKey":"\u0000"`:                                                  "orderingKey",
		`"eventType":"a","payload":1,"deliverAt":"0000-01-01T00:00:00+01:00"`:                                 "deliverAt",
		`"eventType":"a","payload":1,"deliverAt":"tomorrow"`:                                                  "deliverAt",
		`"eventType":"a","payload":1,"deliverAt":"9999-01-01T00:00:00Z"`:                                      "deliverAt",
		`"eventType":"a","payload":1,"payloadRetentionHours":0`:                                               "payloadRetentionHours",
		`"eventType":"a","transformationsParams":{"rawPayload":"x","headers":{"content-type":"a/b\r\nX: y"}}`: "transformationsParams.headers.content-type",
		`"eventType":"a","transformationsParams":{"rawPayload":"x","headers":{"x":"y"}}`:                      "transformationsParams.headers",
		`"eventType":"a","transformationsParams":{"rawPayload":"x","method":"PUT"}`:                           "transformationsParams.method",
	} {
		s.Post(app.Path+"/msg", "{"+fields+"}").ExpectInvalid("body." + location)
	}
	s.Post("/app/unknown/msg", JSON{"eventType": "a", "payload": 1}).Expect(404)
	assert.Zero(t, s.Get(app.Path+"/msg").Int("data.#"))
}

func TestRawPayloads(t *testing.T) {
	t.Parallel()
	s := apptest.Start(t)
	receiver := testkit.NewReceiver(t, nil)
	app := s.NewApp()
	app.NewEndpoint(receiver.URL)
	for i, sample := range []struct{ raw, contentType, sentAs, shown string }{
		{"<a>₹</a>", "application/xml", "application/xml", `"<a>₹</a>"`},
		{`{"b": 1}`, "", "application/json", `{"b": 1}`},
		{"", "text/plain", "text/plain", `""`},
	} {
		message := app.Send(JSON{"transformationsParams": JSON{"rawPayload": sample.raw, "headers": JSON{"Content-Type": sample.contentType}}})
		request := receiver.Wait(t, i+1)[i]
		assert.Equal(t, sample.raw, string(request.Body))
		assert.Equal(t, sample.sentAs, request.Header.Get("Content-Type"))
		assert.Equal(t, sample.shown, s.Get(app.Path+"/msg/"+message).Get("payload").Raw)
	}
}

func TestRepeatedSends(t *testing.T) {
	t.Parallel()
	s := apptest.Start(t)
	nodes := []*apptest.Client{s.Client, s.Join().Client}
	race := func(send func(*apptest.Client) apptest.Response) (statuses, messages map[string]int) {
		responses := make([]apptest.Response, 20)
		var calls sync.WaitGroup
		for i := range responses {
			calls.Go(func() { responses[i] = send(nodes[i%2]) })
		}
		calls.Wait()
		statuses, messages = map[string]int{}, map[string]int{}
		for _, response := range responses {
			statuses[strconv.Itoa(response.Status)]++
			messages[response.String("id")]++
		}
		return statuses, messages
	}
	app, other := s.NewApp(), s.NewApp()
	body := JSON{"eventType": "a", "payload": 1}

	statuses, messages := race(func(c *apptest.Client) apptest.Response {
		return c.With("Idempotency-Key", "k").Post(app.Path+"/msg", body)
	})
	assert.Equal(t, map[string]int{"202": 20}, statuses)
	assert.Len(t, messages, 1)

	statuses, messages = race(func(c *apptest.Client) apptest.Response {
		return c.With("Idempotency-Key", id.Task.Format(id.New())).Post(app.Path+"/msg", JSON{"eventType": "a", "payload": 1, "eventId": "e"})
	})
	assert.Equal(t, map[string]int{"202": 1, "409": 19}, statuses)
	assert.Len(t, messages, 1, "each 409 names the first message")
	assert.Equal(t, 2, s.Get(app.Path+"/msg").Int("data.#"))

	keyed := s.With("Idempotency-Key", "k")
	first := keyed.Post(app.Path+"/msg", body).Expect(202)
	assert.NotEqual(t, first.String("id"), keyed.Post(other.Path+"/msg", body).Expect(202).String("id"))
	keyed.Post(app.Path+"/msg", JSON{"eventType": "a", "payload": 2, "eventId": "unused"}).ExpectInvalid("header.Idempotency-Key")
	app.Send(JSON{"eventId": "unused"})

	rejected := s.With("Idempotency-Key", "rejected")
	rejected.Post(app.Path+"/msg", JSON{"eventType": "a"}).Expect(422)
	rejected.Post(app.Path+"/msg", JSON{"eventType": "a", "payload": 1, "eventId": "e"}).Expect(409)
	rejected.Post(app.Path+"/msg", body).Expect(202)

	s.Post("/event-type", JSON{"name": "a", "description": "A", "archived": true}).Expect(201)
	s.Post(app.Path+"/msg", body).ExpectInvalid("body.eventType")
	assert.Equal(t, first.Body, keyed.Post(app.Path+"/msg", body).Expect(202).Body, "the stored response is replayed")
	s.Patch("/event-type/a", JSON{"archived": false}).Expect(200)
	s.Post(app.Path+"/msg", body).Expect(202)
}

func TestSendingFollowsTheUIDAndCreatesTheApplication(t *testing.T) {
	t.Parallel()
	s := apptest.Start(t)
	body := JSON{"eventType": "a", "payload": 1, "application": JSON{"name": "Acme", "uid": "acme"}}
	s.Post("/app/other/msg", body).ExpectInvalid("body.application.uid")
	s.Post("/app/acme/msg", body).Expect(202)
	s.Post("/app/acme/msg", body).Expect(202)
	assert.Equal(t, 2, s.Get("/app/acme/msg").Int("data.#"))

	s.Patch("/app/acme", JSON{"uid": "renamed"}).Expect(200)
	s.Post("/app/acme/msg", JSON{"eventType": "a", "payload": 1}).Expect(404)
	s.Post("/app/acme/msg", body).Expect(202)
	assert.Equal(t, 1, s.Get("/app/acme/msg").Int("data.#"))
}

func TestBatchReturnsResultPerMessage(t *testing.T) {
	t.Parallel()
	s := apptest.Start(t)
	receiver := testkit.NewReceiver(t, nil)
	app := s.NewApp()
	app.Send(JSON{"eventId": "old"})
	app.NewEndpoint(receiver.URL) // after the route was cached
	message := func(fields JSON) JSON {
		for name, value := range (JSON{"app": app.ID, "eventType": "a", "payload": 1}) {
			if _, given := fields[name]; !given {
				fields[name] = value
			}
		}
		return fields
	}
	batch := JSON{"messages": []any{
		message(JSON{"eventId": "new"}), message(JSON{"eventId": "new"}), message(JSON{"eventId": "old"}), message(JSON{"app": "unknown"}),
		message(JSON{"eventType": 5}), message(JSON{"typo": 1}), "text", message(JSON{"app": s.NewTenant("Other").NewApp().ID}),
		message(JSON{"payload": strings.Repeat("x", 1<<20)}), message(JSON{"app": "made", "application": JSON{"name": "Made", "uid": "made"}}),
		message(JSON{}),
	}}

	response := s.With("Idempotency-Key", "k").Post("/msg/batch", batch).Expect(200)
	assert.Equal(t, strings.Fields("202 409 409 404 422 422 422 404 413 202 202"), response.Strings("results.#.status"))
	assert.Equal(t, response.String("results.0.id"), response.String("results.1.id"))
	assert.Equal(t, "eventType: must be a string", response.String("results.4.detail"))
	assert.Equal(t, response.Body, s.With("Idempotency-Key", "k").Post("/msg/batch", batch).Body)
	assert.Equal(t, 3, s.Get(app.Path+"/msg").Int("data.#"))
	receiver.Wait(t, 2)

	s.Post("/msg/batch", JSON{"messages": []any{}}).ExpectInvalid("body.messages")
	s.Post("/msg/batch", `{"messages":[{}`+strings.Repeat(",{}", 1000)+`]}`).ExpectInvalid("body.messages")
}

func TestFullBacklogRejectsRestOfBatch(t *testing.T) {
	t.Parallel()
	s := apptest.Start(t)
	s.Admin().Patch("/admin/tenant/"+id.Tenant.Format(s.TenantID), JSON{"limits": JSON{"maxBacklog": 3}}).Expect(200)
	app := s.NewApp()
	endpoint := app.NewEndpoint(testkit.NewReceiver(t, nil).URL, JSON{"paused": true})

	item := fmt.Sprintf(`{"app":%q,"eventType":"a","payload":1,"orderingKey":"k"}`, app.ID)
	response := s.Post("/msg/batch", `{"messages":[`+item+strings.Repeat(","+item, 4)+`]}`).Expect(200)
	assert.Equal(t, strings.Fields("202 202 202 429 429"), response.Strings("results.#.status"))
	rejected := s.Post(app.Path+"/msg", JSON{"eventType": "a", "payload": 1}).Expect(429)
	assert.Equal(t, "1", rejected.Header.Get("Retry-After"))
	assert.Contains(t, rejected.String("detail"), "backlog")

	s.Patch(endpoint.Path, JSON{"paused": false}).Expect(200)
	testkit.WaitUntil(t, "capacity in the backlog", func() bool { return s.Post(app.Path+"/msg", JSON{"eventType": "a", "payload": 1}).Status == 202 })
}

func TestExamplesAndPrechecks(t *testing.T) {
	t.Parallel()
	s := apptest.Start(t)
	s.Post("/event-type", `{"name":"paid","description":"Paid","schemas":{"1":{"type":"object","examples":[{"n":1},{"n":2}]}}}`).Expect(201)
	receiver, otherReceiver := testkit.NewReceiver(t, testkit.RespondWith(500)), testkit.NewReceiver(t, nil)
	app := s.NewApp()
	endpoint := app.NewEndpoint(receiver.URL, JSON{"disabled": true})
	active := func(fields JSON) bool {
		return s.Post(app.Path+"/msg/precheck/active", fields).Expect(200).Get("active").Bool()
	}
	assert.False(t, active(JSON{"eventType": "paid"}))
	app.NewEndpoint(otherReceiver.URL, JSON{"eventTypes": []string{"paid"}})
	assert.True(t, active(JSON{"eventType": "paid"}))
	assert.False(t, active(JSON{"eventType": "other"}))

	message := s.Post(endpoint.Path+"/send-example", JSON{"eventType": "paid", "exampleIndex": 1}).Expect(202).String("id")
	endpoint.WaitStatus(message, "fail")
	require.Equal(t, 1, receiver.Count())
	assert.JSONEq(t, `{"n":2}`, string(receiver.Requests()[0].Body))
	assert.Equal(t, "true", receiver.Requests()[0].Header.Get("Surehook-Test"))
	assert.Zero(t, otherReceiver.Count())
}

func TestFailingOrBlockedSendDoesNotAffectOthers(t *testing.T) {
	t.Parallel()
	s := apptest.Start(t)
	s.ExpectError("check constraint")
	app, rows := s.NewApp(), s.NewInspector(s.Client)
	rows.MustExec(`ALTER TABLE messages ADD CHECK (event_type <> 'unstorable')`)
	rows.MustExec(`BEGIN`)
	rows.MustExec(`INSERT INTO event_ids VALUES ($1, 'held', $2)`, rows.StoredID(app.ID), id.New())

	contended := make(chan apptest.Response)
	go func() { contended <- s.Post(app.Path+"/msg", JSON{"eventType": "a", "payload": 1, "eventId": "held"}) }()
	s.NewInspector(s.Client).WaitCount(1, `pg_stat_activity WHERE datname = current_database() AND wait_event = 'transactionid'`)

	var calls sync.WaitGroup
	for i := range 20 {
		eventType, status := "a", 202
		if i == 10 {
			eventType, status = "unstorable", 500
		}
		calls.Go(func() {
			assert.Equal(t, status, s.Post(app.Path+"/msg", JSON{"eventType": eventType, "payload": 1}).Status)
		})
	}
	calls.Wait()
	rows.MustExec(`ROLLBACK`)
	(<-contended).Expect(202)
}
