package api_test

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/surehook/surehook/internal/test/apptest"
	"github.com/surehook/surehook/internal/test/testkit"
)

// isolationScenario calls every operation of the contract on one application.
type isolationScenario struct {
	s      *apptest.Surehook
	routes map[string]contractRoute
	// sibling has the same tenant as app, and foreignApp has another.
	app, sibling, foreignApp *appFixture
}

func TestTenantsAndApplicationsAreIsolated(t *testing.T) {
	t.Parallel()
	routes := loadContractRoutes(t)
	var covered []string
	for _, rule := range listAccessRules() {
		covered = append(covered, rule.operation)
	}
	operations := slices.Collect(maps.Keys(routes))
	require.Empty(t, findMissing(covered, operations), "every operation needs a rule in listAccessRules")
	require.Empty(t, findMissing(operations, covered), "the contract has no such operation")

	principals := map[string]principal{
		"a full key": fullKey, "a read-only key": readOnlyKey, "a send-only key": sendOnlyKey, "a revoked key": revokedKey,
		"a portal token": ownPortal, "a read-only portal token": readOnlyPortal, "a revoked portal token": revokedPortal,
		"another application's portal token": siblingPortal, "another tenant's key": otherTenantKey,
		"no token": noToken, "the admin token": operatorToken,
	}
	const mixed = "a full key with a foreign id below its own"

	// Each principal has its own tenant. The worker makes the attempts and then stops, so that only requests change
	// rows.
	s, receiver := apptest.Start(t, apptest.APIOnly), testkit.NewReceiver(t, testkit.RespondWith(500))
	worker := s.Join(apptest.BothRoles)
	scenarios, apps := map[string]isolationScenario{}, []*appFixture{}
	for _, name := range append(slices.Collect(maps.Keys(principals)), mixed) {
		scenario := isolationScenario{s: s, routes: routes}
		scenario.app, scenario.sibling = newTenantFixture(s, receiver.URL)
		apps = append(apps, scenario.app, scenario.sibling)
		if principals[name] == otherTenantKey || name == mixed {
			scenario.foreignApp, _ = newTenantFixture(s, receiver.URL)
			apps = append(apps, scenario.foreignApp)
		}
		scenarios[name] = scenario
	}
	for _, app := range apps {
		app.waitForAttempt()
	}
	worker.Server.Stop()
	for _, app := range apps {
		app.addPendingWork()
	}

	for name, scenario := range scenarios {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			if name == mixed {
				scenario.checkForeignIDs(t)
			} else {
				scenario.checkAs(t, principals[name])
			}
		})
	}
}

func (w isolationScenario) newClient(t *testing.T, caller principal) *apptest.Client {
	tenant, app := w.app.tenant.For(t), w.app.endpoint.App
	newKey := func(kind string) apptest.Response {
		return tenant.Post("/api-key", JSON{"name": kind, "kind": kind}).Expect(201)
	}
	switch caller {
	case readOnlyKey:
		return tenant.As(newKey("read-only").String("token"))
	case sendOnlyKey:
		return tenant.As(newKey("send-only").String("token"))
	case revokedKey:
		key := newKey("full")
		tenant.Delete("/api-key/" + key.String("id")).Expect(204)
		return tenant.As(key.String("token"))
	case ownPortal:
		return newPortalClient(tenant, app, nil)
	case readOnlyPortal:
		return newPortalClient(tenant, app, JSON{"readOnly": true})
	case siblingPortal:
		return newPortalClient(tenant, w.sibling.endpoint.App, nil)
	case revokedPortal:
		portal := newPortalClient(tenant, app, nil)
		tenant.Post("/auth"+app.Path+"/expire-all", nil).Expect(204)
		return portal
	case otherTenantKey:
		return w.foreignApp.tenant.For(t)
	case noToken:
		return tenant.As("")
	case operatorToken:
		return tenant.As(apptest.AdminToken)
	default:
		return tenant
	}
}

// getPath returns an operation's path, with each parameter renamed to its key in appFixture.values.
func (w isolationScenario) getPath(rule accessRule) string {
	if path := w.routes[rule.operation].path; strings.Contains(path, "{source}") {
		return strings.NewReplacer(
			"{message}/endpoint/{endpoint}/skip", "{sourcePending}/endpoint/{sourceEndpoint}/skip",
			"{endpoint}", "{sourceEndpoint}", "{message}", "{sourceMessage}", "{attempt}", "{sourceAttempt}",
		).Replace(path)
	}
	return strings.NewReplacer(
		"/operational-webhook/endpoint/{endpoint}", "/operational-webhook/endpoint/{operational}",
		"{message}/endpoint/{endpoint}/skip", "{pending}/endpoint/{endpoint}/skip",
	).Replace(w.routes[rule.operation].path)
}

// call sends an Idempotency-Key as the SDKs do. All principals use the same key, and none may receive another's stored
// response.
func (w isolationScenario) call(client *apptest.Client, rule accessRule, target *appFixture) apptest.Response {
	return client.With("Idempotency-Key", rule.operation).Do(w.routes[rule.operation].method, target.expand(w.getPath(rule)), target.expand(rule.body))
}

func (w isolationScenario) checkAs(t *testing.T, caller principal) {
	client, db := w.newClient(t, caller), w.s.DB()
	rows, appRows := w.app.newRowReader(t, db, true), w.app.newRowReader(t, db, false)
	before := rows()
	for _, rule := range listAccessRules() {
		if caller == siblingPortal && rule.operation == "logout" {
			rows, before = appRows, appRows() // the logout adds a row to the tenant's audit log
		}
		response := w.call(client, rule, w.app)
		assert.Equal(t, rule.getExpectedStatus(caller, w.getPath(rule)), response.Status, "%s returned %.300s", rule.operation, response.Body)

		allowed := rule.allowed&caller != 0
		var hidden []string
		switch {
		case !allowed && caller == siblingPortal && response.Status < 300:
			hidden = w.app.appMarkers
		case !allowed:
			hidden = slices.Concat(w.app.tenantMarkers, w.app.appMarkers, w.sibling.appMarkers)
		case caller&(ownPortal|readOnlyPortal) != 0:
			hidden = w.sibling.appMarkers
		}
		if !allowed || !strings.HasSuffix(rule.operation, "EndpointSecret") {
			hidden = slices.Concat(hidden, w.app.secrets)
		}
		assertNotLeaked(t, rule.operation, response, hidden)

		after := rows()
		if !allowed || caller&(readOnlyKey|readOnlyPortal) != 0 && rule.operation != "logout" {
			assert.Equal(t, before, after, "%s changed something", rule.operation)
		}
		before = after
	}
}

// checkForeignIDs requests paths with the caller's own application and one nested id of another.
func (w isolationScenario) checkForeignIDs(t *testing.T) {
	client, db := w.app.tenant.For(t), w.s.DB()
	for _, foreign := range []*appFixture{w.sibling, w.foreignApp} {
		ownRows, foreignRows := w.app.newRowReader(t, db, true), foreign.newRowReader(t, db, false)
		ownBefore, foreignBefore := ownRows(), foreignRows()
		for _, rule := range listAccessRules() {
			_, below, _ := strings.Cut(strings.Replace(w.getPath(rule), "{source}", "{app}", 1), "{app}")
			for _, parameter := range pathParameter.FindAllStringSubmatch(below, -1) {
				response := w.call(client, rule, w.app.withForeignID(parameter[1], foreign))
				assert.Equal(t, 404, response.Status, "%s with a foreign %s returned %.300s", rule.operation, parameter[1], response.Body)
				assertNotLeaked(t, rule.operation, response, slices.Concat(foreign.appMarkers, foreign.secrets))
			}
		}
		assert.Equal(t, ownBefore, ownRows())

		// Ids also appear in queries and bodies.
		client.Get(w.app.withForeignID("endpoint", foreign).expand("/app/{app}/attempt/msg/{message}?endpoint_id={endpoint}")).Expect(404)
		expunged := client.Post(w.app.expand("/app/{app}/msg/bulk-expunge"), foreign.expand(`{"ids": ["{message}"]}`)).Expect(200)
		assert.Equal(t, "not-found", expunged.String("results."+foreign.values["message"]))
		assert.Equal(t, foreignBefore, foreignRows())
	}
}

func assertNotLeaked(t *testing.T, operation string, response apptest.Response, markers []string) {
	t.Helper()
	for _, marker := range markers {
		assert.NotContains(t, string(response.Body), marker, "%s leaks", operation)
	}
}
