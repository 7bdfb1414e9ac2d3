package history

import (
	"context"
	"time"

	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/internal/model/access"
	"github.com/surehook/surehook/internal/model/apperr"
)

// defaultStatsPeriod applies if since is not given.
const defaultStatsPeriod = 28 * 24 * time.Hour

// GetDeliveryStats counts an endpoint's deliveries of the messages accepted in a period, by default the last 28 days.
func (s *Service) GetDeliveryStats(ctx context.Context, caller access.Caller, ref model.EndpointRef, period model.Period) (model.DeliveryCounts, error) {
	endpoint, period, err := s.prepareStats(ctx, caller, ref, period)
	if err != nil {
		return model.DeliveryCounts{}, err
	}
	return s.deps.History.CountDeliveries(ctx, s.deps.DB, endpoint, period)
}

// GetAttemptStats counts the attempts to an endpoint that began in a period, by default the last 28 days.
func (s *Service) GetAttemptStats(ctx context.Context, caller access.Caller, ref model.EndpointRef, period model.Period) (model.AttemptCounts, error) {
	endpoint, period, err := s.prepareStats(ctx, caller, ref, period)
	if err != nil {
		return model.AttemptCounts{}, err
	}
	return s.deps.History.CountAttempts(ctx, s.deps.DB, endpoint, period)
}

// prepareStats resolves the endpoint, applies the period's defaults and rolls up the hourly counts.
func (s *Service) prepareStats(ctx context.Context, caller access.Caller, ref model.EndpointRef, period model.Period) (model.Endpoint, model.Period, error) {
	_, endpoint, err := s.deps.Applications.ResolveEndpoint(ctx, s.deps.DB, caller, ref, access.Read)
	if err != nil {
		return endpoint, period, err
	}
	now := s.deps.Clock.Now()
	end := period.Until
	if end.IsZero() {
		end = now
	} else if end.Before(period.Since) {
		return endpoint, period, apperr.NewInvalidAt([]string{"query", "until"}, "must not be before since (%s)", period.Since.Format(time.RFC3339))
	}
	if period.Since.IsZero() {
		period.Since = end.Add(-defaultStatsPeriod)
	}
	// An open end has the same result as now, and reads the current hour's total instead of counting its rows.
	if !end.Before(now) {
		period.Until = time.Time{}
	}
	return endpoint, period, s.deps.Counters.RollUp(ctx)
}
