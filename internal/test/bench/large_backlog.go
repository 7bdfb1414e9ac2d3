package bench

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/surehook/surehook/internal/model/clock"
	"github.com/surehook/surehook/internal/model/id"
)

type pauseIn struct {
	Paused bool `json:"paused"`
}

func (l *largeRun) recoverFailures(ctx context.Context) error {
	failures := l.dataset.failures
	stopMeter, startTime := startUsageMeter(l.running.processes), time.Now()
	err := l.recoverAll(ctx, failures)
	if err == nil {
		l.dataset.recovered = true
		err = failures.stream.tracker.waitForDeliveries(ctx, failures.messages, l.StallTimeout)
	}
	elapsed := time.Since(startTime)
	if err == nil {
		err = clock.Sleep(ctx, l.DuplicateWindow)
	}
	usages := stopMeter()
	if err != nil {
		return err
	}
	deliveries := failures.stream.tracker.delivered.Load()
	l.printRate(deliveries, elapsed)
	l.printUsage(usages, deliveries)
	return l.printCounts(ctx)
}

// drainBacklog resumes the backlog for --drain-duration and then pauses it again, so that the remainder does not affect
// later phases.
func (l *largeRun) drainBacklog(ctx context.Context) error {
	paused, retrying := l.dataset.paused, l.dataset.retrying
	backlog := int64(paused.messages + retrying.messages)
	stopMeter, startTime := startUsageMeter(l.running.processes), time.Now()
	err := errors.Join(l.recoverAll(ctx, retrying), l.setPaused(ctx, false, paused.endpoints))
	for err == nil && time.Since(startTime) < l.DrainDuration && l.dataset.countDrained() < backlog {
		err = clock.Sleep(ctx, 50*time.Millisecond)
	}
	deliveries, elapsed, usages := l.dataset.countDrained(), time.Since(startTime), stopMeter()
	if err == nil {
		l.printRate(deliveries, elapsed)
		l.printUsage(usages, deliveries)
		err = l.printResidentMemory()
	}
	if err := errors.Join(err, l.setPaused(ctx, true, slices.Concat(paused.endpoints, retrying.endpoints)), clock.Sleep(ctx, l.DuplicateWindow)); err != nil {
		return err
	}
	l.printLine("%d of %d are left", backlog-l.dataset.countDrained(), backlog)
	return l.printCounts(ctx)
}

// recoverAll requests a recovery for each endpoint of c, which also makes its scheduled retries due.
func (l *largeRun) recoverAll(ctx context.Context, c *cohort) error {
	for _, e := range c.endpoints {
		if _, err := l.tenant.getAPIClient().fetchID(ctx, http.MethodPost, e.path()+"/recover", recoverIn{l.dataset.start}); err != nil {
			return err
		}
	}
	return nil
}

func (l *largeRun) setPaused(ctx context.Context, paused bool, endpoints []*seedEndpoint) error {
	for _, e := range endpoints {
		if _, err := l.tenant.getAPIClient().fetchID(ctx, http.MethodPatch, e.path(), pauseIn{paused}); err != nil {
			return err
		}
	}
	return nil
}

// countDatasetDeliveries counts a backlog delivery as missing if it was not received and is not pending.
func (l *largeRun) countDatasetDeliveries(ctx context.Context) (total deliveryCounts, err error) {
	d := l.dataset
	total.add(d.unexpected.counts())
	failures := d.failures.stream.counts()
	if !d.recovered {
		failures.missing = 0
		failures.invalid += d.failures.stream.tracker.delivered.Load()
	}
	total.add(failures)

	var backlog deliveryCounts
	err = l.withDatabase(ctx, func(conn *pgx.Conn) error {
		return l.waitUntil(ctx, "the backlog count to stabilize", func() error {
			var pending int64
			if err := conn.QueryRow(ctx, `SELECT count(*) FROM pending WHERE endpoint_id < $1`, id.Floor(d.start)).Scan(&pending); err != nil {
				return err
			}
			backlog = d.paused.stream.counts()
			backlog.add(d.retrying.stream.counts())
			backlog.missing -= pending
			if backlog.missing < 0 {
				return fmt.Errorf("%d deliveries have arrived and are still pending", -backlog.missing)
			}
			return nil
		})
	})
	total.add(backlog)
	return total, err
}
