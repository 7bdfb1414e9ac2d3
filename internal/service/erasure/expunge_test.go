package erasure_test

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/surehook/surehook/internal/model/id"
	"github.com/surehook/surehook/internal/test/apptest"
)

const (
	intactPayload = `{"amount":42}`
	erasedPayload = `{"expired":true}`
)

func TestExpunge(t *testing.T) {
	t.Parallel()
	s := startServer(t)
	for name, test := range map[string]func(*testing.T, *fixture){
		"erases a payload, cancels its deliveries and keeps its eventId reserved": func(t *testing.T, f *fixture) {
			kept, retrying := f.sendRetrying(), f.sendRetrying(JSON{"eventId": "order-1"})
			scheduled := f.app.Send(JSON{"deliverAt": time.Now().Add(time.Hour)})
			for _, name := range []string{"order-1", retrying, scheduled} {
				f.Delete(f.getMessagePath(name) + "/content").Expect(204)
			}
			for _, message := range []string{retrying, scheduled} {
				assert.Equal(t, erasedPayload, f.getPayload(message))
				assert.Equal(t, "payload_erased", f.endpoint.WaitStatus(message, "canceled").String("reason"))
			}
			assert.Equal(t, intactPayload, f.getPayload(kept))
			assert.Equal(t, "sending", f.endpoint.Delivery(kept).String("statusText"))
			assert.Equal(t, 2, f.receiver.Count())
			f.rows.ExpectStatsMatch(f.endpoint)
			f.Post(f.app.Path+"/msg", JSON{"eventType": "a", "payload": 1, "eventId": "order-1"}).Expect(409)
			f.Delete(f.getMessagePath("order-2") + "/content").Expect(404)
			assert.Contains(t, f.Get("/audit-log").Strings("data.#.action"), "message.expunged")
		},
		"erases one attempt's response": func(t *testing.T, f *fixture) {
			message, other := f.sendRetrying(), f.sendDelivered()
			f.Post(f.getMessagePath(message)+"/endpoint/"+f.endpoint.ID+"/resend", nil).Expect(202)
			f.endpoint.WaitStatus(message, "success")
			latest := f.listAttempts(message).String("data.0.id")
			f.Delete(f.getMessagePath(other) + "/attempt/" + latest + "/content").Expect(404)
			f.Delete(f.getMessagePath(message) + "/attempt/nonsense/content").Expect(404)
			f.Delete(f.getMessagePath(message) + "/attempt/" + latest + "/content").Expect(204)
			assert.Equal(t, []string{"EXPUNGED", "private"}, f.listAttempts(message).Strings("data.#.response"))
			assert.Equal(t, intactPayload, f.getPayload(message))
		},
		"erases several, with a result for each": func(t *testing.T, f *fixture) {
			byID, byEventID, kept := f.sendDelivered(), f.sendDelivered(JSON{"eventId": "order-1"}), f.sendDelivered()
			otherApp := f.NewApp()
			foreign, unknown := otherApp.Send(), id.Message.Format(id.New())
			response := f.Post(f.app.Path+"/msg/bulk-expunge", JSON{"ids": []string{byID, "order-1", byID, foreign, unknown, "\x00"}}).Expect(200)
			assert.Equal(t, JSON{byID: "expunged", "order-1": "expunged", foreign: "not-found", unknown: "not-found", "\x00": "not-found"},
				response.Get("results").Value())
			assert.Equal(t, []string{erasedPayload, erasedPayload, intactPayload}, []string{f.getPayload(byID), f.getPayload(byEventID), f.getPayload(kept)})
			assert.Equal(t, intactPayload, f.Get(otherApp.Path+"/msg/"+foreign).Get("payload").Raw)

			assert.JSONEq(t, `{"results":{}}`, string(f.Post(f.app.Path+"/msg/bulk-expunge", nil).Expect(200).Body))
			f.Post(f.app.Path+"/msg/bulk-expunge", JSON{"ids": slices.Repeat([]string{"a"}, 1001)}).ExpectInvalid("body.ids")
		},
		"erases all, including an in-flight response, but no later message": func(t *testing.T, f *fixture) {
			f.seedMessages(1200, time.Hour)
			retrying := f.sendRetrying()
			inFlight, release := f.sendBlocked()
			task := f.Post(f.app.Path+"/msg/expunge-all-contents", nil)
			later := f.sendDelivered()
			f.endpoint.WaitStatus(retrying, "canceled")
			release()
			assert.Equal(t, 1202, f.WaitTask(task).Int("data.messagesPurged"))

			assert.Equal(t, "canceled", f.endpoint.Delivery(inFlight).String("statusText"))
			assert.Equal(t, intactPayload, f.getPayload(later))
			assert.Equal(t, 1, f.rows.Count(`messages WHERE app_id = $1 AND payload IS NOT NULL`, f.rows.StoredID(f.app.ID)))
			assert.Equal(t, 1, f.rows.Count(`attempts WHERE endpoint_id = $1 AND response IS NOT NULL`, f.rows.StoredID(f.endpoint.ID)))
			assert.Equal(t, 3, f.receiver.Count())
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, newFixture(t, s))
		})
	}
}

func TestExpungeAllHidesPayloadsImmediately(t *testing.T) {
	t.Parallel()
	s := startServer(t, apptest.APIOnly)
	f := newFixture(t, s)
	// Accepted by a node whose clock is ahead.
	message := f.backdateMessage(f.app.Send(), -time.Minute)
	f.Patch(f.endpoint.Path, JSON{"paused": true}).Expect(200)
	task := f.Post(f.app.Path+"/msg/expunge-all-contents", nil).Expect(202)
	assert.Equal(t, erasedPayload, f.getPayload(message))
	assert.Equal(t, 1, f.rows.Count(`messages WHERE payload IS NOT NULL`))

	s.Join(apptest.BothRoles)
	assert.Equal(t, 1, f.WaitTask(task).Int("data.messagesPurged"))
	f.Patch(f.endpoint.Path, JSON{"paused": false}).Expect(200)
	f.endpoint.WaitStatus(message, "canceled")
	assert.Zero(t, f.receiver.Count())
}
