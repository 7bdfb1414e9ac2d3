package sending_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/surehook/surehook/internal/test/apptest"
	"github.com/surehook/surehook/internal/test/testkit"
)

// unmatchedFilter is false for newMessage's payload, and differs for each endpoint.
const unmatchedFilter = `payload.amount > 1 + %s`

func TestRejectionsDoNotReloadEndpoints(t *testing.T) {
	t.Parallel()
	s := apptest.Start(t, apptest.APIOnly)
	app, rows := s.NewApp(), s.NewInspector(s.Client)
	insertEndpoints(rows, app, 1, "")
	insertEndpoints(rows, app, 200, unmatchedFilter)
	s.Post("/event-type", JSON{"name": "archived", "description": "A", "archived": true}).Expect(201)
	s.Post("/event-type", JSON{"name": "strict", "description": "S", "schemas": JSON{"1": JSON{"required": []string{"id"}}}}).Expect(201)
	s.Patch("/settings", JSON{"validatePayloads": true}).Expect(200)
	setLimits(s, s.Client, JSON{"maxBacklog": 1})
	readOnly := s.As(s.Post("/auth/app-portal-access/"+app.ID, JSON{"readOnly": true}).Expect(200).String("token"))
	requests := map[string]func(){
		"archived type":  func() { s.Post(app.Path+"/msg", newMessage("archived")).Expect(422) },
		"schema failure": func() { s.Post(app.Path+"/msg", newMessage("strict")).Expect(422) },
		"full backlog":   func() { s.Post(app.Path+"/msg", newMessage("valid")).Expect(429) },
		"precheck":       func() { readOnly.Post(app.Path+"/msg/precheck/active", JSON{"eventType": "valid"}).Expect(200) },
	}
	s.Post(app.Path+"/msg", newMessage("valid")).Expect(202)
	for _, request := range requests {
		request()
	}

	takeEndpointReads, takeEventTypeReads := instrumentTable(t, rows, "endpoints"), instrumentTable(t, rows, "event_types")
	for name, request := range requests {
		for range 5 {
			request()
		}
		assert.Zero(t, takeEndpointReads(), name)
		assert.Zero(t, takeEventTypeReads(), name)
	}

	setLimits(s, s.Client, JSON{"maxBacklog": 2})
	s.Post(app.Path+"/msg", newMessage("valid")).Expect(202)
	assert.Zero(t, takeEndpointReads(), "a change to the tenant does not change its endpoints")
}

func TestRejectedBatchReadsEachApplicationOnce(t *testing.T) {
	t.Parallel()
	s := apptest.Start(t, apptest.APIOnly)
	app := s.NewApp()
	s.Post("/event-type", JSON{"name": "archived", "description": "A", "archived": true}).Expect(201)
	app.Send()
	takeApplicationReads := instrumentTable(t, s.NewInspector(s.Client), "applications")

	response := s.Post("/msg/batch", JSON{"messages": slices.Repeat([]JSON{
		{"app": app.ID, "eventType": "archived", "payload": 1}, {"app": "unknown", "eventType": "valid", "payload": 1},
	}, 50)}).Expect(200)
	assert.Equal(t, slices.Repeat([]string{"422", "404"}, 50), response.Strings("results.#.status"))
	assert.Equal(t, 2, takeApplicationReads())

	response = s.Post("/msg/batch", JSON{"messages": []JSON{
		{"app": "new", "eventType": "valid", "payload": 1},
		{"app": "new", "eventType": "valid", "payload": 1, "application": JSON{"name": "New", "uid": "new"}},
		{"app": "new", "eventType": "valid", "payload": 1},
	}}).Expect(200)
	assert.Equal(t, []string{"404", "202", "202"}, response.Strings("results.#.status"))
}

func TestConcurrentSendsShareOneRouteLoad(t *testing.T) {
	t.Parallel()
	s := apptest.Start(t, apptest.APIOnly)
	app, rows := s.NewApp(), s.NewInspector(s.Client)
	takeEndpointReads, takeEventTypeReads := instrumentTable(t, rows, "endpoints"), instrumentTable(t, rows, "event_types")

	for _, phase := range []string{"cold start", "after an edit"} {
		insertEndpoints(rows, app, 100, unmatchedFilter)
		rows.MustExec(`UPDATE tenants SET version = version + 1`)
		runConcurrently(20, func() { assert.Equal(t, 202, s.Post(app.Path+"/msg", newMessage("valid")).Status) })
		assert.Equal(t, 1, takeEndpointReads(), phase)
		assert.Equal(t, 1, takeEventTypeReads(), phase)
	}
}

func TestRouteReloadReusesCompiledFilters(t *testing.T) {
	s := apptest.Start(t, apptest.APIOnly)
	app, rows := s.NewApp(), s.NewInspector(s.Client)
	app.Send()
	insertEndpoints(rows, app, 200, unmatchedFilter)
	firstLoad := countAllocations(func() { app.Send() })
	insertEndpoints(rows, app, 1, "")
	reload := countAllocations(func() { app.Send() })
	assert.Less(t, reload, firstLoad/3)
}

func TestCatalogEditsRetainOneCopyOfEachSchema(t *testing.T) {
	const typeCount, schemaBytes, editCount = 10, 200 << 10, 15
	s := apptest.Start(t, apptest.APIOnly)
	s.Patch("/settings", JSON{"validatePayloads": true}).Expect(200)
	schema := JSON{"description": strings.Repeat("x", schemaBytes)}
	for index := range typeCount {
		s.Post("/event-type", JSON{"name": fmt.Sprint("type", index), "description": "T", "schemas": JSON{"1": schema}}).Expect(201)
	}
	s.NewApp().Send(JSON{"eventType": "type0"})

	before := testkit.MeasureLiveHeap()
	for index := range editCount {
		s.Patch("/event-type/type1", JSON{"description": fmt.Sprint("Edit ", index)}).Expect(200)
		s.NewApp().Send(JSON{"eventType": "type0"})
	}
	assert.Less(t, testkit.MeasureLiveHeap()-before, 2*typeCount*schemaBytes)
}

func TestBatchRoutingLimitNamesIndexToResubmitFrom(t *testing.T) {
	t.Parallel()
	s := apptest.Start(t, apptest.APIOnly)
	app := s.NewApp()
	insertEndpoints(s.NewInspector(s.Client), app, 2500, "")

	// The index counts the invalid message too. Duplicates are routed but not stored, which keeps the test fast.
	messages := slices.Repeat([]JSON{{"app": app.ID, "eventType": "valid", "eventId": "same", "payload": 1}}, 23)
	messages[0] = JSON{"app": app.ID, "eventType": "valid"}
	response := s.Post("/msg/batch", JSON{"messages": messages}).Expect(200)
	assert.Equal(t, 21, slices.Index(response.Strings("results.#.status"), "429"))
	assert.Contains(t, response.String("results.21.detail"), "resubmit from index 21")
	assert.Equal(t, response.String("results.21.detail"), response.String("results.22.detail"))
}
