package telemetry

import (
	"cmp"
	"context"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/internal/telemetry/logs"
)

const (
	// A scrape runs the ping and then the query. Their sum must stay below Prometheus's default timeout of 10 s.
	pingTimeout       = 2 * time.Second
	queueStatsTimeout = 5 * time.Second
	// Queue stats are cached for cacheTTLFactor times the query's duration, up to maxCacheTTL. That bounds their share of one
	// connection, whatever the table sizes and the number of scrapers.
	cacheTTLFactor = 20
	maxCacheTTL    = time.Minute
)

// Stores holds the queries that a scrape runs.
type Stores struct {
	PingPostgres, PingRedis func(context.Context) error
	GetQueueStats           func(context.Context) (model.QueueStats, error)
}

// QueueWaits holds the due times of a worker's oldest waiting deliveries, or zero if none is waiting. They are times, not ages, so
// that the reported ages keep growing if the worker hangs.
type QueueWaits struct{ ForSurehook, ForEndpoint time.Time }

// SetQueueWaits stores the worker's latest QueueWaits.
func (t *Telemetry) SetQueueWaits(waits QueueWaits) { t.waits.Store(&waits) }

// gauges is a prometheus.Collector that computes its values on each scrape.
type gauges struct {
	telemetry *Telemetry
	stores    Stores

	mu          sync.Mutex
	stats       model.QueueStats
	statsErr    error
	statsExpiry time.Time
}

var (
	storeUpDesc      = newDesc("surehook_store_up", "Whether this process reaches Redis, or can commit a write to Postgres.", "store")
	oldestDueDesc    = newDesc("surehook_oldest_due_seconds", "How long the oldest due delivery has waited: for Surehook, or for its endpoint's own limits.", "waiting_for")
	backlogDesc      = newDesc("surehook_backlog_deliveries", "Deliveries that have not ended, in the whole cluster.", "state")
	deadLettersDesc  = newDesc("surehook_dead_letters", "Failed deliveries that nobody has recovered, in the whole cluster, over the retention period.")
	disabledDesc     = newDesc("surehook_disabled_endpoints", "Endpoints that are disabled, in the whole cluster.", "reason")
	stalledTasksDesc = newDesc("surehook_stalled_tasks", "Background tasks that make no progress, in the whole cluster.", "reason")
	workersDesc      = newDesc("surehook_workers", "Workers with a live lease, in the whole cluster.")
)

func newDesc(name, help string, labels ...string) *prometheus.Desc {
	return prometheus.NewDesc(name, help, labels, nil)
}

func (g *gauges) Describe(out chan<- *prometheus.Desc) {
	for _, gauge := range []*prometheus.Desc{storeUpDesc, oldestDueDesc, backlogDesc, deadLettersDesc, disabledDesc, workersDesc, stalledTasksDesc} {
		out <- gauge
	}
}

// Collect omits the gauges whose query failed, because a zero would be misread as healthy.
func (g *gauges) Collect(out chan<- prometheus.Metric) {
	report := func(gauge *prometheus.Desc, value float64, labels ...string) {
		out <- prometheus.MustNewConstMetric(gauge, prometheus.GaugeValue, value, labels...)
	}
	var redis sync.WaitGroup
	defer redis.Wait()
	redis.Go(func() { report(storeUpDesc, checkStore(g.stores.PingRedis), "redis") })
	postgres := checkStore(g.stores.PingPostgres)
	report(storeUpDesc, postgres, "postgres")

	var unassignedAge time.Duration
	if postgres == 1 {
		if stats, err := g.getCachedStats(); err == nil {
			unassignedAge = stats.UnassignedAge
			report(backlogDesc, float64(stats.Untried), "untried")
			report(backlogDesc, float64(stats.Retrying), "retrying")
			report(deadLettersDesc, float64(stats.DeadLetters))
			report(workersDesc, float64(stats.Workers))
			report(stalledTasksDesc, float64(stats.FailingTasks), "failing")
			report(stalledTasksDesc, float64(stats.OverdueTasks), "overdue")
			for _, reason := range []model.DisabledReason{model.DisabledManually, model.DisabledGone, model.DisabledFailing} {
				report(disabledDesc, float64(stats.Disabled[reason]), string(reason))
			}
		}
	}
	waits := cmp.Or(g.telemetry.waits.Load(), &QueueWaits{})
	report(oldestDueDesc, max(getAge(waits.ForSurehook), unassignedAge).Seconds(), "surehook")
	report(oldestDueDesc, getAge(waits.ForEndpoint).Seconds(), "endpoint")
}

func (g *gauges) getCachedStats() (model.QueueStats, error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if start := time.Now(); start.After(g.statsExpiry) {
		ctx, cancel := context.WithTimeout(context.Background(), queueStatsTimeout)
		defer cancel()
		g.stats, g.statsErr = g.stores.GetQueueStats(ctx)
		if g.statsErr != nil {
			logs.Error(g.telemetry.log, "cannot read the backlog for the metrics", g.statsErr)
		}
		g.statsExpiry = time.Now().Add(min(cacheTTLFactor*time.Since(start), maxCacheTTL))
	}
	return g.stats, g.statsErr
}

func checkStore(ping func(context.Context) error) float64 {
	ctx, cancel := context.WithTimeout(context.Background(), pingTimeout)
	defer cancel()
	if ping(ctx) != nil {
		return 0
	}
	return 1
}

func getAge(since time.Time) time.Duration {
	if since.IsZero() {
		return 0
	}
	return time.Since(since)
}
