package replay_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/surehook/surehook/internal/test/testkit"
)

func TestReplayMissing(t *testing.T) {
	runCases(t, map[string]func(*testing.T, *fixture){
		"sends what now matches and never had a delivery": func(_ *testing.T, f *fixture) {
			f.createEventTypes("invoice.paid", "invoice.sent")
			eu := func(eventType string) JSON { return JSON{"eventType": eventType, "channels": []string{"eu"}} }
			f.patchEndpoint(JSON{"eventTypes": []string{"invoice.paid"}, "channels": []string{"eu"}})
			f.sendUntil("success", nil, eu("invoice.paid"))
			f.sendWhileDisabled(1, func(int) JSON { return eu("invoice.paid") })
			f.sendUntil("sending", respondBadRequest, eu("invoice.paid"))
			expected := f.app.Send(eu("invoice.sent"))
			f.app.Send(eu("user.created"))
			f.app.Send(JSON{"eventType": "invoice.sent", "channels": []string{"us"}})
			f.Delete(f.app.Path + "/msg/" + f.app.Send(eu("invoice.sent")) + "/content").Expect(204)

			f.patchEndpoint(JSON{"eventTypes": []string{"invoice.*"}})
			f.expectReplay("replay-missing", nil, expected)
			f.expectReplay("replay-missing", nil)
		},
		"leaves out another endpoint's tests": func(t *testing.T, f *fixture) {
			other := f.app.NewEndpoint(testkit.NewReceiver(t, nil).URL)
			f.Post(other.Path+"/send-example", JSON{"eventType": "surehook.ping"}).Expect(202)
			f.expectReplay("replay-missing", nil)
		},
		"runs the filter over many steps, and shows where it fails": func(t *testing.T, f *fixture) {
			f.patchEndpoint(JSON{"filter": "false"})
			messages := f.app.SendMany(1100, func(i int) JSON {
				return JSON{"payload": JSON{"n": i, "padding": strings.Repeat("x", 2500)}}
			})
			unreadable := f.app.Send(JSON{"payload": JSON{}})
			var expected []string
			for i := 0; i < len(messages); i += 2 {
				expected = append(expected, messages[i])
			}
			f.patchEndpoint(JSON{"filter": "int(payload.n) % 2 == 0"})
			count := f.requestCount("replay-missing", nil)
			assert.True(t, count.AtLeast, "a count runs the filter for one step")
			assert.Positive(t, count.Messages)
			assert.Less(t, int(count.Messages), len(expected))
			f.expectSent("replay-missing", nil, expected...)
			deadLetters := f.Get("/dead-letter").Expect(200)
			assert.Equal(t, []string{unreadable}, deadLetters.Strings("data.#.msgId"))
			assert.Equal(t, "filter_error", deadLetters.String("data.0.reason"))
		},
	})
}

func TestBulkReplay(t *testing.T) {
	runCases(t, map[string]func(*testing.T, *fixture){
		"sends successes, failures and waiting retries": func(_ *testing.T, f *fixture) {
			f.expectReplay("bulk-replay", nil, f.sendUntil("success", nil), f.sendWhileDisabled(1, nil)[0], f.sendUntil("sending", respondBadRequest))
			f.endpoint.WaitStats("success", 3)
		},
		"selects by type, channel and tag": func(_ *testing.T, f *fixture) {
			labelled := f.sendUntil("success", nil, JSON{"channels": []string{"eu", "uk"}, "tags": []string{"gold"}})
			plain := f.sendUntil("success", nil)
			user := f.sendUntil("success", nil, JSON{"eventType": "user.created", "tags": []string{"gold"}})
			f.expectReplay("bulk-replay", JSON{"eventTypes": []string{"invoice.*"}}, labelled, plain)
			f.expectReplay("bulk-replay", JSON{"channel": "uk"}, labelled)
			f.expectReplay("bulk-replay", JSON{"tag": "gold"}, labelled, user)
			f.expectReplay("bulk-replay", JSON{"tag": "gold", "eventTypes": []string{"user.created"}}, user)
		},
		"selects by status and by the latest response": func(_ *testing.T, f *fixture) {
			f.disableRetries()
			succeeded := f.sendUntil("success", nil)
			rejected, broken := f.sendUntil("fail", respondBadRequest), f.sendUntil("fail", testkit.RespondWith(500))
			unattempted := f.sendWhileDisabled(1, nil)[0]
			f.expectReplay("bulk-replay", JSON{"status": 0}, succeeded)
			f.expectReplay("bulk-replay", JSON{"status": 4})
			f.expectReplay("bulk-replay", JSON{"statusCodeClass": 0})
			f.expectReplay("bulk-replay", JSON{"statusCodeClass": 500}, broken)
			f.expectReplay("bulk-replay", JSON{"statusCodeClass": 500})
			f.expectReplay("bulk-replay", JSON{"status": 2}, rejected, unattempted)
		},
		"overlapping ones send a success once more": func(t *testing.T, f *fixture) {
			messages := f.app.SendMany(1100, nil)
			f.rows.WaitDrained(f.endpoint)
			f.patchEndpoint(JSON{"paused": true})
			first, second := f.startReplay("bulk-replay", nil), f.startReplay("bulk-replay", nil)
			assert.Equal(t, len(messages), f.WaitTask(first).Int("data.messagesSent"))
			assert.Equal(t, len(messages), f.WaitTask(second).Int("data.messagesSent"))
			assert.Equal(t, len(messages), f.getExactCount("bulk-replay", nil))
			f.patchEndpoint(JSON{"paused": false})
			f.rows.WaitDrained(f.endpoint)
			assert.ElementsMatch(t, messages, f.listReceivedIDs()[len(messages):])
		},
	})
}
