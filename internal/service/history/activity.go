package history

import (
	"context"
	"time"

	"github.com/surehook/surehook/internal/lists"
	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/internal/model/access"
	"github.com/surehook/surehook/internal/model/id"
)

// Series is a time series of equal steps, oldest first. The last step is incomplete.
type Series []model.HourlyStats

// Window is the number and duration of the steps of a Series that ends now.
type Window struct {
	// Step is a whole number of hours.
	Step  time.Duration
	Steps int
}

// LastDay is the last 24 hours in hourly steps.
func LastDay() Window { return Window{Step: time.Hour, Steps: 24} }

func (w Window) getStartTime(now time.Time) time.Time {
	return now.Truncate(time.Hour).Add(time.Hour - time.Duration(w.Steps)*w.Step)
}

// buildSeries sums the hourly rows of owner into the window's steps.
func (w Window) buildSeries(start time.Time, owner id.ID, hours []model.HourlyStats) Series {
	series := make(Series, w.Steps)
	for i := range series {
		series[i].Start = start.Add(time.Duration(i) * w.Step)
	}
	for _, hour := range hours {
		if hour.Owner == owner {
			addBucket(&series[min(int(hour.Start.Sub(start)/w.Step), w.Steps-1)], hour)
		}
	}
	return series
}

func addBucket(sum *model.HourlyStats, part model.HourlyStats) {
	sum.Messages += part.Messages
	sum.Succeeded += part.Succeeded
	sum.Failed += part.Failed
	sum.TotalDuration += part.TotalDuration
	sum.Waiting += part.Waiting
	sum.DeadLetters += part.DeadLetters
}

// Total sums all steps.
func (s Series) Total() (sum model.HourlyStats) {
	for _, bucket := range s {
		addBucket(&sum, bucket)
	}
	return sum
}

// GetEndpointActivity returns the last day of each endpoint. One outside the caller's scope has zero counts.
// The counts may lag by a few seconds.
func (s *Service) GetEndpointActivity(ctx context.Context, caller access.Caller, endpoints ...model.Endpoint) ([]Series, error) {
	if err := caller.Require(access.Read); err != nil {
		return nil, err
	}
	var visible []id.ID
	for _, endpoint := range endpoints {
		if caller.Scope.Covers(model.Application{ID: endpoint.App, Tenant: endpoint.Tenant}) {
			visible = append(visible, endpoint.ID)
		}
	}
	start := LastDay().getStartTime(s.deps.Clock.Now())
	hours, err := s.deps.History.ListEndpointHourlyStats(ctx, s.deps.DB, visible, start)
	return lists.Map(endpoints, func(endpoint model.Endpoint) Series { return LastDay().buildSeries(start, endpoint.ID, hours) }), err
}

// GetTenantActivity returns the counts of all the tenant's applications. They may lag by a few seconds.
func (s *Service) GetTenantActivity(ctx context.Context, caller access.Caller, window Window) (Series, error) {
	if err := caller.Require(access.ReadTenant); err != nil {
		return nil, err
	}
	start := window.getStartTime(s.deps.Clock.Now())
	hours, err := s.deps.History.ListTenantHourlyStats(ctx, s.deps.DB, caller.Scope.Tenant, start)
	return window.buildSeries(start, caller.Scope.Tenant, hours), err
}

// HasDelivered reports whether the tenant has ever had a message delivered.
func (s *Service) HasDelivered(ctx context.Context, caller access.Caller) (bool, error) {
	if err := caller.Require(access.ReadTenant); err != nil {
		return false, err
	}
	return s.deps.History.HasDelivered(ctx, s.deps.DB, caller.Scope.Tenant)
}
