package endpoints_test

import (
	"slices"
	"testing"

	"github.com/surehook/surehook/internal/test/apptest"
	"github.com/surehook/surehook/internal/test/testkit"
)

type JSON = apptest.JSON

func TestMain(m *testing.M) { testkit.Main(m) }

// fixture is a tenant with one application, and a receiver for its endpoints.
type fixture struct {
	*apptest.Client
	t        *testing.T
	server   *apptest.Surehook
	app      apptest.App
	receiver *testkit.Receiver
}

// runCases runs each case in parallel with its own fixture, all on one server.
func runCases(t *testing.T, cases map[string]func(*testing.T, fixture)) {
	t.Parallel()
	server := apptest.Start(t)
	for name, test := range cases {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			client := server.NewTenant(name).For(t)
			test(t, fixture{Client: client, t: t, server: server, app: client.NewApp(), receiver: testkit.NewReceiver(t, nil)})
		})
	}
}

// sendAndReceive sends a message and returns the request that it caused.
func (s fixture) sendAndReceive() testkit.Request {
	s.t.Helper()
	return s.waitForRequest(s.app.Send())
}

func (s fixture) waitForRequest(message string) testkit.Request {
	s.t.Helper()
	hasMessageID := func(r testkit.Request) bool { return r.ID() == message }
	testkit.WaitUntil(s.t, "the message to arrive", func() bool { return slices.ContainsFunc(s.receiver.Requests(), hasMessageID) })
	requests := s.receiver.Requests()
	return requests[slices.IndexFunc(requests, hasMessageID)]
}

func (s fixture) createEventTypes(names ...string) {
	s.t.Helper()
	for _, name := range names {
		s.Post("/event-type", JSON{"name": name, "description": ""}).Expect(201)
	}
}
