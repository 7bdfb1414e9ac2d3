package bench

import (
	"context"
	"encoding/json/v2"
	"errors"
	"fmt"
	"net/http"
	"runtime/debug"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
	"golang.org/x/sync/errgroup"

	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/internal/model/id"
	"github.com/surehook/surehook/internal/store/keyring"
)

const seedConnections = 2

// seedDatabase writes the dataset directly to the running server's database, and keeps the existing rows.
func (l *largeRun) seedDatabase(ctx context.Context) error {
	startTime := time.Now()
	var d *dataset
	if err := l.withDatabase(ctx, func(conn *pgx.Conn) (err error) {
		var tenant id.ID
		var start time.Time
		// Start 48 hours after the first partition's start, so that no row expires during the run.
		if err := conn.QueryRow(ctx, `SELECT id, (SELECT min(starts_at) FROM partitions) + interval '48 hours' FROM tenants`).Scan(&tenant, &start); err != nil {
			return err
		}
		if time.Since(start) < 48*time.Hour {
			return errors.New("SUREHOOK_RETENTION_DAYS must be at least 4")
		}
		d, err = l.planDataset(tenant, start)
		return err
	}); err != nil {
		return err
	}
	for _, name := range append(listCommonTypes(), rareLabel, unusedLabel, failedType, idleType) {
		if _, err := l.tenant.getAPIClient().fetchID(ctx, http.MethodPost, "/api/v1/event-type", eventTypeIn{name, "An event of the benchmark."}); err != nil {
			return err
		}
	}

	// With wal_level = minimal, COPY into a table that the same transaction created skips the WAL.
	if err := l.restartPostgres(ctx, `SET wal_level = minimal`, `SET max_wal_senders = 0`, `SET autovacuum = off`,
		`SET maintenance_work_mem = '512MB'`, `SET max_parallel_maintenance_workers = 0`, `SET default_statistics_target = 25`); err != nil {
		return err
	}
	if err := l.writeDataset(ctx, d); err != nil {
		return err
	}
	if err := l.vacuum(ctx); err != nil {
		return err
	}
	if err := l.restartPostgres(ctx, `RESET ALL`); err != nil {
		return err
	}
	debug.FreeOSMemory()
	l.dataset = d
	return l.withDatabase(ctx, func(conn *pgx.Conn) error {
		if err := l.notifyBacklog(ctx, conn); err != nil {
			return err
		}
		var messages, attempts, hours, pending int64
		var size string
		err := conn.QueryRow(ctx, `
			SELECT sum(messages)::bigint, sum(attempts_succeeded + attempts_failed)::bigint, sum(pending + sending)::bigint,
				(SELECT count(*) FROM endpoint_hourly_stats), pg_size_pretty(pg_database_size(current_database()))
			FROM tenant_hourly_stats`).Scan(&messages, &attempts, &pending, &hours, &size)
		if err == nil {
			l.printLine("in %.0f s: %s, %d messages over %.0f days, %d attempts, %d hourly rows, %d new endpoints",
				time.Since(startTime).Seconds(), size, messages, d.end.Sub(d.start).Hours()/24, attempts, hours, len(d.endpoints))
			l.printLine("one application has %d messages, and one of its endpoints %d failures; %d are pending: %d paused, %d waiting for a retry",
				d.busy.messages+d.failures.messages, d.failures.messages, pending, d.paused.messages, d.retrying.messages)
		}
		return err
	})
}

type eventTypeIn struct {
	Name        string `json:"name"`
	Description string `json:"description"`
}

// restartPostgres applies each change with ALTER SYSTEM.
func (l *largeRun) restartPostgres(ctx context.Context, changes ...string) error {
	for _, change := range changes {
		if err := l.execSQL(ctx, `ALTER SYSTEM `+change); err != nil {
			return err
		}
	}
	// A checkpoint first shortens the shutdown.
	if err := l.execSQL(ctx, `CHECKPOINT`); err != nil {
		return err
	}
	l.running.postgres.Stop()
	if err := l.running.postgres.Start(ctx); err != nil {
		return err
	}
	for i, group := range l.running.processes {
		if group.component == componentPostgres {
			l.running.processes[i].pids = []int{l.running.postgres.PID()}
		}
	}
	return nil
}

func (l *largeRun) execSQL(ctx context.Context, sql string, args ...any) error {
	return l.withDatabase(ctx, func(conn *pgx.Conn) error {
		_, err := conn.Exec(ctx, sql, args...)
		return err
	})
}

func (l *largeRun) writeDataset(ctx context.Context, d *dataset) error {
	var printMutex sync.Mutex
	group, groupCtx := errgroup.WithContext(ctx)
	group.SetLimit(seedConnections)
	write := func(description string, work func(*pgx.Conn) error) {
		group.Go(func() error {
			startTime := time.Now()
			if err := l.withDatabase(groupCtx, work); err != nil {
				return fmt.Errorf("write %s: %w", description, err)
			}
			printMutex.Lock()
			defer printMutex.Unlock()
			l.printLine("%s took %.0f s", description, time.Since(startTime).Seconds())
			return nil
		})
	}
	for _, table := range d.listTables() {
		write(table.name, func(conn *pgx.Conn) error { return table.populate(groupCtx, conn, d) })
	}
	write("applications and endpoints", func(conn *pgx.Conn) error { return d.writeConfiguration(groupCtx, conn, l.secretKey) })
	if err := group.Wait(); err != nil {
		return err
	}
	// Each message has exactly one delivery, so the message count equals the delivery count.
	return l.execSQL(ctx, `
		INSERT INTO tenant_hourly_stats AS h
			(tenant_id, hour, pending, sending, succeeded, failed, canceled, attempts_succeeded, attempts_failed, duration_ms, messages)
		SELECT $1, hour, sum(pending), sum(sending), sum(succeeded), sum(failed), 0, sum(attempts_succeeded), sum(attempts_failed),
			sum(duration_ms), sum(pending + sending + succeeded + failed)
		FROM endpoint_hourly_stats WHERE endpoint_id < $2 GROUP BY hour
		ON CONFLICT (tenant_id, hour) DO UPDATE SET pending = h.pending + excluded.pending, sending = h.sending + excluded.sending,
			succeeded = h.succeeded + excluded.succeeded, failed = h.failed + excluded.failed, messages = h.messages + excluded.messages,
			attempts_succeeded = h.attempts_succeeded + excluded.attempts_succeeded,
			attempts_failed = h.attempts_failed + excluded.attempts_failed, duration_ms = h.duration_ms + excluded.duration_ms`,
		d.tenant, id.Floor(d.start))
}

func (t seedTable) populate(ctx context.Context, conn *pgx.Conn, d *dataset) error {
	if !t.partitioned {
		return t.rewrite(ctx, conn, t.name, d.start, d.end, `TRUNCATE `+t.name, ``)
	}
	rows, _ := conn.Query(ctx, `SELECT starts_at, ends_at FROM partitions WHERE ends_at > $1 AND starts_at < $2 ORDER BY starts_at`, d.start, d.end)
	partitions, err := pgx.CollectRows(rows, pgx.RowToStructByPos[struct{ Start, End time.Time }])
	if err != nil {
		return err
	}
	for _, partition := range partitions {
		// Create the partition as Surehook does. ATTACH PARTITION builds its indexes.
		name := t.name + "_" + partition.Start.UTC().Format("20060102")
		if err := t.rewrite(ctx, conn, name, partition.Start, partition.End,
			fmt.Sprintf(`DROP TABLE %[1]s; CREATE TABLE %[1]s (LIKE %[2]s INCLUDING DEFAULTS INCLUDING COMPRESSION)`, name, t.name),
			fmt.Sprintf(`ALTER TABLE %s ATTACH PARTITION %s FOR VALUES FROM ('%x') TO ('%x')`, t.name, name, id.Floor(partition.Start), id.Floor(partition.End)),
		); err != nil {
			return err
		}
	}
	return nil
}

// rewrite runs truncateSQL, copies the dataset's rows, restores the table's previous rows and runs attachSQL.
func (t seedTable) rewrite(ctx context.Context, conn *pgx.Conn, name string, from, until time.Time, truncateSQL, attachSQL string) error {
	return pgx.BeginFunc(ctx, conn, func(tx pgx.Tx) error {
		if _, err := tx.Exec(ctx, fmt.Sprintf(`LOCK ONLY %s; CREATE TEMP TABLE kept ON COMMIT DROP AS TABLE %s; %s`, t.name, name, truncateSQL)); err != nil {
			return err
		}
		if err := copyInto(ctx, conn, name, t.columns, true, func(rows *copyWriter) { t.write(rows, from, until) }); err != nil {
			return err
		}
		_, err := tx.Exec(ctx, fmt.Sprintf(`INSERT INTO %s TABLE kept; %s`, name, attachSQL))
		return err
	})
}

func (d *dataset) writeConfiguration(ctx context.Context, conn *pgx.Conn, key keyring.Key) error {
	keys, err := keyring.New(key)
	if err != nil {
		return err
	}
	encrypted := make([][]byte, len(d.endpoints))
	for i, e := range d.endpoints {
		secret, err := model.ParseSecret(e.receiver.secret)
		if err != nil {
			return err
		}
		plaintext, err := json.Marshal(model.Credentials{Secret: secret})
		if err != nil {
			return err
		}
		encrypted[i] = keys.Encrypt(plaintext, e.id[:])
	}
	if err := copyInto(ctx, conn, "applications", "id, tenant_id, kind, uid, name", false, func(rows *copyWriter) {
		for _, app := range d.apps {
			rows.beginRow().uuid(app.id).uuid(d.tenant).text(string(model.Customer)).text(app.uid).text(app.uid + " Ltd")
		}
	}); err != nil {
		return err
	}
	const columns = "id, tenant_id, app_id, url, credentials, event_types, format, ordering, paused_at, failing_since, last_failure_at, warned"
	return copyInto(ctx, conn, "endpoints", columns, false, func(rows *copyWriter) {
		for i, e := range d.endpoints {
			rows.beginRow().uuid(e.id).uuid(d.tenant).uuid(e.app.id).text(e.receiver.url).bytes(encrypted[i]).textArray(e.eventTypes).
				text(string(model.FormatRaw)).text(string(e.ordering)).time(e.pausedAt).time(e.failingSince).time(e.lastFailure).boolean(!e.failingSince.IsZero())
		}
	})
}

// vacuum runs VACUUM ANALYZE, so that autovacuum does not run during the next measurement. Like autovacuum, it skips
// partitioned parent tables.
func (l *largeRun) vacuum(ctx context.Context) error {
	group, ctx := errgroup.WithContext(ctx)
	for shard := range seedConnections {
		group.Go(func() error {
			return l.withDatabase(ctx, func(conn *pgx.Conn) error {
				var tables string
				if err := conn.QueryRow(ctx, `
					SELECT string_agg(relname, ', ') FROM (
						SELECT relname, row_number() OVER (ORDER BY relname) AS n FROM pg_class
						WHERE relkind = 'r' AND relnamespace = current_schema()::regnamespace) tables
					WHERE n % $1 = $2`, seedConnections, shard).Scan(&tables); err != nil {
					return err
				}
				_, err := conn.Exec(ctx, `VACUUM (ANALYZE) `+tables)
				return err
			})
		})
	}
	return group.Wait()
}

// notifyBacklog adds the backlog's endpoints to notification_outbox, and waits until a worker has created their leases.
func (l *largeRun) notifyBacklog(ctx context.Context, conn *pgx.Conn) error {
	var endpoints []id.ID
	for _, c := range l.dataset.selectCohorts(model.StatusPending, model.StatusSending) {
		for _, e := range c.endpoints {
			endpoints = append(endpoints, e.id)
		}
	}
	if _, err := conn.Exec(ctx, `INSERT INTO notification_outbox (id, endpoint_ids, due_from) VALUES ($1, $2, 'epoch')`, id.New(), endpoints); err != nil {
		return err
	}
	return l.waitUntil(ctx, "a worker to fetch the backlog", func() error {
		if _, err := l.tenant.getAPIClient().fetchID(ctx, http.MethodGet, "/readyz", nil); err != nil {
			return err
		}
		var unhandledCount int
		err := conn.QueryRow(ctx, `SELECT (SELECT count(*) FROM notification_outbox) + (SELECT count(*) FROM endpoint_leases WHERE wake_at <= now())`).Scan(&unhandledCount)
		if err == nil && unhandledCount > 0 {
			err = fmt.Errorf("%d rows of notification_outbox and endpoint_leases are unhandled", unhandledCount)
		}
		return err
	})
}
