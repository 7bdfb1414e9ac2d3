package worker_test

import (
	"crypto/x509"
	"net/http"
	"strconv"
	"sync"
	"testing"
	"time"

	cloudevents "github.com/cloudevents/sdk-go/v2/protocol/http"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/surehook/surehook/internal/app"
	"github.com/surehook/surehook/internal/test/apptest"
	"github.com/surehook/surehook/internal/test/testkit"
)

func TestDeliveryHasSignatureAndMetadataHeaders(t *testing.T) {
	t.Parallel()
	receiver := testkit.NewTLSReceiver(t, testkit.RespondWith(http.StatusNoContent))
	s := apptest.Start(t, func(o *app.Options) {
		o.RootCAs = x509.NewCertPool()
		o.RootCAs.AddCert(receiver.Server.Certificate())
	})
	app := s.NewApp()
	endpoint := app.NewEndpoint(receiver.URL + "/hook")

	sent := s.Post(app.Path+"/msg", `{"eventType":"invoice.paid","eventId":"evt-1","payload":{"s":"₹"}}`).Expect(202)

	request := receiver.Wait(t, 1)[0]
	require.NoError(t, request.Verify(endpoint.Secret))
	assert.Equal(t, "HTTP/2.0", request.Proto)
	assert.Equal(t, sent.String("id"), request.ID())
	assert.EqualValues(t, len(`{"s":"₹"}`), request.ContentLength)
	assert.Equal(t, "application/json", request.Header.Get("Content-Type"))
	assert.Equal(t, "invoice.paid", request.Header.Get("Surehook-Event-Type"))
	assert.Equal(t, "evt-1", request.Header.Get("Surehook-Event-Id"))
	assert.Equal(t, sent.String("timestamp"), request.Header.Get("Surehook-Created-At"))
	assert.Empty(t, request.Header.Get("Svix-Id"))
	endpoint.WaitStatus(sent.String("id"), "success")
	assert.Equal(t, 1, receiver.Count())

	s.Patch("/settings", JSON{"svixHeaders": true}).Expect(200)
	app.Send()
	withSvixHeaders := receiver.Wait(t, 2)[1]
	for _, name := range []string{"Id", "Timestamp", "Signature"} {
		assert.Equal(t, withSvixHeaders.Header.Get("Webhook-"+name), withSvixHeaders.Header.Get("Svix-"+name))
	}
}

func TestEveryAttemptHasSameBodyAndNewSignature(t *testing.T) {
	t.Parallel()
	s := apptest.Start(t, apptest.RetrySchedule(1500*time.Millisecond))
	receiver := testkit.NewReceiver(t, failEachOnce(500))
	app := s.NewApp()
	endpoint := app.NewEndpoint(receiver.URL)
	const payload = `{"z":1, "a":2,"n":9007199254740993,"f":1.0,"s":"<a>&\u0000","z":3}`

	message := s.Post(app.Path+"/msg", `{"eventType":"a","payload":`+payload+`}`).Expect(202).String("id")
	first := receiver.Wait(t, 1)[0]
	rotated := s.Post(endpoint.Path+"/secret/rotate", JSON{"gracePeriodSeconds": 0}).Expect(200).String("key")
	rotatedAt := time.Now()
	second := receiver.Wait(t, 2)[1]

	assert.Equal(t, []string{payload, payload}, []string{string(first.Body), string(second.Body)})
	assert.Equal(t, []string{message, message}, getMessageIDs(receiver.Requests()))
	assert.Greater(t, second.Header.Get("Webhook-Timestamp"), first.Header.Get("Webhook-Timestamp"))
	if rotatedAt.Before(first.Time.Add(time.Second)) { // on a stalled machine the retry may have come first
		require.NoError(t, second.Verify(rotated))
		require.Error(t, second.Verify(endpoint.Secret))
	}
}

func TestRetries(t *testing.T) {
	t.Parallel()
	s := apptest.Start(t)

	t.Run("emit an event when exhausted", func(t *testing.T) {
		t.Parallel()
		client := s.NewTenant("Ends").For(t)
		events := subscribeOperationalEvents(t, client)
		receiver := testkit.NewReceiver(t, testkit.RespondWith(403))
		app := client.NewApp()
		endpoint := app.NewEndpoint(receiver.URL)

		message := app.Send(JSON{"eventId": "evt"})
		assert.Equal(t, "exhausted", endpoint.WaitStatus(message, "fail").String("reason"))
		assert.Equal(t, 4, receiver.Count())
		attempts := client.Get(app.Path + "/attempt/msg/" + message).Expect(200)
		assert.Equal(t, []string{"403", "403", "403", "403"}, attempts.Strings("data.#.responseStatusCode"))

		testkit.WaitUntil(t, "the exhausted event", func() bool { return len(events("message.attempt.exhausted")) == 1 })
		event := events("message.attempt.exhausted")[0]
		assert.Equal(t, "evt", event.Get("msgEventId").String())
		assert.Equal(t, attempts.String("data.0.id"), event.Get("lastAttempt.id").String())
	})

	t.Run("follow the tenant's schedule, and emit failing and recovered events", func(t *testing.T) {
		t.Parallel()
		client := s.NewTenant("Own").For(t)
		client.Patch("/settings", JSON{"retrySchedule": []int{1, 1, 1, 1}}).Expect(200)
		events := subscribeOperationalEvents(t, client)
		app := client.NewApp()
		endpoint := app.NewEndpoint(testkit.NewReceiver(t, testkit.FailFirst(4)).URL)

		endpoint.WaitStatus(app.Send(), "success")
		testkit.WaitUntil(t, "both events", func() bool {
			return len(events("message.attempt.failing")) == 1 && len(events("message.attempt.recovered")) == 1
		})
	})

	t.Run("are independent for each endpoint", func(t *testing.T) {
		t.Parallel()
		app := s.For(t).NewApp()
		var receivers []*testkit.Receiver
		var endpoints []apptest.Endpoint
		for _, failures := range []int{1, 1, 0} {
			receivers = append(receivers, testkit.NewReceiver(t, testkit.FailFirst(failures)))
			endpoints = append(endpoints, app.NewEndpoint(receivers[len(receivers)-1].URL))
		}
		message := app.Send()
		for _, endpoint := range endpoints {
			endpoint.WaitStatus(message, "success")
		}
		assert.Equal(t, []int{2, 2, 1}, []int{receivers[0].Count(), receivers[1].Count(), receivers[2].Count()})
	})

	t.Run("follow a connection failure, whose cause is recorded", func(t *testing.T) {
		t.Parallel()
		client := s.For(t)
		app := client.NewApp()
		endpoint := app.NewEndpoint("http://" + testkit.ReserveAddress(t))
		message := app.Send()
		endpoint.WaitStatus(message, "fail")
		attempts := client.Get(app.Path + "/attempt/msg/" + message)
		assert.Equal(t, []string{"refused", "refused", "refused", "refused"}, attempts.Strings("data.#.failure"))
		assert.Contains(t, attempts.String("data.0.cause"), "refused")
	})

	t.Run("respect Retry-After, with jitter", func(t *testing.T) {
		t.Parallel()
		client := s.For(t)
		receiver := testkit.NewReceiver(t, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Retry-After", "120")
			w.WriteHeader(http.StatusTooManyRequests)
		})
		app := client.NewApp()
		endpoint := app.NewEndpoint(receiver.URL)
		start := time.Now()
		app.SendMany(100, nil)
		endpoint.WaitStats("sending", 100)

		seconds := map[int64]bool{}
		for _, next := range client.Get(endpoint.Path + "/msg?limit=100").Get("data.#.nextAttempt").Array() {
			assert.GreaterOrEqual(t, next.Time().Sub(start), 120*time.Second)
			seconds[next.Time().Unix()] = true
		}
		assert.Greater(t, len(seconds), 10)
		assert.Equal(t, 100, receiver.Count())
	})
}

func TestNothingIsSentToDisabledOrDeletedEndpoint(t *testing.T) {
	t.Parallel()
	s := apptest.Start(t, apptest.RetrySchedule(time.Hour))
	for _, operation := range []struct {
		status, reason string
		close          func(path string)
	}{
		{"fail", "endpoint_disabled", func(path string) { s.Patch(path, JSON{"disabled": true}).Expect(200) }},
		{"canceled", "endpoint_deleted", func(path string) { s.Delete(path).Expect(204) }},
	} {
		receiver := testkit.NewReceiver(t, testkit.RespondWith(500))
		app := s.NewApp()
		endpoint := app.NewEndpoint(receiver.URL)
		message := app.Send()
		endpoint.WaitStatus(message, "sending")

		operation.close(endpoint.Path)
		assert.Equal(t, operation.reason, endpoint.WaitStatus(message, operation.status).String("reason"))
		assert.Equal(t, 1, receiver.Count())
	}
}

func TestAChangeOnOneNodeAppliesToTheNextMessageOnAnother(t *testing.T) {
	t.Parallel()
	s := apptest.Start(t)
	other := s.Join()
	receiver := testkit.NewReceiver(t, nil)
	app := s.NewApp()
	endpoint := app.NewEndpoint(receiver.URL + "/0")

	for i := range 30 {
		path := "/" + strconv.Itoa(i)
		other.Patch(endpoint.Path, JSON{"url": receiver.URL + path, "channels": []string{path[1:]}}).Expect(200)
		app.Send(JSON{"channels": []string{path[1:]}})
		require.Equal(t, path, receiver.Wait(t, i+1)[i].Target)
	}
}

func TestWaitingForASlowReceiverIsNotATimeout(t *testing.T) {
	t.Parallel()
	s := apptest.Start(t, func(o *app.Options) { o.Settings.RequestTimeout = 4 * time.Second })
	var oneAtATime sync.Mutex
	receiver := testkit.NewReceiver(t, func(http.ResponseWriter, *http.Request) {
		oneAtATime.Lock()
		defer oneAtATime.Unlock()
		time.Sleep(40 * time.Millisecond)
	})
	app := s.NewApp()
	endpoint := app.NewEndpoint(receiver.URL)

	app.SendMany(250, nil)
	endpoint.WaitStats("success", 250)
	assert.Zero(t, s.Get(endpoint.Path+"/attempt-stats").Int("fail"))
	assert.Equal(t, 250, receiver.Count())
}

func TestConnectionsAreReused(t *testing.T) {
	t.Parallel()
	s := apptest.Start(t)
	receiver := testkit.NewReceiver(t, nil)
	app := s.NewApp()
	app.NewEndpoint(receiver.URL, JSON{"maxConcurrency": 20})
	app.SendMany(500, nil)
	receiver.Wait(t, 500)
	assert.LessOrEqual(t, receiver.Connections(), 30)
	assert.LessOrEqual(t, receiver.PeakConcurrency(), 20)
}

func TestHangingEndpointsDoNotBlockOthers(t *testing.T) {
	t.Parallel()
	// With so few slots and so long a timeout, the healthy endpoints get their messages only if slots are kept for them.
	s := apptest.Start(t, func(o *app.Options) {
		o.Settings.Concurrency = 64
		o.Settings.RequestTimeout = time.Minute
	})
	hung, healthy := testkit.NewReceiver(t, testkit.Hang()), testkit.NewReceiver(t, nil)

	few := s.NewApp()
	for range 10 {
		few.NewEndpoint(hung.URL)
	}
	few.SendMany(50, nil)
	hung.Wait(t, 10)
	sameTenant := s.NewApp()
	sameTenant.NewEndpoint(healthy.URL)
	sameTenant.SendMany(20, nil)
	healthy.Wait(t, 20)

	many := s.NewApp()
	for range 80 {
		many.NewEndpoint(hung.URL)
	}
	many.SendMany(5, nil)
	hung.Wait(t, 50)
	otherTenant := s.NewTenant("Other").NewApp()
	otherTenant.NewEndpoint(healthy.URL)
	otherTenant.SendMany(20, nil)
	healthy.Wait(t, 40)
	assert.LessOrEqual(t, hung.Count(), hung.Active(), "no hanging request has freed a slot")
}

func TestDeliverAtDelaysOnlyItsMessage(t *testing.T) {
	t.Parallel()
	s := apptest.Start(t)
	receiver := testkit.NewReceiver(t, nil)
	app := s.NewApp()
	app.NewEndpoint(receiver.URL)

	app.Send(JSON{"deliverAt": time.Now().Add(time.Hour)})
	at := time.Now().Add(time.Second)
	soon, now := app.Send(JSON{"deliverAt": at}), app.Send()
	requests := receiver.Wait(t, 2)
	assert.ElementsMatch(t, []string{now, soon}, getMessageIDs(requests))
	for _, request := range requests {
		assert.True(t, request.ID() == now || !request.Time.Before(at))
	}
}

func TestTheCloudEventsSDKReadsBothFormats(t *testing.T) {
	t.Parallel()
	s := apptest.Start(t)
	for _, format := range []string{"cloudevents-structured", "cloudevents-binary"} {
		receiver := testkit.NewReceiver(t, nil)
		app := s.NewApp()
		endpoint := app.NewEndpoint(receiver.URL, JSON{"format": format})

		for i, sample := range []struct{ fields, contentType, data string }{
			{`"payload":{"z":1.0,"a":"<&>"}`, "application/json", `{"z":1.0,"a":"<&>"}`},
			{`"transformationsParams":{"rawPayload":"a,b\n₹","headers":{"content-type":"text/csv"}}`, "text/csv", "a,b\n₹"},
		} {
			sent := s.Post(app.Path+"/msg", `{"eventType":"invoice.paid",`+sample.fields+`}`).Expect(202)
			request := receiver.Wait(t, i+1)[i]
			require.NoError(t, request.Verify(endpoint.Secret))

			event, err := cloudevents.NewEventFromHTTPRequest(&http.Request{Header: request.Header, Body: newBodyReader(request)})
			require.NoError(t, err)
			require.NoError(t, event.Validate())
			assert.Equal(t, sent.String("id"), event.ID())
			assert.Equal(t, "invoice.paid", event.Type())
			assert.Equal(t, "/app/"+app.ID, event.Source())
			assert.True(t, event.Time().Equal(sent.Get("timestamp").Time()))
			assert.Equal(t, sample.contentType, event.DataContentType())
			assert.Equal(t, sample.data, string(event.Data()))
		}
	}
}

func TestAPayloadErasedJustAfterItWasAcceptedIsNotSent(t *testing.T) {
	t.Parallel()
	s := apptest.Start(t)
	release := make(chan struct{})
	receiver := testkit.NewReceiver(t, testkit.BlockUntil(release))
	app := s.NewApp()
	endpoint := app.NewEndpoint(receiver.URL, JSON{"maxConcurrency": 1})

	first, erased := app.Send(), app.Send()
	s.Delete(app.Path + "/msg/" + erased + "/content").Expect(204)
	close(release)
	assert.Equal(t, "payload_erased", endpoint.WaitStatus(erased, "canceled").String("reason"))
	assert.Equal(t, []string{first}, getMessageIDs(receiver.Requests()))
}
