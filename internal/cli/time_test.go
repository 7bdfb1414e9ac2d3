package cli_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/surehook/surehook/internal/cli"
)

func TestParse(t *testing.T) {
	t.Parallel()
	berlin, err := time.LoadLocation("Europe/Berlin")
	require.NoError(t, err)
	now := time.Date(2030, 4, 1, 0, 30, 0, 0, berlin) // the day before had 23 hours
	for text, expected := range map[string]string{
		"now":                       "2030-03-31T22:30:00Z",
		"today":                     "2030-03-31T22:00:00Z",
		"yesterday":                 "2030-03-30T23:00:00Z",
		"90m":                       "2030-03-31T21:00:00Z",
		"3d":                        "2030-03-28T22:30:00Z",
		"2030-01-02":                "2030-01-01T23:00:00Z",
		"2030-01-02T03:04:05+05:30": "2030-01-01T21:34:05Z",
		"2030-01-02T03:04:05.25Z":   "2030-01-02T03:04:05.25Z",
	} {
		parsed, err := cli.ParseTime(text, now)
		require.NoError(t, err)
		assert.Equal(t, expected, parsed.UTC().Format(time.RFC3339Nano), text)
	}
	for _, text := range []string{"01/02/2030", "2030-01-31T12:00:00", "-1h", "-1d", "999999d", "5", "d", ""} {
		_, err := cli.ParseTime(text, now)
		assert.ErrorContains(t, err, "must be like", text)
	}
}

func FuzzParse(f *testing.F) {
	for _, seed := range []string{"90m", "65535d", "today", "2030-01-31T12:00:00Z", "-1h"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		now := time.Date(10_001, 1, 1, 0, 0, 0, 0, time.UTC) // later than any date that can be typed
		if parsed, err := cli.ParseTime(text, now); err == nil {
			require.False(t, parsed.After(now), "how long ago is in the past")
		}
	})
}
