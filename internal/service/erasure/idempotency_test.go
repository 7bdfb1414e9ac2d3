package erasure_test

import (
	"crypto/rand"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/surehook/surehook/internal/model/id"
	"github.com/surehook/surehook/internal/test/apptest"
)

const idempotencyRecordsPerApp = 5

// createAppWithIdempotencyRecords creates an application with idempotencyRecordsPerApp records.
func createAppWithIdempotencyRecords(client *apptest.Client, uid string) {
	keyed, path := client.With("Idempotency-Key", rand.Text()), "/app/"+uid
	keyed.Post("/app", JSON{"name": "Customer", "uid": uid}).Expect(201)
	keyed.Post(path+"/msg", JSON{"eventType": "a", "payload": 1}).Expect(202)
	keyed.Post("/msg/batch", JSON{"messages": []JSON{{"app": uid, "eventType": "a", "payload": 1}}}).Expect(200)
	keyed.Post(path+"/endpoint", JSON{"url": "https://example.com", "paused": true}).Expect(201)
	keyed.Post("/auth/app-portal-access/"+uid, nil).Expect(200)
}

func TestDeletionLeavesNoIdempotencyRecord(t *testing.T) {
	t.Parallel()
	s := startServer(t)
	tenant, rows := s.NewTenant("Deleted"), s.NewInspector(s.Client)
	createAppWithIdempotencyRecords(s.Client, "other-tenant")
	createAppWithIdempotencyRecords(tenant, "first")
	createAppWithIdempotencyRecords(tenant, "second")
	source := tenant.With("Idempotency-Key", "k").Post("/ingest/api/v1/source", JSON{"name": "Source", "type": "generic-webhook"}).Expect(201)
	require.Equal(t, 3*idempotencyRecordsPerApp+1, rows.Count(`idempotency_keys`))

	tenant.Delete("/app/first").Expect(204)
	tenant.Delete("/ingest/api/v1/source/" + source.String("id")).Expect(204)
	rows.WaitCount(0, `tasks WHERE kind = 'application.erase'`)
	assert.Equal(t, 2*idempotencyRecordsPerApp, rows.Count(`idempotency_keys`))

	s.Admin().Delete("/admin/tenant/" + id.Tenant.Format(tenant.TenantID)).Expect(204)
	rows.WaitCount(0, `tasks WHERE kind = 'tenant.erase'`)
	assert.Equal(t, idempotencyRecordsPerApp, rows.Count(`idempotency_keys`))
}

func TestBatchStaysIdempotentAfterOneOfItsApplicationsIsDeleted(t *testing.T) {
	t.Parallel()
	s := startServer(t)
	deleted, remaining, rows := s.NewApp(), s.NewApp(), s.NewInspector(s.Client)
	batch := JSON{"messages": []JSON{{"app": deleted.ID, "eventType": "a", "payload": 1}, {"app": remaining.ID, "eventType": "a", "payload": 1}}}
	s.With("Idempotency-Key", "k").Post("/msg/batch", batch).Expect(200)
	s.Delete(deleted.Path).Expect(204)
	rows.WaitCount(0, `tasks WHERE kind = 'application.erase'`)

	s.With("Idempotency-Key", "k").Post("/msg/batch", batch).Expect(200)
	assert.Equal(t, 1, rows.Count(`messages`))
}

func TestExpiredSendKeysAreDeleted(t *testing.T) {
	t.Parallel()
	s := startServer(t, apptest.APIOnly)
	f := newFixture(t, s)
	f.seedMessages(1200, 25*time.Hour)
	f.seedMessages(10, 23*time.Hour)
	f.rows.MustExec(`INSERT INTO idempotency_keys (key, request_hash, message_id, created_at) SELECT id, id, id,
		now() - CASE WHEN id < $1 THEN interval '25 hours' ELSE '23 hours' END FROM messages`, id.Floor(time.Now().Add(-day)))
	require.NoError(t, findPeriodicJob(t, s, "forget idempotency keys of sends").Run(t.Context()))
	assert.Equal(t, 10, f.rows.Count(`idempotency_keys`))
}
