package replay

import (
	"context"
	"time"

	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/internal/model/access"
	"github.com/surehook/surehook/internal/model/id"
	"github.com/surehook/surehook/internal/store/queuedb"
)

// A count runs within a request, so these limits bound its reads.
const (
	maxCountedPages       = 3
	maxCountedPendingRows = 20_000
)

// Count is how many messages the endpoint would receive after a replay, including those that are already waiting.
type Count struct {
	Messages int64
	// AtLeast is set if counting stopped at a bound, so that there may be more, even if it found none.
	AtLeast bool
}

// Count counts the messages that Start would send if the endpoint were enabled.
func (s *Service) Count(ctx context.Context, caller access.Caller, ref model.EndpointRef, request Request) (count Count, err error) {
	target, selected, err := s.prepareSelection(ctx, s.deps.DB, caller, ref, request)
	if err != nil {
		return Count{}, err
	}
	if selected.Kind != model.TaskReplayMissing && selected.Filter.usesOnlyStatus() {
		// The hourly counts include messages whose payload is erased, so they apply only after the newest of those.
		unerasedStart, err := s.deps.History.FindUnerasedRangeStart(ctx, s.deps.DB, target.App)
		if err != nil {
			return Count{}, err
		}
		counted := selected
		counted.Rest = selected.Rest.Intersect(model.IDRange{From: unerasedStart, Below: id.Max})
		selected.Rest = selected.Rest.Intersect(model.IDRange{Below: unerasedStart})
		count, err = s.countByStatus(ctx, target, counted, request.Period.Until)
		if err != nil {
			return Count{}, err
		}
	}

	pages := maxCountedPages
	if selected.usesEndpointFilter(&target.Endpoint) {
		pages = 1
	}
	for ; pages > 0 && !selected.Rest.Empty(); pages-- {
		next, err := s.readNextPage(ctx, s.deps.DB, target, &selected)
		if err != nil {
			return Count{}, err
		}
		count.Messages += int64(len(next.matched))
	}
	count.AtLeast = count.AtLeast || !selected.Rest.Empty()
	return count, nil
}

// countByStatus counts a selection whose payloads are all intact, without reading its messages.
func (s *Service) countByStatus(ctx context.Context, target *model.Target, selected selection, until time.Time) (Count, error) {
	if selected.Rest.Empty() {
		return Count{}, nil
	}
	waiting, err := s.deps.Queue.CountWaiting(ctx, s.deps.DB, &target.Endpoint, selected.Rest, maxCountedPendingRows)
	if err != nil {
		return Count{}, err
	}
	countsByStatus := map[model.Status]int64{model.StatusPending: waiting.Pending, model.StatusSending: waiting.Sending}

	if retained := selected.Rest.Intersect(s.getRetainedRange(target.Tenant)); !retained.Empty() {
		period := model.Period{Since: retained.From.Time()}
		// An end after the newest message is left open, so that the last hour's total is used instead of counting its rows.
		if !until.After(retained.Below.Time()) {
			period.Until = until
		}
		if err := s.deps.Counters.RollUp(ctx); err != nil {
			return Count{}, err
		}
		ended, err := s.deps.History.CountDeliveries(ctx, s.deps.DB, target.Endpoint, period)
		if err != nil {
			return Count{}, err
		}
		countsByStatus[model.StatusFailed] = ended.Failed
		if selected.includesSuccesses() {
			countsByStatus[model.StatusSucceeded] = ended.Succeeded
		}
	}

	var count Count
	for status, messages := range countsByStatus {
		if selected.Filter.matchesCandidate(queuedb.Candidate{Status: status}) {
			count.Messages += messages
		}
	}
	count.AtLeast = waiting.Truncated && (selected.Filter.Status == nil || selected.Filter.selectsStatus(model.StatusPending) || selected.Filter.selectsStatus(model.StatusSending))
	return count, nil
}
