package receiver_test

import (
	"bytes"
	"context"
	"errors"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/surehook/surehook/internal/test/testkit"
	"github.com/surehook/surehook/sdk/receiver"
)

func TestRejectedRequestsStoreNothingAndLogNoPayload(t *testing.T) {
	t.Parallel()
	var log bytes.Buffer
	f := newFixture(t, receiver.Config{
		Logger: slog.New(slog.NewTextHandler(&log, nil)),
		Key: func(body []byte) (string, error) {
			if string(body) == "private" {
				return "", errors.New("no payment in private")
			}
			return string(body), nil
		},
	})
	tooLarge := strings.Repeat("x", 34<<20+1)
	chunked := newSignedRequest("msg_1", tooLarge)
	chunked.ContentLength = -1
	otherID := newSignedRequest("msg_1", "{}")
	otherID.Header.Set("Webhook-Id", "msg_2")

	for name, rejection := range map[string]struct {
		request *http.Request
		status  int
		reason  string
	}{
		"GET":            {httptest.NewRequest("GET", "/", nil), 405, "POST"},
		"unsigned":       {httptest.NewRequest("POST", "/", nil), 401, "missing required headers"},
		"unknown secret": {newSignedRequestAt(time.Now(), otherSecret, "msg_1", "{}"), 401, "no matching signature"},
		"changed id":     {otherID, 401, "no matching signature"},
		"stale":          {newSignedRequestAt(time.Now().Add(-6*time.Minute), secret, "msg_1", "{}"), 401, "too old"},
		"future":         {newSignedRequestAt(time.Now().Add(time.Hour), secret, "msg_1", "{}"), 401, "too new"},
		"too large":      {newSignedRequest("msg_1", tooLarge), 413, "over 35651584 bytes"},
		"chunked":        {chunked, 413, "over 35651584 bytes"},
		"no key":         {newSignedRequest("msg_1", "private"), 422, "no payment"},
		"long key":       {newSignedRequest("msg_1", strings.Repeat("k", 1025)), 422, "at most 1024 bytes"},
		"NUL in key":     {newSignedRequest("msg_1", "a\x00"), 422, "without NUL"},
		"binary id":      {newSignedRequest("msg_\xe9", "{}"), 422, "UTF-8"},
	} {
		response := f.serve(rejection.request)
		assert.Equal(t, rejection.status, response.Code, name)
		assert.Contains(t, response.Body.String(), rejection.reason, name)
	}
	assert.Zero(t, f.countRows(`surehook_receiver.events`))
	assert.Contains(t, log.String(), "status=422")
	assert.NotContains(t, log.String(), "private")
}

func TestAnySecretVerifiesAndTheFirstSignsTheChallenge(t *testing.T) {
	t.Parallel()
	unpadded := " " + strings.TrimRight(otherSecret, "=") + "\n"
	f := newFixture(t, receiver.Config{Secrets: []string{secret, unpadded}})
	f.deliver("msg_1", "{}")
	assert.Equal(t, 204, f.serve(newSignedRequestAt(time.Now(), otherSecret, "msg_2", "{}")).Code)

	challenge := newSignedRequest("msg_3", "{}")
	challenge.Header.Set("Webhook-Challenge", "abc")
	response := f.serve(challenge)
	sender, err := standardwebhooks.NewWebhook(secret)
	require.NoError(t, err)
	assert.Equal(t, 204, response.Code)
	assert.NoError(t, sender.VerifyEndpointVerificationResponse("abc", response.Header().Get("Webhook-Challenge-Response")))
	assert.Equal(t, 2, f.getBacklog().Pending, "a challenge is not an event")
}

func TestHandlerGetsWhatWasSent(t *testing.T) {
	t.Parallel()
	f := newFixture(t, receiver.Config{})
	events := make(chan receiver.Event, 1)
	f.startWorker(func(_ context.Context, _ pgx.Tx, event receiver.Event) error { events <- event; return nil })

	for id, body := range map[string]string{
		"json":   `{"z": 1.0, "a": "\u0000₹", "a": 9007199254740993}` + "\n",
		"binary": "\x00\xff",
		"empty":  "",
		"large":  strings.Repeat("x", 3<<20),
	} {
		req := newSignedRequest(id, body)
		req.Header.Set("Content-Type", "application/json")
		req.Header.Set("Surehook-Event-Type", "order.paid")
		req.Header.Set("Surehook-Event-Id", "caf\xe9")
		req.Header.Set("Surehook-Created-At", "2026-01-02T03:04:05Z")
		req.Header.Set("Surehook-Test", "true")
		require.Equal(t, 204, f.serve(req).Code)

		event := receiveWithTimeout(t, events)
		assert.Equal(t, body, string(event.Body))
		assert.Equal(t, []string{id, id}, []string{event.ID, event.Key})
		assert.Equal(t, 1, event.Attempt)
		assert.WithinDuration(t, time.Now(), event.ReceivedAt, time.Hour)
		assert.Equal(t, receiver.Unsigned{
			ContentType: "application/json", EventType: "order.paid", EventID: "caf\uFFFD", CreatedAt: "2026-01-02T03:04:05Z", Test: true,
		}, event.Unsigned)
	}
	f.waitForRowCount(0, `surehook_receiver.events WHERE body IS NOT NULL`)
}

func TestBusinessKeyAndWebhookIDBothDeduplicate(t *testing.T) {
	t.Parallel()
	byID := newFixture(t, receiver.Config{})
	byID.deliver("msg_0", "pay_0")

	f := openFixture(t, byID.url, receiver.Config{Key: func(body []byte) (string, error) { return string(body), nil }})
	f.deliver("msg_0", "pay_0") // stored before there was a Key
	f.deliver("msg_1", "pay_1")
	f.deliver("msg_2", "pay_1")
	f.deliver("msg_3", "")
	f.startWorker(recordEffect)
	assert.Equal(t, []string{"msg_0", "msg_3", "pay_1"}, f.waitForEffects())
}

func TestOutageReturns503AndAcknowledgedEventsSurvive(t *testing.T) {
	t.Parallel()
	postgres := testkit.StartPostgres(t, "synchronous_commit=off", "wal_writer_delay=10s")
	f := openFixture(t, postgres.URL("postgres"), receiver.Config{})
	f.deliver("msg_1", "{}")
	postgres.Crash()

	response := f.serve(newSignedRequest("msg_2", "{}"))
	assert.Equal(t, 503, response.Code)
	assert.Equal(t, "5", response.Header().Get("Retry-After"))
	assert.ErrorContains(t, f.Run(t.Context(), recordEffect), "receiver: start")

	require.NoError(t, postgres.Start(t.Context()))
	f.pool.Reset()
	f.startWorker(recordEffect)
	assert.Equal(t, []string{"msg_1"}, f.waitForEffects())

	f.exec(`CHECKPOINT`)
	postgres.Crash()
	require.NoError(t, postgres.Start(t.Context()))
	testkit.WaitUntil(t, "the delivery to be stored", func() bool { return f.serve(newSignedRequest("msg_2", "{}")).Code == 204 })
	f.pool.Reset()
	assert.Equal(t, []string{"msg_1", "msg_2"}, f.waitForEffects(), "Run outlasts an outage")
}

func TestEventIsNotKeptWithoutItsJob(t *testing.T) {
	t.Parallel()
	f := newFixture(t, receiver.Config{})
	f.exec(`ALTER TABLE surehook_receiver.river_job ADD CONSTRAINT reject_all CHECK (false)`)
	assert.Equal(t, 503, f.serve(newSignedRequest("msg_1", "{}")).Code)
	f.exec(`ALTER TABLE surehook_receiver.river_job DROP CONSTRAINT reject_all`)

	f.deliver("msg_1", "{}")
	f.startWorker(recordEffect)
	assert.Equal(t, []string{"msg_1"}, f.waitForEffects())
}
