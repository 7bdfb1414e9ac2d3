package sending_test

import (
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/surehook/surehook/internal/test/apptest"
)

func TestLargeFanOutDoesNotBlockOtherTenants(t *testing.T) {
	t.Parallel()
	const senderCount, endpointCount = 4, 500
	const blockedCommits = `pg_stat_activity WHERE datname = current_database() AND wait_event = 'advisory'`
	s := apptest.Start(t, apptest.APIOnly)
	other := s.NewTenant("Other")
	rows, blockedApp, smallApp, largeApp := s.NewInspector(s.Client), s.NewApp(), other.NewApp(), other.NewApp()
	insertEndpoints(rows, blockedApp, endpointCount, "")
	insertEndpoints(rows, smallApp, 1, "")
	insertEndpoints(rows, largeApp, endpointCount, "")
	// The lock holds a commit open, as a slow insert would.
	rows.MustExec(`
		CREATE FUNCTION wait_for_lock() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN PERFORM pg_advisory_xact_lock(1); RETURN NULL; END';
		CREATE TRIGGER block AFTER INSERT ON messages FOR EACH ROW WHEN (NEW.event_type = 'blocked') EXECUTE FUNCTION wait_for_lock();
		SELECT pg_advisory_lock(1)`)

	var senders sync.WaitGroup
	for range senderCount {
		senders.Go(func() { assert.Equal(t, 202, s.Post(blockedApp.Path+"/msg", newMessage("blocked")).Status) })
	}
	rows.WaitCount(1, blockedCommits)
	assert.Equal(t, 202, other.Post(smallApp.Path+"/msg", newMessage("valid")).Status)
	assert.Equal(t, 202, other.Post(largeApp.Path+"/msg", newMessage("valid")).Status)
	assert.Equal(t, 1, rows.Count(blockedCommits), "the tenant's large fan-outs use one connection")

	rows.MustExec(`SELECT pg_advisory_unlock(1)`)
	senders.Wait()
	assert.Equal(t, (senderCount+1)*endpointCount+1, rows.Count(`pending`))
}

func TestBacklogLimitHoldsAcrossProcesses(t *testing.T) {
	t.Parallel()
	const maxBacklog = 20
	s := apptest.Start(t, apptest.APIOnly)
	nodes := []*apptest.Client{s.Client, s.Join().Client, s.Join().Client}
	app, rows := s.NewApp(), s.NewInspector(s.Client)
	insertEndpoints(rows, app, 1, "")
	setLimits(s, s.Client, JSON{"maxBacklog": maxBacklog})

	for index := range len(nodes) * maxBacklog {
		nodes[index%len(nodes)].Post(app.Path+"/msg", newMessage("valid"))
	}
	assert.Equal(t, maxBacklog, rows.Count(`pending`))
}

func TestDuplicatesDoNotCountTowardsBacklogLimit(t *testing.T) {
	t.Parallel()
	s := apptest.Start(t, apptest.APIOnly)
	app := s.NewApp()
	insertEndpoints(s.NewInspector(s.Client), app, 1, "")
	setLimits(s, s.Client, JSON{"maxBacklog": 2})

	app.Send(JSON{"eventId": "first"})
	for range 3 {
		s.Post(app.Path+"/msg", JSON{"eventType": "valid", "payload": 1, "eventId": "first"}).Expect(409)
	}
	app.Send()
	s.Post(app.Path+"/msg", newMessage("valid")).Expect(429)
}
