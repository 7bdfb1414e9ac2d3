package model

import (
	"github.com/surehook/surehook/internal/model/id"
)

// Submission is a message, routed and ready to be stored.
type Submission struct {
	Tenant id.ID
	// Revision is that of the configuration that chose the recipients.
	Revision int64
	Message  Message
	// CompressedPayload, if set, is stored in place of the payload.
	CompressedPayload []byte
	Recipients        []Recipient
	// Idempotency is the zero value if the request had no key.
	Idempotency Idempotency
	// Fingerprint, if set, must be unique as an eventId is. It never has the form of one.
	Fingerprint string
}

// Recipient is an endpoint that a message is routed to.
type Recipient struct {
	Endpoint *Endpoint
	// FailureReason, if set, records the delivery as failed for this reason without trying it.
	FailureReason Reason
}

// AsRecipient returns the endpoint as the recipient of a new message. If it is disabled, the delivery is recorded as failed.
func (e *Endpoint) AsRecipient() Recipient {
	if e.Disabled() {
		return Recipient{Endpoint: e, FailureReason: ReasonEndpointDisabled}
	}
	return Recipient{Endpoint: e}
}
