package jobs

import (
	"context"
	"log/slog"
	"math/rand/v2"
	"sync"
	"time"

	"github.com/surehook/surehook/internal/telemetry/logs"
)

const maxStartupDelay = 10 * time.Second

// PeriodicJob runs soon after a process starts and then at every Interval. Several processes may run it concurrently. Name
// appears in logs and metric labels.
type PeriodicJob struct {
	Name     string
	Interval time.Duration
	Run      func(ctx context.Context) error
}

// RunPeriodicJobs runs each job in its own goroutine. stop cancels them and waits.
func RunPeriodicJobs(periodicJobs []PeriodicJob, log *slog.Logger) (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	for _, job := range periodicJobs {
		running.Go(func() { job.runPeriodically(ctx, log) })
	}
	return func() {
		cancel()
		running.Wait()
	}
}

func (j PeriodicJob) runPeriodically(ctx context.Context, log *slog.Logger) {
	// The first delay is jittered, so that processes that start together do not run a job simultaneously.
	maxFirstDelay := min(j.Interval, maxStartupDelay)
	failing := false
	for delay := maxFirstDelay/2 + rand.N(maxFirstDelay/2); ; delay = j.Interval {
		select {
		case <-time.After(delay):
		case <-ctx.Done():
			return
		}
		err := j.Run(ctx)
		if err != nil && !failing && ctx.Err() == nil {
			logs.Error(log, "a periodic job failed", err, "job", j.Name)
		}
		failing = err != nil
	}
}
