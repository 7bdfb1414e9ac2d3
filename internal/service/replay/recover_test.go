package replay_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/surehook/surehook/internal/test/apptest"
	"github.com/surehook/surehook/internal/test/testkit"
)

func TestRecover(t *testing.T) {
	runCases(t, map[string]func(*testing.T, *fixture){
		"the endpoint gets what it missed, and its neighbour nothing more": func(t *testing.T, f *fixture) {
			other := testkit.NewReceiver(t, nil)
			otherEndpoint := f.app.NewEndpoint(other.URL)
			f.sendUntil("success", nil)
			missed := f.sendWhileDisabled(3, nil)
			f.expectReplay("recover", nil, missed...)
			f.expectReplay("recover", nil)
			f.rows.WaitDrained(otherEndpoint)
			assert.Equal(t, 4, other.Count())
			assert.Contains(t, f.listAuditActions(), "endpoint.recovered")
		},
		"since is inclusive and until exclusive": func(_ *testing.T, f *fixture) {
			missed := f.sendWhileDisabled(4, nil)
			at := func(i int) time.Time { return f.rows.StoredID(missed[i]).Time() }
			f.expectReplay("recover", JSON{"since": at(1), "until": at(3)}, missed[1:3]...)
		},
		"a failure gets a fresh schedule": func(t *testing.T, f *fixture) {
			message := f.sendUntil("sending", respondBadRequest)
			f.receiver.Respond(respondBadRequest)
			for _, status := range []string{"fail", "sending"} {
				f.expectReplay("recover", nil, message)
				assert.Equal(t, status, f.endpoint.Delivery(message).String("statusText"))
			}
		},
		"nothing goes before its deliverAt": func(t *testing.T, f *fixture) {
			later := JSON{"deliverAt": time.Now().Add(2 * time.Hour)}
			f.skip(f.app.Send(later)).Expect(204)
			f.app.Send(later)
			assert.Equal(t, 1, f.WaitTask(f.startReplay("recover", nil)).Int("data.messagesSent"))
			assert.Equal(t, 2, f.rows.Count(`pending WHERE endpoint_id = $1 AND due_at > now() + '119 min'`, f.rows.StoredID(f.endpoint.ID)))
		},
		"a retry comes forward only as far as its Retry-After": func(t *testing.T, f *fixture) {
			f.sendUntil("sending", func(w http.ResponseWriter, _ *http.Request) {
				w.Header().Set("Retry-After", "600")
				w.WriteHeader(http.StatusTooManyRequests)
			})
			f.WaitTask(f.startReplay("recover", nil))
			assert.Equal(t, 1, f.rows.Count(`pending WHERE endpoint_id = $1 AND due_at - now() BETWEEN '9 min' AND '10 min'`, f.rows.StoredID(f.endpoint.ID)))
		},
		"an attempt in flight is counted and not repeated": func(t *testing.T, f *fixture) {
			release := make(chan struct{})
			f.receiver.Respond(testkit.BlockUntil(release))
			f.app.Send()
			f.receiver.Wait(t, 1)
			assert.Equal(t, 1, f.getExactCount("recover", nil))
			assert.Equal(t, 1, f.WaitTask(f.startReplay("recover", nil)).Int("data.messagesSent"))
			close(release)
			f.rows.WaitDrained(f.endpoint)
			assert.Equal(t, 1, f.receiver.Count())
		},
		"erased payloads are left out": func(_ *testing.T, f *fixture) {
			missed := f.sendWhileDisabled(4, nil)
			f.rows.MustExec(`UPDATE applications SET erased_before = $2 WHERE id = $1`, f.rows.StoredID(f.app.ID), f.rows.StoredID(missed[1]))
			f.Delete(f.app.Path + "/msg/" + missed[1] + "/content").Expect(204)
			f.rows.MustExec(`UPDATE messages SET expires_at = now() WHERE id = $1`, f.rows.StoredID(missed[2]))
			f.expectReplay("recover", nil, missed[3])
		},
		"overlapping ones make one delivery each, at the tail and in their first order": func(t *testing.T, f *fixture) {
			f.patchEndpoint(JSON{"ordering": "strict", "paused": true})
			missed := f.sendWhileDisabled(2100, nil)
			ahead := f.app.Send()
			assert.Equal(t, len(missed)+1, f.getExactCount("recover", nil))
			first, second := f.startReplay("recover", nil), f.startReplay("recover", nil)
			assert.Equal(t, len(missed)+1, f.WaitTask(first).Int("data.messagesSent"))
			assert.Equal(t, len(missed)+1, f.WaitTask(second).Int("data.messagesSent"))
			f.rows.ExpectStatsMatch(f.endpoint)
			assert.Zero(t, f.rows.Count(`(
				SELECT seq < lag(seq) OVER (ORDER BY message_id) AS early FROM pending WHERE endpoint_id = $1 AND manual) r WHERE early`,
				f.rows.StoredID(f.endpoint.ID)))

			f.patchEndpoint(JSON{"paused": false})
			f.receiver.Wait(t, 50)
			f.patchEndpoint(JSON{"paused": true})
			assert.Equal(t, append([]string{ahead}, missed[:49]...), f.listReceivedIDs()[:50])
		},
		"a bad request names its cause": func(t *testing.T, f *fixture) {
			for _, route := range []string{"recover", "replay-missing", "bulk-replay"} {
				for _, path := range []string{f.endpoint.Path + "/" + route, f.endpoint.Path + "/" + route + "/count"} {
					f.Post(path, nil).ExpectInvalid("body.since")
					f.Post(path, addSince(JSON{"until": "2019-01-01T00:00:00Z"})).ExpectInvalid("body.until")
				}
			}
			f.startReplay("recover", JSON{"tag": "a"}).ExpectInvalid("body.tag")
			for field, value := range (JSON{"status": 5, "statusCodeClass": 404, "eventTypes": []string{}, "channel": "\x00", "tag": "\x00"}) {
				f.startReplay("bulk-replay", JSON{field: value}).ExpectInvalid("body." + field)
			}
			f.patchEndpoint(JSON{"disabled": true})
			f.app.Send()
			assert.Contains(t, f.startReplay("recover", nil).Expect(409).String("detail"), "disabled")
			assert.Equal(t, 1, f.getExactCount("recover", nil))
		},
	})
}

// blockedRecovery is a recovery of 2,500 failures that has run two steps, and is blocked in the third on a row lock.
type blockedRecovery struct {
	*fixture
	server, worker *apptest.Surehook
	missed         []string
	task           apptest.Response
	lock           apptest.Inspector
}

func startBlockedRecovery(t *testing.T) blockedRecovery {
	t.Parallel()
	s := blockedRecovery{server: startServer(t, apptest.APIOnly)}
	s.fixture = newFixture(t, s.server, JSON{"paused": true})
	s.missed, s.lock = s.sendWhileDisabled(2500, nil), s.server.NewInspector(s.Client)
	s.lock.MustExec(`BEGIN`)
	s.lock.MustExec(`SELECT FROM outcomes WHERE message_id = $1 FOR UPDATE`, s.rows.StoredID(s.missed[2400]))
	s.task = s.startReplay("recover", nil)
	s.worker = s.server.Join(apptest.BothRoles)
	s.rows.WaitCount(1, `pg_stat_activity WHERE datname = current_database() AND wait_event = 'transactionid'`)
	require.Equal(t, 2000, s.Get("/background-task/"+s.task.String("id")).Int("data.messagesSent"))
	return s
}

func TestRecoverySurvivesItsWorker(t *testing.T) {
	s := startBlockedRecovery(t)
	s.worker.Server.Abort()
	s.sendWhileDisabled(1, nil) // accepted after the start, and so no part of it
	s.lock.MustExec(`ROLLBACK`)
	s.server.Join(apptest.BothRoles)
	assert.Equal(t, len(s.missed), s.WaitTask(s.task).Int("data.messagesSent"))

	s.patchEndpoint(JSON{"paused": false})
	s.rows.WaitDrained(s.endpoint)
	assert.ElementsMatch(t, s.missed, s.listReceivedIDs())
}

func TestRecoveryEndsWithItsEndpoint(t *testing.T) {
	for name, end := range map[string]func(blockedRecovery){
		"disabled": func(s blockedRecovery) { s.patchEndpoint(JSON{"disabled": true}) },
		"deleted":  func(s blockedRecovery) { s.Delete(s.endpoint.Path).Expect(204) },
	} {
		t.Run(name, func(t *testing.T) {
			s := startBlockedRecovery(t)
			s.worker.Server.Abort()
			s.lock.MustExec(`ROLLBACK`)
			end(s)
			s.server.Join(apptest.BothRoles)
			s.rows.WaitCount(1, `tasks WHERE status = 'failed'`)
			assert.Equal(t, 2000, s.Get("/background-task/"+s.task.String("id")).Int("data.messagesSent"))
			s.rows.WaitCount(0, `pending`)
			assert.Equal(t, len(s.missed), s.rows.Count(`outcomes`))
		})
	}
}

func TestRecoveryIncludesDeliveriesThatFailAfterItStarts(t *testing.T) {
	t.Parallel()
	s := startServer(t, apptest.APIOnly)
	f := newFixture(t, s, JSON{"paused": true})
	f.sendWhileDisabled(1500, nil)
	waiting := f.app.Send()
	task := f.startReplay("recover", nil)
	f.skip(waiting).Expect(204)
	s.Join(apptest.BothRoles)
	assert.Equal(t, 1501, f.WaitTask(task).Int("data.messagesSent"))
	assert.Equal(t, "pending", f.endpoint.Delivery(waiting).String("statusText"))
	f.rows.ExpectStatsMatch(f.endpoint)
}

func TestExpediteRespectsRetryAfter(t *testing.T) {
	t.Parallel()
	s := startServer(t, apptest.APIOnly)
	f := newFixture(t, s)
	messages := f.app.SendMany(1200, nil)
	f.rows.MustExec(`UPDATE pending SET queue_class = 1, due_at = now() + '5 hours', not_before = CASE WHEN message_id = $1 THEN now() + '1 hour' END`,
		f.rows.StoredID(messages[0]))
	endpoint := f.rows.StoredID(f.endpoint.ID)
	f.rows.MustExec(`
		INSERT INTO tasks (id, tenant_id, app_id, kind, state)
		VALUES (gen_random_uuid(), $1, $2, 'endpoint.expedite', jsonb_build_object('Endpoint', encode($3, 'base64')))`,
		f.TenantID, f.rows.StoredID(f.app.ID), endpoint[:])
	s.Join(apptest.BothRoles)
	f.endpoint.WaitStats("success", len(messages)-1)
	assert.Equal(t, 1, f.rows.Count(`pending WHERE due_at = not_before`))
	assert.NotContains(t, f.listReceivedIDs(), messages[0])
	f.rows.WaitCount(0, `tasks`)
}
