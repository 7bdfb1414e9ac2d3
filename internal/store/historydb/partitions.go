package historydb

import (
	"context"
	"fmt"
	"time"

	"github.com/surehook/surehook/internal/model/id"
	"github.com/surehook/surehook/internal/store"
)

const (
	day = 24 * time.Hour
	// partitionsPerRetention trades how long expired data lingers against how many partitions a list must open.
	partitionsPerRetention = 30
	// partitionLeadTime is how long sends keep working if no process can create partitions.
	partitionLeadTime = 3 * day
)

// listPartitionedTables returns the tables that share the partition ranges, by message id.
func listPartitionedTables() []string { return []string{"messages", "outcomes", "attempts"} }

func formatPartitionName(table string, start time.Time) string {
	return table + "_" + start.UTC().Format("20060102")
}

// PartitionWidth is the time that one partition covers, and so how long a message can linger past its retention.
func PartitionWidth(retentionDays int) time.Duration {
	return time.Duration(max(1, retentionDays/partitionsPerRetention)) * day
}

// CreatePartitions creates the missing partitions from the start of the retention until partitionLeadTime from now. It uses ATTACH
// PARTITION, which unlike CREATE TABLE ... PARTITION OF does not block writes.
func (s *Store) CreatePartitions(ctx context.Context, db store.Querier, retentionDays int) error {
	width := PartitionWidth(retentionDays)
	for done := false; !done; {
		err := db.RunTx(ctx, func(tx *store.Tx) error {
			if err := tx.Lock(ctx, store.LockPartitions); err != nil {
				return err
			}
			now := s.clock.Now()
			start, err := store.QueryValue[time.Time](ctx, tx, `SELECT greatest(max(ends_at), $1) FROM partitions`,
				now.Add(-time.Duration(retentionDays)*day).Truncate(day))
			done = start.After(now.Add(partitionLeadTime))
			if done || err != nil {
				return err
			}
			return s.createPartition(ctx, tx, start, start.Add(width))
		})
		if err != nil {
			return fmt.Errorf("create partitions: %w", err)
		}
	}
	return nil
}

func (s *Store) createPartition(ctx context.Context, tx *store.Tx, start, end time.Time) error {
	for _, table := range listPartitionedTables() {
		_, err := tx.Exec(ctx, fmt.Sprintf(`
			CREATE TABLE %[2]s (LIKE %[1]s INCLUDING DEFAULTS INCLUDING COMPRESSION);
			ALTER TABLE %[1]s ATTACH PARTITION %[2]s FOR VALUES FROM ('%[3]x') TO ('%[4]x')`,
			table, formatPartitionName(table, start), id.Floor(start), id.Floor(end)))
		if err != nil {
			return err
		}
	}
	_, err := tx.Exec(ctx, `INSERT INTO partitions VALUES ($1, $2)`, start, end)
	return err
}
