package endpoints_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/tidwall/gjson"
)

func TestSubscriptions(t *testing.T) {
	runCases(t, map[string]func(*testing.T, fixture){
		"routing": testRouting, "failing filter": testFilterError, "archived type": testArchivedType, "trying a filter": testFilterTestRoute,
		"operational events": testOperationalEvents, "operational endpoints": testOperationalEndpoints,
	})
}

func testRouting(t *testing.T, s fixture) {
	s.createEventTypes("user.created")
	for uid, fields := range map[string]JSON{
		"all":     {},
		"pattern": {"eventTypes": []string{"invoice.*", "user.created"}},
		"channel": {"channels": []string{"eu", "uk"}},
		"filter":  {"filter": `type != "user.created" && payload.id == 9007199254740993`},
		"three":   {"eventTypes": []string{"invoice.line.*"}, "channels": []string{"eu"}, "filter": `"vip" in channels`},
	} {
		s.app.NewEndpoint(s.receiver.URL+"/"+uid, fields, JSON{"uid": uid})
	}
	delivered := 0
	for _, message := range []struct {
		eventType string
		channels  []string
		id        int64
		expected  []string
	}{
		{"invoice.paid", nil, 9007199254740993, []string{"all", "pattern", "filter"}},
		{"invoice.line.added", []string{"eu", "vip"}, 9007199254740992, []string{"all", "pattern", "channel", "three"}},
		{"invoice.line.added", []string{"eu"}, 1, []string{"all", "pattern", "channel"}},
		{"invoices.paid", []string{"us"}, 1, []string{"all"}},
		{"invoice", nil, 1, []string{"all"}},
		{"user.created", nil, 9007199254740993, []string{"all", "pattern"}},
	} {
		sent := s.app.Send(JSON{"eventType": message.eventType, "channels": message.channels, "payload": JSON{"id": message.id}})
		assert.ElementsMatch(t, message.expected, s.Get(s.app.Path+"/msg/"+sent+"/endpoint").Strings("data.#.uid"), message.eventType)
		var reached []string
		for _, request := range s.receiver.Wait(t, delivered+len(message.expected))[delivered:] {
			reached = append(reached, strings.TrimPrefix(request.Target, "/"))
		}
		assert.ElementsMatch(t, message.expected, reached, message.eventType)
		delivered += len(reached)
	}
}

func testFilterError(t *testing.T, s fixture) {
	endpoint := s.app.NewEndpoint(s.receiver.URL, JSON{"filter": "payload.missing > 1"})
	assert.Contains(t, endpoint.WaitStatus(s.app.Send(), "fail").String("reason"), "filter")

	s.Patch(endpoint.Path, JSON{"filter": "payload.amount > 1"}).Expect(200)
	s.sendAndReceive()
	assert.Equal(t, 1, s.receiver.Count())
}

func testArchivedType(t *testing.T, s fixture) {
	s.createEventTypes("old", "new")
	old := JSON{"url": s.receiver.URL, "eventTypes": []string{"old"}}
	endpoint := s.app.NewEndpoint(s.receiver.URL, old)
	s.Delete("/event-type/old").Expect(204)

	s.Post(s.app.Path+"/endpoint", old).ExpectInvalid("body.eventTypes")
	s.Put(endpoint.Path, old).Expect(200)
	assert.Equal(t, []string{"old"}, s.Patch(endpoint.Path, JSON{"description": "Edited"}).Expect(200).Strings("eventTypes"))
	s.Patch(endpoint.Path, JSON{"eventTypes": []string{"new", "old"}}).Expect(200)
	s.Patch(endpoint.Path, JSON{"eventTypes": []string{"new"}}).Expect(200)
	s.Put(endpoint.Path, old).ExpectInvalid("body.eventTypes")
}

func testFilterTestRoute(t *testing.T, s fixture) {
	buildRequest := func(filter string, payload any) JSON {
		return JSON{"filter": filter, "eventType": "invoice.paid", "channels": []string{"eu"}, "payload": payload}
	}
	for filter, expected := range map[string]string{
		`type == "invoice.paid" && "eu" in channels && payload.amount == 42`: `{"matches": true}`,
		`payload.amount > 100`: `{"matches": false}`,
		`payload.total > 100`:  `{"matches": false, "error": "no such key: total"}`,
	} {
		assert.JSONEq(t, expected, string(s.Post("/filter/test", buildRequest(filter, JSON{"amount": 42})).Expect(200).Body))
	}
	s.Post("/filter/test", buildRequest("amount > 1", 1)).ExpectInvalid("body.filter")
	s.Post("/filter/test", buildRequest("", 1)).ExpectInvalid("body.filter")
	s.Post("/filter/test", buildRequest("true", nil)).ExpectInvalid("body.payload")
	s.Post("/filter/test", buildRequest("true", strings.Repeat("x", 1<<20))).Expect(413)
}

const operationalPath = "/operational-webhook/endpoint"

func testOperationalEvents(t *testing.T, s fixture) {
	listener := s.Post(operationalPath, JSON{"url": s.receiver.URL, "eventTypes": []string{"endpoint.*"}, "ordering": "strict"}).Expect(201)
	secret := s.Post(operationalPath+"/"+listener.String("id")+"/secret/rotate", nil).Expect(200).String("key")
	s.server.For(t).NewApp().NewEndpoint(s.receiver.URL)

	app := s.NewApp(JSON{"uid": "acme"})
	endpoint := app.NewEndpoint(s.receiver.URL, JSON{"uid": "main"})
	s.Patch(endpoint.Path, JSON{"disabled": true, "url": "wrong"}).Expect(422)
	s.Patch(endpoint.Path, JSON{"disabled": true}).Expect(200)
	s.Patch(endpoint.Path, JSON{"disabled": true}).Expect(200)
	s.Put(endpoint.Path, JSON{"url": s.receiver.URL, "uid": "main"}).Expect(200)
	s.Get(endpoint.Path + "/secret").Expect(200)
	s.Post(endpoint.Path+"/secret/rotate", nil).Expect(200)
	s.Delete(endpoint.Path).Expect(204)

	expected := []string{"created", "updated", "disabled", "updated", "updated", "enabled", "updated", "deleted"}
	var actual []string
	for _, request := range s.receiver.Wait(t, len(expected)) {
		assert.NoError(t, request.Verify(secret))
		name := strings.TrimPrefix(gjson.GetBytes(request.Body, "type").String(), "endpoint.")
		data := JSON{"appId": app.ID, "appUid": "acme", "endpointId": endpoint.ID, "endpointUid": "main"}
		if name == "disabled" {
			data["trigger"] = "manual"
		}
		assert.Equal(t, data, gjson.GetBytes(request.Body, "data").Value())
		actual = append(actual, name)
	}
	assert.Equal(t, expected, actual)
}

func testOperationalEndpoints(t *testing.T, s fixture) {
	s.createEventTypes("invoice.paid")
	const path = operationalPath + "/ops"
	s.Put(path, JSON{"url": s.receiver.URL, "eventTypes": []string{"message.attempt.exhausted"}}).Expect(201)
	s.Put(path+"/headers", JSON{"headers": JSON{"X-Team": "ops"}}).Expect(204)
	assert.Equal(t, "ops", s.Get(path+"/headers").String("headers.X-Team"))
	assert.Equal(t, []string{"ops"}, s.Get(operationalPath).Strings("data.#.uid"))
	assert.Zero(t, s.Get(s.app.Path+"/endpoint").Int("data.#"))
	s.server.For(t).Get(path).Expect(404)

	s.Patch(path, JSON{"eventTypes": []string{"invoice.paid"}}).ExpectInvalid("body.eventTypes")
	s.Patch(path, JSON{"eventTypes": []string{"invoice.*"}}).ExpectInvalid("body.eventTypes")
	s.Patch(path, JSON{"channels": []string{"eu"}}).ExpectInvalid("body.channels")
	s.Patch(path, JSON{"filter": "true"}).ExpectInvalid("body.filter")

	reader := s.As(s.Post("/api-key", JSON{"name": "Reader", "kind": "read-only"}).Expect(201).String("token"))
	reader.Get(path).Expect(200)
	reader.Get(path + "/secret").Expect(403)
	reader.Delete(path).Expect(403)
	portal := s.As(s.Post("/auth/app-portal-access/"+s.app.ID, nil).Expect(200).String("token"))
	portal.Get(operationalPath).Expect(403)
	portal.Get(path + "/secret").Expect(403)
	portal.Post(operationalPath, JSON{"url": s.receiver.URL}).Expect(403)

	s.Delete(path).Expect(204)
	s.Get(path).Expect(404)
}
