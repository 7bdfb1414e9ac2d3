package client_test

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"testing"
	"time"

	"github.com/oapi-codegen/nullable"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/surehook/surehook/sdk/client"
)

type recordedRequest struct {
	*http.Request
	body       string
	receivedAt time.Time
}

// startScriptedServer returns a client and a channel of its requests. The server uses handlers in order, and then repeats
// the last.
func startScriptedServer(t *testing.T, handlers ...http.HandlerFunc) (*client.Client, chan recordedRequest) {
	t.Helper()
	requests, script := make(chan recordedRequest, 16), make(chan http.HandlerFunc, len(handlers))
	for _, next := range handlers {
		script <- next
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		assert.NoError(t, err)
		requests <- recordedRequest{r, string(body), time.Now()}
		select {
		case next := <-script:
			next(w, r)
		default:
			handlers[len(handlers)-1](w, r)
		}
	}))
	t.Cleanup(server.Close)
	c, err := client.New(server.URL+"/hooks/", "token", client.WithRetries(3, time.Millisecond))
	require.NoError(t, err)
	return c, requests
}

func respondWith(status int, body string, header ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		for i := 0; i < len(header); i += 2 {
			w.Header().Set(header[i], header[i+1])
		}
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}
}

func abortConnection(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }

func sendMessage(ctx context.Context, c *client.Client, options ...client.RequestOption) (*client.MessageOut, error) {
	return c.SendMessage(ctx, "acme", client.MessageIn{EventType: "a", Payload: json.RawMessage(`{}`)}, nil, options...)
}

func TestPayloadBytesArePreserved(t *testing.T) {
	t.Parallel()
	const payload = "{\"z\": 1.0,\n \"a\":\"<a>&\\u00e9\", \"z\":9007199254740993}"
	c, requests := startScriptedServer(t, respondWith(202, `{"id":"msg_1","addedLater":1,"payload":`+payload+`}`))

	message, err := c.SendMessage(t.Context(), "acme", client.MessageIn{EventType: "a", Payload: json.RawMessage(payload)}, nil)
	require.NoError(t, err)
	assert.Equal(t, []byte(payload), []byte(message.Payload))

	actual := <-requests
	assert.Equal(t, `{"eventType":"a","payload":`+payload+`}`, actual.body)
	assert.Equal(t, "POST /hooks/api/v1/app/acme/msg", actual.Method+" "+actual.RequestURI)
	assert.Equal(t, "Bearer token", actual.Header.Get("Authorization"))
	assert.Equal(t, "application/json", actual.Header.Get("Content-Type"))
}

func TestRetriesRepeatTheKeyAndBody(t *testing.T) {
	t.Parallel()
	c, requests := startScriptedServer(t, abortConnection, respondWith(500, ""), respondWith(429, ""), respondWith(202, `{"id":"msg_1"}`))
	message, err := sendMessage(t.Context(), c)
	require.NoError(t, err)
	assert.Equal(t, "msg_1", message.ID)

	require.Len(t, requests, 4)
	first := <-requests
	key := first.Header.Get("Idempotency-Key")
	assert.NotEmpty(t, key)
	for range 3 {
		retry := <-requests
		assert.Equal(t, key, retry.Header.Get("Idempotency-Key"))
		assert.Equal(t, first.body, retry.body)
	}

	_, err = sendMessage(t.Context(), c)
	require.NoError(t, err)
	assert.NotEqual(t, key, (<-requests).Header.Get("Idempotency-Key"))

	_, err = sendMessage(t.Context(), c, client.WithIdempotencyKey("mine"))
	require.NoError(t, err)
	assert.Equal(t, "mine", (<-requests).Header.Get("Idempotency-Key"))
}

func TestRetryWaitsForRetryAfter(t *testing.T) {
	t.Parallel()
	c, requests := startScriptedServer(t, respondWith(503, "", "Retry-After", "1"), respondWith(202, `{}`))
	_, err := sendMessage(t.Context(), c)
	require.NoError(t, err)
	first, second := <-requests, <-requests
	assert.GreaterOrEqual(t, second.receivedAt.Sub(first.receivedAt), time.Second)
}

func TestCancelingEndsRetries(t *testing.T) {
	t.Parallel()
	c, requests := startScriptedServer(t, respondWith(503, "", "Retry-After", "60"))
	ctx, cancel := context.WithCancel(t.Context())
	go func() { <-requests; cancel() }()
	_, err := sendMessage(ctx, c)
	require.ErrorIs(t, err, context.Canceled)
	assert.Empty(t, requests)
}

func TestErrors(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		handler      http.HandlerFunc
		expected     client.Error
		requestCount int
	}{
		"repeated eventId": {
			respondWith(409, `{"code":"conflict","detail":"eventId is taken","id":"msg_1"}`),
			client.Error{StatusCode: 409, Code: "conflict", Detail: "eventId is taken", ID: "msg_1"}, 1,
		},
		"invalid field": {
			respondWith(422, `{"detail":[{"loc":["body","url"],"msg":"is required","type":"missing"}]}`),
			client.Error{StatusCode: 422, Detail: "body.url: is required", Fields: []client.FieldError{
				{Loc: []string{"body", "url"}, Msg: "is required", Type: "missing"},
			}}, 1,
		},
		"proxy's page until retries run out": {respondWith(502, "<html>"), client.Error{StatusCode: 502, Detail: "Bad Gateway"}, 4},
		"long Retry-After": {
			respondWith(429, "", "Retry-After", "3600"),
			client.Error{StatusCode: 429, Detail: "Too Many Requests", RetryAfter: time.Hour}, 1,
		},
		"redirect": {
			respondWith(302, "", "Location", "/login"),
			client.Error{StatusCode: 302, Detail: "redirected to /login; check the server URL"}, 1,
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c, requests := startScriptedServer(t, test.handler)
			_, err := sendMessage(t.Context(), c)
			var actual *client.Error
			require.ErrorAs(t, err, &actual)
			assert.Equal(t, test.expected, *actual)
			assert.Len(t, requests, test.requestCount)
		})
	}
}

func TestPathAndQueryAreEncoded(t *testing.T) {
	t.Parallel()
	c, requests := startScriptedServer(t, respondWith(200, `{"data":[],"done":true,"iterator":null}`))
	_, err := c.ListEndpointAttempts(t.Context(), "a/b", "c?d", &client.ListEndpointAttemptsParams{
		After:       new(time.Date(2026, 1, 2, 4, 4, 5, 6e6, time.FixedZone("", 3600))),
		Channel:     new("a+b"),
		EventTypes:  []string{"x", "y"},
		Order:       new(client.OrderAscending),
		Status:      new(0),
		WithContent: new(false),
	})
	require.NoError(t, err)
	actual := <-requests
	assert.Equal(t, "/hooks/api/v1/app/a%2Fb/attempt/endpoint/c%3Fd", actual.URL.EscapedPath())
	assert.Equal(t, url.Values{
		"after": {"2026-01-02T03:04:05.006Z"}, "channel": {"a+b"}, "event_types": {"x", "y"},
		"order": {"ascending"}, "status": {"0"}, "with_content": {"false"},
	}, actual.URL.Query())
	assert.Empty(t, actual.Header.Get("Idempotency-Key"))
}

func TestAnIDNeverAddressesTheParent(t *testing.T) {
	t.Parallel()
	c, requests := startScriptedServer(t, respondWith(204, ""))
	for _, id := range []string{"", ".", ".."} {
		require.ErrorContains(t, c.DeleteEndpoint(t.Context(), "acme", id), "{endpoint}")
	}
	assert.Empty(t, requests)
	require.NoError(t, c.DeleteEndpoint(t.Context(), "acme", "ep_1"))
}

func TestPatchSendsOnlyWhatIsSet(t *testing.T) {
	t.Parallel()
	c, requests := startScriptedServer(t, respondWith(200, `{}`))
	_, err := c.PatchEndpoint(t.Context(), "acme", "ep_1", client.EndpointPatch{Disabled: new(false), UID: nullable.NewNullNullable[string]()})
	require.NoError(t, err)
	assert.JSONEq(t, `{"disabled":false,"uid":null}`, (<-requests).body)
}

func TestExportIsStreamed(t *testing.T) {
	t.Parallel()
	c, _ := startScriptedServer(t, respondWith(200, "a,b\n"))
	export, err := c.ExportAuditLog(t.Context(), &client.ExportAuditLogParams{Format: new(client.ExportFormatCSV)})
	require.NoError(t, err)
	defer export.Close()
	text, err := io.ReadAll(export)
	require.NoError(t, err)
	assert.Equal(t, "a,b\n", string(text))
}

func TestNewRejectsAnInvalidServerURL(t *testing.T) {
	t.Parallel()
	for _, serverURL := range []string{"", "localhost:8071", "ftp://localhost", "http://", "http://localhost?a=1"} {
		_, err := client.New(serverURL, "token")
		assert.ErrorContains(t, err, "server URL", serverURL)
	}
}
