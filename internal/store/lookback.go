package store

import (
	"sync"
	"time"
)

const (
	// lookbackMargin is longer than a transaction takes to commit a row that it has written.
	lookbackMargin = 20 * time.Second
	// fullScanInterval bounds the delay of a row whose transaction exceeded lookbackMargin.
	fullScanInterval = time.Minute
	// unboundedAge exceeds the age of every row.
	unboundedAge = 100 * 365 * 24 * time.Hour
)

// Lookback tracks the maximum age of the rows of an append-and-drain table, so that draining it skips the dead tuples that
// accumulate while a backup blocks vacuum. The zero value is ready to use.
type Lookback struct {
	mu                          sync.Mutex
	lastDrainAt, lastFullScanAt time.Time
}

// Drain calls step with the maximum row age to scan, until step reports no more rows.
func (l *Lookback) Drain(step func(age time.Duration) (more bool, err error)) error {
	start := time.Now()
	l.mu.Lock()
	full, since := start.Sub(l.lastFullScanAt) > fullScanInterval, l.lastDrainAt
	l.mu.Unlock()

	for more := true; more; {
		age := unboundedAge
		if !full {
			age = time.Since(since) + lookbackMargin
		}
		var err error
		more, err = step(age)
		if err != nil {
			return err
		}
	}

	l.mu.Lock()
	defer l.mu.Unlock()
	l.lastDrainAt = start
	if full {
		l.lastFullScanAt = start
	}
	return nil
}
