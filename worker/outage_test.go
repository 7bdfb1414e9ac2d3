package worker_test

import (
	"net/http"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/surehook/surehook/internal/app"
	"github.com/surehook/surehook/internal/test/apptest"
	"github.com/surehook/surehook/internal/test/testkit"
)

// outageFixture is an endpoint that is down, with retries that wait an hour.
type outageFixture struct {
	*apptest.Surehook
	app      apptest.App
	endpoint apptest.Endpoint
	receiver *testkit.Receiver
	sent     int
}

func startOutage(t *testing.T, fields JSON) *outageFixture {
	o := &outageFixture{
		Surehook: apptest.Start(t, apptest.RetrySchedule(time.Hour), withDownAfter(100*time.Millisecond)),
		receiver: testkit.NewReceiver(t, testkit.RespondWith(http.StatusInternalServerError)),
	}
	o.app = o.NewApp()
	o.endpoint = o.app.NewEndpoint(o.receiver.URL, fields)
	waitUntilDown(t, o.Surehook, func() {
		o.app.Send(JSON{"orderingKey": strconv.Itoa(o.sent)})
		o.sent++
		time.Sleep(time.Millisecond)
	})
	return o
}

// pause stops the probes, so that rows can be updated directly.
func (o *outageFixture) pause(t *testing.T) apptest.Inspector {
	rows := o.NewInspector(o.Client)
	o.Patch(o.endpoint.Path, JSON{"paused": true}).Expect(200)
	stablePollCount := 0
	testkit.WaitUntil(t, "the last attempt to be recorded", func() bool {
		stablePollCount++
		if rows.Count(`attempts`) != o.receiver.Count() {
			stablePollCount = 0
		}
		return stablePollCount > 20
	})
	return rows
}

func TestCorrectedURLMakesRetriesDue(t *testing.T) {
	t.Parallel()
	o := startOutage(t, JSON{})
	o.Patch(o.endpoint.Path, JSON{"url": testkit.NewReceiver(t, nil).URL}).Expect(200)
	o.endpoint.WaitStats("success", o.sent)
}

func TestAProbeThatSucceedsDuringARecoveryIsNotSentAgain(t *testing.T) {
	t.Parallel()
	o := startOutage(t, JSON{})
	o.pause(t).MustExec(`UPDATE pending SET due_at = now() + interval '1 hour'`)

	release := make(chan struct{})
	o.receiver.Respond(testkit.BlockUntil(release))
	o.Patch(o.endpoint.Path, JSON{"paused": false}).Expect(200)
	testkit.WaitUntil(t, "a probe", func() bool { return o.receiver.Active() == 1 })
	failures := o.receiver.Count() - 1
	o.WaitTask(o.Post(o.endpoint.Path+"/recover", JSON{"since": time.Now().Add(-time.Hour)}))
	close(release)

	o.endpoint.WaitStats("success", o.sent)
	assert.Equal(t, o.sent, o.receiver.Count()-failures)
}

func TestErasedMessagesDoNotUseUpProbes(t *testing.T) {
	t.Parallel()
	o := startOutage(t, JSON{})
	o.sent += len(o.app.SendMany(1000, nil)) // at one message for each probe, the test would time out
	o.WaitTask(o.Post(o.app.Path+"/msg/expunge-all-contents", nil))
	o.endpoint.WaitStats("canceled", o.sent)
}

func TestProbesKeepOrderAndSkipIneligibleRows(t *testing.T) {
	t.Parallel()
	o := startOutage(t, JSON{"ordering": "key"})
	later := time.Now().Add(time.Hour)
	o.app.SendMany(450, func(int) JSON { return JSON{"deliverAt": later} })
	successors := o.app.SendMany(450, func(int) JSON { return JSON{"orderingKey": "0"} })
	o.pause(t).MustExec(`UPDATE pending SET not_before = $1 WHERE order_key <> '0'`, later)
	o.Patch(o.endpoint.Path, JSON{"paused": false}).Expect(200)

	first := slices.Min(getMessageIDs(o.receiver.Requests()))
	probed := o.receiver.Wait(t, o.receiver.Count()+4)
	require.Equal(t, []string{first, first}, getMessageIDs(probed[len(probed)-2:]), "the only eligible message")

	o.receiver.Respond(nil)
	testkit.WaitUntil(t, "all messages of the key to be delivered", func() bool {
		return o.endpoint.Delivery(successors[len(successors)-1]).String("statusText") == "success"
	})
	var receivedForKey []string
	for _, message := range getMessageIDs(o.receiver.Requests()) {
		if message >= successors[0] {
			receivedForKey = append(receivedForKey, message)
		}
	}
	assert.Equal(t, successors, receivedForKey)
}

func TestHangingMessagesDoNotBlockEndpoint(t *testing.T) {
	t.Parallel()
	s := apptest.Start(t, func(o *app.Options) { o.Settings.RequestTimeout = time.Minute })
	receiver := testkit.NewReceiver(t, func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Surehook-Event-Type") == "hang" {
			testkit.Hang()(w, r)
		}
	})
	app := s.NewApp()
	endpoint := app.NewEndpoint(receiver.URL)
	app.SendMany(100, func(i int) JSON { return JSON{"eventType": map[bool]string{true: "hang", false: "fine"}[i < 5]} })
	assert.Equal(t, 5, endpoint.WaitStats("success", 95).Int("pending"))
}
