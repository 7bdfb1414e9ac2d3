package erasure_test

import (
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/internal/model/apperr"
	"github.com/surehook/surehook/internal/model/id"
	"github.com/surehook/surehook/internal/model/providers"
	"github.com/surehook/surehook/internal/service/catalog"
	"github.com/surehook/surehook/internal/service/sources"
	"github.com/surehook/surehook/internal/store/counters"
	"github.com/surehook/surehook/internal/test/apptest"
	"github.com/surehook/surehook/internal/test/testkit"
)

// populateTenant creates rows of every kind for the tenant.
func (f *fixture) populateTenant() {
	f.Post("/event-type", JSON{"name": "invoice.paid", "description": "Paid"}).Expect(201)
	f.Post("/operational-webhook/endpoint", JSON{"url": testkit.NewReceiver(f.t, nil).URL}).Expect(201)
	f.Post("/auth/app-portal-access/"+f.app.ID, nil).Expect(200)
	f.Patch(f.app.Path, JSON{"throttleRate": 1000}).Expect(200)
	f.sendDelivered(JSON{"eventId": "order-1"})
	f.runRecovery()
	f.sendRetrying()
	f.seedMessages(1200, time.Hour)
	for range 6 {
		f.app.NewEndpoint(f.receiver.URL, JSON{"paused": true})
	}
	f.Delete(f.app.NewEndpoint(f.receiver.URL).Path).Expect(204)
	f.sendDelivered()
	f.Get(f.endpoint.Path + "/stats").Expect(200)
}

// listOwnedIDs returns the ids of the application, or of the whole tenant, and of all the endpoints and messages in it.
func (f *fixture) listOwnedIDs(owner id.ID) (ids []id.ID) {
	require.NoError(f.t, f.rows.QueryRow(f.t.Context(), `
		WITH apps AS (SELECT id FROM applications WHERE $1 IN (id, tenant_id))
		SELECT ARRAY(TABLE apps UNION SELECT id FROM endpoints WHERE app_id IN (TABLE apps) UNION SELECT id FROM messages WHERE app_id IN (TABLE apps))`,
		owner).Scan(&ids))
	return ids
}

// countReferences counts, in every table that the database has, the rows that hold any of the ids.
func (f *fixture) countReferences(ids []id.ID) map[string]int {
	rows, err := f.rows.Query(f.t.Context(), `
		SELECT relname FROM pg_class WHERE relnamespace = 'public'::regnamespace AND relkind IN ('r', 'p') AND NOT relispartition`)
	require.NoError(f.t, err)
	tables, err := pgx.CollectRows(rows, pgx.RowTo[string])
	require.NoError(f.t, err)
	found := map[string]int{}
	for _, table := range tables {
		count := f.rows.Count(table+` r, regexp_matches(r::text, '[0-9a-f]{8}-[0-9a-f-]{27}', 'g') m WHERE m[1]::uuid IN (SELECT unnest($1::uuid[]))`, ids)
		if count > 0 {
			found[table] = count
		}
	}
	return found
}

// expectErased waits for the erasure to end and checks that it has left nothing.
func (f *fixture) expectErased(ids []id.ID) {
	f.rows.WaitCount(0, `tasks WHERE kind LIKE '%.erase'`)
	f.rows.WaitCount(0, `(SELECT FROM counter_deltas UNION ALL SELECT FROM notification_outbox) unfolded`)
	assert.Empty(f.t, f.countReferences(ids))
}

func TestDeletionLeavesNoRow(t *testing.T) {
	t.Parallel()
	for name, remove := range map[string]func(*apptest.Surehook, *fixture){
		"application": func(_ *apptest.Surehook, f *fixture) { f.Delete(f.app.Path).Expect(204) },
		"tenant": func(s *apptest.Surehook, f *fixture) {
			s.Admin().Delete("/admin/tenant/" + id.Tenant.Format(f.TenantID)).Expect(204)
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := startServer(t)
			f, otherTenant := newFixture(t, s), newFixture(t, s)
			f.populateTenant()
			kept, sibling := otherTenant.sendRetrying(JSON{"eventId": "order-1"}), f.NewApp()
			siblingMessage := sibling.Send()

			owner := f.TenantID
			if name == "application" {
				owner = f.rows.StoredID(f.app.ID)
			}
			ids := f.listOwnedIDs(owner)
			assert.Subset(t, slices.Collect(maps.Keys(f.countReferences(ids))), []string{
				"applications", "endpoints", "portal_tokens", "messages", "outcomes", "attempts", "pending", "event_ids", "tasks",
				"endpoint_hourly_stats", "application_rates",
			})
			remove(s, f)
			f.expectErased(ids)

			assert.Equal(t, [3]int{1, 0, 1}, otherTenant.countHistoryRows())
			assert.Equal(t, kept, otherTenant.Get(otherTenant.getMessagePath("order-1")).String("id"))
			otherTenant.rows.ExpectStatsMatch(otherTenant.endpoint)
			if name == "application" {
				f.Get(sibling.Path + "/msg/" + siblingMessage).Expect(200)
				assert.Positive(t, f.rows.Count(`tenant_hourly_stats WHERE tenant_id = $1 AND messages > 0`, f.TenantID), "usage, for billing")
			}
		})
	}
}

func TestDeletionWaitsForAnAttemptInFlight(t *testing.T) {
	t.Parallel()
	f := newFixture(t, startServer(t))
	// Once skipped, it has no pending row to show that it is in flight.
	message, release := f.sendBlocked()
	f.Post(f.getMessagePath(message)+"/endpoint/"+f.endpoint.ID+"/skip", nil).Expect(204)
	ids := f.listOwnedIDs(f.rows.StoredID(f.app.ID))
	f.Delete(f.app.Path).Expect(204)
	f.rows.WaitCount(0, `messages`)
	release()
	f.rows.WaitCount(1, `tenant_hourly_stats WHERE attempts_failed = 1`)
	f.expectErased(ids)
}

func TestLateCountersOfErasedTenantAreDropped(t *testing.T) {
	t.Parallel()
	s := startServer(t)
	f, otherTenant := newFixture(t, s), newFixture(t, s)
	s.Admin().Delete("/admin/tenant/" + id.Tenant.Format(f.TenantID)).Expect(204)
	f.rows.WaitCount(0, `tenants WHERE id = $1`, f.TenantID)

	var late counters.DeltaBatch
	late.AddMessage(f.TenantID, id.At(time.Unix(0, 0)))
	late.AddMessage(otherTenant.TenantID, id.At(time.Unix(0, 0)))
	batch := &pgx.Batch{}
	late.Queue(batch)
	require.NoError(t, s.DB().SendBatch(t.Context(), batch).Close())
	f.rows.WaitCount(1, `tenant_hourly_stats WHERE tenant_id = $1 AND hour = 'epoch'`, otherTenant.TenantID)
	assert.Zero(t, f.rows.Count(`tenant_hourly_stats WHERE tenant_id = $1`, f.TenantID))
}

func TestTenantDeletionErasesIdempotentResponses(t *testing.T) {
	t.Parallel()
	s := startServer(t)
	operator := s.Admin().With("Idempotency-Key", "k")
	created := operator.Post("/admin/tenant", JSON{"name": "Doomed"}).Expect(201)
	path := "/admin/tenant/" + created.String("id")
	operator.Post(path+"/api-key", JSON{"name": "Second"}).Expect(201)
	s.As(created.String("apiKey")).With("Idempotency-Key", "k").Post("/app", JSON{"name": "Theirs"}).Expect(201)
	otherTenant := s.With("Idempotency-Key", "k")
	kept := otherTenant.Post("/app", JSON{"name": "Kept"}).Expect(201)
	rows := s.NewInspector(s.Client)
	require.Equal(t, 4, rows.Count(`idempotency_keys`))

	s.Admin().Delete(path).Expect(204)
	rows.WaitCount(0, `tasks WHERE kind = 'tenant.erase'`)
	assert.Equal(t, 1, rows.Count(`idempotency_keys`))
	assert.Equal(t, kept.Body, otherTenant.Post("/app", JSON{"name": "Kept"}).Body)
}

func TestCachedKeyCannotWriteToDeletedTenant(t *testing.T) {
	t.Parallel()
	s := startServer(t, apptest.APIOnly)
	f, services, ctx := newFixture(t, s), s.Server.Services, t.Context()
	cached, err := services.Auth.Authenticate(ctx, f.Token)
	require.NoError(t, err)
	expectRejected := func() {
		t.Helper()
		_, appErr := services.Applications.Create(ctx, cached, model.ApplicationFields{Name: "Late"})
		_, sourceErr := services.Sources.Create(ctx, cached, sources.Fields{Name: "Late", Provider: providers.None})
		_, _, keyErr := services.Tenants.CreateKey(ctx, cached, model.APIKey{Name: "Late"})
		_, _, linkErr := services.Tenants.CreateLink(ctx, cached, model.ConsoleLink{Name: "Late", Role: model.RoleAdmin})
		_, typeErr := services.Catalog.Create(ctx, cached, "late", catalog.Fields{})
		_, settingsErr := services.Tenants.UpdateSettings(ctx, cached, func(*model.Settings) {})
		for i, err := range []error{appErr, sourceErr, keyErr, linkErr, typeErr, settingsErr} {
			assert.True(t, apperr.Is(err, apperr.Unauthenticated), "%d: %v", i, err)
		}
	}

	s.Admin().Delete("/admin/tenant/" + id.Tenant.Format(f.TenantID)).Expect(204)
	expectRejected()
	s.Join(apptest.BothRoles)
	f.rows.WaitCount(0, `tenants WHERE id = $1`, f.TenantID)
	expectRejected()
}
