package bench

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"golang.org/x/sync/errgroup"

	"github.com/surehook/surehook/internal/model/clock"
)

const (
	// maxLoadMessages limits the messages of all load phases together, and so the tracker's bitmap to 16 MiB.
	maxLoadMessages = 1 << 27
	warmUpDuration  = 2 * time.Second
)

type namedRate struct {
	phase     string
	perSecond float64
}

func (l *largeRun) measureEmpty(ctx context.Context) error {
	if err := l.warmUp(ctx); err != nil {
		return err
	}
	before, err := l.measureStorage(ctx)
	if err != nil {
		return err
	}
	deliveredBefore := l.load.tracker.delivered.Load()
	if err := l.measureLoad(ctx, "load-empty", l.LoadDuration); err != nil {
		return err
	}
	after, err := l.measureStorage(ctx)
	if err == nil {
		l.printStorage(before, after, l.load.tracker.delivered.Load()-deliveredBefore)
	}
	return err
}

func (l *largeRun) measureSeeded(ctx context.Context) error {
	return l.warmUpAndMeasure(ctx, "load-seeded", l.LoadDuration)
}

func (l *largeRun) measureSustained(ctx context.Context) error {
	return l.warmUpAndMeasure(ctx, "sustain", l.SustainDuration)
}

// measureUnderSnapshot holds a snapshot during the load, as pg_dump does, so that vacuum cannot remove dead rows.
func (l *largeRun) measureUnderSnapshot(ctx context.Context) error {
	return l.withDatabase(ctx, func(conn *pgx.Conn) error {
		return pgx.BeginTxFunc(ctx, conn, pgx.TxOptions{IsoLevel: pgx.RepeatableRead, AccessMode: pgx.ReadOnly}, func(tx pgx.Tx) error {
			// The first query takes the snapshot.
			if _, err := tx.Exec(ctx, `SELECT count(*) FROM tenants`); err != nil {
				return err
			}
			return l.warmUpAndMeasure(ctx, "snapshot", l.SnapshotDuration)
		})
	})
}

func (l *largeRun) warmUpAndMeasure(ctx context.Context, phase string, duration time.Duration) error {
	if err := l.warmUp(ctx); err != nil {
		return err
	}
	return l.measureLoad(ctx, phase, duration)
}

// warmUp creates the load's applications on the first call. Every call opens connections and fills caches.
func (l *largeRun) warmUp(ctx context.Context) error {
	if l.load == nil {
		selected, err := selectScenarios(Options{CommonOptions: l.CommonOptions, Messages: maxLoadMessages}, []string{"apps"})
		if err != nil {
			return err
		}
		w := selected[0].measured
		w.untimed = true
		opened, err := l.round.openStream(ctx, l.tenant, w, 0)
		if err != nil {
			return err
		}
		opened.tracker.expectedMessages.Store(0)
		l.load = opened
	}
	return l.sendAndWait(ctx, min(warmUpDuration, l.LoadDuration))
}

// sendAndWait sends messages for duration, and waits until all are delivered.
func (l *largeRun) sendAndWait(ctx context.Context, duration time.Duration) error {
	if err := l.load.sendForDuration(ctx, duration); err != nil {
		return err
	}
	return l.load.tracker.waitForDeliveries(ctx, int(l.load.tracker.expectedMessages.Load()), l.StallTimeout)
}

func (l *largeRun) measureLoad(ctx context.Context, phase string, duration time.Duration) error {
	deliveredBefore := l.load.tracker.delivered.Load()
	stopMeter, stopReporter, startTime := startUsageMeter(l.running.processes), l.startRateReporter(ctx), time.Now()
	err := l.sendAndWait(ctx, duration)
	elapsed := time.Since(startTime)
	stopReporter()
	if err == nil {
		err = clock.Sleep(ctx, l.DuplicateWindow)
	}
	usages := stopMeter()
	if err != nil {
		return err
	}
	deliveries := l.load.tracker.delivered.Load() - deliveredBefore
	l.rates = append(l.rates, namedRate{phase, l.printRate(deliveries, elapsed)})
	l.printUsage(usages, deliveries)
	return l.printCounts(ctx)
}

// printRate prints a throughput, and its ratio to that of each earlier load phase.
func (l *largeRun) printRate(deliveries int64, elapsed time.Duration) (perSecond float64) {
	perSecond = float64(deliveries) / elapsed.Seconds()
	var ratios strings.Builder
	for _, previous := range l.rates {
		fmt.Fprintf(&ratios, ", %.2f of %s", perSecond/previous.perSecond, previous.phase)
	}
	l.printLine("%.0f deliveries a second%s (%d in %.1f s)", perSecond, ratios.String(), deliveries, elapsed.Seconds())
	return perSecond
}

// startRateReporter prints the send and delivery rates every --report-interval until stop is called.
func (l *largeRun) startRateReporter(ctx context.Context) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	stopped, t := make(chan struct{}), l.load.tracker
	startTime, delivered, sent := time.Now(), t.delivered.Load(), t.expectedMessages.Load()
	go func() {
		defer close(stopped)
		for last, offset := startTime, l.ReportInterval; clock.Sleep(ctx, time.Until(startTime.Add(offset))) == nil; offset += l.ReportInterval {
			now, deliveredNow, sentNow := time.Now(), t.delivered.Load(), t.expectedMessages.Load()
			seconds := now.Sub(last).Seconds()
			l.printLine("to %s: %.0f deliveries a second, %.0f sent a second, %d undelivered",
				offset, float64(deliveredNow-delivered)/seconds, float64(sentNow-sent)/seconds, sentNow-deliveredNow)
			last, delivered, sent = now, deliveredNow, sentNow
		}
	}()
	return func() {
		cancel()
		<-stopped
	}
}

// sendForDuration sends messages in a closed loop, and increments the tracker's expectedMessages for each.
func (s *stream) sendForDuration(ctx context.Context, duration time.Duration) error {
	deadline := time.Now().Add(duration)
	group, ctx := errgroup.WithContext(ctx)
	for range s.clients {
		group.Go(func() error {
			c := &loadClient{stream: s}
			defer c.closeConnection()
			for time.Now().Before(deadline) {
				if int(s.tracker.expectedMessages.Load()) > s.messages-s.clients {
					return fmt.Errorf("the tracker's capacity of %d messages is exhausted", s.messages)
				}
				end := int(s.tracker.expectedMessages.Add(1))
				if err := c.sendWithRetries(ctx, end-1, end); err != nil {
					return err
				}
			}
			return nil
		})
	}
	return group.Wait()
}
