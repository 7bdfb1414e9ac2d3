package worker_test

import (
	"bytes"
	"io"
	"net/http"
	"sync"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/surehook/surehook/internal/test/apptest"
	"github.com/surehook/surehook/internal/test/testkit"
)

type JSON = apptest.JSON

func TestMain(m *testing.M) { testkit.Main(m) }

// failEachOnce responds to the first request for each message with status, and later ones with 200.
func failEachOnce(status int) http.HandlerFunc {
	var seen sync.Map
	return func(w http.ResponseWriter, r *http.Request) {
		if _, again := seen.LoadOrStore(r.Header.Get("Webhook-Id"), true); !again {
			w.WriteHeader(status)
		}
	}
}

// subscribeOperationalEvents subscribes to the tenant's operational events, and returns a function that lists those of one type.
func subscribeOperationalEvents(t *testing.T, client *apptest.Client) func(eventType string) []gjson.Result {
	receiver := testkit.NewReceiver(t, nil)
	client.Post("/operational-webhook/endpoint", JSON{"url": receiver.URL}).Expect(201)
	return func(eventType string) (data []gjson.Result) {
		for _, request := range receiver.Requests() {
			if event := gjson.ParseBytes(request.Body); event.Get("type").String() == eventType {
				data = append(data, event.Get("data"))
			}
		}
		return data
	}
}

func getMessageIDs(requests []testkit.Request) []string {
	list := make([]string, len(requests))
	for i, request := range requests {
		list[i] = request.ID()
	}
	return list
}

func newBodyReader(request testkit.Request) io.ReadCloser {
	return io.NopCloser(bytes.NewReader(request.Body))
}
