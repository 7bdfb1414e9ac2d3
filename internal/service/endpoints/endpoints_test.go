package endpoints_test

import (
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/surehook/surehook/internal/model/id"
	"github.com/surehook/surehook/internal/test/apptest"
	"github.com/surehook/surehook/internal/test/testkit"
)

func TestEndpoints(t *testing.T) {
	runCases(t, map[string]func(*testing.T, fixture){
		"lifecycle": testLifecycle, "bad fields": testInvalidFields, "concurrent creates": testConcurrentCreates, "limit": testEndpointLimit,
		"pause": testPause, "health reset": testHealthReset,
	})
}

func testLifecycle(t *testing.T, s fixture) {
	s.createEventTypes("invoice.paid")
	listPath, path := s.app.Path+"/endpoint", s.app.Path+"/endpoint/main"
	input := JSON{
		"url": s.receiver.URL + "/in", "uid": "main", "description": "<b>", "metadata": JSON{"team": "a"}, "contactEmails": []any{"ops@example.com"},
		"filterTypes": []any{"invoice.paid"}, "channels": []any{"eu"}, "filter": "payload.amount > 1", "format": "cloudevents-binary",
		"ordering": "key", "rateLimit": 5.0, "maxConcurrency": 2.0, "disabled": true, "paused": true, "version": 1.0,
	}
	created := s.Post(listPath, input).Expect(201)
	for field, expected := range input {
		assert.Equal(t, expected, created.Get(field).Value(), field)
	}
	assert.JSONEq(t, `[["invoice.paid"], 5, "manual"]`, created.Get("[eventTypes,throttleRate,disabledReason]").Raw)
	assert.Equal(t, created.Body, s.Get(path).Expect(200).Body)
	assert.Equal(t, created.Body, s.Get(listPath+"/"+created.String("id")).Expect(200).Body)
	s.Post(listPath, input).Expect(409)
	s.Get(s.NewApp().Path + "/endpoint/" + created.String("id")).Expect(404)
	s.server.For(t).Put(path, input).Expect(404)
	secret := s.Get(path + "/secret").Expect(200).Body

	patched := s.Patch(path, JSON{"eventTypes": nil, "filter": nil, "throttleRate": nil, "description": "New"}).Expect(200)
	assert.JSONEq(t, `["New", ["eu"], true, true]`, patched.Get("[description,eventTypes,filter,throttleRate,channels,disabled,paused]").Raw)

	replaced := s.Put(path, JSON{"url": s.receiver.URL}).Expect(200)
	assert.JSONEq(t, `["main", "", {}, "cloudevents-binary", "key", false, true, 2, ["ops@example.com"]]`,
		replaced.Get("[uid,description,metadata,format,ordering,disabled,paused,channels,maxConcurrency,contactEmails,disabledAt]").Raw)
	assert.Equal(t, secret, s.Get(path+"/secret").Body)
	cleared := s.Patch(path, JSON{"format": nil, "ordering": nil, "paused": nil}).Expect(200)
	assert.JSONEq(t, `["raw", "none", false]`, cleared.Get("[format,ordering,paused]").Raw)

	second := s.app.NewEndpoint(s.receiver.URL)
	s.Patch(second.Path, JSON{"uid": "main"}).Expect(409)
	first := s.Get(listPath + "?limit=1")
	assert.Equal(t, []string{second.ID}, first.Strings("data.#.id"))
	assert.Equal(t, []string{created.String("id")}, s.Get(listPath+"?iterator="+first.String("iterator")).Strings("data.#.id"))

	s.Delete(path).Expect(204)
	s.Delete(path).Expect(404)
	s.Get(listPath + "/" + created.String("id") + "/secret").Expect(404)
	s.Put(listPath+"/"+created.String("id"), JSON{"url": s.receiver.URL}).Expect(404)
	s.Put(path, JSON{"url": s.receiver.URL, "uid": "another"}).ExpectInvalid("body.uid")
	assert.NotEqual(t, created.String("id"), s.Put(path, JSON{"url": s.receiver.URL}).Expect(201).String("id"))
}

func testInvalidFields(t *testing.T, s fixture) {
	path := s.app.NewEndpoint(s.receiver.URL).Path
	before := s.Get(path).Body
	for _, invalid := range []struct {
		field string
		value any
		cause string
	}{
		{"url", "", "empty"},
		{"url", strings.TrimPrefix(s.receiver.URL, "http://"), "must start with"},
		{"url", s.receiver.URL + "/a b", "space"},
		{"uid", "ep_1", "must not start with ep_"},
		{"description", strings.Repeat("x", 4097), "4096"},
		{"metadata", JSON{"a": "\x00"}, "NUL"},
		{"contactEmails", []string{"ops"}, "plain address"},
		{"eventTypes", []string{}, "must not be empty"},
		{"eventTypes", []string{"unknown"}, `not registered, or are archived: ["unknown"]`},
		{"eventTypes", []string{"*"}, "pattern"},
		{"eventTypes", []string{"invoice*"}, "pattern"},
		{"eventTypes", []string{"*.paid.*"}, "pattern"},
		{"eventTypes", make([]string, 1001), "1000"},
		{"eventType", "invoice.paid", "unknown field"},
		{"channels", []string{}, "must not be empty"},
		{"channels", []string{"a b"}, "' '"},
		{"filter", "payload.amount >", "line 1, column 17"},
		{"filter", "type", "true or false"},
		{"filter", "type == '\x00'", "NUL"},
		{"format", "xml", "cloudevents-binary"},
		{"ordering", "fifo", "strict"},
		{"throttleRate", 0, "from 1 to 65535"},
		{"maxConcurrency", 1001, "from 1 to 1000"},
		{"pausedUntil", time.Now().Add(-time.Hour), "future"},
		{"pausedUntil", "9999-12-31T23:59:59-12:00", "10 years"},
	} {
		body := JSON{"url": s.receiver.URL}
		body[invalid.field] = invalid.value
		for _, response := range []apptest.Response{s.Post(s.app.Path+"/endpoint", body), s.Put(path, body), s.Patch(path, body)} {
			assert.Contains(t, response.ExpectInvalid("body."+invalid.field).String("detail.0.msg"), invalid.cause)
		}
	}
	assert.Equal(t, before, s.Get(path).Body)
	assert.Equal(t, 1, s.Get(s.app.Path+"/endpoint").Int("data.#"))
}

// runConcurrently makes 20 concurrent calls, and counts their statuses and the distinct endpoint ids in their responses.
func runConcurrently(call func(i int) apptest.Response) (statuses map[int]int, endpoints int) {
	responses := make([]apptest.Response, 20)
	var calls sync.WaitGroup
	for i := range responses {
		calls.Go(func() { responses[i] = call(i) })
	}
	calls.Wait()
	statuses, ids := map[int]int{}, map[string]bool{}
	for _, response := range responses {
		statuses[response.Status]++
		if response.Status < 300 {
			ids[response.String("id")] = true
		}
	}
	return statuses, len(ids)
}

func testConcurrentCreates(t *testing.T, s fixture) {
	listPath := s.app.Path + "/endpoint"
	statuses, _ := runConcurrently(func(int) apptest.Response { return s.Post(listPath, JSON{"url": s.receiver.URL, "uid": "one"}) })
	assert.Equal(t, map[int]int{201: 1, 409: 19}, statuses)

	statuses, endpointCount := runConcurrently(func(int) apptest.Response { return s.Put(listPath+"/two", JSON{"url": s.receiver.URL}) })
	assert.Equal(t, map[int]int{201: 1, 200: 19}, statuses)
	assert.Equal(t, 1, endpointCount)

	statuses, endpointCount = runConcurrently(func(int) apptest.Response {
		return s.With("Idempotency-Key", "k").Post(listPath, JSON{"url": s.receiver.URL})
	})
	assert.Equal(t, map[int]int{201: 20}, statuses)
	assert.Equal(t, 1, endpointCount)
	assert.Equal(t, 3, s.Get(listPath).Int("data.#"))

	runConcurrently(func(i int) apptest.Response {
		return s.Patch(listPath+"/one/headers", JSON{"headers": JSON{fmt.Sprint("X-", i): "kept"}})
	})
	assert.Len(t, s.Get(listPath+"/one/headers").Get("headers").Map(), 20)
}

func testEndpointLimit(t *testing.T, s fixture) {
	first := s.app.NewEndpoint(s.receiver.URL)
	s.server.Admin().For(t).Patch("/admin/tenant/"+id.Tenant.Format(s.TenantID), JSON{"limits": JSON{"maxEndpoints": 4}}).Expect(200)
	apps := make([]apptest.App, 20)
	for i := range apps {
		apps[i] = s.NewApp()
	}
	statuses, _ := runConcurrently(func(i int) apptest.Response { return s.Post(apps[i].Path+"/endpoint", JSON{"url": s.receiver.URL}) })
	assert.Equal(t, map[int]int{201: 3, 400: 17}, statuses)
	assert.Contains(t, s.Put(s.app.Path+"/endpoint/new", JSON{"url": s.receiver.URL}).Expect(400).String("detail"), "limit of 4")

	s.Put(first.Path, JSON{"url": s.receiver.URL}).Expect(200)
	s.Delete(first.Path).Expect(204)
	s.app.NewEndpoint(s.receiver.URL)
}

func testPause(t *testing.T, s fixture) {
	endpoint := s.app.NewEndpoint(s.receiver.URL)
	until := time.Now().Add(time.Hour).UTC().Format(time.RFC3339)
	change := func(fields JSON) string {
		return s.Patch(endpoint.Path, fields).Expect(200).Get("[paused,pausedUntil]").Raw
	}

	assert.Equal(t, `[true,"`+until+`"]`, change(JSON{"pausedUntil": until}))
	assert.Equal(t, `[true,"`+until+`"]`, change(JSON{"description": "Something else"}))
	assert.Equal(t, `[false]`, change(JSON{"paused": false}))
	assert.Equal(t, `[true,"`+until+`"]`, change(JSON{"paused": true, "pausedUntil": until}))
	assert.Equal(t, `[true]`, change(JSON{"pausedUntil": nil}))
	s.Patch(endpoint.Path, JSON{"paused": false, "pausedUntil": until}).ExpectInvalid("body.pausedUntil")

	message := s.app.Send()
	end := time.Now().Add(2 * time.Second)
	change(JSON{"pausedUntil": end})
	assert.False(t, s.waitForRequest(message).Time.Before(end.Truncate(time.Microsecond)))
	assert.Equal(t, `[false]`, change(JSON{}))
}

func testHealthReset(t *testing.T, s fixture) {
	s.receiver.Respond(testkit.RespondWith(410))
	endpoint := s.app.NewEndpoint(s.receiver.URL)
	endpoint.WaitStatus(s.app.Send(), "fail")
	testkit.WaitUntil(t, "the endpoint to be disabled", func() bool { return s.Get(endpoint.Path).Get("disabled").Bool() })
	assert.Equal(t, "gone", s.Patch(endpoint.Path, JSON{"disabled": true}).String("disabledReason"))
	assert.Equal(t, `[false]`, s.Patch(endpoint.Path, JSON{"disabled": false}).Get("[disabled,disabledReason,disabledAt,failingSince]").Raw)

	s.receiver.Respond(testkit.RespondWith(500))
	endpoint.WaitStatus(s.app.Send(), "fail")
	testkit.WaitUntil(t, "the endpoint to be failing", func() bool { return s.Get(endpoint.Path).Get("failingSince").Exists() })
	require.True(t, s.Put(endpoint.Path, JSON{"url": s.receiver.URL}).Get("failingSince").Exists())
	assert.False(t, s.Put(endpoint.Path, JSON{"url": s.receiver.URL + "/new"}).Get("failingSince").Exists())
}
