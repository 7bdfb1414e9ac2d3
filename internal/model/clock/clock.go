// Package clock provides Postgres's time, the only time that Surehook stores, compares or signs with.
//
// A Clock reads the machine's wall clock once, as a first estimate. From then on it adds monotonic elapsed time
// and the corrections that Observe makes, so a wall clock that is wrong or steps has no effect.
package clock

import (
	"sync"
	"sync/atomic"
	"time"

	"github.com/surehook/surehook/internal/model/id"
)

// stepThreshold is the smallest correction that counts as a step of the clock rather than as drift.
const stepThreshold = time.Second

// Clock estimates Postgres's current time. It is safe for concurrent use.
type Clock struct {
	readLocal func() time.Time
	start     time.Time
	// offset is Postgres's time minus the local time, in nanoseconds.
	offset    atomic.Int64
	stepCount atomic.Int64
	observeMu sync.Mutex
	ids       id.Generator
}

// New returns a Clock that measures elapsed time with readLocal, which is time.Now outside tests.
func New(readLocal func() time.Time) *Clock {
	return &Clock{readLocal: readLocal, start: readLocal()}
}

// Now returns the current time, at Postgres's precision of one microsecond.
func (c *Clock) Now() time.Time {
	return c.start.Add(c.elapsed() + time.Duration(c.offset.Load())).Truncate(time.Microsecond)
}

func (c *Clock) elapsed() time.Duration { return c.readLocal().Sub(c.start) }

// NewID returns an ID whose time is Now.
func (c *Clock) NewID() id.ID { return c.ids.Next(c.Now()) }

// Observe corrects the clock from a query that returns Postgres's clock_timestamp().
//
// Postgres read its clock at some point during the query, which bounds the offset from both sides. The offset
// changes only if it is outside those bounds, so a slow query does not disturb a good estimate.
func (c *Clock) Observe(query func() (time.Time, error)) error {
	start := c.elapsed()
	databaseTime, err := query()
	if err != nil {
		return err
	}
	sinceStart := databaseTime.Round(0).Sub(c.start)
	lowest, highest := sinceStart-c.elapsed(), sinceStart-start

	c.observeMu.Lock()
	defer c.observeMu.Unlock()
	previous := time.Duration(c.offset.Load())
	corrected := min(max(previous, lowest), highest)
	c.offset.Store(int64(corrected))
	if (corrected - previous).Abs() >= stepThreshold {
		c.stepCount.Add(1)
	}
	return nil
}

// StepCount increases whenever Now jumps, as after a suspend or a failover to a server with another time.
// Timers that were computed from an earlier Now are wrong from then on.
func (c *Clock) StepCount() int64 { return c.stepCount.Load() }
