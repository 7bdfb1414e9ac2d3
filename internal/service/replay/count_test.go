package replay_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/surehook/surehook/internal/model/id"
	"github.com/surehook/surehook/internal/service/replay"
)

const messageInterval = 20 * time.Second

// seedHistory stores n messages, messageInterval apart and oldest first, with completed deliveries and their hourly
// counts. Every third failed, and the newest has the tag "rare". It returns the time of the oldest.
func (f *fixture) seedHistory(n int) time.Time {
	oldest := time.Now().Add(-time.Duration(n) * messageInterval).Truncate(messageInterval)
	ids, times := make([]id.ID, n), make([]time.Time, n)
	for i := range n {
		times[i] = oldest.Add(time.Duration(i) * messageInterval)
		ids[i] = id.At(times[i])
	}
	f.rows.MustExec(`
		WITH past AS (SELECT *, CASE n % 3 WHEN 0 THEN 2 ELSE 0 END AS status FROM unnest($3::uuid[], $4::timestamptz[]) WITH ORDINALITY p (id, at, n)),
		messages AS (
			INSERT INTO messages (app_id, id, test, event_type, tags, payload)
			SELECT $1, id, false, 'invoice.paid', CASE n WHEN cardinality($3) THEN ARRAY['rare'] END, '{}' FROM past),
		outcomes AS (
			INSERT INTO outcomes (endpoint_id, message_id, tenant_id, app_id, status, reason)
			SELECT $2, id, (SELECT tenant_id FROM applications WHERE id = $1), $1, status, '' FROM past)
		INSERT INTO endpoint_hourly_stats
		SELECT $2, date_trunc('hour', at, 'UTC'), 0, 0, count(*) FILTER (WHERE status = 0), count(*) FILTER (WHERE status = 2), 0, 0, 0, 0
		FROM past GROUP BY 2`, f.rows.StoredID(f.app.ID), f.rows.StoredID(f.endpoint.ID), ids, times)
	return oldest
}

func atLeast(n int64) replay.Count { return replay.Count{Messages: n, AtLeast: true} }

func TestCounts(t *testing.T) {
	runCases(t, map[string]func(*testing.T, *fixture){
		"by status are exact past the bound, and within an hour": func(t *testing.T, f *fixture) {
			oldest := f.seedHistory(9300)
			assert.Equal(t, 3100, f.getExactCount("recover", nil))
			assert.Equal(t, 9300, f.getExactCount("bulk-replay", nil))
			assert.Equal(t, 6200, f.getExactCount("bulk-replay", JSON{"status": 0}))
			assert.Zero(t, f.getExactCount("bulk-replay", JSON{"status": 3}))
			inner := JSON{"since": oldest.Add(93 * messageInterval), "until": oldest.Add(9204 * messageInterval)}
			assert.Equal(t, 9111, f.getExactCount("bulk-replay", inner))
			assert.Equal(t, 3037, f.getExactCount("recover", inner))

			f.Patch("/settings", JSON{"retentionDays": 1}).Expect(200)
			assert.InDelta(t, int(24*time.Hour/messageInterval), f.getExactCount("bulk-replay", nil), 5, "what is past its retention is left out")
		},
		"that must read messages stop at the bound, and the replay does not": func(t *testing.T, f *fixture) {
			oldest := f.seedHistory(3300)
			assert.Equal(t, atLeast(3000), f.requestCount("bulk-replay", JSON{"eventTypes": []string{"invoice.*"}}))
			assert.Equal(t, atLeast(0), f.requestCount("replay-missing", nil))
			assert.Equal(t, atLeast(0), f.requestCount("bulk-replay", JSON{"tag": "rare"}))
			assert.Equal(t, 1, f.getExactCount("bulk-replay", JSON{"tag": "rare", "since": oldest.Add(301 * messageInterval)}))
			assert.Equal(t, 1, f.WaitTask(f.startReplay("bulk-replay", JSON{"tag": "rare"})).Int("data.messagesSent"))
		},
		"read messages only as far as the newest erased payload": func(t *testing.T, f *fixture) {
			oldest := f.seedHistory(6000)
			getNthMessageID := func(n int) string {
				return f.Get(f.app.Path + "/msg?limit=1&before=" + oldest.Add(time.Duration(n)*messageInterval).UTC().Format(time.RFC3339)).String("data.0.id")
			}
			f.Delete(f.app.Path + "/msg/" + getNthMessageID(100) + "/content").Expect(204)
			f.Delete(f.app.Path + "/msg/" + getNthMessageID(50) + "/content").Expect(204)
			assert.Equal(t, 5998, f.getExactCount("bulk-replay", nil))
			f.rows.MustExec(`UPDATE messages SET expires_at = now() WHERE id = $1`, f.rows.StoredID(getNthMessageID(200)))
			assert.Equal(t, 5997, f.getExactCount("bulk-replay", nil))
			f.Delete(f.app.Path + "/msg/" + getNthMessageID(4000) + "/content").Expect(204)
			assert.Equal(t, atLeast(2997+2000), f.requestCount("bulk-replay", nil))
		},
		"read only so many waiting deliveries": func(t *testing.T, f *fixture) {
			oldest := f.seedHistory(30)
			f.rows.MustExec(`
				INSERT INTO pending (endpoint_id, message_id, due_at, started_at, size, queue_class, attempts)
				SELECT $1, (left($2::uuid::text, 28) || lpad(n::text, 8, '0'))::uuid, now() + '1 hour', now(), 2, 1, 1 FROM generate_series(1, 20001) n`,
				f.rows.StoredID(f.endpoint.ID), id.Floor(oldest.Add(time.Second)))
			assert.Equal(t, atLeast(20_000+10), f.requestCount("recover", nil))
			assert.Equal(t, atLeast(20_000+30), f.requestCount("bulk-replay", nil))
			assert.Equal(t, 10, f.getExactCount("bulk-replay", JSON{"status": 2}))
		},
	})
}
