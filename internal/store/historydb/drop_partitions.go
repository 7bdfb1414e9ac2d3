package historydb

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/internal/model/apperr"
	"github.com/surehook/surehook/internal/model/id"
	"github.com/surehook/surehook/internal/store"
)

// Expired partitions are replaced by one catch-all partition whose range starts at MINVALUE. It receives a copy of the messages
// that still have pending rows, and any late write of RecordResults. The next drop replaces it too, which deletes the messages
// whose deliveries have ended since.

const (
	// dropLockTimeout bounds how long writes queue behind a drop that is waiting for its own lock.
	dropLockTimeout = "100ms"
	// partitionsPerDrop bounds the time for which the tables are locked.
	partitionsPerDrop = 4
	copyBatchSize     = 200
)

type partition struct{ StartsAt, EndsAt time.Time }

func (p partition) isCatchAll() bool { return p.StartsAt.Equal(model.MinTime) }

func (p partition) getTableName(table string) string {
	if p.isCatchAll() {
		return formatPartitionName(table+"_before", p.EndsAt)
	}
	return formatPartitionName(table, p.StartsAt)
}

// DropPartitions drops the oldest partitions that end by before, and reports whether there may be more. The caller must ensure
// that their messages gain no pending rows. On lock contention it rolls back and returns an Unavailable error.
func (s *Store) DropPartitions(ctx context.Context, tx *store.Tx, before time.Time) (more bool, err error) {
	err = tx.RunTx(ctx, func(tx *store.Tx) error {
		expired, err := store.QueryAll(ctx, tx, pgx.RowToStructByPos[partition],
			`SELECT starts_at, ends_at FROM partitions WHERE ends_at <= $1 ORDER BY starts_at LIMIT $2`, before, partitionsPerDrop)
		if err != nil || len(expired) == 0 || len(expired) == 1 && expired[0].isCatchAll() {
			return err
		}
		more = len(expired) == partitionsPerDrop
		return s.replacePartitions(ctx, tx, expired)
	})
	if apperr.Is(err, apperr.Unavailable) {
		err = &apperr.Error{Code: apperr.Unavailable, Detail: "expired partitions cannot be dropped now, as during a backup", Cause: errors.Unwrap(err)}
	}
	return more, err
}

func (s *Store) replacePartitions(ctx context.Context, tx *store.Tx, expired []partition) error {
	catchAll := partition{StartsAt: model.MinTime, EndsAt: expired[len(expired)-1].EndsAt}
	below := id.Floor(catchAll.EndsAt)
	backlogged, err := store.QueryAll(ctx, tx, pgx.RowToStructByPos[backlog],
		`SELECT id, app_id FROM endpoints WHERE id = ANY (ARRAY(SELECT DISTINCT endpoint_id FROM pending WHERE message_id < $1))`, below)
	if err != nil {
		return err
	}

	var old, create, attach []string
	for _, table := range listPartitionedTables() {
		for _, p := range expired {
			old = append(old, p.getTableName(table))
		}
		key := "message_id"
		if table == "messages" {
			key = "id"
		}
		// With its indexes built and its range checked beforehand, a table is attached without being read.
		create = append(create, fmt.Sprintf(`CREATE TABLE %s (LIKE %s INCLUDING ALL, CHECK (%s < '%x'))`, catchAll.getTableName(table), table, key, below))
		attach = append(attach, fmt.Sprintf(`ALTER TABLE %s ATTACH PARTITION %s FOR VALUES FROM (MINVALUE) TO ('%x')`, table, catchAll.getTableName(table), below))
	}

	// While pending messages are copied, only writes to the expired partitions are blocked.
	if _, err := tx.Exec(ctx, fmt.Sprintf(`SET LOCAL lock_timeout = '%s'; LOCK %s IN SHARE MODE; %s`,
		dropLockTimeout, strings.Join(old, ", "), strings.Join(create, "; "))); err != nil {
		return err
	}
	for _, backlog := range backlogged {
		if err := s.copyPendingMessages(ctx, tx, backlog, catchAll); err != nil {
			return err
		}
	}
	if _, err := tx.Exec(ctx, `
		WITH dropped AS (DELETE FROM partitions WHERE starts_at > $1 AND ends_at <= $2)
		INSERT INTO partitions VALUES ($1, $2) ON CONFLICT (starts_at) DO UPDATE SET ends_at = $2`, catchAll.StartsAt, catchAll.EndsAt); err != nil {
		return err
	}
	_, err = tx.Exec(ctx, fmt.Sprintf(`LOCK ONLY %s; DROP TABLE %s; %s`,
		strings.Join(listPartitionedTables(), ", ONLY "), strings.Join(old, ", "), strings.Join(attach, "; ")))
	return err
}

// backlog is an endpoint that has expired messages pending.
type backlog struct{ Endpoint, App id.ID }

// copyPendingMessages copies an endpoint's pending messages, with their outcomes and attempts, to catchAll. It fails after any
// batch during which another transaction waited for its locks.
func (s *Store) copyPendingMessages(ctx context.Context, tx *store.Tx, backlog backlog, catchAll partition) error {
	for span := (model.IDRange{Below: id.Floor(catchAll.EndsAt)}); !span.Empty(); {
		page, err := queryByBTree(ctx, tx, pgx.RowToStructByPos[sizedMessage], `
			SELECT message_id, size FROM pending WHERE endpoint_id = $1 AND message_id >= $2 AND message_id < $3 ORDER BY message_id LIMIT $4`,
			store.Args{backlog.Endpoint, span.From, span.Below, copyBatchSize})
		if err != nil {
			return err
		}
		var messages []id.ID
		messages, span = takeBatch(page, span, copyBatchSize)

		var isBlocking bool
		batch := store.NewIndexScanBatch()
		batch.Queue(`
			WITH copied AS (
				INSERT INTO `+catchAll.getTableName("messages")+`
				SELECT m.* FROM unnest($2::uuid[]) requested (id), LATERAL (SELECT * FROM messages WHERE app_id = $1 AND id = requested.id LIMIT 1) m
				ON CONFLICT DO NOTHING RETURNING id
			), copied_outcomes AS (
				INSERT INTO `+catchAll.getTableName("outcomes")+`
				SELECT o.* FROM copied, unnest(ARRAY(SELECT id FROM endpoints WHERE app_id = $1)) e (id),
					LATERAL (SELECT * FROM outcomes WHERE endpoint_id = e.id AND message_id = copied.id LIMIT 1) o
			)
			INSERT INTO `+catchAll.getTableName("attempts")+`
			SELECT a.* FROM copied, LATERAL (SELECT * FROM attempts WHERE message_id = copied.id OFFSET 0) a`, backlog.App, messages)
		batch.Queue(`SELECT EXISTS (SELECT FROM pg_locks WHERE NOT granted AND pg_backend_pid() = ANY (pg_blocking_pids(pid)))`).
			QueryRow(func(row pgx.Row) error { return row.Scan(&isBlocking) })
		if err := tx.Send(ctx, batch); err != nil {
			return err
		}
		if isBlocking {
			return &apperr.Error{Code: apperr.Unavailable, Cause: errors.New("a write is waiting for the lock on the expired partitions")}
		}
	}
	return nil
}
