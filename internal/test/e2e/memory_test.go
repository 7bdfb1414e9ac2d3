package e2e_test

import (
	"bytes"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/surehook/surehook/internal/test/apptest"
	"github.com/surehook/surehook/internal/test/testkit"
)

// assertBoundedMemory checks that n logged no error and that its peak RSS is below 512 MB.
func assertBoundedMemory(t *testing.T, n *node) {
	assert.NotContains(t, n.Output(), `"ERROR"`)
	peak := n.PeakMemory()
	t.Logf("peak resident memory: %d MB", peak/1e6)
	assert.Less(t, peak, int64(512e6))
}

func TestMisbehavingReceiversUseBoundedMemory(t *testing.T) {
	t.Parallel()
	c := newCluster(t, testkit.NewDatabase(t), "SUREHOOK_RETRY_SCHEDULE=1h")
	server := c.start("serve")
	client := c.newClient(server)
	const ok, endpointsPerReceiver, messages = "HTTP/1.1 200 OK\r\n", 25, 4
	receivers := []struct {
		name, start, repeat string
		delay               time.Duration
		// outcome is the count in the endpoint's stats. A failed delivery is waiting for its retry.
		outcome string
	}{
		{"sends headers slowly", ok + "X-Slow: ", "a", 100 * time.Millisecond, "sending"},
		{"sends its body slowly", ok + "Content-Length: 1000000\r\n\r\n", "a", 100 * time.Millisecond, "success"},
		{"streams without end", ok + "\r\n", strings.Repeat("a", 64<<10), 0, "success"},
		{"sends one endless header", ok + "X-Long: ", strings.Repeat("a", 64<<10), 0, "sending"},
		{"sends headers without end", ok, strings.Repeat("X-Many: a\r\n", 5000), 0, "sending"},
		{"sends interim responses without end", "", strings.Repeat("HTTP/1.1 103 Early Hints\r\n\r\n", 100), 0, "sending"},
	}
	apps, endpoints := map[string]apptest.App{"success": client.NewApp(), "sending": client.NewApp()}, map[string][]apptest.Endpoint{}
	var responseCount atomic.Int64
	for _, r := range receivers {
		receiver := testkit.NewReceiver(t, func(w http.ResponseWriter, _ *http.Request) {
			conn, _, err := http.NewResponseController(w).Hijack()
			if !assert.NoError(t, err) {
				return
			}
			defer conn.Close()
			_, err = io.WriteString(conn, r.start)
			for responseCount.Add(1); err == nil && t.Context().Err() == nil; _, err = io.WriteString(conn, r.repeat) {
				time.Sleep(r.delay)
			}
		})
		for range endpointsPerReceiver {
			endpoints[r.outcome] = append(endpoints[r.outcome], apps[r.outcome].NewEndpoint(receiver.URL, JSON{"description": r.name}))
		}
	}
	// The receivers that should succeed run first, with a long timeout. Only the others should time out.
	client.Patch("/settings", JSON{"requestTimeoutSeconds": 60}).Expect(200)
	apps["success"].SendMany(messages, nil)
	testkit.WaitUntil(t, "the succeeding receivers to respond", func() bool { return int(responseCount.Load()) >= messages*len(endpoints["success"]) })
	client.Patch("/settings", JSON{"requestTimeoutSeconds": 3}).Expect(200)
	apps["sending"].SendMany(messages, nil)
	for outcome, group := range endpoints {
		for _, endpoint := range group {
			endpoint.WaitStats(outcome, messages)
		}
	}
	assertBoundedMemory(t, server)
}

// postConcurrently posts body from concurrent clients and counts the statuses. A transport error counts as status 0.
func postConcurrently(t *testing.T, client *apptest.Client, path string, clients int, body func() io.Reader) map[int]int {
	var mu sync.Mutex
	var all sync.WaitGroup
	statuses := map[int]int{}
	for range clients {
		all.Go(func() {
			response, _ := client.Try(http.MethodPost, path, body())
			if response.Status == 503 {
				assert.NotEmpty(t, response.Header.Get("Retry-After"))
			}
			mu.Lock()
			defer mu.Unlock()
			statuses[response.Status]++
		})
	}
	all.Wait()
	return statuses
}

type zeroReader struct{}

func (zeroReader) Read(buffer []byte) (int, error) { clear(buffer); return len(buffer), nil }

func TestLongRunMisbehavingClientsUseBoundedMemory(t *testing.T) {
	t.Parallel()
	c := newCluster(t, testkit.NewDatabase(t))
	server := c.start("api")
	client := c.newClient(server)
	app := client.NewApp()
	send, largest := app.Path+"/msg?with_content=false", `{"eventType":"a","payload":"`+strings.Repeat("a", 1<<20-2)+`"}`
	sendUntilAccepted := func(body string) {
		testkit.WaitUntil(t, "a message to be accepted", func() bool {
			response, _ := client.Try(http.MethodPost, send, body) // the server may have closed an idle connection
			return response.Status == 202
		})
	}
	for range 8 {
		sendUntilAccepted(largest)
	}

	// Stalled clients: 3 GB of declared bodies, 800 MB of unread responses, and more connections than the limit.
	requestHead := " HTTP/1.1\r\nHost: a\r\nAuthorization: Bearer " + client.Token + "\r\n"
	var stalled []net.Conn
	for partialRequest, count := range map[string]int{
		fmt.Sprintf("POST /api/v1/msg/batch%sContent-Length: %d\r\n\r\n%s", requestHead, 16<<20, strings.Repeat(" ", 32<<10)): 200,
		"GET /api/v1" + app.Path + "/msg" + requestHead + "\r\n":                                                              100,
		"POST /api/v1/msg/batch HTTP/1.1\r\nX-Long: " + strings.Repeat("a", 15<<10):                                           2500,
	} {
		for range count {
			conn, err := net.Dial("tcp", server.address)
			require.NoError(t, err)
			stalled = append(stalled, conn)
			_, err = io.WriteString(conn, partialRequest)
			require.NoError(t, err)
		}
	}
	sendUntilAccepted(`{"eventType":"a","payload":1}`)
	sendUntilAccepted(largest)
	testkit.WaitUntil(t, "a list request to succeed", func() bool {
		response, _ := client.Try(http.MethodGet, app.Path+"/msg?limit=1", nil)
		return response.Status == 200
	})
	for _, conn := range stalled {
		require.NoError(t, conn.Close())
	}
	http.DefaultClient.CloseIdleConnections()

	newBodyFactory := func(start, item, end string, size int) func() io.Reader {
		body := []byte(start + strings.Repeat(item, (size-len(start)-len(end))/len(item)) + end)
		return func() io.Reader { return bytes.NewReader(body) }
	}
	for _, test := range []struct {
		name, path      string
		clients, status int
		body            func() io.Reader
	}{
		{"endless", send, 20, 413, func() io.Reader { return zeroReader{} }},
		{"nested arrays", send, 20, 422, newBodyFactory(`{"eventType":"a","payload":`, "[", "", 4<<20)},
		{"nested objects", "/msg/batch", 8, 422, newBodyFactory(`{"messages":[`, `{"a":`, "", 16<<20)},
		{"a nested document", "/event-type/import/openapi", 8, 422, newBodyFactory(`{"specRaw":"`, "[", `"}`, 4<<20)},
		{"a wide document", "/event-type/import/openapi", 4, 422, newBodyFactory(`{"specRaw":"[`, "1,", `1]"}`, 4<<20)},
		{"wider YAML", "/event-type/import/openapi", 4, 422, newBodyFactory(`{"specRaw":"[`, "a,", `a]"}`, 4<<20)},
		{"the widest YAML", "/event-type/import/openapi", 2, 422, newBodyFactory(`{"specRaw":"{`, "a,", `a}"}`, 249_000)},
		{"millions of messages", "/msg/batch", 8, 413, newBodyFactory(`{"messages":[`, "1,", "1]}", 16<<20)},
		{"a million channels", send, 20, 413, newBodyFactory(`{"eventType":"a","payload":1,"channels":[`, `"",`, `""]}`, 4<<20)},
		{"the largest batches", "/msg/batch", 8, 200, newBodyFactory(`{"messages":[`, `{"app":"`+app.ID+`",`+largest[1:]+",", "{}]}", 16<<20)},
		{"the largest messages", send, 100, 202, func() io.Reader { return strings.NewReader(largest) }},
	} {
		statuses := postConcurrently(t, client, test.path, test.clients, test.body)
		t.Log(test.name, statuses, server.PeakMemory()/1e6, "MB")
		// A client that is still writing may get a transport error instead of the response.
		if test.name == "endless" {
			statuses[413] += statuses[0]
		}
		assert.Equal(t, test.clients, statuses[test.status]+statuses[503], "%s: %v", test.name, statuses)
	}
	sendUntilAccepted(largest)
	assertBoundedMemory(t, server)
}
