package queuedb_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/surehook/surehook/internal/model/apperr"
	"github.com/surehook/surehook/internal/model/clock"
	"github.com/surehook/surehook/internal/model/id"
	"github.com/surehook/surehook/internal/store"
	"github.com/surehook/surehook/internal/store/queuedb"
	"github.com/surehook/surehook/internal/test/testkit"
	"github.com/surehook/surehook/migrations"
)

func TestMain(m *testing.M) { testkit.Main(m) }

// This is normal for a worker that was frozen, so it must not be an internal error.
func TestLostLeaseIsUnavailableUntilResumed(t *testing.T) {
	t.Parallel()
	pools, err := store.Open(t.Context(), testkit.NewDatabase(t), 4)
	require.NoError(t, err)
	defer pools.Close()
	require.NoError(t, pools.Migrate(t.Context(), migrations.Files))
	queue := queuedb.New(pools, clock.New(time.Now), nil)

	lost, _, err := queue.ResumeWorkerLease(t.Context(), id.ID{}, -time.Second)
	require.NoError(t, err)
	_, err = queue.ReapExpiredWorkers(t.Context())
	require.NoError(t, err)
	_, err = queue.SyncLeases(t.Context(), lost, queuedb.LeaseSync{})
	assert.True(t, apperr.Is(err, apperr.Unavailable), "%v", err)
	_, err = queue.ListForeignLeases(t.Context(), lost, []id.ID{id.New()})
	assert.True(t, apperr.Is(err, apperr.Unavailable), "it must not forward a notification batch: %v", err)
	assert.True(t, apperr.Is(queue.AcknowledgeNotifications(t.Context(), lost, []id.ID{id.New()}), apperr.Unavailable))

	renewed, _, err := queue.ResumeWorkerLease(t.Context(), lost.Worker, time.Minute)
	require.NoError(t, err)
	_, err = queue.SyncLeases(t.Context(), renewed, queuedb.LeaseSync{})
	assert.NoError(t, err)
}
