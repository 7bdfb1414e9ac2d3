package clock_test

import (
	"errors"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/surehook/surehook/internal/model/clock"
	"github.com/surehook/surehook/internal/model/id"
)

// fixture is a Clock whose local time and database time the test controls.
type fixture struct {
	*clock.Clock
	local, database time.Time
}

func newFixture(localSkew time.Duration) *fixture {
	f := &fixture{database: time.Date(2027, 1, 1, 12, 0, 0, 0, time.UTC)}
	f.local = f.database.Add(localSkew)
	f.Clock = clock.New(func() time.Time { return f.local })
	return f
}

func (f *fixture) advance(duration time.Duration) {
	f.local, f.database = f.local.Add(duration), f.database.Add(duration)
}

// sync runs a query with the given latency in each direction.
func (f *fixture) sync(t *testing.T, latency time.Duration) {
	require.NoError(t, f.Observe(func() (time.Time, error) {
		f.advance(latency)
		defer f.advance(latency)
		return f.database, nil
	}))
}

func TestNowFollowsTheDatabaseWhateverTheLocalSkew(t *testing.T) {
	for _, skew := range []time.Duration{0, -time.Hour, 5 * time.Second, 120 * 24 * time.Hour} {
		f := newFixture(skew)
		f.sync(t, time.Millisecond)
		f.advance(time.Minute)
		assert.WithinDuration(t, f.database, f.Now(), time.Millisecond, "skew %s", skew)
	}
}

func TestSlowOrFailedQueryKeepsTheEstimate(t *testing.T) {
	f := newFixture(time.Hour)
	f.sync(t, 0)
	stepCount := f.StepCount()

	f.sync(t, 10*time.Second)
	require.Error(t, f.Observe(func() (time.Time, error) { return time.Time{}, errors.New("connection refused") }))

	assert.Equal(t, f.database, f.Now())
	assert.Equal(t, stepCount, f.StepCount())
}

func TestIDsAscendAcrossDriftAndRecoverFromAStep(t *testing.T) {
	f := newFixture(0)
	first := f.NewID()
	f.database = f.database.Add(-time.Millisecond)
	f.sync(t, 0)
	assert.Positive(t, id.Compare(f.NewID(), first))
	assert.Zero(t, f.StepCount())

	const week = 7 * 24 * time.Hour
	for _, step := range []time.Duration{week, -week} {
		f.database = f.database.Add(step)
		f.sync(t, 0)
		assert.Equal(t, f.database, f.NewID().Time())
	}
	assert.EqualValues(t, 2, f.StepCount())
}
