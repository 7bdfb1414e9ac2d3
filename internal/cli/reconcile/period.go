package reconcile

import (
	"fmt"
	"time"

	"github.com/surehook/surehook/internal/cli"
	"github.com/surehook/surehook/internal/model"
)

// parsePeriod interprets dates in the time zone of now.
func parsePeriod(since, until string, now time.Time) (period model.Period, err error) {
	period.Since, err = cli.ParseTime(since, now)
	if err != nil {
		return period, fmt.Errorf("--since %w", err)
	}
	period.Until, err = cli.ParseTime(until, now)
	if err != nil {
		return period, fmt.Errorf("--until %w", err)
	}
	if !period.Since.Before(period.Until) {
		return period, fmt.Errorf("--since (%s) must be before --until (%s), which is not part of the period",
			period.Since.Format(time.RFC3339), period.Until.Format(time.RFC3339))
	}
	return period, nil
}
