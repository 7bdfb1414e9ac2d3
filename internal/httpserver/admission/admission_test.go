package admission

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/iotest"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/surehook/surehook/internal/model/apperr"
	"github.com/surehook/surehook/internal/model/id"
	"github.com/surehook/surehook/internal/test/testkit"
)

const mebibyte = 1 << 20

func TestBodyIsReadCompletelyOrRejected(t *testing.T) {
	t.Parallel()
	const limit = 3 * chunkBytes
	memory := NewMemoryBudget(2 * mebibyte)
	read := func(body io.Reader, length int) ([]byte, error) {
		request := httptest.NewRequest(http.MethodPost, "/", body)
		request.ContentLength = int64(length)
		lease := memory.NewLease(id.ID{}, httptest.NewRecorder(), request)
		defer lease.Release()
		received, err := lease.ReadBody(BodyLimits{MaxBytes: limit})
		assert.False(t, lease.reservation != nil && length >= 0 && length <= unbudgetedBytes, "a small body needs no budget")
		return received, err
	}
	for _, size := range []int{1, unbudgetedBytes - 1, unbudgetedBytes, unbudgetedBytes + 1, chunkBytes + unbudgetedBytes, limit, limit + 1, 2 * limit} {
		sent := bytes.Repeat([]byte("0123456"), size/7+1)[:size]
		for _, length := range []int{size, -1} {
			received, err := read(iotest.HalfReader(bytes.NewReader(sent)), length)
			if size > limit {
				assert.True(t, apperr.Is(err, apperr.TooLarge), "%d bytes: %v", size, err)
				continue
			}
			require.NoError(t, err)
			assert.True(t, bytes.Equal(sent, received), "%d bytes, announced as %d", size, length)

			_, err = read(io.MultiReader(bytes.NewReader(sent[1:]), iotest.ErrReader(io.ErrUnexpectedEOF)), length)
			assert.True(t, apperr.Is(err, apperr.BadRequest), "%d bytes, truncated: %v", size, err)
		}
	}
}

func TestReservationsWaitAndRespectTenantShare(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		memory, heavyTenant := NewMemoryBudget(10*mebibyte), id.New()
		acquire := func(tenant id.ID, mebibytes int) *reservation {
			return memory.acquire(t.Context(), tenant, mebibytes*mebibyte, defaultMemoryTimeout)
		}
		first := acquire(heavyTenant, 7)
		require.NotNil(t, first)
		assert.Nil(t, acquire(heavyTenant, 2), "one tenant cannot reserve the whole budget")
		assert.NotNil(t, acquire(id.New(), 2))

		time.AfterFunc(stallTimeout, func() { memory.release(first) })
		assert.NotNil(t, acquire(heavyTenant, 2))
		assert.Empty(t, memory.waiting)
	})
}

// startEchoServer echoes request bodies. /wait blocks until the test ends, and /large responds with 8 MiB.
func startEchoServer(t *testing.T, connections int) (address string, memory *MemoryBudget, entered chan struct{}) {
	memory, entered = NewMemoryBudget(12*mebibyte), make(chan struct{}, 100)
	server := &http.Server{
		BaseContext: func(net.Listener) context.Context { return t.Context() },
		Handler: Reject(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			lease := memory.NewLease(id.ID{}, w, r)
			defer lease.Release()
			body, err := lease.ReadBody(BodyLimits{MaxBytes: 8 * mebibyte})
			switch r.URL.Path {
			case "/wait":
				entered <- struct{}{}
				<-r.Context().Done()
			case "/large":
				body = make([]byte, 8*mebibyte)
				err = lease.ReserveResponse(len(body))
			}
			if err != nil {
				http.Error(w, err.Error(), http.StatusServiceUnavailable)
				return
			}
			lease.WriteResponse(body)
		})),
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	go func() { _ = NewConnectionLimiter(connections).Serve(server, listener) }()
	t.Cleanup(func() { _ = server.Close() })
	return listener.Addr().String(), memory, entered
}

func dialAndWrite(t *testing.T, address, text string) net.Conn {
	conn, err := net.Dial("tcp", address)
	require.NoError(t, err)
	t.Cleanup(func() { _ = conn.Close() })
	require.NoError(t, conn.(*net.TCPConn).SetReadBuffer(4096))
	require.NoError(t, conn.SetDeadline(time.Now().Add(testkit.Timeout)))
	_, err = io.WriteString(conn, text)
	require.NoError(t, err)
	return conn
}

func postBody(address string, size int) (status int, header http.Header) {
	client := http.Client{Transport: &http.Transport{DisableKeepAlives: true}}
	response, err := client.Post("http://"+address, "text/plain", bytes.NewReader(make([]byte, size)))
	if err != nil {
		return 0, nil
	}
	defer response.Body.Close()
	_, _ = io.Copy(io.Discard, response.Body)
	return response.StatusCode, response.Header
}

func waitForStatus(t *testing.T, address string, size, expected int) (header http.Header) {
	testkit.WaitUntil(t, fmt.Sprint("the status ", expected), func() bool {
		var status int
		status, header = postBody(address, size)
		return status == expected
	})
	return header
}

func waitForTransfer(t *testing.T, memory *MemoryBudget) {
	testkit.WaitUntil(t, "a transfer to start", func() bool {
		memory.mu.Lock()
		defer memory.mu.Unlock()
		return len(memory.transferring) == 1
	})
}

func TestStalledUploadIsInterrupted(t *testing.T) {
	t.Parallel()
	address, memory, _ := startEchoServer(t, 100)
	stalled := dialAndWrite(t, address, fmt.Sprintf("POST / HTTP/1.1\r\nHost: a\r\nContent-Length: %d\r\n\r\n%s", 8*mebibyte, strings.Repeat("a", 2*unbudgetedBytes)))
	waitForTransfer(t, memory)
	waitForStatus(t, address, 4*mebibyte, 200)

	response, err := http.ReadResponse(bufio.NewReader(stalled), nil)
	require.NoError(t, err)
	defer response.Body.Close()
	assert.Equal(t, 503, response.StatusCode)
}

func TestUnreadResponseIsInterrupted(t *testing.T) {
	t.Parallel()
	address, memory, _ := startEchoServer(t, 100)
	dialAndWrite(t, address, "GET /large HTTP/1.1\r\nHost: a\r\n\r\n")
	waitForTransfer(t, memory)
	waitForStatus(t, address, 4*mebibyte, 200)
}

func buildHeaderLines(n int) string {
	lineCount := "POST / HTTP/1.1\r\nHost: a\r\n"
	for i := range n {
		lineCount += fmt.Sprintf("%d:\r\n", i)
	}
	return lineCount
}

func TestLineLimitAppliesOnlyToHeaders(t *testing.T) {
	t.Parallel()
	address, _, _ := startEchoServer(t, 100)
	readStatuses := func(text string, responseCount int) (all []int) {
		reader := bufio.NewReader(dialAndWrite(t, address, text))
		for range responseCount {
			response, err := http.ReadResponse(reader, nil)
			require.NoError(t, err)
			require.NoError(t, response.Body.Close())
			all = append(all, response.StatusCode)
		}
		return all
	}
	assert.Equal(t, []int{400}, readStatuses(buildHeaderLines(300), 1))
	assert.Equal(t, []int{431}, readStatuses(buildHeaderLines(300)+"Content-Length: 5\r\n\r\n", 1))
	allowed := buildHeaderLines(150) + "Content-Length: 9000\r\n\r\n" + strings.Repeat("\n", 9000)
	assert.Equal(t, []int{200, 200, 200}, readStatuses(strings.Repeat(allowed, 3), 3))
}

func TestIdleConnectionsAreEvicted(t *testing.T) {
	t.Parallel()
	address, _, _ := startEchoServer(t, 2)
	oldest := dialAndWrite(t, address, "")
	dialAndWrite(t, address, "GET / HTTP/1.1\r\n")
	waitForStatus(t, address, 1, 200)
	_, err := oldest.Read(make([]byte, 1))
	assert.ErrorIs(t, err, io.EOF)
}

func TestActiveConnectionsAreEvictedOnlyWhenStalled(t *testing.T) {
	t.Parallel()
	address, _, entered := startEchoServer(t, 1)
	dialAndWrite(t, address, "GET /wait HTTP/1.1\r\nHost: a\r\n\r\n")
	<-entered
	assert.Equal(t, "1", waitForStatus(t, address, mebibyte, 503).Get("Retry-After"))
	waitForStatus(t, address, 1, 200)
}
