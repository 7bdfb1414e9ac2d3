package endpoints

import (
	"context"

	"github.com/surehook/surehook/internal/delivery/match"
	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/internal/model/access"
	"github.com/surehook/surehook/internal/model/apperr"
)

func compileFilter(expression string) (*match.Filter, error) {
	if err := model.CheckText(expression, 1, match.MaxFilterLength); err != nil {
		return nil, err
	}
	return match.CompileFilter(expression)
}

// FilterTestResult is the result of evaluating a filter on a sample message.
type FilterTestResult struct {
	Matches bool
	// Failure is the evaluation error, if any.
	Failure string
}

// TestFilter evaluates a filter on the type, channels and payload of sample. An invalid filter is apperr.Invalid.
// It is CPU-bound, so its routes must have the compute request class.
func (s *Service) TestFilter(ctx context.Context, caller access.Caller, expression string, sample model.Message) (FilterTestResult, error) {
	if err := caller.Require(access.Read); err != nil {
		return FilterTestResult{}, err
	}
	if len(sample.Payload) > model.MaxPayloadBytes {
		return FilterTestResult{}, apperr.New(apperr.TooLarge, "the payload is larger than %d bytes", model.MaxPayloadBytes)
	}
	var fieldErrors apperr.FieldErrors
	filter, err := compileFilter(expression)
	fieldErrors.Check("filter", err)
	fieldErrors.Check("eventType", model.CheckName(sample.EventType))
	fieldErrors.Check("channels", model.CheckLabels(sample.Channels, model.MaxChannels))
	if len(sample.Payload) == 0 || string(sample.Payload) == "null" {
		fieldErrors.Add("payload", "is required")
	}
	if err := fieldErrors.Err(); err != nil {
		return FilterTestResult{}, err
	}
	if ctx.Err() != nil {
		return FilterTestResult{}, apperr.New(apperr.Unavailable, "the request timed out before the filter was evaluated; try again")
	}
	matches, failure := filter.Matches(match.NewSubject(sample.EventType, sample.Channels, sample.Payload))
	if failure != nil {
		return FilterTestResult{Failure: failure.Error()}, nil
	}
	return FilterTestResult{Matches: matches}, nil
}
