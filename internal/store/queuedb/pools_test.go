package queuedb_test

import (
	"context"
	"sync"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/surehook/surehook/internal/model/clock"
	"github.com/surehook/surehook/internal/model/id"
	"github.com/surehook/surehook/internal/store"
	"github.com/surehook/surehook/internal/store/queuedb"
	"github.com/surehook/surehook/internal/test/testkit"
	"github.com/surehook/surehook/migrations"
)

func TestLeaseRenewalSucceedsWhileOtherPoolsAreExhausted(t *testing.T) {
	t.Parallel()
	const requestPoolSize = 4
	url := testkit.NewDatabase(t)
	pools, err := store.Open(t.Context(), url, requestPoolSize)
	require.NoError(t, err)
	defer pools.Close()
	require.NoError(t, pools.Migrate(t.Context(), migrations.Files))
	queue := queuedb.New(pools, clock.New(time.Now), nil)
	lease, _, err := queue.ResumeWorkerLease(t.Context(), id.ID{}, time.Minute)
	require.NoError(t, err)

	// Every connection of the other pools waits for the lock on endpoint leases, with more callers queued behind it.
	lockHolder, err := pgx.Connect(t.Context(), url)
	require.NoError(t, err)
	_, err = lockHolder.Exec(t.Context(), `SELECT pg_advisory_lock($1, 0)`, store.LockEndpointLeases)
	require.NoError(t, err)
	var blocked sync.WaitGroup
	defer blocked.Wait()
	defer lockHolder.Close(t.Context())
	for range store.FixedConnections {
		blocked.Go(func() { _, _ = pools.Requests.Exec(t.Context(), store.LockSQL, store.LockEndpointLeases) })
		blocked.Go(func() { _, _ = pools.Accept.Exec(t.Context(), store.LockSQL, store.LockEndpointLeases) })
		blocked.Go(func() { _, _ = queue.ReapExpiredWorkers(t.Context()) })
	}
	const controlPoolSize = 3
	testkit.WaitUntil(t, "every connection outside Pools.Control to block", func() bool {
		var waiterCount int
		require.NoError(t, lockHolder.QueryRow(t.Context(),
			`SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND wait_event = 'advisory'`).Scan(&waiterCount))
		return waiterCount >= requestPoolSize+store.FixedConnections-controlPoolSize
	})

	ctx, cancel := context.WithTimeout(t.Context(), 10*time.Second)
	defer cancel()
	_, err = queue.RenewWorkerLease(ctx, lease.Worker, time.Minute, 0)
	assert.NoError(t, err)
	assert.NoError(t, pools.SyncClock(ctx, clock.New(time.Now)))
	assert.NoError(t, pools.CheckWritable(ctx))
}
