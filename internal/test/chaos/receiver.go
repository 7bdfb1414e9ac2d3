package chaos

import (
	"io"
	"net/http"
	"net/http/httptest"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
)

// One delivery in failOneIn fails once or twice, and one in delayOneIn gets a delayed response.
const (
	failOneIn  = 50
	delayOneIn = 100
)

// startReceiver returns the endpoint's URL.
func (r *run) startReceiver(e *endpoint) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) { r.handleDelivery(e, w, request) }))
	r.addCleanup(server.Close)
	return server.URL
}

func (r *run) handleDelivery(e *endpoint, w http.ResponseWriter, request *http.Request) {
	body, err := io.ReadAll(request.Body)
	if err != nil {
		panic(http.ErrAbortHandler) // the sender exited before the body was complete
	}
	messageID := request.Header.Get(standardwebhooks.HeaderWebhookID)
	if err := e.verifier.Verify(body, request.Header); err != nil {
		r.violations.add(invalidSignature, "%s: %v", messageID, err)
	}
	n, intact := r.parsePayload(body)
	if !intact {
		r.violations.add(altered, "%s arrived as %.200q", messageID, body)
		return
	}

	random, failures := r.newRandom(uint64(n)<<8|uint64(e.index)|1<<63), 0
	if random.IntN(failOneIn) == 0 {
		failures = 1 + random.IntN(2)
	}
	if r.tracker.recordRequest(n, e, messageID, failures) {
		if random.IntN(delayOneIn) == 0 {
			time.Sleep(50 * time.Millisecond)
		}
		return
	}
	switch random.IntN(10) {
	case 0:
		panic(http.ErrAbortHandler)
	case 1:
		w.WriteHeader(http.StatusServiceUnavailable)
	default:
		w.WriteHeader(http.StatusInternalServerError)
	}
}
