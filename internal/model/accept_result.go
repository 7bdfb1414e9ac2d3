package model

import "github.com/surehook/surehook/internal/model/id"

// AcceptResult is the result of storing one Submission.
type AcceptResult struct {
	Status AcceptStatus
	// ExistingID is the message that was stored earlier, for AcceptReplayed and AcceptEventIDTaken.
	ExistingID id.ID
}

// AcceptStatus says whether a Submission was stored, or why not.
type AcceptStatus int

const (
	AcceptStored AcceptStatus = iota
	// AcceptStale means that the configuration changed after routing. The caller must route again.
	AcceptStale
	// AcceptDeferred means that another submission has the same idempotency key or eventId. The caller must resubmit.
	AcceptDeferred
	// AcceptReplayed means that an identical request used the idempotency key.
	AcceptReplayed
	// AcceptKeyReused means that a different request used the idempotency key.
	AcceptKeyReused
	AcceptEventIDTaken
)
