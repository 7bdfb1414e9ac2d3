package web_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/internal/test/apptest"
	"github.com/surehook/surehook/internal/test/testkit"
)

const invoiceExample = `{"type":"invoice.paid","data":{"id":"inv_20418","amount":129900,"currency":"EUR","paid":true,` +
	`"customer":{"id":"cus_7741","email":"accounts@harbor.example"},"lines":[{"description":"Team plan, 12 seats","amount":129900}]}}`

const invoiceSchema = `{"type":"object","required":["type","data"],"properties":{
	"type":{"type":"string","description":"The name of the event."},
	"data":{"type":"object","required":["id","amount"],"properties":{
		"id":{"type":"string","description":"The invoice's ID."},
		"amount":{"type":"integer","description":"The total, in the currency's smallest unit."},
		"currency":{"type":"string","enum":["EUR","GBP","USD"]},
		"lines":{"type":"array","items":{"$ref":"#/definitions/invoice~1line%20item"}}}}},
	"definitions":{"invoice/line item":{"type":"object","properties":{"description":{"type":"string"},"amount":{"type":"integer"}}}},
	"examples":[` + invoiceExample + `]}`

// sampleTenant is a tenant with a month of traffic, and something in every state that a page can show.
type sampleTenant struct {
	testTenant
	portal, console, emptyPortal       string
	app                                apptest.App
	healthy, failing, disabled, paused apptest.Endpoint
	message, source                    string
}

func newFixedHandler(status int, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}
}

func (s fixture) newSampleTenant(t *testing.T) sampleTenant {
	t.Helper()
	c := sampleTenant{testTenant: s.newTenant(t, "Ledgerly")}
	c.Patch("/settings", JSON{"retrySchedule": []int{3600}}).Expect(200)
	c.Patch("/settings/branding", JSON{"color": "#0f766e", "embedOrigins": []string{"https://app.ledgerly.example"}}).Expect(200)
	c.Post("/event-type", JSON{"name": "invoice.paid", "description": "An invoice was paid in full.",
		"schemas": JSON{"1": JSON{"type": "object"}, "2": json.RawMessage(invoiceSchema)}}).Expect(201)
	types := []string{"invoice.created", "customer.updated", "payout.sent", "invoice.overdue"}
	for i, description := range []string{"An invoice was issued.", "A customer's details changed.", "Money is on its way to your bank.", "An invoice has passed its due date."} {
		c.Post("/event-type", JSON{"name": types[i], "description": description, "deprecated": i == 3}).Expect(201)
	}

	names := map[string]string{}
	endpoint := func(app apptest.App, displayURL string, handler http.HandlerFunc, fields JSON) apptest.Endpoint {
		receiver := testkit.NewReceiver(t, handler)
		names[receiver.URL] = "https://" + displayURL
		return app.NewEndpoint(receiver.URL, fields)
	}
	c.emptyPortal = c.createPortalLink(c.NewApp(JSON{"name": "Fernwood Studio", "uid": "org_1187"}), nil)
	other := c.NewApp(JSON{"name": "Kestrel Logistics", "uid": "org_2054"})
	broken := endpoint(other, "hooks.kestrel.example/ledgerly", newFixedHandler(401, `{"error":"invalid signature"}`), JSON{"ordering": "key"})
	c.app = c.NewApp(JSON{"name": "Harbor Supply", "uid": "org_3312"})
	c.healthy = endpoint(c.app, "api.harbor.example/webhooks/ledgerly", newFixedHandler(200, `{"received":true}`), JSON{"description": "Production"})
	c.failing = endpoint(c.app, "erp.harbor.example/hooks/invoices", newFixedHandler(503, `{"error":"upstream unavailable","retry":true}`), JSON{
		"description": "Accounting sync", "eventTypes": []string{"invoice.*"}, "throttleRate": 50,
		"headers": JSON{"Authorization": "Bearer hidden", "X-Environment": "production"},
	})
	c.paused = endpoint(c.app, "warehouse.harbor.example/events", nil, JSON{
		"description": "Data warehouse", "eventTypes": []string{"customer.updated", "payout.sent"}, "ordering": "strict", "paused": true,
	})
	c.disabled = endpoint(c.app, "old.harbor.example/billing/callback", newFixedHandler(410, "Gone"), JSON{"description": "Old billing service", "eventTypes": []string{"invoice.overdue"}})
	c.Post(c.healthy.Path+"/secret/rotate", nil).Expect(200)

	broken.WaitStatus(other.Send(), "sending")
	for i := range 12 {
		c.message = c.app.Send(JSON{"eventType": types[i%len(types)], "eventId": fmt.Sprintf("evt_%d", 90412+7*i), "payload": json.RawMessage(invoiceExample)})
	}
	c.disabled.WaitStats("fail", 3)
	c.message = c.app.Send(JSON{"eventId": "evt_90533", "payload": json.RawMessage(invoiceExample), "tags": []string{"inv_20418"}})
	c.failing.WaitStats("sending", 7)
	c.healthy.WaitStats("success", 13)

	source := c.Post("/ingest/api/v1/source", JSON{"name": "Stripe payments", "type": "stripe", "config": JSON{"secret": "whsec_showcase"}})
	c.source = source.Expect(201).String("id")
	unsigned, err := http.Post(source.String("ingestUrl"), "application/json", strings.NewReader(`{}`))
	require.NoError(t, err)
	require.NoError(t, unsigned.Body.Close())

	c.Post("/api-key", JSON{"name": "Billing service", "kind": "send-only"}).Expect(201)
	c.createConsoleLink("Support desk", model.RoleSupport)
	c.portal, c.console = c.createPortalLink(c.app, nil), c.createConsoleLink("Platform team", model.RoleAdmin)
	c.insertHistory(names, broken)
	return c
}

// insertHistory inserts past hourly statistics. It also replaces the receivers' URLs with realistic ones, which is safe
// because no delivery is due for an hour.
func (c sampleTenant) insertHistory(names map[string]string, broken apptest.Endpoint) {
	rows := c.s.NewInspector(c.Client)
	for address, name := range names {
		rows.MustExec(`UPDATE endpoints SET url = $2 WHERE url IN ($1, $1 || '/')`, address, name)
		rows.MustExec(`UPDATE attempts SET url = $2, duration_ms = 60 + get_byte(uuid_send(id), 15) WHERE url IN ($1, $1 || '/')`, address, name)
	}
	const wave = `(1.3 + sin(h / 3.82 + 1) * 0.7 + sin(h * 7) * 0.16)`
	for _, profile := range []struct {
		endpoint              apptest.Endpoint
		perHour, failingHours int
	}{{c.healthy, 420, 0}, {c.failing, 160, 3}, {c.paused, 90, 0}, {broken, 40, 9}} {
		stored := rows.StoredID(profile.endpoint.ID)
		rows.MustExec(`
			INSERT INTO endpoint_hourly_stats SELECT $1, date_trunc('hour', now()) - h * interval '1h', 0, 0, good, 0, 0, good, n - good, n * 140
			FROM generate_series(1, 23) h, LATERAL (SELECT ($2::int * `+wave+`)::int AS n) volume,
				LATERAL (SELECT CASE WHEN h <= $3 THEN 0 ELSE n END AS good) outcome ON CONFLICT DO NOTHING`, stored, profile.perHour, profile.failingHours)
		rows.MustExec(`UPDATE endpoints SET failing_since = failing_since - $2 * interval '1h' WHERE id = $1`, stored, profile.failingHours)
	}
	rows.MustExec(`
		INSERT INTO tenant_hourly_stats SELECT $1, date_trunc('hour', now()) - h * interval '1h', 0, 0, n, 0, 0, n, bad, (n * (150 + 30 * sin(h / 2.1)) + bad * 900)::bigint, n * 0.7
		FROM generate_series(0, 28 * 24) h, LATERAL (SELECT (5200 * `+wave+`)::int AS n) volume,
			LATERAL (SELECT CASE WHEN h <= 3 THEN 290 ELSE 20 + h * 7 % 23 END AS bad) outcome
		ON CONFLICT (tenant_id, hour) DO UPDATE SET (attempts_succeeded, attempts_failed, duration_ms, messages)
			= (excluded.attempts_succeeded, excluded.attempts_failed, excluded.duration_ms, excluded.messages)`, c.TenantID)
}
