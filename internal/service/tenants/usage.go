package tenants

import (
	"context"
	"time"

	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/internal/model/access"
	"github.com/surehook/surehook/internal/model/apperr"
	"github.com/surehook/surehook/internal/store/historydb"
)

const (
	day                = 24 * time.Hour
	defaultUsagePeriod = 28 * day
)

// UsageDay holds a tenant's counts for one UTC day.
type UsageDay = historydb.UsageDay

// GetUsage counts the tenant's messages and attempts for each whole UTC day that overlaps period, oldest first.
// Days without activity are omitted. Call it outside any transaction.
func (s *Service) GetUsage(ctx context.Context, caller access.Caller, period model.Period) ([]UsageDay, error) {
	if err := caller.Require(access.ReadTenant); err != nil {
		return nil, err
	}
	if period.Until.IsZero() {
		period.Until = s.deps.Clock.Now()
	}
	if period.Since.IsZero() {
		period.Since = period.Until.Add(-defaultUsagePeriod)
	}
	if !period.Since.Before(period.Until) {
		return nil, apperr.NewInvalidAt([]string{"query", "since"}, "must be before until (%s), which defaults to now", period.Until.UTC().Format(time.RFC3339))
	}
	if err := s.deps.Counters.RollUp(ctx); err != nil {
		return nil, err
	}
	wholeDays := model.Period{Since: period.Since.Truncate(day), Until: period.Until.Add(day - 1).Truncate(day)}
	return s.deps.History.GetUsage(ctx, s.deps.DB, caller.Scope.Tenant, wholeDays)
}
