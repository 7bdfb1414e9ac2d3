package web_test

import (
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/surehook/surehook/internal/httpserver"
	"github.com/surehook/surehook/internal/httpserver/admission"
	"github.com/surehook/surehook/internal/model/id"
	"github.com/surehook/surehook/internal/test/apptest"
	"github.com/surehook/surehook/internal/test/testkit"
	"github.com/surehook/surehook/web"
)

// stalledBrowser blocks in Write until its write deadline is set.
type stalledBrowser struct {
	*httptest.ResponseRecorder
	writing, interrupted chan struct{}
}

func (b stalledBrowser) Write([]byte) (int, error) {
	close(b.writing)
	<-b.interrupted
	return 0, os.ErrDeadlineExceeded
}

func (b stalledBrowser) SetWriteDeadline(time.Time) error { close(b.interrupted); return nil }

func TestResponsesUseMemoryBudget(t *testing.T) {
	t.Parallel()
	s := fixture{Surehook: apptest.Start(t)}
	for name, suffix := range map[string]string{"page": "", "payload": "/payload"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c, memory := s.newTenant(t, "Stalling"), admission.NewMemoryBudget(16<<20)
			app := c.NewApp()
			address, token, _ := strings.Cut(appendPath(c.createPortalLink(app, nil), "/messages/"+app.Send()+suffix), "#")
			request := httptest.NewRequestWithContext(t.Context(), http.MethodGet, address, nil)
			request.Header.Set("Authorization", "Bearer "+token)
			pages := web.New(s.Server.Services, c.URL, httpserver.Pipeline{Memory: memory, Limiter: admission.NewRequestLimiter(2048, 16)})

			browser := stalledBrowser{httptest.NewRecorder(), make(chan struct{}), make(chan struct{})}
			go pages.ServeHTTP(browser, request)
			<-browser.writing
			other := memory.NewLease(c.TenantID, nil, request)
			testkit.WaitUntil(t, "a reservation of the tenant's whole share", func() bool { return other.Reserve(12<<20) == nil })
			select {
			case <-browser.interrupted:
			default:
				require.Fail(t, "the stalled response was outside the budget")
			}

			rejected, served := httptest.NewRecorder(), httptest.NewRecorder()
			pages.ServeHTTP(rejected, request)
			other.Release()
			pages.ServeHTTP(served, request)
			assert.Equal(t, []int{503, 200}, []int{rejected.Code, served.Code})
		})
	}
}

func TestAnonymousQueriesAreLimited(t *testing.T) {
	t.Parallel()
	s := fixture{Surehook: apptest.Start(t)}
	c := s.newTenant(t, "Popular")
	shell, _, _ := strings.Cut(c.createPortalLink(c.NewApp(), nil), "#")
	lock, err := s.DB().Begin(t.Context())
	require.NoError(t, err)
	_, err = lock.Exec(t.Context(), `LOCK brandings`)
	require.NoError(t, err)
	countBlockedQueries := func() (n int) {
		require.NoError(t, lock.QueryRow(t.Context(), `
			SELECT count(*) FROM pg_locks WHERE NOT granted AND pg_backend_pid() = ANY (pg_blocking_pids(pid))`).Scan(&n))
		return n
	}

	var anonymousRequests sync.WaitGroup
	for range 20 {
		anonymousRequests.Go(func() { sendRequest(t, shell, nil) })
		anonymousRequests.Go(func() { sendRequest(t, c.URL+"/logo/"+id.Tenant.Format(c.TenantID)+"/v1", nil) })
	}
	testkit.WaitUntil(t, "queries to wait", func() bool { return countBlockedQueries() >= 2 })
	c.Get("/app").Expect(200)
	assert.LessOrEqual(t, countBlockedQueries(), 2)
	require.NoError(t, lock.Rollback(t.Context()))
	anonymousRequests.Wait()
	assert.Equal(t, 200, sendRequest(t, shell, nil).status)
}
