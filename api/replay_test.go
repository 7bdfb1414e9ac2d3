package api_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/surehook/surehook/internal/test/apptest"
	"github.com/surehook/surehook/internal/test/testkit"
)

func TestOperationalDeliveriesAreRecovered(t *testing.T) {
	t.Parallel()
	s, receiver := apptest.Start(t), testkit.NewReceiver(t, testkit.RespondWith(500))
	s.Patch("/settings", JSON{"retrySchedule": []int{}}).Expect(200)
	const all = "/operational-webhook/endpoint"
	path := all + "/" + s.Post(all, JSON{"url": receiver.URL, "eventTypes": []string{"endpoint.created"}}).Expect(201).String("id")
	waitStatus := func(status string) {
		testkit.WaitUntil(t, "the event's status to be "+status, func() bool {
			return s.Get(path+"/msg").Expect(200).String("data.0.statusText") == status
		})
	}
	s.NewApp().NewEndpoint(receiver.URL)
	waitStatus("fail")

	receiver.Respond(testkit.RespondWith(200))
	s.WaitTask(s.Post(path+"/recover", JSON{"since": time.Now().Add(-time.Hour)}))
	waitStatus("success")
	requests := receiver.Wait(t, 2)
	assert.Equal(t, requests[0].ID(), requests[1].ID())
}
