package retry_test

import (
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/surehook/surehook/internal/model/retry"
)

func TestDelaysFollowScheduleAndRetryAfter(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		schedule := make(retry.Schedule, random.IntN(retry.MaxRetries+1))
		for i := range schedule {
			schedule[i] = time.Millisecond + time.Duration(random.Int64N(int64(retry.MaxDelay-time.Millisecond)))
		}
		require.NoError(t, schedule.Check())

		for i, scheduled := range schedule {
			delay, ok := schedule.NextDelay(i+1, 0, random.Float64())
			require.True(t, ok)
			require.InEpsilon(t, float64(scheduled), float64(delay), 0.2001)

			retryAfter := time.Duration(1+random.IntN(86400)) * time.Second
			delay, _ = schedule.NextDelay(i+1, retryAfter, random.Float64())
			require.GreaterOrEqual(t, delay, max(retryAfter, scheduled*79/100))
			require.LessOrEqual(t, delay, max(retryAfter, scheduled)*121/100)
		}
		_, ok := schedule.NextDelay(len(schedule)+1, time.Hour, random.Float64())
		require.False(t, ok)
	}
}

func TestJitterIsTwentyPercent(t *testing.T) {
	shortest, _ := retry.Schedule{100 * time.Second}.NextDelay(1, 0, 0)
	longest, _ := retry.Schedule{100 * time.Second}.NextDelay(1, 0, 1)
	assert.InDelta(t, 80, shortest.Seconds(), 0.001)
	assert.InDelta(t, 120, longest.Seconds(), 0.001)
}
