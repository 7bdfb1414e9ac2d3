package worker_test

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/surehook/surehook/internal/test/apptest"
	"github.com/surehook/surehook/internal/test/testkit"
)

func TestLongRunBacklogDoesNotDelayAnotherTenant(t *testing.T) {
	t.Parallel()
	const endpointCount = 1500
	s, receiver := apptest.Start(t), testkit.NewReceiver(t, nil)
	rows, app, otherApp := s.NewInspector(s.Client), s.NewApp(), s.NewTenant("Other").NewApp()
	for range endpointCount {
		app.NewEndpoint(receiver.URL)
	}
	otherApp.NewEndpoint(receiver.URL)
	app.Send()
	otherApp.Send()
	rows.WaitCount(endpointCount+1, `outcomes`)
	previousCount := receiver.Count()

	// Blocks the dispatcher in a rate reservation, so that it finds both messages when it continues.
	throttledApp := s.NewApp(JSON{"throttleRate": 10})
	throttledApp.NewEndpoint(testkit.NewReceiver(t, nil).URL)
	rows.MustExec(`BEGIN; LOCK application_rates`)
	throttledApp.Send()
	rows.WaitCount(1, `(SELECT FROM pg_locks WHERE relation = 'application_rates'::regclass AND NOT granted LIMIT 1) waiting`)
	app.Send()
	time.Sleep(200 * time.Millisecond) // orders the two notifications
	otherMessage := otherApp.Send()
	time.Sleep(200 * time.Millisecond)
	rows.MustExec(`COMMIT`)

	received := getMessageIDs(receiver.Wait(t, previousCount+endpointCount+1)[previousCount:])
	assert.Less(t, slices.Index(received, otherMessage), endpointCount/3, "requests that preceded the other tenant's")
}

func TestDeliveryContinuesWhileLeaseQueriesAreBlocked(t *testing.T) {
	t.Parallel()
	s, receiver := apptest.Start(t), testkit.NewReceiver(t, nil)
	rows, leasedApp, newApp := s.NewInspector(s.Client), s.NewApp(), s.NewApp()
	leasedApp.NewEndpoint(receiver.URL)
	newApp.NewEndpoint(receiver.URL)
	leasedApp.Send()
	rows.WaitCount(1, `outcomes`)

	rows.MustExec(`BEGIN; LOCK endpoint_leases`)
	rows.WaitCount(1, `(SELECT FROM pg_locks WHERE relation = 'endpoint_leases'::regclass AND NOT granted LIMIT 1) waiting`)
	needsLease, hasLease := newApp.Send(), leasedApp.Send()
	assert.Equal(t, hasLease, receiver.Wait(t, 2)[1].ID())

	rows.MustExec(`COMMIT`)
	assert.Equal(t, needsLease, receiver.Wait(t, 3)[2].ID())
}
