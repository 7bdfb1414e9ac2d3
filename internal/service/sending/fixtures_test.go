package sending_test

import (
	"fmt"
	"runtime"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/surehook/surehook/internal/model/id"
	"github.com/surehook/surehook/internal/test/apptest"
	"github.com/surehook/surehook/internal/test/testkit"
)

type JSON = apptest.JSON

func TestMain(m *testing.M) { testkit.Main(m) }

func newMessage(eventType string) JSON {
	return JSON{"eventType": eventType, "payload": JSON{"amount": 1}}
}

func setLimits(s *apptest.Surehook, tenant *apptest.Client, limits JSON) {
	s.Admin().Patch("/admin/tenant/"+id.Tenant.Format(tenant.TenantID), JSON{"limits": limits}).Expect(200)
}

// insertEndpoints adds endpoints to app by SQL. filterFormat is passed to Postgres's format() with each one's number.
func insertEndpoints(rows apptest.Inspector, app apptest.App, count int, filterFormat string) {
	rows.MustExec(`
		WITH revised AS (UPDATE applications SET version = version + 1 WHERE id = $1 RETURNING id, tenant_id)
		INSERT INTO endpoints (id, tenant_id, app_id, url, filter, format, ordering)
		SELECT gen_random_uuid(), tenant_id, id, 'http://127.0.0.1:1/', format($3::text, number), 'raw', 'none'
		FROM revised, generate_series(1, $2::integer) number`, rows.StoredID(app.ID), count, filterFormat)
}

// instrumentTable replaces table with a view, and returns a function that reports how many statements have read it
// since the previous call.
func instrumentTable(t *testing.T, rows apptest.Inspector, table string) (takeReadCount func() int) {
	rows.MustExec(fmt.Sprintf(`
		CREATE SEQUENCE %[1]s_reads;
		ALTER TABLE %[1]s RENAME TO %[1]s_rows;
		CREATE VIEW %[1]s AS SELECT * FROM %[1]s_rows WHERE (SELECT nextval('%[1]s_reads')) > 0`, table))
	return func() (readCount int) {
		require.NoError(t, rows.QueryRow(t.Context(), `SELECT nextval('`+table+`_reads') - 1`).Scan(&readCount))
		rows.MustExec(`SELECT setval('` + table + `_reads', 1, false)`)
		return readCount
	}
}

func runConcurrently(count int, run func()) {
	var group sync.WaitGroup
	for range count {
		group.Go(run)
	}
	group.Wait()
}

// countAllocations covers the whole process, so the test that calls it must not be parallel.
func countAllocations(run func()) int {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	run()
	runtime.ReadMemStats(&after)
	return int(after.Mallocs - before.Mallocs)
}
