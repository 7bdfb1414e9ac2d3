package sources

import (
	"context"
	"sync"
	"time"

	"github.com/surehook/surehook/internal/model/id"
	"github.com/surehook/surehook/internal/service/jobs"
	"github.com/surehook/surehook/internal/store"
	"github.com/surehook/surehook/internal/store/configdb"
)

const (
	saveInterval = 2 * time.Second
	saveTimeout  = 2 * time.Second
)

// Counts are the outcomes of a source's requests that had a valid token.
type Counts = configdb.SourceCounts

// counter accumulates counts in memory, so that a rejected request causes no database write.
type counter struct {
	// saveLock is held during a save, so that a reader that saves next sees all earlier counts.
	saveLock chan struct{}

	mu      sync.Mutex
	unsaved map[id.ID]*Counts
}

func newCounter() *counter {
	return &counter{saveLock: make(chan struct{}, 1), unsaved: map[id.ID]*Counts{}}
}

func (h Handle) addCounts(delta Counts) { h.service.counter.add(h.source.ID, delta) }

func (c *counter) add(source id.ID, delta Counts) {
	c.mu.Lock()
	defer c.mu.Unlock()
	sum := c.unsaved[source]
	if sum == nil {
		sum = &Counts{}
		c.unsaved[source] = sum
	}
	sum.Accepted += delta.Accepted
	sum.Repeated += delta.Repeated
	sum.Rejected += delta.Rejected
	sum.TooLarge += delta.TooLarge
	if delta.LastAcceptedAt.After(sum.LastAcceptedAt) {
		sum.LastAcceptedAt = delta.LastAcceptedAt
	}
	if delta.LastRejectedAt.After(sum.LastRejectedAt) {
		sum.LastRejectedAt, sum.LastRejection = delta.LastRejectedAt, delta.LastRejection
	}
}

// SaveCounts stores the counts that this process has accumulated.
func (s *Service) SaveCounts(ctx context.Context) error {
	c := s.counter
	select {
	case c.saveLock <- struct{}{}:
		defer func() { <-c.saveLock }()
	case <-ctx.Done():
		return store.Unavailable(ctx.Err())
	}
	c.mu.Lock()
	pending := c.unsaved
	c.unsaved = map[id.ID]*Counts{}
	c.mu.Unlock()

	// The write is not canceled with the request: a canceled one may have committed, and its retry would count twice.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), saveTimeout)
	defer cancel()
	err := s.deps.Config.AddSourceCounts(ctx, s.unboundDB, pending)
	if err != nil {
		for source, counts := range pending {
			c.add(source, *counts)
		}
	}
	return err
}

// PeriodicJobs returns the jobs that every API process runs.
func (s *Service) PeriodicJobs() []jobs.PeriodicJob {
	return []jobs.PeriodicJob{{Name: "save source counts", Interval: saveInterval, Run: s.SaveCounts}}
}
