package bench

import (
	"context"
	"fmt"
	"os"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/surehook/surehook/internal/model/clock"
)

// idleStartDelay allows startup jobs and the previous phase's work to finish.
const idleStartDelay = 3 * time.Second

func (l *largeRun) measureIdle(ctx context.Context) error {
	if err := clock.Sleep(ctx, min(idleStartDelay, l.IdleDuration)); err != nil {
		return err
	}
	stopMeter, startTime := startUsageMeter(l.running.processes), time.Now()
	err := clock.Sleep(ctx, l.IdleDuration)
	usages, elapsed := stopMeter(), time.Since(startTime)
	if err != nil {
		return err
	}
	getCPUPercent := func(p component) float64 { return 100 * usages[p].cpu.Seconds() / elapsed.Seconds() }
	l.printLine("CPU over %s, of one core: server %.2f%%, Postgres %.2f%%, Redis %.2f%%", l.IdleDuration, getCPUPercent(componentServer), getCPUPercent(componentPostgres), getCPUPercent(componentRedis))
	return l.printResidentMemory()
}

// printResidentMemory reports private memory separately from the executable's pages, which the kernel may share or evict.
func (l *largeRun) printResidentMemory() error {
	var total, private uint64
	for _, group := range l.running.processes {
		if group.component != componentServer {
			continue
		}
		for _, pid := range group.pids {
			pages, err := os.ReadFile(fmt.Sprintf("/proc/%d/statm", pid))
			if err != nil {
				return err
			}
			var mapped, resident, shared uint64
			if _, err := fmt.Sscan(string(pages), &mapped, &resident, &shared); err != nil {
				return err
			}
			total += resident
			private += resident - shared
		}
	}
	page := uint64(os.Getpagesize())
	l.printLine("server's resident memory now: %.0f MiB private, %.0f MiB in total", toMiB(private*page), toMiB(total*page))
	return nil
}

func (l *largeRun) printUsage(usages [componentCount]usage, deliveries int64) {
	perDelivery := func(p component) int64 { return usages[p].cpu.Microseconds() / max(1, deliveries) }
	l.printLine("CPU µs a delivery: server %d, Postgres %d, Redis %d, load %d; server's peak resident memory: %.0f MiB",
		perDelivery(componentServer), perDelivery(componentPostgres), perDelivery(componentRedis), perDelivery(componentLoad), toMiB(usages[componentServer].peakRSS))
}

func toMiB(bytes uint64) float64 { return float64(bytes) / (1 << 20) }

// storageSize is the size in bytes of tables and their indexes, grouped by retention period.
type storageSize struct {
	history, keys, queue int64
	// payloads is the stored size of the payloads within history.
	payloads int64
}

func (l *largeRun) measureStorage(ctx context.Context) (s storageSize, err error) {
	err = l.withDatabase(ctx, func(conn *pgx.Conn) error {
		return conn.QueryRow(ctx, `
			SELECT sum(size) FILTER (WHERE kind = 'history')::bigint, sum(size) FILTER (WHERE kind = 'keys')::bigint,
				sum(size) FILTER (WHERE kind = 'queue')::bigint, (SELECT coalesce(sum(pg_column_size(payload)), 0) FROM messages)
			FROM (
				SELECT pg_total_relation_size(relid) AS size, CASE
					WHEN relname = 'idempotency_keys' THEN 'keys'
					WHEN relname IN ('pending', 'notification_outbox', 'endpoint_leases', 'workers', 'counter_deltas') THEN 'queue'
					ELSE 'history' END AS kind
				FROM pg_stat_user_tables) tables`).Scan(&s.history, &s.keys, &s.queue, &s.payloads)
	})
	return s, err
}

func (l *largeRun) printStorage(before, after storageSize, deliveries int64) {
	perDelivery := func(bytes int64) int64 { return bytes / max(1, deliveries) }
	history, keys := perDelivery(after.history-after.payloads-(before.history-before.payloads)), perDelivery(after.keys-before.keys)
	l.printLine("bytes stored a delivery beyond its payload: %d (%d for the retention, %d for a day as its idempotency key)", history+keys, history, keys)
	l.printLine("the queue's tables grew by %d more, which vacuum reuses", perDelivery(after.queue-before.queue))
}
