package worker_test

import (
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/surehook/surehook/internal/app"
	"github.com/surehook/surehook/internal/test/apptest"
	"github.com/surehook/surehook/internal/test/testkit"
)

func TestPausedMessagesWait(t *testing.T) {
	t.Parallel()
	s := apptest.Start(t)
	paused, unpaused := testkit.NewReceiver(t, nil), testkit.NewReceiver(t, nil)
	app := s.NewApp()
	endpoint := app.NewEndpoint(paused.URL, JSON{"paused": true})
	app.NewEndpoint(unpaused.URL)

	sent := app.SendMany(20, nil)
	unpaused.Wait(t, 20)
	assert.Zero(t, paused.Count())
	assert.Equal(t, 20, s.Get(endpoint.Path+"/stats").Int("pending"))
	s.Patch(endpoint.Path, JSON{"paused": false}).Expect(200)
	assert.ElementsMatch(t, sent, getMessageIDs(paused.Wait(t, 20)))

	until := time.Now().Add(1500 * time.Millisecond)
	s.Patch(endpoint.Path, JSON{"paused": true, "pausedUntil": until}).Expect(200)
	app.Send()
	assert.False(t, paused.Wait(t, 21)[20].Time.Before(until))
}

func TestStrictOrderSurvivesFailures(t *testing.T) {
	t.Parallel()
	s := apptest.Start(t)
	receiver := testkit.NewReceiver(t, failEachOnce(500))
	app := s.NewApp()
	endpoint := app.NewEndpoint(receiver.URL, JSON{"ordering": "strict"})

	var expected []string
	for _, message := range append(app.SendMany(25, nil), app.Send(), app.Send()) {
		expected = append(expected, message, message)
	}
	endpoint.WaitStats("success", 27)
	assert.Equal(t, expected, getMessageIDs(receiver.Requests()))
	assert.Equal(t, 1, receiver.PeakConcurrency())
}

func TestBlockedKeyDoesNotBlockOtherKeys(t *testing.T) {
	t.Parallel()
	s := apptest.Start(t, apptest.RetrySchedule(time.Hour))
	receiver := testkit.NewReceiver(t, func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Surehook-Event-Type") == "poison" {
			w.WriteHeader(http.StatusBadRequest)
		}
	})
	app := s.NewApp()
	endpoint := app.NewEndpoint(receiver.URL, JSON{"ordering": "key"})
	block := func(key string) (head string, successors []string) {
		head = app.Send(JSON{"eventType": "poison", "orderingKey": key})
		successors = app.SendMany(100, func(int) JSON { return JSON{"orderingKey": key} })
		endpoint.WaitStatus(head, "sending")
		return head, successors
	}

	head, successors := block("a")
	app.Send(JSON{"orderingKey": "b"})
	app.Send()
	assert.Equal(t, 100, endpoint.WaitStats("success", 2).Int("pending"))
	blocked := s.Get(endpoint.Path + "/blocked").Expect(200)
	assert.Equal(t, []string{head}, blocked.Strings("data.#.msgId"))
	assert.Equal(t, 100, blocked.Int("data.0.waiting"))

	s.Post(app.Path+"/msg/"+head+"/endpoint/"+endpoint.ID+"/skip", nil).Expect(204)
	assert.Equal(t, successors, getMessageIDs(receiver.Wait(t, 103)[3:]))

	_, successors = block("c")
	s.Patch(endpoint.Path, JSON{"ordering": "none"}).Expect(200)
	assert.ElementsMatch(t, successors, getMessageIDs(receiver.Wait(t, 204)[104:]))
}

func TestReplaysAreAppendedInOriginalOrder(t *testing.T) {
	t.Parallel()
	s := apptest.Start(t)
	receiver := testkit.NewReceiver(t, nil)
	app := s.NewApp()
	endpoint := app.NewEndpoint(receiver.URL, JSON{"ordering": "strict", "disabled": true})

	missed := app.SendMany(30, nil)
	s.Patch(endpoint.Path, JSON{"disabled": false, "paused": true}).Expect(200)
	waiting := app.SendMany(5, nil)
	s.WaitTask(s.Post(endpoint.Path+"/recover", JSON{"since": time.Now().Add(-time.Hour)}))
	later := app.SendMany(5, nil)
	s.Patch(endpoint.Path, JSON{"paused": false}).Expect(200)
	assert.Equal(t, slices.Concat(waiting, missed, later), getMessageIDs(receiver.Wait(t, 40)))
}

func TestConcurrencyGrowsAndFallsWithTheReceiver(t *testing.T) {
	t.Parallel()
	s := apptest.Start(t, apptest.RetrySchedule(time.Hour))
	respondSlowly := func(status int) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) {
			time.Sleep(100 * time.Millisecond)
			w.WriteHeader(status)
		}
	}
	receiver := testkit.NewReceiver(t, respondSlowly(200))
	app := s.NewApp()
	endpoint := app.NewEndpoint(receiver.URL, JSON{"maxConcurrency": 12})
	app.SendMany(150, nil)
	endpoint.WaitStats("success", 150)
	require.Equal(t, 12, receiver.PeakConcurrency())

	receiver.Respond(respondSlowly(429))
	app.SendMany(35, nil)
	last := receiver.Wait(t, 185)[182:]
	assert.GreaterOrEqual(t, last[1].Time.Sub(last[0].Time), 100*time.Millisecond, "one at a time")
	assert.GreaterOrEqual(t, last[2].Time.Sub(last[1].Time), 100*time.Millisecond, "one at a time")
}

func TestStoppedWorkerDrainsAndReleasesEndpoints(t *testing.T) {
	t.Parallel()
	first := apptest.Start(t)
	release := make(chan struct{})
	receiver := testkit.NewReceiver(t, testkit.BlockUntil(release))
	app := first.NewApp()
	endpoint := app.NewEndpoint(receiver.URL)
	sent := app.SendMany(200, nil)
	receiver.Wait(t, 4)
	second := first.Join()

	stopped := make(chan struct{})
	go func() { defer close(stopped); first.Server.Stop() }()
	testkit.WaitUntil(t, "the node to stop listening", func() bool { _, err := first.Try("GET", "/health", nil); return err != nil })
	close(release)
	<-stopped

	testkit.WaitUntil(t, "all to succeed", func() bool { return second.Get(endpoint.Path+"/stats").Int("success") == 200 })
	assert.ElementsMatch(t, sent, getMessageIDs(receiver.Requests()))
}

func TestEndpointsAreRebalancedToNewWorker(t *testing.T) {
	t.Parallel()
	s := apptest.Start(t)
	receiver := testkit.NewReceiver(t, nil)
	app := s.NewApp()
	for range 40 {
		app.NewEndpoint(receiver.URL)
	}
	app.Send()
	receiver.Wait(t, 40)

	s.Join()
	db, sent := s.DB(), 1
	testkit.WaitUntil(t, "both workers to hold endpoint leases", func() (isRebalanced bool) {
		app.Send()
		sent++
		receiver.Wait(t, 40*sent)
		require.NoError(t, db.QueryRow(t.Context(), `SELECT count(DISTINCT worker_id) = 2 FROM endpoint_leases`).Scan(&isRebalanced))
		return isRebalanced
	})
	testkit.WaitUntil(t, "all to be recorded", func() (done bool) {
		require.NoError(t, db.QueryRow(t.Context(), `SELECT NOT EXISTS (SELECT FROM pending)`).Scan(&done))
		return done
	})
	assert.Equal(t, 40*sent, receiver.Count())
}

func TestLostNotificationsAreRecovered(t *testing.T) {
	t.Parallel()
	s := apptest.Start(t, apptest.APIOnly)
	receiver := testkit.NewReceiver(t, nil)
	application := s.NewApp()
	application.NewEndpoint(receiver.URL)
	sent := application.SendMany(10, nil)

	// The worker has another Redis, so it receives no notification.
	s.Join(apptest.BothRoles, func(o *app.Options) { o.Redis.RedisURL = "" })
	assert.ElementsMatch(t, sent, getMessageIDs(receiver.Wait(t, 10)))
	assert.Equal(t, application.Send(), receiver.Wait(t, 11)[10].ID())
}
