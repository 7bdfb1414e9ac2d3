package replay

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/surehook/surehook/internal/delivery/match"
	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/internal/model/id"
	"github.com/surehook/surehook/internal/store"
	"github.com/surehook/surehook/internal/store/queuedb"
)

// A step holds the endpoint's lock, which can block a worker, so its rows, bytes and duration are limited.
const (
	rowsPerStep       = 1000
	bytesPerStep      = 2 << 20
	filterTimePerStep = 25 * time.Millisecond
)

// selection is the unread part of a replay. It is the stored state of a replay task, and Count uses it too.
type selection struct {
	Kind     model.TaskKind
	Endpoint id.ID
	Rest     model.IDRange
	Filter   Filter
}

// page is the part of a selection that one step processes.
type page struct {
	matched []queuedb.Candidate
	// filterFailures are the messages on which the endpoint's filter failed.
	filterFailures []id.ID
}

// readNextPage reads a page, and advances selected.Rest past it.
func (s *Service) readNextPage(ctx context.Context, db store.Querier, target *model.Target, selected *selection) (page, error) {
	span := selected.Rest.Intersect(model.IDRange{From: target.App.ErasedBefore, Below: id.Max})
	listCandidates := s.deps.Queue.ListDeliveryCandidates
	if selected.Kind == model.TaskReplayMissing {
		listCandidates = s.deps.Queue.ListMessageCandidates
	}
	candidates, err := listCandidates(ctx, db, queuedb.CandidateQuery{
		Endpoint: &target.Endpoint, Span: span, Retained: s.getRetainedRange(target.Tenant).From, Limit: rowsPerStep,
		Successes: selected.includesSuccesses(), LastClass: selected.Filter.StatusCodeClass != nil,
	})
	if err != nil {
		return page{}, err
	}
	selected.Rest = model.IDRange{}
	if len(candidates) == rowsPerStep {
		selected.Rest = span.After(candidates[rowsPerStep-1].Message.ID)
	}

	candidates = slices.DeleteFunc(candidates, func(c queuedb.Candidate) bool {
		return c.Erased || !selected.includesCandidate(&target.Endpoint, c)
	})
	if !selected.usesEndpointFilter(&target.Endpoint) || len(candidates) == 0 {
		return page{matched: candidates}, nil
	}
	filtered, evaluatedCount, err := s.applyFilter(ctx, db, &target.Endpoint, candidates)
	if evaluatedCount < len(candidates) {
		selected.Rest = model.IDRange{From: candidates[evaluatedCount].Message.ID, Below: span.Below}
	}
	return filtered, err
}

// includesSuccesses reports whether the selection can include a delivery that succeeded.
func (s *selection) includesSuccesses() bool {
	return s.Kind == model.TaskBulkReplay && (s.Filter.Status == nil || s.Filter.selectsStatus(model.StatusSucceeded))
}

// usesEndpointFilter reports whether the endpoint's filter applies, which requires reading payloads.
func (s *selection) usesEndpointFilter(endpoint *model.Endpoint) bool {
	return s.Kind == model.TaskReplayMissing && endpoint.Filter != ""
}

func (s *selection) includesCandidate(endpoint *model.Endpoint, c queuedb.Candidate) bool {
	switch {
	case !s.Filter.matchesCandidate(c):
		return false
	case s.Kind == model.TaskReplayMissing:
		return c.Status == queuedb.NoDelivery && !c.Message.Test &&
			match.MatchesEventType(endpoint.EventTypes, c.Message.EventType) && match.MatchesChannels(endpoint.Channels, c.Message.Channels)
	case c.Status == model.StatusPending:
		return !c.Scheduled
	default:
		return c.Status != model.StatusCanceled
	}
}

// applyFilter evaluates the endpoint's filter on the first candidates, within bytesPerStep and filterTimePerStep, and on
// at least one.
func (s *Service) applyFilter(ctx context.Context, db store.Querier, endpoint *model.Endpoint, candidates []queuedb.Candidate) (filtered page, evaluatedCount int, err error) {
	filter, err := match.CompileFilter(endpoint.Filter)
	if err != nil {
		return page{}, 0, fmt.Errorf("the filter of %s %w", id.Endpoint.Format(endpoint.ID), err)
	}
	var messages []id.ID
	for byteCount := 0; len(messages) < len(candidates) && byteCount < bytesPerStep; {
		next := candidates[len(messages)]
		messages = append(messages, next.Message.ID)
		byteCount += next.Size
	}
	payloads, err := s.deps.Queue.GetPayloads(ctx, db, endpoint.App, messages)
	if err != nil {
		return page{}, 0, err
	}
	deadline := time.Now().Add(filterTimePerStep)
	for i, loaded := range payloads {
		if i > 0 && !time.Now().Before(deadline) {
			return filtered, i, nil
		}
		if loaded.PayloadCorrupt {
			filtered.matched = append(filtered.matched, candidates[i]) // the worker fails it with that reason
			continue
		}
		if loaded.Payload == nil {
			continue // erased since it was listed
		}
		message := candidates[i].Message
		if matches, err := filter.Matches(match.NewSubject(message.EventType, message.Channels, loaded.Payload)); err != nil {
			filtered.filterFailures = append(filtered.filterFailures, message.ID)
		} else if matches {
			filtered.matched = append(filtered.matched, candidates[i])
		}
	}
	return filtered, len(payloads), nil
}
