package receiver

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestBackoffDoublesUpToAnHourWithJitter(t *testing.T) {
	t.Parallel()
	for failures, expected := range map[int]time.Duration{1: time.Second, 2: 2 * time.Second, 12: 2048 * time.Second, 13: time.Hour, 32767: time.Hour} {
		var ratios []float64
		for range 500 {
			ratios = append(ratios, computeBackoff(time.Second, failures).Seconds()/expected.Seconds())
		}
		assert.InDelta(t, 0.85, slices.Min(ratios), 0.051, failures)
		assert.InDelta(t, 1.15, slices.Max(ratios), 0.051, failures)
	}
}
