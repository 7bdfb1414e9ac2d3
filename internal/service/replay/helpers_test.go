package replay_test

import (
	"maps"
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/surehook/surehook/internal/service/replay"
	"github.com/surehook/surehook/internal/test/apptest"
	"github.com/surehook/surehook/internal/test/testkit"
)

type JSON = apptest.JSON

func TestMain(m *testing.M) { testkit.Main(m) }

// fixture is a separate tenant on a shared server, with one endpoint. A failed attempt is retried after an hour.
type fixture struct {
	*apptest.Client
	t        *testing.T
	rows     apptest.Inspector
	app      apptest.App
	endpoint apptest.Endpoint
	receiver *testkit.Receiver
}

func startServer(t *testing.T, options ...apptest.Option) *apptest.Surehook {
	return apptest.Start(t, append(options, apptest.RetrySchedule(time.Hour))...)
}

func newFixture(t *testing.T, s *apptest.Surehook, endpointFields ...JSON) *fixture {
	f := &fixture{Client: s.NewTenant("Replays").For(t), t: t, receiver: testkit.NewReceiver(t, nil)}
	f.rows, f.app = s.NewInspector(f.Client), f.NewApp()
	f.endpoint = f.app.NewEndpoint(f.receiver.URL, endpointFields...)
	return f
}

// runCases runs each function as a parallel subtest with its own fixture, all on one server.
func runCases(t *testing.T, tests map[string]func(*testing.T, *fixture)) {
	t.Parallel()
	s := startServer(t)
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, newFixture(t, s))
		})
	}
}

// respondBadRequest causes a failure that does not affect the endpoint's health.
var respondBadRequest = testkit.RespondWith(http.StatusBadRequest)

func (f *fixture) patchEndpoint(fields JSON) { f.Patch(f.endpoint.Path, fields).Expect(200) }

func (f *fixture) disableRetries() { f.Patch("/settings", JSON{"retrySchedule": []int{}}).Expect(200) }

func (f *fixture) createEventTypes(eventTypes ...string) {
	for _, name := range eventTypes {
		f.Post("/event-type", JSON{"name": name, "description": name}).Expect(201)
	}
}

// sendWhileDisabled sends messages while the endpoint is disabled, which makes failed deliveries of them.
func (f *fixture) sendWhileDisabled(n int, fields func(int) JSON) []string {
	f.patchEndpoint(JSON{"disabled": true})
	messages := f.app.SendMany(n, fields)
	f.patchEndpoint(JSON{"disabled": false})
	return messages
}

// sendUntil sends a message to handler, and waits until its delivery has status.
func (f *fixture) sendUntil(status string, handler http.HandlerFunc, fields ...JSON) string {
	f.receiver.Respond(handler)
	message := f.app.Send(fields...)
	f.endpoint.WaitStatus(message, status)
	f.receiver.Respond(nil)
	return message
}

func (f *fixture) getDeliveryPath(message string) string {
	return f.app.Path + "/msg/" + message + "/endpoint/" + f.endpoint.ID
}

func (f *fixture) resend(message string) apptest.Response {
	return f.Post(f.getDeliveryPath(message)+"/resend", nil)
}
func (f *fixture) skip(message string) apptest.Response {
	return f.Post(f.getDeliveryPath(message)+"/skip", nil)
}

func addSince(fields JSON) JSON {
	body := JSON{"since": "2020-01-01T00:00:00Z"}
	maps.Copy(body, fields)
	return body
}

func (f *fixture) requestCount(route string, fields JSON) replay.Count {
	response := f.Post(f.endpoint.Path+"/"+route+"/count", addSince(fields)).Expect(200)
	return replay.Count{Messages: response.Get("count").Int(), AtLeast: response.Get("atLeast").Bool()}
}

// getExactCount fails the test if the count is only a lower bound.
func (f *fixture) getExactCount(route string, fields JSON) int {
	f.t.Helper()
	count := f.requestCount(route, fields)
	require.False(f.t, count.AtLeast, "the count stopped at %d", count.Messages)
	return int(count.Messages)
}

func (f *fixture) startReplay(route string, fields JSON) apptest.Response {
	return f.With("Idempotency-Key", time.Now().String()).Post(f.endpoint.Path+"/"+route, addSince(fields))
}

// expectReplay checks that a replay is counted as these messages, and then sends exactly them.
func (f *fixture) expectReplay(route string, fields JSON, messages ...string) {
	f.t.Helper()
	require.Equal(f.t, len(messages), f.getExactCount(route, fields), "the count")
	f.expectSent(route, fields, messages...)
}

func (f *fixture) expectSent(route string, fields JSON, messages ...string) {
	f.t.Helper()
	before := f.receiver.Count()
	require.Equal(f.t, len(messages), f.WaitTask(f.startReplay(route, fields)).Int("data.messagesSent"), "the task's count")
	f.rows.WaitCount(0, `pending WHERE endpoint_id = $1 AND due_at <= now()`, f.rows.StoredID(f.endpoint.ID))
	require.ElementsMatch(f.t, messages, f.listReceivedIDs()[before:])
	f.rows.ExpectStatsMatch(f.endpoint)
}

// listReceivedIDs lists the webhook-id of every request so far.
func (f *fixture) listReceivedIDs() []string {
	ids := []string{}
	for _, request := range f.receiver.Requests() {
		ids = append(ids, request.ID())
	}
	return ids
}

func (f *fixture) listAuditActions() []string {
	return f.Get("/audit-log").Expect(200).Strings("data.#.action")
}
