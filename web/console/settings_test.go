package console

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestFormatSchedule(t *testing.T) {
	t.Parallel()
	assert.Equal(t, "10s, 1m30s, 10m, 1h10m, 2h, 1h0m30s", formatSchedule([]time.Duration{
		10 * time.Second, 90 * time.Second, 10 * time.Minute, 70 * time.Minute, 2 * time.Hour, time.Hour + 30*time.Second,
	}))
}
