package api_test

import (
	"context"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/surehook/surehook/internal/test/apptest"
	"github.com/surehook/surehook/internal/test/testkit"
)

// A send waits when its cached credential has expired, so one tenant's refreshes must not take both connections.
func TestOneTenantRefreshesOneCredentialAtATime(t *testing.T) {
	t.Parallel()
	for table, createRequest := range map[string]func(*apptest.Surehook) func(){
		"api_keys": func(s *apptest.Surehook) func() {
			client := s.As(s.Post("/api-key", apptest.JSON{"name": "key"}).Expect(201).String("token"))
			return func() { client.Get("/app") }
		},
		"sources": func(s *apptest.Surehook) func() {
			source := s.NewSource()
			return func() { source.Call("GET", "", nil, nil) }
		},
	} {
		t.Run(table, func(t *testing.T) {
			t.Parallel()
			s := apptest.Start(t, apptest.APIOnly)
			requests := []func(){createRequest(s), createRequest(s), createRequest(s)}
			for _, request := range requests {
				request()
			}
			lock := s.NewInspector(s.Client)
			lock.MustExec(`BEGIN; LOCK ` + table)
			countBlockedQueries := func() int {
				return lock.Count(`pg_locks WHERE NOT granted AND pg_backend_pid() = ANY (pg_blocking_pids(pid))`)
			}

			ctx, stop := context.WithCancel(t.Context())
			var clients sync.WaitGroup
			for _, request := range requests {
				clients.Go(func() {
					for ctx.Err() == nil {
						request()
						time.Sleep(20 * time.Millisecond)
					}
				})
			}
			testkit.WaitUntil(t, "a refresh to block", func() bool { return countBlockedQueries() > 0 })
			time.Sleep(500 * time.Millisecond) // the other credentials expire meanwhile
			assert.LessOrEqual(t, countBlockedQueries(), 1)
			stop()
			lock.MustExec(`ROLLBACK`)
			clients.Wait()
		})
	}
}
