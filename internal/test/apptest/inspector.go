package apptest

import (
	"context"
	"fmt"
	"net/http"
	"slices"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"

	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/internal/model/id"
	"github.com/surehook/surehook/internal/test/testkit"
)

// Inspector queries the server's database directly.
type Inspector struct {
	*pgx.Conn
	client *Client
}

// NewInspector opens a connection. Failures are reported to the test of client.
func (s *Surehook) NewInspector(client *Client) Inspector {
	client.t.Helper()
	conn, err := pgx.Connect(client.t.Context(), s.Options.Database.DatabaseURL)
	require.NoError(client.t, err)
	client.t.Cleanup(func() { _ = conn.Close(context.Background()) })
	return Inspector{conn, client}
}

// StoredID parses a prefixed API id into its database value.
func (i Inspector) StoredID(text string) id.ID {
	i.client.t.Helper()
	prefix := id.Prefix(text[:slices.Index([]byte(text), '_')+1])
	parsed, ok := prefix.Parse(text)
	require.True(i.client.t, ok, "%q is not an id", text)
	return parsed
}

// MustExec executes sql, and fails the test on an error.
func (i Inspector) MustExec(sql string, args ...any) {
	i.client.t.Helper()
	_, err := i.Exec(i.client.t.Context(), sql, args...)
	require.NoError(i.client.t, err, sql)
}

// Count returns the result of "SELECT count(*) FROM " + from.
func (i Inspector) Count(from string, args ...any) (count int) {
	i.client.t.Helper()
	require.NoError(i.client.t, i.QueryRow(i.client.t.Context(), `SELECT count(*) FROM `+from, args...).Scan(&count), from)
	return count
}

// WaitCount waits until Count gives n.
func (i Inspector) WaitCount(n int, from string, args ...any) {
	i.client.t.Helper()
	testkit.WaitUntil(i.client.t, "the count of "+from, func() bool { return i.Count(from, args...) == n })
}

// WaitDrained waits until nothing is pending for the endpoint, so that it can get no further request,
// and then checks its stats.
func (i Inspector) WaitDrained(endpoint Endpoint) {
	i.client.t.Helper()
	i.WaitCount(0, `pending WHERE endpoint_id = $1`, i.StoredID(endpoint.ID))
	i.ExpectStatsMatch(endpoint)
}

// ExpectStatsMatch fails the test unless an idle endpoint's stats equal its row counts in pending and outcomes.
func (i Inspector) ExpectStatsMatch(endpoint Endpoint) {
	t, stored := i.client.t, i.StoredID(endpoint.ID)
	t.Helper()
	stats := i.client.Get(endpoint.Path + "/stats").Expect(http.StatusOK)
	for field, rows := range map[string]string{
		"pending":  fmt.Sprintf(`pending WHERE send_number = %d AND attempts = 0`, model.SendOriginal),
		"sending":  fmt.Sprintf(`pending WHERE send_number = %d AND attempts > 0`, model.SendOriginal),
		"success":  fmt.Sprintf(`outcomes WHERE status = %d`, model.StatusSucceeded),
		"fail":     fmt.Sprintf(`outcomes WHERE status = %d`, model.StatusFailed),
		"canceled": fmt.Sprintf(`outcomes WHERE status = %d`, model.StatusCanceled),
	} {
		require.Equal(t, i.Count(rows+` AND endpoint_id = $1`, stored), stats.Int(field), "the count of %s in %s", field, stats.Body)
	}
	require.Zero(t, i.Count(`pending JOIN outcomes USING (endpoint_id, message_id) WHERE endpoint_id = $1 AND send_number = $2`, stored, model.SendOriginal),
		"deliveries that are both pending and ended")
}
