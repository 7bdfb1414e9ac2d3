package worker_test

import (
	"net/http"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/surehook/surehook/internal/app"
	"github.com/surehook/surehook/internal/test/apptest"
	"github.com/surehook/surehook/internal/test/testkit"
)

func waitUntilDisabled(t *testing.T, client *apptest.Client, endpoint apptest.Endpoint, beforePoll func()) (response apptest.Response) {
	t.Helper()
	testkit.WaitUntil(t, "the endpoint to be disabled", func() bool {
		beforePoll()
		response = client.Get(endpoint.Path)
		return response.Get("disabled").Bool()
	})
	return response
}

func TestStatusGoneDisablesEndpointWithoutLoss(t *testing.T) {
	t.Parallel()
	s := apptest.Start(t)
	events := subscribeOperationalEvents(t, s.Client)
	receiver := testkit.NewReceiver(t, testkit.RespondWith(http.StatusGone))
	app := s.NewApp()
	endpoint := app.NewEndpoint(receiver.URL)

	first := app.Send()
	assert.Equal(t, "gone", waitUntilDisabled(t, s.Client, endpoint, func() {}).String("disabledReason"))
	assert.Equal(t, "endpoint_disabled", endpoint.WaitStatus(first, "fail").String("reason"))
	second := app.Send()
	assert.Equal(t, "fail", endpoint.Delivery(second).String("statusText"))
	assert.Equal(t, 1, receiver.Count())
	testkit.WaitUntil(t, "the event", func() bool { return len(events("endpoint.disabled")) == 1 })
	assert.Equal(t, "automatic", events("endpoint.disabled")[0].Get("trigger").String())

	receiver.Respond(nil)
	s.Patch(endpoint.Path, JSON{"disabled": false}).Expect(200)
	s.WaitTask(s.Post(endpoint.Path+"/recover", JSON{"since": time.Now().Add(-time.Hour)}))
	assert.ElementsMatch(t, []string{first, second}, getMessageIDs(receiver.Wait(t, 3)[1:]))
}

func TestBriefFailureDoesNotDisable(t *testing.T) {
	t.Parallel()
	s := apptest.Start(t)
	receiver := testkit.NewReceiver(t, testkit.RespondWith(500))
	app := s.NewApp()
	endpoint := app.NewEndpoint(receiver.URL)

	app.SendMany(50, nil)
	endpoint.WaitStats("fail", 50)
	assert.Equal(t, 200, receiver.Count())
	testkit.WaitUntil(t, "the failure to show", func() bool { return s.Get(endpoint.Path).Get("failingSince").Exists() })

	receiver.Respond(nil)
	endpoint.WaitStatus(app.Send(), "success")
	testkit.WaitUntil(t, "the failure to be over", func() bool { return !s.Get(endpoint.Path).Get("failingSince").Exists() })
	assert.False(t, s.Get(endpoint.Path).Get("disabled").Bool())
}

func TestLongFailureWarnsAndDisablesOnceEach(t *testing.T) {
	t.Parallel()
	smtpServer := testkit.NewSMTPServer(t)
	s := apptest.Start(t, func(o *app.Options) {
		o.Settings.WarnAfter, o.Settings.DisableAfter = 700*time.Millisecond, 6*time.Second
		o.Settings.SMTPURL, o.Settings.SMTPFrom = smtpServer.URL, "Surehook <hooks@example.com>"
	})
	events := subscribeOperationalEvents(t, s.Client)
	app := s.NewApp(JSON{"contactEmails": []string{"owner@example.com", "nobody@example.com"}})
	endpoint := app.NewEndpoint(testkit.NewReceiver(t, testkit.RespondWith(404)).URL, JSON{"contactEmails": []string{"owner@example.com"}})

	response := waitUntilDisabled(t, s.Client, endpoint, func() { app.Send() })
	assert.Equal(t, "failing", response.String("disabledReason"))
	assert.GreaterOrEqual(t, response.Get("disabledAt").Time().Sub(response.Get("failingSince").Time()), 5900*time.Millisecond)

	db := s.DB()
	testkit.WaitUntil(t, "all emails and events to be sent", func() (done bool) {
		require.NoError(t, db.QueryRow(t.Context(), `SELECT NOT EXISTS (SELECT FROM tasks UNION ALL SELECT FROM pending)`).Scan(&done))
		return done
	})
	assert.ElementsMatch(t, []string{
		"A webhook from Test could not be delivered", "Webhooks from Test are failing", "Webhooks from Test have been disabled",
	}, smtpServer.Subjects("owner@example.com"))
	assert.Len(t, events("endpoint.failing"), 1)
	assert.Len(t, events("endpoint.disabled"), 1)
}

func TestOperationalEndpointsEmitNoEvents(t *testing.T) {
	t.Parallel()
	s := apptest.Start(t)
	receiver := testkit.NewReceiver(t, testkit.RespondWith(500))
	s.Post("/operational-webhook/endpoint", JSON{"url": receiver.URL}).Expect(201)
	s.NewApp().NewEndpoint(receiver.URL)

	receiver.Wait(t, 4)
	db := s.DB()
	var messages, pending int
	testkit.WaitUntil(t, "the event's retries to be exhausted", func() bool {
		require.NoError(t, db.QueryRow(t.Context(), `SELECT (SELECT count(*) FROM messages), (SELECT count(*) FROM pending)`).Scan(&messages, &pending))
		return pending == 0
	})
	assert.Equal(t, 1, messages)
}

func waitUntilDown(t *testing.T, s *apptest.Surehook, beforePoll func()) {
	t.Helper()
	db := s.DB()
	testkit.WaitUntil(t, "the endpoint to be marked as down", func() (down bool) {
		beforePoll()
		require.NoError(t, db.QueryRow(t.Context(), `SELECT EXISTS (SELECT FROM endpoints WHERE down)`).Scan(&down))
		return down
	})
}

func withDownAfter(duration time.Duration) apptest.Option {
	return func(o *app.Options) { o.Settings.DownAfter = duration }
}

func TestADownEndpointIsProbedAndThenDrained(t *testing.T) {
	t.Parallel()
	s := apptest.Start(t, apptest.RetrySchedule(time.Hour), withDownAfter(100*time.Millisecond))
	var sendsRetryAfter atomic.Bool
	sendsRetryAfter.Store(true)
	receiver := testkit.NewReceiver(t, func(w http.ResponseWriter, _ *http.Request) {
		if sendsRetryAfter.Swap(false) {
			w.Header().Set("Retry-After", "3600")
		}
		w.WriteHeader(http.StatusServiceUnavailable)
	})
	app := s.NewApp()
	endpoint := app.NewEndpoint(receiver.URL)
	delayed := app.Send()
	endpoint.WaitStatus(delayed, "sending")

	sent := 0
	waitUntilDown(t, s, func() { sent += len(app.SendMany(10, nil)) })
	sent += len(app.SendMany(200, nil))
	before := receiver.Count()
	probes := getMessageIDs(receiver.Wait(t, before+6)[before+1:])
	assert.Len(t, slices.Compact(slices.Sorted(slices.Values(probes))), len(probes), "each probe takes another message")
	stats := s.Get(endpoint.Path + "/stats")
	assert.GreaterOrEqual(t, stats.Int("pending"), 200, "neither waiting nor probing uses up attempts")
	assert.Zero(t, stats.Int("fail"))

	receiver.Respond(nil)
	assert.Equal(t, 1, endpoint.WaitStats("success", sent).Int("sending"))
	assert.Equal(t, "sending", endpoint.Delivery(delayed).String("statusText"), "Retry-After still holds")
}

func TestEditOrTestMessageTriggersProbe(t *testing.T) {
	t.Parallel()
	s := apptest.Start(t, apptest.RetrySchedule(time.Hour), withDownAfter(100*time.Millisecond))
	for _, triggerProbe := range []func(apptest.Endpoint){
		func(e apptest.Endpoint) { s.Patch(e.Path, JSON{"description": "fixed"}).Expect(200) },
		func(e apptest.Endpoint) {
			s.Post(e.Path+"/send-example", JSON{"eventType": "surehook.ping"}).Expect(202)
		},
	} {
		receiver := testkit.NewReceiver(t, testkit.RespondWith(500))
		app := s.NewApp()
		endpoint := app.NewEndpoint(receiver.URL)
		waitUntilDown(t, s, func() { app.SendMany(10, nil) })

		// After this response to a probe, the next is due in an hour.
		probed := make(chan struct{})
		receiver.Respond(func(w http.ResponseWriter, _ *http.Request) {
			receiver.Respond(nil)
			w.Header().Set("Retry-After", "3600")
			w.WriteHeader(http.StatusServiceUnavailable)
			close(probed)
		})
		<-probed
		testkit.WaitUntil(t, "the probe to be recorded", func() bool {
			return s.Get(app.Path+"/attempt/endpoint/"+endpoint.ID+"?limit=1").Int("data.0.responseStatusCode") == 503
		})
		triggerProbe(endpoint)
		testkit.WaitUntil(t, "all messages without a Retry-After to be delivered", func() bool {
			stats := s.Get(endpoint.Path + "/stats")
			require.Zero(t, stats.Int("fail"))
			return stats.Int("pending")+stats.Int("sending") == 1
		})
	}
}

func TestTheRetryWindowEndsWhileDownButNotWhilePaused(t *testing.T) {
	t.Parallel()
	s := apptest.Start(t, apptest.RetrySchedule(time.Hour), withDownAfter(100*time.Millisecond))
	app := s.NewApp()
	receiver := testkit.NewReceiver(t, testkit.RespondWith(500))
	endpoint := app.NewEndpoint(receiver.URL)
	sent := 0
	waitUntilDown(t, s, func() { sent += len(app.SendMany(10, nil)) })
	backdateRows := func(sql string) {
		_, err := s.DB().Exec(t.Context(), sql)
		require.NoError(t, err)
	}

	s.Patch(endpoint.Path, JSON{"paused": true}).Expect(200)
	backdateRows(`UPDATE endpoints SET paused_at = paused_at - interval '2 hours'; UPDATE pending SET started_at = started_at - interval '2 hours'`)
	s.Patch(endpoint.Path, JSON{"paused": false}).Expect(200)
	receiver.Wait(t, receiver.Count()+3)
	assert.Zero(t, s.Get(endpoint.Path+"/stats").Int("fail"))

	backdateRows(`UPDATE pending SET started_at = started_at - interval '2 hours'`)
	endpoint.WaitStats("fail", sent)
}

func TestPoisonMessagesDoNotBlockOthers(t *testing.T) {
	t.Parallel()
	s := apptest.Start(t, apptest.RetrySchedule(slices.Repeat([]time.Duration{30 * time.Millisecond}, 20)...), withDownAfter(time.Millisecond))
	receiver := testkit.NewReceiver(t, func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Surehook-Event-Type") == "poison" {
			w.WriteHeader(http.StatusInternalServerError)
		}
	})
	app := s.NewApp()
	endpoint := app.NewEndpoint(receiver.URL)
	app.SendMany(5, func(int) JSON { return JSON{"eventType": "poison"} })
	receiver.Wait(t, 50)

	app.SendMany(50, nil)
	endpoint.WaitStats("success", 50)
	endpoint.WaitStats("fail", 5)
	assert.Equal(t, 50+5*21, receiver.Count(), "five messages are no outage, so each had all its attempts")
}
