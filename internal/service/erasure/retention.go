package erasure

import (
	"context"
	"time"

	"github.com/surehook/surehook/internal/lists"
	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/internal/model/id"
	"github.com/surehook/surehook/internal/service/jobs"
	"github.com/surehook/surehook/internal/store"
	"github.com/surehook/surehook/internal/store/historydb"
	"github.com/surehook/surehook/internal/store/queuedb"
)

const (
	day = 24 * time.Hour
	// retentionMargin keeps a message past its retention until any replay that selected it has committed.
	retentionMargin = 5 * time.Minute
	// maxDropDelay is how long dropping a partition may fail before its messages are deleted in batches instead.
	maxDropDelay = day
	// appsPerScan bounds the search for applications with messages to delete.
	appsPerScan = 200
)

// batchFunc runs the next batch of a job in tx, advances cursor, and reports whether there may be more.
type batchFunc[Cursor any] = func(ctx context.Context, tx *store.Tx, cursor *Cursor, limit int) (more bool, err error)

// PeriodicJobs returns the work that enforces retention.
func (s *Service) PeriodicJobs() []jobs.PeriodicJob {
	days, queue, history := s.deps.Settings.RetentionDays, s.deps.Queue, s.deps.History
	return []jobs.PeriodicJob{
		s.newBatchJob("drop expired partitions", 5*time.Minute, func(ctx context.Context, tx *store.Tx, _ *struct{}, _ int) (bool, error) {
			return history.DropPartitions(ctx, tx, s.computeCutoff(days))
		}),
		s.newBatchJob("delete expired messages", time.Hour, s.deleteExpiredMessages),
		s.newBatchJob("erase expired payloads", time.Minute, history.EraseExpired),
		s.newBatchJob("forget idempotency keys", time.Minute, queue.DeleteExpiredIdempotencyKeys),
		s.newBatchJob("forget idempotency keys of sends", time.Minute, queue.DeleteExpiredSendKeys),
		s.newBatchJob("forget eventIds", 10*time.Minute, func(ctx context.Context, tx *store.Tx, cursor *id.ID, limit int) (bool, error) {
			return queue.DeleteExpiredEventIDs(ctx, tx, id.Floor(s.computeCutoff(days)), cursor, limit)
		}),
		s.newBatchJob("forget ended tasks", time.Hour, func(ctx context.Context, tx *store.Tx, cursor *id.ID, limit int) (bool, error) {
			return queue.DeleteEndedTasks(ctx, tx, s.computeCutoff(days), cursor, limit)
		}),
		s.newBatchJob("forget hourly counts", time.Hour, func(ctx context.Context, tx *store.Tx, cursor *id.ID, limit int) (bool, error) {
			return history.DeleteExpiredHourlyStats(ctx, tx, days, cursor, limit)
		}),
	}
}

// computeCutoff returns the time before which data is older than retentionDays.
func (s *Service) computeCutoff(retentionDays int) time.Time {
	return s.deps.Clock.Now().Add(-time.Duration(retentionDays)*day - retentionMargin)
}

// newBatchJob returns a job that runs batches until none is left, sleeping after each for as long as it took. Each run starts
// with a zero Cursor, and ends early if another process holds the job's lock.
func (s *Service) newBatchJob[Cursor any](name string, interval time.Duration, runBatch batchFunc[Cursor]) jobs.PeriodicJob {
	return jobs.PeriodicJob{Name: name, Interval: interval, Run: func(ctx context.Context) error {
		for cursor := new(Cursor); ; {
			started, more := time.Now(), false
			err := s.deps.DB.RunTx(ctx, func(tx *store.Tx) error {
				locked, err := s.deps.History.TryLockJob(ctx, tx, name)
				if err == nil && locked {
					more, err = runBatch(ctx, tx, cursor, rowsPerBatch)
				}
				return err
			})
			if err != nil || !more {
				return err
			}
			select {
			case <-time.After(time.Since(started)):
			case <-ctx.Done():
				return ctx.Err()
			}
		}
	}}
}

// expiryScan is the cursor of deleteExpiredMessages. expiredRanges are the ranges found and not yet deleted.
type expiryScan struct {
	lastScannedApp id.ID
	expiredRanges  []expiredRange
}

type expiredRange struct {
	app  id.ID
	span model.IDRange
}

// deleteExpiredMessages scans the applications and deletes the expired messages that a partition drop does not remove in
// time: those of tenants with a shorter retention, and those that a drop has kept.
func (s *Service) deleteExpiredMessages(ctx context.Context, tx *store.Tx, scan *expiryScan, _ int) (bool, error) {
	if len(scan.expiredRanges) == 0 {
		return s.scanApplications(ctx, tx, scan)
	}
	first := &scan.expiredRanges[0]
	endpoints, err := s.deps.Config.ListEndpointIDs(ctx, tx, model.Application{ID: first.app})
	if err != nil {
		return false, err
	}
	messages, remaining, err := s.deps.History.NextBatch(ctx, tx, first.app, first.span, computeBatchSize(len(endpoints)))
	if err != nil {
		return false, err
	}
	pending, err := s.deps.Queue.ListPendingDeliveries(ctx, tx, first.app, messages)
	if err != nil {
		return false, err
	}
	kept := lists.Map(pending, func(delivery queuedb.Delivery) id.ID { return delivery.Message })
	first.span = remaining
	if remaining.Empty() {
		scan.expiredRanges = scan.expiredRanges[1:]
	}
	return true, s.deps.History.DeleteBatch(ctx, tx, first.app, endpoints, messages, kept)
}

func (s *Service) scanApplications(ctx context.Context, tx *store.Tx, scan *expiryScan) (bool, error) {
	retentions, err := s.deps.History.ListApplicationRetentions(ctx, tx, scan.lastScannedApp, appsPerScan)
	operatorDays := s.deps.Settings.RetentionDays
	for _, retention := range retentions {
		before := s.computeCutoff(operatorDays).Add(-historydb.PartitionWidth(operatorDays) - maxDropDelay)
		if 0 < retention.RetentionDays && retention.RetentionDays < operatorDays {
			before = s.computeCutoff(retention.RetentionDays)
		}
		if span := (model.IDRange{From: retention.Oldest, Below: id.Floor(before)}); !span.Empty() {
			scan.expiredRanges = append(scan.expiredRanges, expiredRange{retention.App, span})
		}
		scan.lastScannedApp = retention.App
	}
	return len(retentions) > 0, err
}
