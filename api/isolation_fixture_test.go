package api_test

import (
	"crypto/rand"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"

	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/internal/model/id"
	"github.com/surehook/surehook/internal/test/apptest"
)

// appFixture is an application with one resource of every kind, in a tenant with one of every kind.
type appFixture struct {
	tenant   *apptest.Client
	endpoint apptest.Endpoint
	// values fill the parameters of paths and bodies.
	values map[string]string
	// tenantMarkers and appMarkers are strings that only the tenant, or only the application, may see.
	tenantMarkers, appMarkers []string
	// A source in the same tenant.
	source         apptest.Source
	sourceSecret   string
	sourceEndpoint apptest.Endpoint
	sourceMarkers  []string
	// secrets may appear only in the responses of the operations that read secrets.
	secrets []string
}

// newTenantFixture returns two applications of a new tenant, each with a failed delivery. It requires a worker.
func newTenantFixture(s *apptest.Surehook, receiver string) (app, sibling *appFixture) {
	marker, description, secret := rand.Text(), rand.Text(), model.NewSecret().Reveal()
	tenant := s.NewTenant(marker)
	tenant.Patch("/settings", JSON{"retrySchedule": []int{}}).Expect(200)
	key := tenant.Post("/api-key", JSON{"name": marker}).Expect(201)
	operational := tenant.Post("/operational-webhook/endpoint", JSON{
		"url": receiver + "/" + marker, "secret": secret, "eventTypes": []string{"endpoint.disabled"}, "headers": JSON{"X-Mark": marker},
	}).Expect(201).String("id")
	eventType := "type." + rand.Text()
	tenant.Post("/event-type", JSON{"name": eventType, "description": description}).Expect(201)

	newApp := func() *appFixture {
		marker, password := rand.Text(), rand.Text()
		app := tenant.NewApp(JSON{"name": marker})
		endpoint := app.NewEndpoint(receiver+"/"+marker, JSON{"ordering": "strict", "headers": JSON{"X-Mark": marker, "X-Api-Key": password}})
		message := app.Send(JSON{"payload": marker})
		fixture := &appFixture{
			tenant: tenant, endpoint: endpoint,
			values: map[string]string{
				"tenant": id.Tenant.Format(tenant.TenantID), "key": key.String("id"), "operational": operational, "name": eventType,
				"app": app.ID, "endpoint": endpoint.ID, "message": message,
				"receiver": receiver, "endpointURL": receiver + "/" + marker, "hourAgo": time.Now().Add(-time.Hour).UTC().Format(time.RFC3339),
			},
			appMarkers: []string{marker, app.ID, endpoint.ID, message},
			secrets:    []string{endpoint.Secret, password, secret, key.String("token"), tenant.Token},
		}
		fixture.addSource(receiver)
		return fixture
	}
	app, sibling = newApp(), newApp()
	app.tenantMarkers = []string{marker, description, app.values["tenant"], key.String("id"), operational}
	app.tenantMarkers = slices.Concat(app.tenantMarkers, app.sourceMarkers, sibling.sourceMarkers)
	sibling.tenantMarkers = app.tenantMarkers
	return app, sibling
}

func (a *appFixture) waitForAttempt() {
	a.endpoint.WaitStatus(a.values["message"], "fail")
	a.values["attempt"] = a.tenant.Get(a.expand("/app/{app}/attempt/msg/{message}")).Expect(200).String("data.0.id")
	a.appMarkers = append(a.appMarkers, a.values["attempt"])
	a.waitForSourceAttempt()
}

// addPendingWork requires that no worker is running.
func (a *appFixture) addPendingWork() {
	a.addPendingSourceMessage()
	a.values["pending"] = a.endpoint.App.Send()
	a.values["task"] = a.tenant.Post(a.endpoint.Path+"/replay-missing", a.expand(`{"since": "{hourAgo}"}`)).Expect(202).String("id")
	a.appMarkers = append(a.appMarkers, a.values["pending"], a.values["task"])
}

// expand replaces the parameters in a path or a body with their values.
func (a *appFixture) expand(template string) string {
	return pathParameter.ReplaceAllStringFunc(template, func(parameter string) string {
		value, known := a.values[strings.Trim(parameter, "{}")]
		if !known {
			panic("appFixture.values has no value for " + parameter)
		}
		return value
	})
}

// withForeignID returns a copy of a with the value of parameter taken from other.
func (a *appFixture) withForeignID(parameter string, other *appFixture) *appFixture {
	mixed := *a
	mixed.values = maps.Clone(a.values)
	mixed.values[parameter] = other.values[parameter]
	return &mixed
}

// newRowReader returns a function that reads every row, of any table, that references the application, its endpoint,
// message or source, or with includeTenant its tenant. It omits statistics and leases, which change in the background,
// and idempotency records.
func (a *appFixture) newRowReader(t *testing.T, db *pgx.Conn, includeTenant bool) func() []string {
	app, _ := id.Application.Parse(a.values["app"])
	endpoint, _ := id.Endpoint.Parse(a.values["endpoint"])
	message, _ := id.Message.Parse(a.values["message"])
	source, _ := id.Source.Parse(a.values["source"])
	ids := []id.ID{app, endpoint, message, source}
	if includeTenant {
		ids = append(ids, a.tenant.TenantID)
	}
	var query string
	require.NoError(t, db.QueryRow(t.Context(), `
		SELECT string_agg(format('SELECT %L || t::text FROM %I t WHERE ARRAY[%s] && $1', relname, relname, columns), ' UNION ALL ')
		FROM (SELECT relname, string_agg(quote_ident(attname), ', ') AS columns FROM pg_class c JOIN pg_attribute ON attrelid = c.oid
			WHERE relkind IN ('r', 'p') AND NOT relispartition AND relnamespace = 'public'::regnamespace AND atttypid = 'uuid'::regtype
				AND relname NOT IN ('endpoint_hourly_stats', 'tenant_hourly_stats', 'endpoint_leases')
				AND (relname, attname) NOT IN (('idempotency_keys', 'tenant_id'), ('idempotency_keys', 'app_id')) GROUP BY relname) tables`).Scan(&query))
	return func() []string {
		rows, err := db.Query(t.Context(), query, ids)
		require.NoError(t, err)
		found, err := pgx.CollectRows(rows, pgx.RowTo[string])
		require.NoError(t, err)
		require.NotEmpty(t, found)
		slices.Sort(found)
		return found
	}
}
