package replay_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/surehook/surehook/internal/test/testkit"
)

func TestResend(t *testing.T) {
	runCases(t, map[string]func(*testing.T, *fixture){
		"is deduplicated while one is in flight": func(t *testing.T, f *fixture) {
			message := f.sendUntil("success", nil, JSON{"eventId": "order-1"})
			release := make(chan struct{})
			f.receiver.Respond(testkit.BlockUntil(release))
			f.resend(message).Expect(202)
			f.receiver.Wait(t, 2)
			f.resend("order-1").Expect(202)
			close(release)
			f.rows.WaitDrained(f.endpoint)
			assert.Equal(t, []string{message, message}, f.listReceivedIDs())
			f.resend(message).Expect(202)
			f.rows.WaitDrained(f.endpoint)
			assert.Equal(t, []string{message, message, message}, f.listReceivedIDs())
			assert.ElementsMatch(t, []string{"0", "1", "1"}, f.Get(f.app.Path+"/attempt/msg/"+message).Strings("data.#.triggerType"))
			assert.Contains(t, f.listAuditActions(), "message.resent")
		},
		"after giving up, a failure is not retried and a success counts": func(t *testing.T, f *fixture) {
			message := f.sendWhileDisabled(1, nil)[0]
			f.receiver.Respond(respondBadRequest)
			f.resend(message).Expect(202)
			f.rows.WaitDrained(f.endpoint)
			assert.Equal(t, "fail", f.endpoint.Delivery(message).String("statusText"))

			f.receiver.Respond(nil)
			f.resend(message).Expect(202)
			f.endpoint.WaitStatus(message, "success")
			f.rows.WaitDrained(f.endpoint)
			assert.Equal(t, 2, f.receiver.Count())
		},
		"a success drops the waiting retry and unblocks its queue": func(t *testing.T, f *fixture) {
			f.patchEndpoint(JSON{"ordering": "strict"})
			first := f.sendUntil("sending", respondBadRequest)
			second := f.app.Send()
			f.resend(first).Expect(202)
			f.endpoint.WaitStatus(first, "success")
			f.rows.WaitDrained(f.endpoint)
			assert.Equal(t, []string{first, first, second}, f.listReceivedIDs())
		},
		"reaches a paused or disabled endpoint": func(t *testing.T, f *fixture) {
			for _, state := range []string{"paused", "disabled"} {
				f.patchEndpoint(JSON{state: true})
				message := f.app.Send()
				f.resend(message).Expect(202)
				f.endpoint.WaitStatus(message, "success")
			}
			f.rows.WaitDrained(f.endpoint)
			assert.Equal(t, 2, f.receiver.Count())
		},
		"makes a delivery where there was none": func(t *testing.T, f *fixture) {
			f.patchEndpoint(JSON{"channels": []string{"eu"}})
			f.sendUntil("success", nil, JSON{"channels": []string{"eu"}})
			message := f.app.Send()
			f.receiver.Respond(respondBadRequest)
			f.resend(message).Expect(202)
			f.endpoint.WaitStatus(message, "fail")
			f.rows.WaitDrained(f.endpoint)
			assert.Equal(t, 2, f.receiver.Count())
		},
		"rejects an erased or unknown message": func(t *testing.T, f *fixture) {
			erased, expired := f.sendUntil("success", nil), f.sendUntil("success", nil)
			f.Delete(f.app.Path + "/msg/" + erased + "/content").Expect(204)
			f.rows.MustExec(`UPDATE messages SET expires_at = now() WHERE id = $1`, f.rows.StoredID(expired))
			for _, message := range []string{erased, expired} {
				assert.Contains(t, f.resend(message).Expect(400).String("detail"), "erased")
			}
			f.resend("no-such-event").Expect(404)
			f.resend(f.NewApp().Send()).Expect(404)
		},
	})
}

func TestSkip(t *testing.T) {
	runCases(t, map[string]func(*testing.T, *fixture){
		"unblocks the queue, and a recovery sends the message again": func(t *testing.T, f *fixture) {
			f.patchEndpoint(JSON{"ordering": "strict"})
			first := f.sendUntil("sending", respondBadRequest)
			second := f.app.Send()
			f.skip(first).Expect(204)
			f.rows.WaitDrained(f.endpoint)
			assert.Equal(t, []string{first, second}, f.listReceivedIDs())
			assert.Equal(t, []string{"skipped"}, f.Get("/dead-letter").Expect(200).Strings("data.#.reason"))
			assert.Contains(t, f.listAuditActions(), "message.skipped")

			f.skip(first).Expect(409)
			f.skip(second).Expect(409)
			f.expectReplay("recover", nil, first)
		},
		"drops a replay that blocks the queue, and the delivery stays a success": func(t *testing.T, f *fixture) {
			f.patchEndpoint(JSON{"ordering": "strict"})
			first := f.sendUntil("success", nil)
			f.receiver.Respond(respondBadRequest)
			f.expectReplay("bulk-replay", nil, first)
			f.receiver.Respond(nil)
			second := f.app.Send()
			f.skip(first).Expect(204)
			f.rows.WaitDrained(f.endpoint)
			assert.Equal(t, []string{first, first, second}, f.listReceivedIDs())
			assert.Equal(t, "success", f.endpoint.Delivery(first).String("statusText"))
		},
	})
}
