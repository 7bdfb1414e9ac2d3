package api_test

import (
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/surehook/surehook/internal/model/id"
	"github.com/surehook/surehook/internal/test/apptest"
)

func TestTenantDeletionWaitsForConcurrentWrites(t *testing.T) {
	t.Parallel()
	s := apptest.Start(t, apptest.APIOnly)
	watcher, writer := s.NewInspector(s.Client), s.NewInspector(s.Client)
	const create = `INSERT INTO applications (id, tenant_id, kind, name) SELECT gen_random_uuid(), $1, kind, 'late' FROM applications WHERE tenant_id = $1 ORDER BY id DESC LIMIT 1`
	for name, first := range map[string]string{
		"holding the tenant":     `SELECT FROM tenants WHERE id = $1 FOR KEY SHARE`,
		"holding an application": `SELECT FROM applications WHERE tenant_id = $1 FOR NO KEY UPDATE`,
	} {
		tenant := s.NewTenant(name)
		tenant.NewApp()
		writer.MustExec(`BEGIN`)
		writer.MustExec(first, tenant.TenantID)
		var deletion sync.WaitGroup
		deletion.Go(func() {
			assert.Equal(t, 204, s.Admin().Delete("/admin/tenant/"+id.Tenant.Format(tenant.TenantID)).Status, name)
		})
		watcher.WaitCount(1, `pg_stat_activity WHERE datname = current_database() AND wait_event = 'transactionid'`)
		writer.MustExec(create, tenant.TenantID)
		writer.MustExec(`COMMIT`)
		deletion.Wait()
		assert.Zero(t, watcher.Count(`applications WHERE tenant_id = $1 AND deleted_at IS NULL`, tenant.TenantID), name)
	}
}

func TestTenantDeletionDoesNotDeadlockOnUIDConflict(t *testing.T) {
	t.Parallel()
	s := apptest.Start(t, apptest.APIOnly)
	watcher, writer := s.NewInspector(s.Client), s.NewInspector(s.Client)
	// Each request is split, so that the deletion starts between its first lock and its uid check.
	for name, request := range map[string]struct{ lock, write string }{
		"creating": {
			`SELECT FROM tenants WHERE id = $1 FOR KEY SHARE`,
			`INSERT INTO applications (id, tenant_id, kind, name, uid)
				SELECT gen_random_uuid(), $1, kind, name, uid FROM applications WHERE tenant_id = $1 AND uid = 'first'`,
		},
		"renaming": {
			`SELECT FROM applications WHERE tenant_id = $1 AND uid = 'second' FOR NO KEY UPDATE`,
			`UPDATE applications SET uid = 'first' WHERE tenant_id = $1 AND uid = 'second'`,
		},
	} {
		tenant := s.NewTenant(name)
		tenant.Post("/app", JSON{"name": "First", "uid": "first"}).Expect(201)
		tenant.Post("/app", JSON{"name": "Second", "uid": "second"}).Expect(201)
		writer.MustExec(`BEGIN`)
		writer.MustExec(request.lock, tenant.TenantID)
		var deletion sync.WaitGroup
		deletion.Go(func() {
			assert.Equal(t, 204, s.Admin().Delete("/admin/tenant/"+id.Tenant.Format(tenant.TenantID)).Status, name)
		})
		watcher.WaitCount(1, `pg_stat_activity WHERE datname = current_database() AND wait_event = 'transactionid'`)
		_, err := writer.Exec(t.Context(), request.write, tenant.TenantID)
		assert.ErrorContains(t, err, "applications_uid", name)
		writer.MustExec(`ROLLBACK`)
		deletion.Wait()
	}
}
