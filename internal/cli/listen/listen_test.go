package listen_test

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/surehook/surehook/internal/cli/listen"
)

const (
	secret      = "whsec_AAECAwQFBgcICQoLDA0ODxAREhMUFRYXGBkaGxwdHh8="
	otherSecret = "whsec_HxwdHhgZGhsUFRYXEBESEwwNDg8ICQoLBAUGBwABAgM="
)

func newWebhook(t *testing.T, secret string) *standardwebhooks.Webhook {
	t.Helper()
	webhook, err := standardwebhooks.NewWebhook(secret)
	require.NoError(t, err)
	return webhook
}

func newRequestSignedAt(t *testing.T, at time.Time, secret, body string) *http.Request {
	t.Helper()
	signature, err := newWebhook(t, secret).Sign("msg_1", at, []byte(body))
	require.NoError(t, err)
	req := httptest.NewRequest(http.MethodPost, "/hooks?token=hidden", strings.NewReader(body))
	req.Header.Set("Webhook-Id", "msg_1")
	req.Header.Set("Webhook-Timestamp", strconv.FormatInt(at.Unix(), 10))
	req.Header.Set("Webhook-Signature", signature)
	req.Header.Set("Surehook-Event-Type", "invoice.paid")
	req.Header.Set("Authorization", "Bearer hidden")
	return req
}

func newSignedRequest(t *testing.T, secret, body string) *http.Request {
	t.Helper()
	return newRequestSignedAt(t, time.Now(), secret, body)
}

// fixture is a receiver and its output.
type fixture struct {
	*listen.Receiver
	printed bytes.Buffer
}

func newFixture(t *testing.T, options listen.Options) *fixture {
	t.Helper()
	if options.Status == 0 {
		options.Status = http.StatusOK
	}
	s := new(fixture)
	var err error
	s.Receiver, err = listen.New(options, &s.printed)
	require.NoError(t, err)
	return s
}

func (s *fixture) send(req *http.Request) *httptest.ResponseRecorder {
	response := httptest.NewRecorder()
	s.ServeHTTP(response, req)
	return response
}

func TestPrintsBodyUnchanged(t *testing.T) {
	t.Parallel()
	const body = `{"z":9007199254740993, "a":"<₹>&"}`
	s := newFixture(t, listen.Options{Secrets: []string{secret}})
	s.send(newSignedRequest(t, secret, body))
	assert.Regexp(t, `^\n\d\d:\d\d:\d\d  `, s.printed.String())
	assert.Equal(t, "POST /hooks  invoice.paid  msg_1\n  200 OK: signature verified\n    "+body+"\n", s.printed.String()[11:])
}

func TestSignatures(t *testing.T) {
	t.Parallel()
	changed := newSignedRequest(t, secret, "{}")
	changed.Body = io.NopCloser(strings.NewReader("{ }"))
	undated := newSignedRequest(t, secret, "{}")
	undated.Header.Set("Webhook-Timestamp", "today")

	for name, test := range map[string]struct {
		secrets      []string
		req          *http.Request
		status       int
		expectedText string
	}{
		"second secret":   {[]string{otherSecret, secret}, newSignedRequest(t, secret, "{}"), 200, "signature verified"},
		"unpadded secret": {[]string{strings.TrimRight(secret, "=")}, newSignedRequest(t, secret, "{}"), 200, "signature verified"},
		"no secret":       {nil, newSignedRequest(t, secret, "{}"), 200, "not checked: no --secret was given"},
		"another secret":  {[]string{otherSecret}, newSignedRequest(t, secret, "{}"), 401, "wrong signature: it was made with another secret"},
		"changed body":    {[]string{secret}, changed, 401, "the body was changed"},
		"stale":           {[]string{secret}, newRequestSignedAt(t, time.Now().Add(-time.Hour), secret, "{}"), 401, "over 5 minutes"},
		"bad timestamp":   {[]string{secret}, undated, 401, "not a number"},
		"unsigned":        {[]string{secret}, httptest.NewRequest(http.MethodPost, "/", nil), 401, "not signed"},
		"a browser":       {[]string{secret}, httptest.NewRequest(http.MethodGet, "/", nil), 405, "not a webhook"},
		"too large":       {nil, httptest.NewRequest(http.MethodPost, "/", bytes.NewReader(make([]byte, 34<<20+1))), 413, "over 34 MiB"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newFixture(t, listen.Options{Secrets: test.secrets})
			response := s.send(test.req)
			assert.Equal(t, test.status, response.Code)
			assert.Contains(t, response.Body.String(), test.expectedText)
			assert.Contains(t, s.printed.String(), test.expectedText)
			assert.NotContains(t, s.printed.String(), "hidden")
		})
	}
}

func TestSimulatedFailures(t *testing.T) {
	t.Parallel()
	for _, test := range []struct {
		status, failFirst int
		expected          []int
	}{
		{410, 0, []int{410, 410, 410}},
		{200, 2, []int{500, 500, 200}},
		{503, 1, []int{503, 200, 200}},
		{202, 1, []int{500, 202, 202}},
	} {
		s := newFixture(t, listen.Options{Secrets: []string{secret}, Status: test.status, FailFirst: test.failFirst})
		assert.Equal(t, 401, s.send(newSignedRequest(t, otherSecret, "{}")).Code, "a wrong signature uses up no failure")
		var got []int
		for range test.expected {
			got = append(got, s.send(newSignedRequest(t, secret, "{}")).Code)
		}
		assert.Equal(t, test.expected, got)
		assert.Contains(t, s.printed.String(), "failing on purpose")
	}
}

func TestDelayAppliesToResponseOnly(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		s := newFixture(t, listen.Options{Delay: time.Minute})
		start, req := time.Now(), newSignedRequest(t, secret, "{}")
		var sending sync.WaitGroup
		sending.Go(func() { s.send(req) })
		synctest.Wait()
		assert.Contains(t, s.printed.String(), "msg_1")
		sending.Wait()
		assert.Equal(t, time.Minute, time.Since(start))
	})
}

func TestChallenge(t *testing.T) {
	t.Parallel()
	req := httptest.NewRequest(http.MethodPost, "/", nil)
	req.Header.Set("Webhook-Challenge", "prove-it")

	response := newFixture(t, listen.Options{Secrets: []string{secret, otherSecret}, Status: 500}).send(req)
	assert.Equal(t, 204, response.Code)
	assert.NoError(t, newWebhook(t, secret).VerifyEndpointVerificationResponse("prove-it", response.Header().Get("Webhook-Challenge-Response")))

	response = newFixture(t, listen.Options{}).send(req)
	assert.Equal(t, 401, response.Code)
	assert.Contains(t, response.Body.String(), "no --secret")
}

func TestControlCharactersAreEscaped(t *testing.T) {
	t.Parallel()
	s := newFixture(t, listen.Options{})
	req := newSignedRequest(t, secret, "\x1b[2J\r\a\x7f\u009b\u202e\x9b\n12:00:00  POST /")
	req.Header.Set("Surehook-Event-Type", "a\u009bb\xff")
	s.send(req)
	assert.Contains(t, s.printed.String(), `  a\u009bb\xff  msg_1`)
	assert.Contains(t, s.printed.String(), `    \u001b[2J\u000d\u0007\u007f\u009b\u202e\x9b`+"\n    12:00:00")
}

func TestJSONLinesKeepEveryByte(t *testing.T) {
	t.Parallel()
	bodies := []string{`{"a":"<₹>"}`, "two\nlines\t\x1b\x7f\u009b\u202e\\u009b", "\x00\xff"}
	s := newFixture(t, listen.Options{Secrets: []string{secret}, JSON: true})
	for _, body := range bodies {
		s.send(newSignedRequest(t, secret, body))
	}
	assert.False(t, strings.ContainsAny(s.printed.String(), "\x1b\x7f\u009b\u202e"))

	var got []string
	for line := range strings.Lines(s.printed.String()) {
		var entry struct {
			Kind, ID, EventType, Signature, Body string
			BodyBase64                           []byte
			Status                               int
		}
		require.NoError(t, json.Unmarshal([]byte(line), &entry))
		assert.Equal(t, []string{"delivery", "msg_1", "invoice.paid", "verified"}, []string{entry.Kind, entry.ID, entry.EventType, entry.Signature})
		assert.Equal(t, 200, entry.Status)
		got = append(got, entry.Body+string(entry.BodyBase64))
	}
	assert.Equal(t, bodies, got)
}

func TestBadOptionsNameTheirFlag(t *testing.T) {
	t.Parallel()
	for expected, options := range map[string]listen.Options{
		"--status must be from 200 to 599, not 100": {Status: 100},
		"--status must be from 200 to 599, not 600": {Status: 600},
		"--fail-first":      {Status: 200, FailFirst: -1},
		"--delay":           {Status: 200, Delay: -time.Second},
		"--secret number 1": {Status: 200, Secrets: []string{"whsec_"}},
		"24 to 75 bytes":    {Status: 200, Secrets: []string{secret[:22]}},
		"--secret number 2": {Status: 200, Secrets: []string{secret, "hidden!"}},
	} {
		_, err := listen.New(options, io.Discard)
		require.ErrorContains(t, err, expected)
		assert.NotContains(t, err.Error(), "hidden")
	}
}

func TestShutdownAbortsDelayedResponse(t *testing.T) {
	t.Parallel()
	printed, out := io.Pipe()
	receiver, err := listen.New(listen.Options{Status: 200, FailFirst: 2, Delay: time.Hour}, out)
	require.NoError(t, err)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	url := "http://" + listener.Addr().String() + "/"

	ctx, cancel := context.WithCancel(t.Context())
	var notices bytes.Buffer
	served := make(chan error, 1)
	go func() { served <- receiver.Serve(ctx, listener, &notices) }()
	go func() {
		_, _ = printed.Read(make([]byte, 1024))
		cancel()
	}()

	_, err = http.Post(url, "application/json", strings.NewReader("{}")) //nolint:bodyclose // There is no response.
	require.Error(t, err)
	require.NoError(t, <-served)
	assert.Equal(t, "Listening for webhooks at "+url+"\n"+
		"No --secret was given, so signatures are not checked.\n"+
		"Answering the first 2 with 500, and the rest with 200.\n"+
		"Waiting 1h0m0s before each answer.\n", notices.String())
}
