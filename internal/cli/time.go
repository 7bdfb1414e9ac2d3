package cli

import (
	"fmt"
	"strconv"
	"strings"
	"time"
)

// TimeFormats lists the inputs that ParseTime accepts, for help and error messages.
const TimeFormats = "2030-01-31T12:00:00Z, 2030-01-31, yesterday, today, now, or how long ago, as 90m, 6h or 3d"

// ParseTime parses an absolute or relative time. A date means midnight in the time zone of now.
func ParseTime(text string, now time.Time) (time.Time, error) {
	year, month, day := now.Date()
	switch text {
	case "now":
		return now, nil
	case "today":
		return time.Date(year, month, day, 0, 0, 0, 0, now.Location()), nil
	case "yesterday":
		return time.Date(year, month, day-1, 0, 0, 0, 0, now.Location()), nil
	}
	if ago, ok := parseAgo(text); ok {
		return now.Add(-ago), nil
	}
	for _, layout := range []string{time.RFC3339, time.DateOnly} {
		if parsed, err := time.ParseInLocation(layout, text, now.Location()); err == nil {
			return parsed, nil
		}
	}
	return time.Time{}, fmt.Errorf("must be like %s; not %q", TimeFormats, text)
}

func parseAgo(text string) (time.Duration, bool) {
	if number, inDays := strings.CutSuffix(text, "d"); inDays {
		days, err := strconv.ParseUint(number, 10, 16) // 16 bits of days fit in a Duration
		return time.Duration(days) * 24 * time.Hour, err == nil
	}
	ago, err := time.ParseDuration(text)
	return ago, err == nil && ago >= 0
}

// TimeFlag is a time on the command line. It is zero if the flag is absent.
type TimeFlag struct{ time.Time }

// UnmarshalText calls ParseTime with the local time zone.
func (f *TimeFlag) UnmarshalText(text []byte) (err error) {
	f.Time, err = ParseTime(string(text), time.Now())
	return err
}
