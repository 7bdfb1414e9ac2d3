package outbox_test

import (
	"database/sql"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	_ "github.com/jackc/pgx/v5/stdlib"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/surehook/surehook/internal/test/testkit"
	"github.com/surehook/surehook/sdk/outbox"
)

func TestMain(m *testing.M) { testkit.Main(m) }

func connectAndExec(t *testing.T, url, setup string) *pgx.Conn {
	conn, err := pgx.Connect(t.Context(), url)
	require.NoError(t, err)
	_, err = conn.Exec(t.Context(), setup)
	require.NoError(t, err)
	return conn
}

func listStoredEvents(t *testing.T, conn *pgx.Conn, table outbox.Table) []outbox.Event {
	rows, _ := conn.Query(t.Context(), table.Expand(`
		SELECT app, event_type, payload, coalesce(content_type, ''), event_id, coalesce(ordering_key, ''), channels, tags,
			coalesce(deliver_at, '0001-01-01Z') AT TIME ZONE 'UTC'
		FROM {outbox} ORDER BY id`))
	events, err := pgx.CollectRows(rows, pgx.RowToStructByPos[outbox.Event])
	require.NoError(t, err)
	return events
}

func TestEventsAreStoredAsGivenExactlyIfCommitted(t *testing.T) {
	t.Parallel()
	url := testkit.NewDatabase(t)
	conn := connectAndExec(t, url, outbox.DefaultTable.Schema())
	db, err := sql.Open("pgx", url)
	require.NoError(t, err)
	defer db.Close()

	events := []outbox.Event{
		{App: "acme", Type: "a", ID: "z", Payload: []byte(`{"z":1, "a":2,"a":9007199254740993,"n":1.0,"s":"<a>&₹\u0000\ud800\\"}` + "\n")},
		{
			App: "it's", Type: "b", ID: "y", Payload: []byte("a,b\r\n"), ContentType: "text/csv", OrderingKey: `"key"`,
			Channels: []string{"eu", `{,"}`}, Tags: []string{"NULL"}, DeliverAt: time.Date(2031, 2, 3, 4, 5, 6, 7000, time.UTC),
		},
	}
	for _, commit := range []bool{false, true} {
		tx, err := conn.Begin(t.Context())
		require.NoError(t, err)
		require.NoError(t, outbox.Add(t.Context(), tx, events...))
		sqlTx, err := db.BeginTx(t.Context(), nil)
		require.NoError(t, err)
		require.NoError(t, outbox.AddSQL(t.Context(), sqlTx, events...))
		if commit {
			require.NoError(t, tx.Commit(t.Context()))
			require.NoError(t, sqlTx.Commit())
		} else {
			require.NoError(t, tx.Rollback(t.Context()))
			require.NoError(t, sqlTx.Rollback())
		}
	}
	assert.Equal(t, append(events, events...), listStoredEvents(t, conn, outbox.DefaultTable))
}

func TestAnotherTableAndRandomIDs(t *testing.T) {
	t.Parallel()
	const table outbox.Table = `billing.Out"box`
	conn := connectAndExec(t, testkit.NewDatabase(t), `CREATE SCHEMA billing;`+table.Schema()+table.Schema())
	event := outbox.Event{App: "acme", Type: "a", Payload: []byte(`1`)}
	require.NoError(t, pgx.BeginFunc(t.Context(), conn, func(tx pgx.Tx) error { return table.Add(t.Context(), tx, event, event) }))
	events := listStoredEvents(t, conn, table)
	require.Len(t, events, 2)
	assert.Len(t, events[0].ID, 36)
	assert.NotEqual(t, events[0].ID, events[1].ID)
}

func TestInvalidEventsAreRejectedAndLeaveTheTransactionUsable(t *testing.T) {
	t.Parallel()
	conn := connectAndExec(t, testkit.NewDatabase(t), outbox.DefaultTable.Schema())
	valid := outbox.Event{App: "acme", Type: "a", Payload: []byte(`1`)}
	require.NoError(t, pgx.BeginFunc(t.Context(), conn, func(tx pgx.Tx) error {
		for expectedError, event := range map[string]outbox.Event{
			"event 1: both App and Type": {Type: "a", Payload: []byte(`1`)},
			"not JSON":                   {App: "acme", Type: "a", Payload: []byte(`{`)},
			"invalid UTF-8":              {App: "acme", Type: "a", Payload: []byte("\"\xff\"")},
		} {
			assert.ErrorContains(t, outbox.Add(t.Context(), tx, valid, event), expectedError)
		}
		return outbox.Add(t.Context(), tx, valid)
	}))
	assert.Len(t, listStoredEvents(t, conn, outbox.DefaultTable), 1)
}
