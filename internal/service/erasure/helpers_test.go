package erasure_test

import (
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/surehook/surehook/internal/app"
	"github.com/surehook/surehook/internal/model/id"
	"github.com/surehook/surehook/internal/service/jobs"
	"github.com/surehook/surehook/internal/test/apptest"
	"github.com/surehook/surehook/internal/test/testkit"
)

type JSON = apptest.JSON

const day = 24 * time.Hour

func TestMain(m *testing.M) { testkit.Main(m) }

// fixture is a tenant with one endpoint. A failed attempt is retried after an hour.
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

func withRetention(days int) apptest.Option {
	return func(o *app.Options) { o.Settings.RetentionDays = days }
}

func newFixture(t *testing.T, s *apptest.Surehook) *fixture {
	f := &fixture{Client: s.NewTenant("Erasures").For(t), t: t, receiver: testkit.NewReceiver(t, respondPrivate(200))}
	f.rows, f.app = s.NewInspector(f.Client), f.NewApp()
	f.endpoint = f.app.NewEndpoint(f.receiver.URL)
	return f
}

func respondPrivate(status int) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(status)
		_, _ = w.Write([]byte("private"))
	}
}

// sendBlocked sends a message whose attempt stays in flight until release is called, and then fails.
func (f *fixture) sendBlocked() (message string, release func()) {
	released, before := make(chan struct{}), f.receiver.Count()
	f.receiver.Respond(func(response http.ResponseWriter, request *http.Request) {
		testkit.BlockUntil(released)(response, request)
		respondPrivate(400)(response, request)
	})
	message = f.app.Send()
	f.receiver.Wait(f.t, before+1)
	f.receiver.Respond(respondPrivate(200))
	return message, func() { close(released) }
}

func (f *fixture) sendDelivered(fields ...JSON) string {
	message := f.app.Send(fields...)
	f.endpoint.WaitStatus(message, "success")
	return message
}

// sendRetrying sends a message that fails once and waits for its retry.
func (f *fixture) sendRetrying(fields ...JSON) string {
	f.receiver.Respond(respondPrivate(400))
	message := f.app.Send(fields...)
	f.endpoint.WaitStatus(message, "sending")
	f.receiver.Respond(respondPrivate(200))
	return message
}

func (f *fixture) getMessagePath(message string) string { return f.app.Path + "/msg/" + message }

func (f *fixture) getPayload(message string) string {
	return f.Get(f.getMessagePath(message)).Expect(200).Get("payload").Raw
}

func (f *fixture) listAttempts(message string) apptest.Response {
	return f.Get(f.app.Path + "/attempt/msg/" + message).Expect(200)
}

func (f *fixture) runRecovery() apptest.Response {
	return f.WaitTask(f.Post(f.endpoint.Path+"/recover", JSON{"since": "2020-01-01T00:00:00Z"}))
}

// backdateMessage changes the id of a message, and of the rows that refer to it, to one that is older by the given
// duration.
func (f *fixture) backdateMessage(message string, by time.Duration) string {
	old := id.At(time.Now().Add(-by))
	f.rows.MustExec(`UPDATE messages SET id = $2 WHERE id = $1`, f.rows.StoredID(message), old)
	for _, table := range []string{"pending", "outcomes", "attempts", "event_ids"} {
		f.rows.MustExec(`UPDATE `+table+` SET message_id = $2 WHERE message_id = $1`, f.rows.StoredID(message), old)
	}
	return id.Message.Format(old)
}

// seedMessages stores n delivered messages of the given age, each with an eventId and an attempt.
func (f *fixture) seedMessages(n int, age time.Duration) {
	messages, at := make([]id.ID, n), time.Now().Add(-age)
	for i := range messages {
		messages[i] = id.At(at.Add(time.Duration(i) * time.Microsecond))
	}
	f.rows.MustExec(`
		WITH m AS (SELECT unnest($1::uuid[]) AS id),
		sent AS (INSERT INTO messages (app_id, id, test, event_type, event_id, payload) SELECT $2, id, false, 'old', id, '{}' FROM m),
		named AS (INSERT INTO event_ids SELECT $2, id, id FROM m),
		ended AS (INSERT INTO outcomes (endpoint_id, message_id, tenant_id, app_id, status, reason) SELECT $3, id, $4, $2, 0, '' FROM m)
		INSERT INTO attempts SELECT id, id, $3, 1, 200, 2, false, 'http://old.test', '', '', 'private' FROM m`,
		messages, f.rows.StoredID(f.app.ID), f.rows.StoredID(f.endpoint.ID), f.TenantID)
}

// countHistoryRows counts the rows of messages, outcomes and attempts.
func (f *fixture) countHistoryRows() [3]int {
	app, endpoints := f.rows.StoredID(f.app.ID), `endpoint_id IN (SELECT id FROM endpoints WHERE app_id = $1)`
	return [3]int{f.rows.Count(`messages WHERE app_id = $1`, app), f.rows.Count(`outcomes WHERE `+endpoints, app), f.rows.Count(`attempts WHERE `+endpoints, app)}
}

func findPeriodicJob(t *testing.T, s *apptest.Surehook, name string) jobs.PeriodicJob {
	periodicJobs := s.Server.Services.Erasure.PeriodicJobs()
	found := slices.IndexFunc(periodicJobs, func(c jobs.PeriodicJob) bool { return c.Name == name })
	require.NotEqual(t, -1, found, "no periodic job is named %q", name)
	return periodicJobs[found]
}
