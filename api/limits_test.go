package api_test

import (
	"encoding/base64"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/surehook/surehook/internal/test/apptest"
	"github.com/surehook/surehook/internal/test/testkit"
)

// TestDocumentedLimits follows the table in docs/api.md: each limit is accepted, and the limit plus one is rejected.
func TestDocumentedLimits(t *testing.T) {
	t.Parallel()
	s := apptest.Start(t, apptest.APIOnly)
	url := testkit.NewReceiver(t, nil).URL + "/"
	app, other := s.NewApp(), s.NewApp()
	endpoint := other.NewEndpoint(url)

	type object = apptest.JSON
	text := func(n int) any { return strings.Repeat("x", n) }
	number := func(n int) any { return n }
	items := func(format string) func(int) any {
		return func(n int) any {
			list := make([]string, n)
			for i := range list {
				list[i] = fmt.Sprintf(format, i)
			}
			return list
		}
	}
	members := func(value any) func(int) any {
		return func(n int) any {
			all := object{}
			for i := range n {
				all[fmt.Sprint("k", i)] = value
			}
			return all
		}
	}
	bytesInMap := func(n int) any { return object{"k": text(n - 1)} }
	nested := func(open, inner, end string, n int) string {
		return strings.Repeat(open, n) + inner + strings.Repeat(end, n)
	}

	type call func(n int) apptest.Response
	// field sends the base with one more member.
	field := func(method, path string, base object) func(string, func(int) any) call {
		return func(name string, value func(int) any) call {
			return func(n int) apptest.Response {
				body := object{name: value(n)}
				for key, kept := range base {
					if key != name {
						body[key] = kept
					}
				}
				return s.Do(method, path, body)
			}
		}
	}
	application := field("POST", "/app", object{"name": "A"})
	message := field("POST", app.Path+"/msg", object{"eventType": "a", "payload": 1})
	newEndpoint := field("POST", other.Path+"/endpoint", object{"url": url})
	eventType := field("PUT", "/event-type/limited", object{"description": ""})
	portal := field("POST", "/auth/app-portal-access/"+app.ID, nil)
	settings := field("PATCH", "/settings", nil)
	post := func(path string, body func(n int) string) call {
		return func(n int) apptest.Response { return s.Post(path, body(n)) }
	}
	// A body of unknown length is read up to the limit, so the rejection does not race with the upload.
	padded := func(path, body string) call {
		return func(n int) apptest.Response {
			return s.Post(path, io.MultiReader(strings.NewReader(body+strings.Repeat(" ", n-len(body)))))
		}
	}
	schema := func(body func(n int) string) call {
		return func(n int) apptest.Response {
			return s.Put("/event-type/limited", `{"description": "", "schemas": {"1":`+body(n)+`}}`)
		}
	}
	send := func(payload func(n int) string) call {
		return post(app.Path+"/msg?with_content=false", func(n int) string { return `{"eventType": "a", "payload": ` + payload(n) + `}` })
	}
	item := `{"app": "` + app.ID + `", "eventType": "a", "payload": 1}`

	for _, limit := range []struct {
		name    string
		maximum int
		status  int
		call    call
	}{
		{"body", 4 << 20, 413, padded("/app", `{"name": "A"}`)},
		{"batch body", 16 << 20, 413, padded("/msg/batch", `{"messages": [`+item+`]}`)},
		{"payload nesting", 512, 422, send(func(n int) string { return nested("[", "", "]", n) })},
		{"Idempotency-Key", 256, 422, func(n int) apptest.Response {
			return s.With("Idempotency-Key", strings.Repeat("k", n)).Post("/app", object{"name": "A"})
		}},
		{"page", 250, 422, func(n int) apptest.Response { return s.Get(fmt.Sprint("/app?limit=", n)) }},
		{"query array", 100, 422, func(n int) apptest.Response { return s.Get(app.Path + "/msg?event_types=" + strings.Repeat("a,", n)) }},

		{"payload", 1 << 20, 413, send(func(n int) string { return `"` + strings.Repeat("x", n-2) + `"` })},
		{"batch", 1000, 422, post("/msg/batch", func(n int) string { return `{"messages": [` + strings.Repeat("{},", n-1) + item + `]}` })},
		{"eventType", 256, 422, message("eventType", text)},
		{"eventId", 256, 422, message("eventId", text)},
		{"orderingKey", 256, 422, message("orderingKey", text)},
		{"channels", 10, 422, message("channels", items("c%d"))},
		{"channel", 128, 422, message("channels", func(n int) any { return []any{text(n)} })},
		{"tags", 5, 422, message("tags", items("t%d"))},
		{"tag", 128, 422, message("tags", func(n int) any { return []any{text(n)} })},
		{"deliverAt", 366, 422, message("deliverAt", func(n int) any { return time.Now().UTC().AddDate(0, 0, n).Add(-time.Minute) })},
		{"payloadRetentionPeriod", 3650, 422, message("payloadRetentionPeriod", number)},
		{"payloadRetentionHours", 87600, 422, message("payloadRetentionHours", number)},
		{"ids to erase", 1000, 422, field("POST", app.Path+"/msg/bulk-expunge", nil)("ids", items("m%d"))},
		{"types to replay", 100, 422, field("POST", endpoint.Path+"/bulk-replay/count", object{"since": time.Now()})("eventTypes", items("t%d"))},

		{"name", 256, 422, application("name", text)},
		{"uid", 256, 422, application("uid", text)},
		{"metadata", 4096, 422, application("metadata", bytesInMap)},
		{"contactEmails", 10, 422, application("contactEmails", items("a%d@example.com"))},
		{"throttleRate", 65535, 422, application("throttleRate", number)},
		{"url", 2048, 422, newEndpoint("url", func(n int) any { return url + strings.Repeat("x", n-len(url)) })},
		{"endpoint description", 4096, 422, newEndpoint("description", text)},
		{"endpoint eventTypes", 1000, 422, newEndpoint("eventTypes", items("t%d.*"))},
		{"endpoint channels", 10, 422, newEndpoint("channels", items("c%d"))},
		{"filter", 4096, 422, newEndpoint("filter", func(n int) any { return "true" + strings.Repeat(" ", n-4) })},
		{"maxConcurrency", 1000, 422, newEndpoint("maxConcurrency", number)},
		{"pausedUntil", 10, 422, field("PATCH", endpoint.Path, object{"paused": true})("pausedUntil", func(n int) any { return time.Now().AddDate(n, 0, -1) })},
		{"headers", 64, 422, newEndpoint("headers", members("v"))},
		{"header bytes", 4096, 422, newEndpoint("headers", bytesInMap)},
		{"secret", 75, 422, newEndpoint("secret", func(n int) any { return base64.StdEncoding.EncodeToString(make([]byte, n)) })},
		{"gracePeriodSeconds", 604800, 422, field("POST", endpoint.Path+"/secret/rotate", nil)("gracePeriodSeconds", number)},
		{"old secrets", 10, 400, func(n int) (last apptest.Response) {
			for rotated := other.NewEndpoint(url); n > 0; n-- {
				last = s.Post(rotated.Path+"/secret/rotate", nil)
			}
			return last
		}},

		{"type description", 16384, 422, eventType("description", text)},
		{"groupName", 256, 422, eventType("groupName", text)},
		{"type featureFlags", 10, 422, eventType("featureFlags", items("f%d"))},
		{"schema versions", 20, 422, eventType("schemas", members(object{}))},
		{"schema bytes", 256 << 10, 422, schema(func(n int) string { return `{"title":"` + strings.Repeat("x", n-len(`{"1":{"title":""}}`)) + `"}` })},
		{"schema nesting", 64, 422, schema(func(n int) string { return nested(`{"not":`, "{}", "}", n-1) })},
		{"schema objects", 5000, 422, schema(func(n int) string { return `{"examples": [{}` + strings.Repeat(",{}", n-3) + `]}` })},
		{"OpenAPI nesting", 128, 422, post("/event-type/import/openapi", func(n int) string {
			return `{"dryRun": true, "spec": {"openapi": "3.1.0", "webhooks": {"a": {"post": {}}}, "x": ` + nested("[", "", "]", n-1) + `}}`
		})},
		{"OpenAPI values", 500_000, 422, post("/event-type/import/openapi", func(n int) string {
			return `{"dryRun": true, "spec": {"openapi": "3.1.0", "webhooks": {"a": {"post": {}}}, "x": [0` + strings.Repeat(",0", n-7) + `]}}`
		})},

		{"portal expiry", 604800, 422, portal("expiry", number)},
		{"sessionId", 256, 422, portal("sessionId", text)},
		{"portal featureFlags", 100, 422, portal("featureFlags", items("f%d"))},
		{"sessionIds", 1000, 422, field("POST", "/auth/app/"+app.ID+"/expire-all", nil)("sessionIds", items("s%d"))},
		{"retries", 50, 422, settings("retrySchedule", func(n int) any { return slices.Repeat([]int{1}, n) })},
		{"retry wait", 604800, 422, settings("retrySchedule", func(n int) any { return []int{n} })},
		{"requestTimeoutSeconds", 60, 422, settings("requestTimeoutSeconds", number)},
		{"validated nesting", 128, 422, func(n int) apptest.Response {
			s.Patch("/settings", object{"validatePayloads": true}).Expect(200)
			s.Put("/event-type/a", object{"description": "", "schemas": object{"1": object{}}})
			return send(func(n int) string { return nested("[", "", "]", n) })(n)
		}},
	} {
		accepted, rejected := limit.call(limit.maximum), limit.call(limit.maximum+1)
		assert.Equal(t, 2, accepted.Status/100, "%s of %d: %.200s", limit.name, limit.maximum, accepted.Body)
		assert.Equal(t, limit.status, rejected.Status, "%s of %d: %.200s", limit.name, limit.maximum+1, rejected.Body)
	}

	full := s.NewTenant("Full")
	_, err := s.DB().Exec(t.Context(), `INSERT INTO event_types (tenant_id, name, description, schemas)
		VALUES ($1, 'large', '', convert_to(repeat(' ', 32 << 20), 'UTF8'))`, full.TenantID)
	require.NoError(t, err)
	assert.Contains(t, full.Put("/event-type/more", `{"description": "", "schemas": {"1": {}}}`).Expect(400).String("detail"), "32 MiB")

	deep := nested("[", "", "]", 9999)
	raw := other.Send(object{"transformationsParams": object{"rawPayload": deep}})
	assert.Equal(t, `"`+deep+`"`, s.Get(other.Path+"/msg/"+raw).Get("payload").Raw, "a raw payload that deep is shown as a string")

	// net/http rejects this itself, so the response does not follow the contract.
	request, err := http.NewRequestWithContext(t.Context(), "GET", s.URL+"/api/v1/health", nil)
	require.NoError(t, err)
	request.Header.Set("X-Padding", strings.Repeat("x", 80<<10))
	response, err := http.DefaultClient.Do(request)
	require.NoError(t, err)
	defer response.Body.Close()
	assert.Equal(t, 431, response.StatusCode)
}
