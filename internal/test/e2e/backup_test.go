package e2e_test

import (
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/surehook/surehook/internal/test/testkit"
)

// The commands are those of docs/operations.md.
func TestBackupUnderLoadIsRestoredAndResumes(t *testing.T) {
	t.Parallel()
	c := newCluster(t, testkit.NewDatabase(t), "SUREHOOK_RETRY_SCHEDULE=1s,2s,4s,8s,8s,8s,8s,8s,8s")
	server := c.start("serve")
	client := c.newClient(server)
	failing, hanging := testkit.NewReceiver(t, testkit.RespondWith(500)), testkit.NewReceiver(t, testkit.Hang())
	app := client.NewApp()
	retrying := app.NewEndpoint(failing.URL, JSON{"headers": JSON{"Authorization": "Bearer kept"}})
	inFlight := app.NewEndpoint(hanging.URL, JSON{"ordering": "strict"})
	waiting := app.SendMany(5, nil)
	retrying.WaitStats("sending", len(waiting))
	hanging.Wait(t, 1)

	l := startLoad(t, client)
	l.mu.Lock()
	acceptedBefore := slices.Clone(l.accepted)
	l.mu.Unlock()
	backup := filepath.Join(t.TempDir(), "surehook.dump")
	testkit.RunPostgresTool(t, "pg_dump", "--format=custom", "--file="+backup, c.databaseURL)
	l.waitForAccepted(20)
	l.stopping.Store(true)
	l.clients.Wait()
	server.Kill()

	restored := *c
	restored.databaseURL = testkit.StartPostgres(t).URL("postgres")
	restored.env = append(slices.Clone(c.env), "SUREHOOK_DATABASE_URL="+restored.databaseURL, "SUREHOOK_REDIS_URL="+testkit.StartRedis(t).URL())
	testkit.RunPostgresTool(t, "pg_restore", "--no-owner", "--single-transaction", "--dbname="+restored.databaseURL, backup)
	failing.Respond(nil)
	hanging.Respond(nil)
	hungBefore := hanging.Count()
	restored.restart(server)

	waiting = append(waiting, app.Send())
	retrying.WaitStats("success", len(waiting))
	inFlight.WaitStats("success", len(waiting))
	var order []string
	for _, request := range hanging.Requests()[hungBefore:] {
		order = append(order, request.ID())
	}
	assert.Equal(t, waiting, order)
	last := failing.Requests()[failing.Count()-1]
	require.NoError(t, last.Verify(retrying.Secret))
	assert.Equal(t, "Bearer kept", last.Header.Get("Authorization"))

	l.receiver.waitForMessages(t, acceptedBefore)
	messages := queryValue[int](&restored, `SELECT count(*) FROM messages`)
	assert.GreaterOrEqual(t, messages, len(acceptedBefore)+len(waiting))
	testkit.WaitUntil(t, "every restored delivery to succeed, and be counted once", func() bool {
		return queryValue[int](&restored, `SELECT sum(succeeded)::int FROM tenant_hourly_stats`) == messages+len(waiting)
	})
	assert.Zero(t, queryValue[int](&restored, `SELECT count(*) FROM pending`))
	assert.NotContains(t, server.Output(), `"ERROR"`)
}
