package relay_test

import (
	"bytes"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/surehook/surehook/internal/model/id"
	"github.com/surehook/surehook/internal/test/testkit"
)

func (f *fixture) changeTenant(change JSON) {
	f.server.Admin().For(f.t).Patch("/admin/tenant/"+id.Tenant.Format(f.tenant.TenantID), change).Expect(200)
}

func (f *fixture) suspend(suspended bool) { f.changeTenant(JSON{"suspended": suspended}) }

// startMeasuringRequests starts a relay, and returns the size of its largest request.
func (f *fixture) startMeasuringRequests() *atomic.Int64 {
	var largest atomic.Int64
	f.start(f.newOptions(f.startProxy(func(w http.ResponseWriter, r *http.Request, upstream http.Handler) {
		largest.Store(max(largest.Load(), r.ContentLength))
		upstream.ServeHTTP(w, r)
	})))
	return &largest
}

// expectInOrder checks that the numbers up to last were each accepted and delivered once, and in order within their keys.
func (f *fixture) expectInOrder(last, keys int) {
	f.t.Helper()
	f.waitDrained()
	require.Zero(f.t, f.countRows(`true`), "rows that are set aside")
	require.Equal(f.t, last, f.countAccepted())
	latest := map[int]int{}
	for _, body := range f.waitForBodies(last) {
		n, err := strconv.Atoi(body)
		require.NoError(f.t, err)
		require.Greater(f.t, n, latest[n%keys])
		latest[n%keys] = n
	}
}

func retriesFailedRequests(t *testing.T, f *fixture) {
	readOnly := f.tenant.Post("/api-key", JSON{"name": "Reader", "kind": "read-only"}).Expect(201).String("token")
	withKey := func(key string) func(http.ResponseWriter, *http.Request, http.Handler) {
		return func(w http.ResponseWriter, r *http.Request, upstream http.Handler) {
			r.Header.Set("Authorization", "Bearer "+key)
			upstream.ServeHTTP(w, r)
		}
	}
	respondWith := func(status int, body string) func(http.ResponseWriter, *http.Request, http.Handler) {
		return func(w http.ResponseWriter, _ *http.Request, _ http.Handler) { http.Error(w, body, status) }
	}
	failures := []func(http.ResponseWriter, *http.Request, http.Handler){
		withKey("wrong"), withKey(readOnly), respondWith(400, ""), respondWith(404, ""), respondWith(409, ""), respondWith(422, ""), respondWith(503, ""),
		respondWith(200, "<html>"), respondWith(200, "{}"), respondWith(200, `{"results": [{"status": 403}]}`),
		func(http.ResponseWriter, *http.Request, http.Handler) { panic(http.ErrAbortHandler) },
	}
	var requests atomic.Int64
	f.start(f.newOptions(f.startProxy(func(w http.ResponseWriter, r *http.Request, upstream http.Handler) {
		if n := int(requests.Add(1)) - 1; n%2 == 0 {
			failures[n/2](w, r, upstream)
		} else {
			upstream.ServeHTTP(w, r)
		}
	})))
	for n := range failures {
		f.insertNumbers(n+1, n+1, 1)
		f.waitDrained()
	}
	f.expectInOrder(len(failures), 1)
	assert.EqualValues(t, 2*len(failures), requests.Load())
}

func retriesOnFullBacklog(_ *testing.T, f *fixture) {
	f.changeTenant(JSON{"limits": JSON{"maxBacklog": 20}})
	f.insertNumbers(1, 30, 2)
	f.start(f.newOptions(f.tenant.URL))
	f.expectInOrder(30, 2)
}

func survivesLostResponse(_ *testing.T, f *fixture) {
	var lost atomic.Bool
	f.insertNumbers(1, 30, 2)
	f.start(f.newOptions(f.startProxy(func(w http.ResponseWriter, r *http.Request, upstream http.Handler) {
		if lost.CompareAndSwap(false, true) {
			upstream.ServeHTTP(httptest.NewRecorder(), r)
			panic(http.ErrAbortHandler)
		}
		upstream.ServeHTTP(w, r)
	})))
	f.expectInOrder(30, 2)
}

func adaptsToProxyBodyLimit(t *testing.T, f *fixture) {
	f.insertNumbers(1, 40, 2)
	f.exec(insertSQL, strings.Repeat("1", 2000))
	f.start(f.newOptions(f.startProxy(func(w http.ResponseWriter, r *http.Request, upstream http.Handler) {
		if r.ContentLength > 2000 {
			http.Error(w, "too large", http.StatusRequestEntityTooLarge)
		} else {
			upstream.ServeHTTP(w, r)
		}
	})))
	f.waitDrained()
	assert.Equal(t, 1, f.countRows(`id = 41 AND refusal LIKE 'HTTP 413%'`))
	f.exec(`DELETE FROM surehook_outbox WHERE id = 41`)
	f.expectInOrder(40, 2)
}

func takesOverFromFrozenRelay(t *testing.T, f *fixture) {
	f.insertNumbers(1, 10, 2)
	arrived, resume := make(chan struct{}), make(chan struct{})
	release := sync.OnceFunc(func() { close(resume) })
	defer release()
	options := f.newOptions(f.startProxy(func(w http.ResponseWriter, r *http.Request, upstream http.Handler) {
		close(arrived)
		body, _ := io.ReadAll(r.Body)
		r.Body = io.NopCloser(bytes.NewReader(body))
		<-resume
		upstream.ServeHTTP(w, r)
	}))
	options.Lease = 500 * time.Millisecond
	stopFrozen := f.start(options)
	<-arrived

	f.insertNumbers(11, 20, 2)
	stopOther := f.start(f.newOptions(f.tenant.URL))
	f.expectInOrder(20, 2)
	stopOther()

	// When it resumes, other events have the ids that it has just sent, and it must not delete them.
	f.exec(`TRUNCATE surehook_outbox RESTART IDENTITY; UPDATE surehook_outbox_lease SET expires_at = 'infinity'`)
	f.insertNumbers(21, 30, 2)
	release()
	stopFrozen()
	assert.Equal(t, 10, f.countRows(`id <= 10`))
	assert.Equal(t, 20, f.countAccepted())
}

func keepsOrderWithSeveralRelays(t *testing.T, f *fixture) {
	const rows, keys = 1500, 50
	f.exec(`DROP TABLE surehook_outbox`)
	options := f.newOptions(f.tenant.URL)
	// With a lease this short, they all send at once.
	options.DatabaseURL, options.CreateTable, options.Lease = testkit.StartPgBouncer(t, f.database), true, time.Microsecond
	options.Listen = testkit.ReserveAddress(t)
	f.start(options)
	waitMetric(t, options.Listen, `surehook_relay_lag_seconds 0`)
	options.Listen = ""
	f.start(options)
	f.start(options)

	f.insertNumbers(1, 1100, keys)
	for first := 1101; first < rows; first += 10 {
		f.insertNumbers(first, first+9, keys)
	}
	f.expectInOrder(rows, keys)
}

func logsBlockingRow(t *testing.T, f *fixture) {
	f.exec(insertSQL, `"suspect"`)
	f.insertNumbers(1, 2, 1)
	options := f.newOptions(f.startProxy(func(w http.ResponseWriter, r *http.Request, upstream http.Handler) {
		body, _ := io.ReadAll(r.Body)
		r.Body = io.NopCloser(bytes.NewReader(body))
		if bytes.Contains(body, []byte("suspect")) {
			http.Error(w, "blocked", http.StatusForbidden)
		} else {
			upstream.ServeHTTP(w, r)
		}
	}))
	log, err := os.Create(filepath.Join(t.TempDir(), "log"))
	require.NoError(t, err)
	t.Cleanup(func() { _ = log.Close() })
	options.Log = slog.New(slog.NewTextHandler(log, nil))
	f.start(options)
	testkit.WaitUntil(t, "the row to be named", func() bool {
		text, _ := os.ReadFile(log.Name())
		return bytes.Contains(text, []byte("send the row with id 1 by itself: HTTP 403"))
	})
	f.exec(`UPDATE surehook_outbox SET refusal = 'set aside by hand' WHERE id = 1`)
	f.waitDrained()
	assert.Equal(t, 2, f.countAccepted())
}
