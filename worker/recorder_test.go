package worker_test

import (
	"net/http"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/surehook/surehook/internal/model/id"
	"github.com/surehook/surehook/internal/test/apptest"
	"github.com/surehook/surehook/internal/test/testkit"
)

func TestRejectedAttemptDoesNotFailItsBatch(t *testing.T) {
	t.Parallel()
	s := apptest.Start(t)
	s.ExpectError("cannot record a result")
	rows := s.NewInspector(s.Client)
	rows.MustExec(`ALTER TABLE attempts ADD CHECK (status_code <> 299)`)
	receiver := testkit.NewReceiver(t, func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Surehook-Event-Id") == "25" {
			w.WriteHeader(299)
		}
	})
	app := s.NewApp()
	endpoint := app.NewEndpoint(receiver.URL)

	app.SendMany(50, func(i int) JSON { return JSON{"eventId": strconv.Itoa(i)} })
	endpoint.WaitStats("success", 50)
	assert.Equal(t, 50, receiver.Count())
	assert.Equal(t, 49, rows.Count(`attempts`))
}

func TestExistingOutcomeDoesNotFailItsBatch(t *testing.T) {
	t.Parallel()
	s := apptest.Start(t)
	rows, receiver := s.NewInspector(s.Client), testkit.NewReceiver(t, nil)
	app := s.NewApp()
	endpoint := app.NewEndpoint(receiver.URL, JSON{"paused": true})
	sent := app.SendMany(50, nil)
	rows.MustExec(`INSERT INTO outcomes (endpoint_id, message_id, tenant_id, app_id, status, reason)
		SELECT id, $2, tenant_id, app_id, 0, '' FROM endpoints WHERE id = $1`, rows.StoredID(endpoint.ID), rows.StoredID(sent[25]))

	// The first results wait for this lock, so that the rest gather into one batch.
	rows.MustExec(`BEGIN; LOCK attempts IN SHARE MODE`)
	s.Patch(endpoint.Path, JSON{"paused": false}).Expect(200)
	receiver.Wait(t, 50)
	rows.MustExec(`COMMIT`)

	rows.WaitDrained(endpoint)
	assert.Equal(t, 50, rows.Count(`outcomes`))
	assert.Equal(t, 50, rows.Count(`attempts`))
	assert.Equal(t, 50, receiver.Count())
}

func TestLostLeaseRecordsOnlyTheAttempt(t *testing.T) {
	t.Parallel()
	s := apptest.Start(t)
	rows, release := s.NewInspector(s.Client), make(chan struct{})
	receiver := testkit.NewReceiver(t, testkit.BlockUntil(release))
	app := s.NewApp()
	endpoint := app.NewEndpoint(receiver.URL)
	message := app.Send()
	receiver.Wait(t, 1)

	s.Patch(endpoint.Path, JSON{"paused": true}).Expect(200)
	rows.MustExec(`WITH reaped AS (DELETE FROM workers) UPDATE endpoint_leases SET worker_id = NULL, due_from = 'epoch', wake_at = now()`)
	close(release)
	rows.WaitCount(1, `attempts`)
	assert.Equal(t, "pending", endpoint.Delivery(message).String("statusText"))

	s.Patch(endpoint.Path, JSON{"paused": false}).Expect(200)
	endpoint.WaitStatus(message, "success")
	assert.Equal(t, []string{message, message}, getMessageIDs(receiver.Requests()))
}

func TestManyBacklogsAreDiscardedConcurrently(t *testing.T) {
	t.Parallel()
	s := apptest.Start(t)
	receiver := testkit.NewReceiver(t, nil)
	app := s.NewApp()
	var endpoints []apptest.Endpoint
	for i := range 6 {
		endpoints = append(endpoints, app.NewEndpoint(receiver.URL, JSON{"paused": true, "ordering": []string{"none", "key"}[i%2]}))
	}
	app.SendMany(600, func(i int) JSON { return JSON{"orderingKey": strconv.Itoa(i % 300)} })
	for _, endpoint := range endpoints {
		s.Patch(endpoint.Path, JSON{"disabled": true}).Expect(200)
	}
	for _, endpoint := range endpoints {
		endpoint.WaitStats("fail", 600)
	}
	assert.Zero(t, receiver.Count())
}

func TestOrderIsIndependentOfNodeClocks(t *testing.T) {
	t.Parallel()
	s := apptest.Start(t)
	receiver := testkit.NewReceiver(t, nil)
	app := s.NewApp()
	endpoint := app.NewEndpoint(receiver.URL, JSON{"ordering": "strict", "paused": true})
	sent := app.SendMany(20, nil)

	// As if each had come through a node whose clock was further behind than the last one's.
	rows := s.NewInspector(s.Client)
	for i, message := range sent {
		skewed := id.At(time.Now().Add(-time.Duration(i) * time.Minute))
		rows.MustExec(`WITH moved AS (UPDATE messages SET id = $2 WHERE id = $1) UPDATE pending SET message_id = $2, due_at = $3 WHERE message_id = $1`,
			rows.StoredID(message), skewed, skewed.Time())
		sent[i] = id.Message.Format(skewed)
	}
	s.Patch(endpoint.Path, JSON{"paused": false}).Expect(200)
	assert.Equal(t, sent, getMessageIDs(receiver.Wait(t, 20)))
}

func TestKeyStaysInOrderAfterItsSeqBoundAdvances(t *testing.T) {
	t.Parallel()
	s := apptest.Start(t)
	receiver := testkit.NewReceiver(t, nil)
	app := s.NewApp()
	app.NewEndpoint(receiver.URL, JSON{"ordering": "strict"})
	s.NewInspector(s.Client).MustExec(`BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1`) // a backup

	// Long enough for KeyHead queries to use a MinSeq.
	var sent []string
	for start := time.Now(); time.Since(start) < 6*time.Second; time.Sleep(100 * time.Millisecond) {
		sent = append(sent, app.SendMany(3, nil)...)
	}
	assert.Equal(t, sent, getMessageIDs(receiver.Wait(t, len(sent))))
}
