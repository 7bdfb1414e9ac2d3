package store_test

import (
	"errors"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/surehook/surehook/internal/model/id"
	"github.com/surehook/surehook/internal/store"
	"github.com/surehook/surehook/internal/test/testkit"
)

func TestMain(m *testing.M) { testkit.Main(m) }

func openPools(t *testing.T, url string) *store.Pools {
	db, err := store.Open(t.Context(), url, 4)
	require.NoError(t, err)
	t.Cleanup(db.Close)
	return db
}

func checkRoundTrip[T any](t *testing.T, db store.Querier, sqlType string, arrays ...[]T) {
	for _, sent := range append(arrays, nil, []T{}) {
		actual, err := store.QueryValue[[]T](t.Context(), db, `SELECT $1::`+sqlType, sent)
		require.NoError(t, err)
		assert.Equal(t, sent, actual)
	}
}

func TestArrayRoundTrip(t *testing.T) {
	t.Parallel()
	db := openPools(t, testkit.NewDatabase(t)).Requests
	checkRoundTrip(t, db, "uuid[]", []id.ID{id.New(), {}, id.Max})
	checkRoundTrip(t, db, "text[]", []string{"", "NULL", `a,"b"\{}`, "₹"})
	checkRoundTrip(t, db, "bytea[]", [][]byte{nil, {}, {0, 0xff}})
}

func TestAfterCommitWaitsForTheOutermostTransaction(t *testing.T) {
	t.Parallel()
	db := openPools(t, testkit.NewDatabase(t)).Requests
	var called []string
	registerArrayCodec := func(tx *store.Tx, name string) { tx.AfterCommit(func() { called = append(called, name) }) }
	failure := errors.New("roll back")

	require.NoError(t, db.RunTx(t.Context(), func(tx *store.Tx) error {
		require.NoError(t, tx.RunTx(t.Context(), func(tx *store.Tx) error { registerArrayCodec(tx, "committed"); return nil }))
		require.ErrorIs(t, tx.RunTx(t.Context(), func(tx *store.Tx) error { registerArrayCodec(tx, "rolled back"); return failure }), failure)
		assert.Empty(t, called)
		return nil
	}))
	assert.Equal(t, []string{"committed"}, called)
}

func TestTransactionsForceSynchronousCommit(t *testing.T) {
	t.Parallel()
	pool := openPools(t, testkit.NewDatabase(t)+"&synchronous_commit=off").Requests
	checkSetting := func(db store.Querier, expected string) error {
		setting, err := store.QueryValue[string](t.Context(), db, `SHOW synchronous_commit`)
		assert.Equal(t, expected, setting)
		return err
	}
	require.NoError(t, checkSetting(pool, "off"))
	require.NoError(t, pool.RunTx(t.Context(), func(tx *store.Tx) error { return checkSetting(tx, "on") }))
	require.NoError(t, pool.RunPipelinedTx(t.Context(), &pgx.Batch{}, func(tx *store.Tx, _ *pgx.Batch) error { return checkSetting(tx, "on") }))
}

func TestPipelinedStatementsArePreparedUnlessBehindPooler(t *testing.T) {
	t.Parallel()
	const statement = `SELECT 'planned once'`
	direct := testkit.NewDatabase(t)
	for url, expectedCount := range map[string]int{direct: 1, testkit.StartPgBouncer(t, direct): 0} {
		require.NoError(t, openPools(t, url).Requests.RunTx(t.Context(), func(tx *store.Tx) error {
			require.NoError(t, tx.RunPipelinedTx(t.Context(), &pgx.Batch{}, func(_ *store.Tx, closing *pgx.Batch) error {
				closing.Queue(statement)
				return nil
			}))
			preparedCount, err := store.QueryValue[int](t.Context(), tx, `SELECT count(*) FROM pg_prepared_statements WHERE statement = $1`, statement)
			assert.Equal(t, expectedCount, preparedCount)
			return err
		}))
	}
}
