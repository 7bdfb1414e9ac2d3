package api_test

import (
	"bytes"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/surehook/surehook/internal/destination"
	"github.com/surehook/surehook/internal/model/id"
	"github.com/surehook/surehook/internal/test/apptest"
	"github.com/surehook/surehook/internal/test/testkit"
)

func TestHistoryListings(t *testing.T) {
	t.Parallel()
	s := apptest.Start(t, apptest.RetrySchedule(10*time.Millisecond))
	run := func(name string, test func(t *testing.T, c *apptest.Client, app apptest.App)) {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c := s.NewTenant(name).For(t)
			test(t, c, c.NewApp())
		})
	}

	run("every response keeps the payload's bytes", func(t *testing.T, c *apptest.Client, app apptest.App) {
		endpoint := app.NewEndpoint(testkit.NewReceiver(t, nil).URL)
		const payload = `{"z":1,  "a":9007199254740993,"a":1.0,` + "\n" + `"s":"<a>&\u00e9₹"}`
		message := c.Post(app.Path+"/msg", `{"eventType":"a.b","eventId":"first","payload":`+payload+`}`).Expect(202).String("id")
		endpoint.WaitStatus(message, "success")
		for path, at := range map[string]string{
			app.Path + "/msg/" + message + "?":                               "payload",
			app.Path + "/msg/first?":                                         "payload",
			app.Path + "/msg?":                                               "data.0.payload",
			endpoint.Path + "/msg?":                                          "data.0.payload",
			app.Path + "/attempt/msg/first?with_msg=true":                    "data.0.msg.payload",
			app.Path + "/attempt/endpoint/" + endpoint.ID + "?with_msg=true": "data.0.msg.payload",
		} {
			assert.Equal(t, payload, c.Get(path).Expect(200).Get(at).Raw, path)
			assert.Equal(t, `{}`, c.Get(path+"&with_content=false").Expect(200).Get(at).Raw, path)
		}
		attempts := c.Get(app.Path + "/attempt/msg/first?with_content=false")
		assert.Equal(t, "{}", attempts.String("data.0.response"))
		assert.False(t, attempts.Get("data.0.msg").Exists())
		assert.Empty(t, c.Get(app.Path+"/attempt/msg/first").String("data.0.response"), "an empty response is not an erased one")
	})

	run("a binary response is one success, shown as text", func(t *testing.T, c *apptest.Client, app apptest.App) {
		filler := strings.Repeat("x", destination.MaxResponseBytes-3)
		receiver := testkit.NewReceiver(t, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("X-Note", "\xe9")
			_, _ = w.Write([]byte("\x00\xff" + filler + "₹"))
		})
		endpoint, message := app.NewEndpoint(receiver.URL), app.Send()
		endpoint.WaitStatus(message, "success")
		attempts := c.Get(app.Path + "/attempt/msg/" + message).Expect(200)
		assert.Equal(t, []string{"\x00\uFFFD" + filler + "\uFFFD"}, attempts.Strings("data.#.response"))
		assert.Equal(t, attempts.Get("data.0").Raw, string(c.Get(app.Path+"/msg/"+message+"/attempt/"+attempts.String("data.0.id")).Expect(200).Body))
		assert.Equal(t, 1, receiver.Count())
	})

	run("a message's endpoints and attempts", func(t *testing.T, c *apptest.Client, app apptest.App) {
		good := app.NewEndpoint(testkit.NewReceiver(t, testkit.FailFirst(1)).URL, JSON{"uid": "good"})
		bad := app.NewEndpoint(testkit.NewReceiver(t, testkit.RespondWith(404)).URL)
		app.NewEndpoint(testkit.NewReceiver(t, nil).URL, JSON{"channels": []string{"other"}})
		paused := app.NewEndpoint(testkit.NewReceiver(t, nil).URL, JSON{"paused": true})
		message := app.Send(JSON{"channels": []string{"eu"}, "tags": []string{"red"}})
		good.WaitStatus(message, "success")
		bad.WaitStatus(message, "fail")
		c.Delete(bad.Path).Expect(204)

		path := app.Path + "/msg/" + message + "/endpoint"
		checkPaging(t, c, path, url.Values{"limit": {"1"}}, []string{good.ID, bad.ID, paused.ID}, 10)
		endpoints := c.Get(path).Expect(200)
		assert.Equal(t, []string{"0", "2", "1"}, endpoints.Strings("data.#.status"))
		assert.Equal(t, []string{"exhausted"}, endpoints.Strings("data.#.reason"))
		assert.Equal(t, []string{endpoints.String("data.2.nextAttempt")}, endpoints.Strings("data.#.nextAttempt"))

		path = app.Path + "/attempt/msg/" + message
		all := c.Get(path).Expect(200)
		checkPaging(t, c, path, url.Values{"limit": {"3"}}, all.Strings("data.#.id"), 10)
		for query, codes := range map[string][]string{
			"endpoint_id=good": {"200", "500"}, "endpoint_id=" + bad.ID: {"404", "404"}, "status=0": {"200"}, "status=2&endpoint_id=good": {"500"},
			"status_code_class=400": {"404", "404"}, "status=0&channel=eu&tag=red&event_types=invoice.paid,other": {"200"},
			"channel=us": {}, "tag=blue": {}, "event_types=other": {}, "before=" + all.String("data.3.timestamp"): {},
			"after=" + all.String("data.0.timestamp"): {all.String("data.0.responseStatusCode")},
		} {
			assert.Equal(t, codes, c.Get(path+"?"+query).Expect(200).Strings("data.#.responseStatusCode"), query)
		}
		failed := c.Get(path + "?status_code_class=500")
		assert.Equal(t, "fail status The endpoint answered 500 Internal Server Error. 0",
			strings.Join(failed.Strings("data.0.[statusText,failure,cause,triggerType]"), " "))
		c.Get(path + "?endpoint_id=" + c.NewApp().NewEndpoint("http://"+testkit.ReserveAddress(t)).ID).Expect(404)
		c.Get(app.Path + "/msg/" + app.Send() + "/attempt/" + all.String("data.0.id")).Expect(404)
	})

	run("stats equal a count of the rows", func(t *testing.T, c *apptest.Client, app apptest.App) {
		endpoint := app.NewEndpoint(testkit.NewReceiver(t, func(w http.ResponseWriter, r *http.Request) {
			switch r.Header.Get("surehook-event-type") {
			case "fail":
				w.WriteHeader(400)
			case "sending":
				w.Header().Set("Retry-After", "3600")
				w.WriteHeader(429)
			}
		}).URL)
		expected := map[string]int{"success": 5, "fail": 4, "pending": 3, "canceled": 2, "sending": 1}
		for _, status := range []string{"success", "fail", "pending", "canceled", "sending"} {
			for range expected[status] {
				fields := JSON{"eventType": status}
				if status == "pending" || status == "canceled" {
					fields["deliverAt"] = time.Now().Add(time.Hour)
				}
				message := app.Send(fields)
				if status == "canceled" {
					c.Delete(app.Path + "/msg/" + message + "/content").Expect(204)
				}
				endpoint.WaitStatus(message, status)
			}
		}
		oldest := c.Get(app.Path + "/msg?order=ascending").String("data.0.timestamp")
		for _, period := range []string{"", "?since=" + oldest + "&until=" + time.Now().UTC().Format(time.RFC3339Nano)} {
			stats := c.Get(endpoint.Path + "/stats" + period).Expect(200)
			for number, status := range []string{"success", "pending", "fail", "sending", "canceled"} {
				assert.Equal(t, expected[status], stats.Int(status), status+period)
				assert.Len(t, c.Get(fmt.Sprint(endpoint.Path, "/msg?status=", number)).Strings("data"), expected[status], status)
			}
			assert.JSONEq(t, `{"success":5,"fail":9,"canceled":0}`, string(c.Get(endpoint.Path+"/attempt-stats"+period).Body))
		}
		assert.Equal(t, 14, c.Get(app.Path+"/attempt/endpoint/"+endpoint.ID).Int("data.#"))
	})

	run("a delivery whose status is changing is listed exactly once", func(t *testing.T, c *apptest.Client, app apptest.App) {
		endpoint := app.NewEndpoint(testkit.NewReceiver(t, testkit.FailFirst(10)).URL, JSON{"throttleRate": 200})
		sent := app.SendMany(100, nil)
		testkit.WaitUntil(t, "all deliveries to end", func() bool {
			page := c.Get(endpoint.Path + "/msg?limit=250&order=ascending&with_content=false").Expect(200)
			require.Equal(t, sent, page.Strings("data.#.id"))
			return page.Int("data.#.nextAttempt|#") == 0
		})
	})

	run("an expired payload is hidden before it is deleted", func(t *testing.T, c *apptest.Client, app apptest.App) {
		endpoint := app.NewEndpoint(testkit.NewReceiver(t, func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write([]byte("thanks")) }).URL)
		sent := app.SendMany(3, nil)
		endpoint.WaitStats("success", 3)
		expired, db := mustParseID(t, id.Message, sent[1]), s.DB()
		_, err := db.Exec(t.Context(), `UPDATE applications SET erased_before = $2 WHERE id = $1`, mustParseID(t, id.Application, app.ID), expired)
		require.NoError(t, err)
		_, err = db.Exec(t.Context(), `UPDATE messages SET expires_at = now() WHERE id = $1`, expired)
		require.NoError(t, err)

		payloads := []string{`{"expired":true}`, `{"expired":true}`, `{"n":2}`}
		assert.Equal(t, payloads, c.Get(app.Path+"/msg?order=ascending").Strings("data.#.payload"))
		assert.Equal(t, payloads, c.Get(endpoint.Path+"/msg?order=ascending").Strings("data.#.payload"))
		for i, response := range []string{"EXPUNGED", "EXPUNGED", "thanks"} {
			assert.Equal(t, payloads[i], c.Get(app.Path+"/msg/"+sent[i]).String("payload"))
			attempts := c.Get(app.Path + "/attempt/msg/" + sent[i] + "?with_msg=true")
			assert.Equal(t, []string{response, payloads[i]}, attempts.Strings("data.0.[response,msg.payload]"))
			assert.Equal(t, response, c.Get(app.Path+"/msg/"+sent[i]+"/attempt/"+attempts.String("data.0.id")).String("response"))
		}
	})

	run("large payloads end a page early", func(t *testing.T, c *apptest.Client, app apptest.App) {
		body := bytes.Join([][]byte{[]byte(`{"eventType":"big","payload":"`), []byte(`"}`)}, bytes.Repeat([]byte("x"), 1<<20-2))
		var sent []string
		for range 9 {
			sent = append(sent, c.Post(app.Path+"/msg?with_content=false", body).Expect(202).String("id"))
		}
		first := c.Get(app.Path + "/msg?order=ascending").Expect(200)
		assert.Equal(t, sent[:8], first.Strings("data.#.id"))
		assert.False(t, first.Get("done").Bool())
		rest := c.Get(app.Path + "/msg?order=ascending&iterator=" + first.String("iterator")).Expect(200)
		assert.Equal(t, sent[8:], rest.Strings("data.#.id"))
		assert.True(t, rest.Get("done").Bool())
		assert.Equal(t, sent, c.Get(app.Path+"/msg?order=ascending&with_content=false").Strings("data.#.id"))
	})

	run("dead letters", func(t *testing.T, c *apptest.Client, app apptest.App) {
		failing := testkit.NewReceiver(t, testkit.RespondWith(400)).URL
		exhausted, disabled, deleted := app.NewEndpoint(failing), app.NewEndpoint(failing, JSON{"disabled": true}), app.NewEndpoint(failing, JSON{"disabled": true})
		message := app.Send(JSON{"eventId": "lost"})
		exhausted.WaitStatus(message, "fail")
		c.Delete(deleted.Path).Expect(204)
		other := c.NewApp()
		other.NewEndpoint(failing, JSON{"disabled": true})
		other.Send()

		letters := c.Get(app.Path + "/dead-letter?order=ascending").Expect(200)
		assert.Equal(t, []string{exhausted.ID, disabled.ID}, letters.Strings("data.#.endpointId"))
		assert.Equal(t, []string{"exhausted", "endpoint_disabled"}, letters.Strings("data.#.reason"))
		assert.Equal(t, []string{message, "lost", "invoice.paid"}, letters.Strings("data.0.[msgId,eventId,eventType]"))
		assert.True(t, letters.Get("data.0.failedAt").Time().After(letters.Get("data.0.timestamp").Time()))
		checkPaging(t, c, app.Path+"/dead-letter", url.Values{"limit": {"1"}}, []string{message + disabled.ID, message + exhausted.ID}, 10)

		assert.Equal(t, []string{other.ID, app.ID, app.ID}, c.Get("/dead-letter").Strings("data.#.appId"))
		c.Delete(other.Path).Expect(204)
		assert.Equal(t, []string{app.ID, app.ID}, c.Get("/dead-letter").Strings("data.#.appId"))
	})

	run("bad input", func(_ *testing.T, c *apptest.Client, app apptest.App) {
		endpoint := app.NewEndpoint(testkit.NewReceiver(t, nil).URL)
		attempts := app.Path + "/attempt/endpoint/" + endpoint.ID
		for path, keys := range map[string][]string{
			app.Path + "/msg":          {"limit=251", "iterator=00", "before=yesterday", "channel=%00", "event_types=a+b", "with_content=maybe"},
			endpoint.Path + "/msg":     {"status=5", "tag=" + strings.Repeat("x", 129)},
			attempts:                   {"status=-1", "status_code_class=404", "status_code_class=600"},
			endpoint.Path + "/stats":   {"since=1", "until=2020-01-01T00:00:00Z&since=2021-01-01T00:00:00Z"},
			endpoint.Path + "/blocked": {"iterator=00", "iterator=DC00", "ordering_key=%ff"},
			"/dead-letter":             {"iterator=" + strings.Repeat("0", 26)},
			"/background-task":         {"status=done", "task=application.erase"},
		} {
			for _, query := range keys {
				key, _, _ := strings.Cut(query, "=")
				c.Get(path + "?" + query).ExpectInvalid("query." + key)
			}
		}
		for _, name := range []string{"unknown", "%00", id.Message.Format(id.New()), id.Message.Format(id.Max)} {
			c.Get(app.Path + "/msg/" + name).Expect(404)
			c.Get(app.Path + "/msg/" + app.Send() + "/attempt/" + name).Expect(404)
			c.Get("/background-task/" + name).Expect(404)
		}
		for _, extreme := range []string{"0001-01-01T00:00:01Z", "9999-12-31T23:59:59Z"} {
			for _, path := range []string{attempts, endpoint.Path + "/msg", "/dead-letter"} {
				c.Get(path + "?after=" + extreme).Expect(200)
				c.Get(path + "?before=" + extreme).Expect(200)
			}
			for _, path := range []string{endpoint.Path + "/stats", endpoint.Path + "/attempt-stats"} {
				c.Get(path + "?since=" + extreme).Expect(200)
				c.Get(path + "?until=" + extreme).Expect(200)
			}
		}
	})
}
