package api_test

import (
	"fmt"
	"net/http"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/surehook/surehook/internal/test/apptest"
	"github.com/surehook/surehook/internal/test/testkit"
)

// requestFlood makes concurrent requests and counts those that are rejected with 429.
type requestFlood struct {
	clients       sync.WaitGroup
	rejectedCount atomic.Int64
}

// startRequests returns once expectedRejections more requests have been rejected.
func (f *requestFlood) startRequests(t *testing.T, requestCount, expectedRejections int, method, url, token string) {
	expectedTotal := f.rejectedCount.Load() + int64(expectedRejections)
	for range requestCount {
		request, err := http.NewRequestWithContext(t.Context(), method, url, nil)
		require.NoError(t, err)
		request.Header.Set("Authorization", "Bearer "+token)
		f.clients.Go(func() {
			response, err := http.DefaultClient.Do(request)
			if !assert.NoError(t, err) {
				return
			}
			defer response.Body.Close()
			if response.StatusCode == 429 {
				f.rejectedCount.Add(1)
			}
		})
	}
	testkit.WaitUntil(t, fmt.Sprint(expectedRejections, " responses with status 429"), func() bool { return f.rejectedCount.Load() >= expectedTotal })
}

func TestVerifyCallsAreBoundedPerTenant(t *testing.T) {
	t.Parallel()
	s := apptest.Start(t, apptest.APIOnly)
	release := make(chan struct{})
	hanging := testkit.NewReceiver(t, testkit.BlockUntil(release))
	app := s.NewApp()
	endpoint := app.NewEndpoint(hanging.URL)
	otherTenant := s.NewTenant("Bystander")
	otherEndpoint := otherTenant.NewApp().NewEndpoint(testkit.NewReceiver(t, nil).URL)

	var flood requestFlood
	flood.startRequests(t, 350, 350-256, "POST", s.URL+"/api/v1"+endpoint.Path+"/verify", s.Token)
	hanging.Wait(t, 4)
	assert.Equal(t, 4, hanging.Count())
	otherTenant.Post(otherEndpoint.Path+"/verify", nil).Expect(200)
	app.Send()

	close(release)
	flood.clients.Wait()
	s.Post(endpoint.Path+"/verify", nil).Expect(200)
}

func TestSlowQueriesHoldOnlyTheTenantsShareOfThePool(t *testing.T) {
	t.Parallel()
	s := apptest.Start(t, apptest.APIOnly)
	app, otherTenant := s.NewApp(), s.NewTenant("Bystander")
	portalToken := s.Post("/auth/app-portal-access/"+app.ID, apptest.JSON{"readOnly": true}).Expect(200).String("token")
	lock := s.NewInspector(s.Client)
	lock.MustExec(`BEGIN; LOCK event_types`)
	const blockedQueries = `pg_locks WHERE NOT granted AND pg_backend_pid() = ANY (pg_blocking_pids(pid))`

	// The portal's pages and the API share the application's limit.
	var flood requestFlood
	flood.startRequests(t, 40, 40-32, "GET", s.URL+"/portal/"+app.ID+"/catalog", portalToken)
	flood.startRequests(t, 5, 5, "GET", s.URL+"/api/v1/event-type", portalToken)
	lock.WaitCount(2, blockedQueries)
	s.Get("/app").Expect(200)

	flood.startRequests(t, 260, 260-256, "GET", s.URL+"/api/v1/event-type", s.Token)
	lock.WaitCount(4, blockedQueries)
	otherTenant.Get("/app").Expect(200)

	lock.MustExec(`ROLLBACK`)
	flood.clients.Wait()
}

func TestPagesOfLargeItemsEndAtAByteLimit(t *testing.T) {
	t.Parallel()
	s := apptest.Start(t, apptest.APIOnly)
	app, url := s.NewApp(), testkit.NewReceiver(t, nil).URL
	for range 20 {
		app.NewEndpoint(url)
	}
	rows := s.NewInspector(s.Client)
	rows.MustExec(`UPDATE endpoints SET event_types = ARRAY(SELECT repeat('x', 250) || n FROM generate_series(1, 1000) n)`)
	rows.MustExec(`INSERT INTO event_types (tenant_id, name, description, schemas)
		SELECT $1, 'type' || n, '', convert_to('{"1":{"title":"' || repeat('x', 250000) || '"}}', 'UTF8') FROM generate_series(1, 20) n`, s.TenantID)

	for path, keyField := range map[string]string{app.Path + "/endpoint?limit=250": "id", "/event-type?with_content=true&limit=250": "name"} {
		first := s.Get(path).Expect(200)
		require.False(t, first.Get("done").Bool(), path)
		second := s.Get(path + "&iterator=" + first.String("iterator")).Expect(200)
		assert.True(t, second.Get("done").Bool(), path)
		assert.Equal(t, 20, first.Int("data.#")+second.Int("data.#"), path)
		assert.NotContains(t, first.Strings("data.#."+keyField), second.String("data.0."+keyField), path)
	}
}

func TestReadOnlyPostsStoreNoIdempotencyRecord(t *testing.T) {
	t.Parallel()
	s := apptest.Start(t, apptest.APIOnly)
	app := s.NewApp()
	token := s.Post("/auth/app-portal-access/"+app.ID, apptest.JSON{"readOnly": true}).Expect(200).String("token")
	portal := s.As(token).With("Idempotency-Key", "key")
	portal.Post(app.Path+"/msg/precheck/active", apptest.JSON{"eventType": "a"}).Expect(200)
	portal.Post("/filter/test", apptest.JSON{"filter": "true", "eventType": "a", "payload": 1}).Expect(200)
	assert.Zero(t, s.NewInspector(s.Client).Count(`idempotency_keys`))
}
