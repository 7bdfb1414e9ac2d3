package replay

import (
	"slices"

	"github.com/surehook/surehook/internal/delivery/match"
	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/internal/model/apperr"
	"github.com/surehook/surehook/internal/store/queuedb"
)

// Request says what to send to an endpoint.
type Request struct {
	// Kind is model.TaskRecover, model.TaskReplayMissing or model.TaskBulkReplay.
	Kind model.TaskKind
	// Period selects messages by their time of acceptance. It must have a start.
	Period model.Period
	Filter Filter
}

// Filter narrows a replay. A zero field does not.
type Filter struct {
	// EventTypes may hold patterns, as an endpoint's do.
	EventTypes []string
	Channel    string
	Tag        string
	// Status is that of the delivery, as a model.Status.
	Status *int
	// StatusCodeClass is that of the delivery's latest attempt: 100 to 500, or 0 for no response.
	StatusCodeClass *int
}

const maxEventTypes = 100

func (r Request) validate() error {
	var fieldErrors apperr.FieldErrors
	if r.Period.Since.IsZero() {
		fieldErrors.Add("since", "is required")
	} else if !r.Period.Until.IsZero() && !r.Period.Until.After(r.Period.Since) {
		fieldErrors.Add("until", "must be after since")
	}
	filter := r.Filter
	fieldErrors.Check("eventTypes", match.CheckEventTypes(filter.EventTypes, maxEventTypes))
	fieldErrors.Check("channel", model.CheckText(filter.Channel, 0, model.MaxChannelLength))
	fieldErrors.Check("tag", model.CheckText(filter.Tag, 0, model.MaxChannelLength))
	if filter.Status != nil {
		fieldErrors.Check("status", model.CheckRange(*filter.Status, int(model.StatusSucceeded), int(model.StatusCanceled)))
	}
	fieldErrors.Check("statusCodeClass", model.CheckStatusClass(filter.StatusCodeClass))
	return fieldErrors.Err()
}

func (f Filter) matchesCandidate(c queuedb.Candidate) bool {
	return match.MatchesEventType(f.EventTypes, c.Message.EventType) &&
		(f.Channel == "" || slices.Contains(c.Message.Channels, f.Channel)) &&
		(f.Tag == "" || slices.Contains(c.Message.Tags, f.Tag)) &&
		(f.Status == nil || f.selectsStatus(c.Status)) &&
		(f.StatusCodeClass == nil || c.LastClass != nil && *c.LastClass*100 == *f.StatusCodeClass)
}

// selectsStatus reports whether f.Status is status.
func (f Filter) selectsStatus(status model.Status) bool {
	return f.Status != nil && *f.Status == int(status)
}

// usesOnlyStatus reports whether no field other than Status is set.
func (f Filter) usesOnlyStatus() bool {
	return len(f.EventTypes) == 0 && f.Channel == "" && f.Tag == "" && f.StatusCodeClass == nil
}
