package model

// Status is the state of a delivery. The API and the database use these numbers.
type Status int16

const (
	StatusSucceeded Status = 0
	// StatusPending has not been tried yet.
	StatusPending Status = 1
	StatusFailed  Status = 2
	// StatusSending has been tried, and a retry is due.
	StatusSending  Status = 3
	StatusCanceled Status = 4
)

func (s Status) String() string {
	return [...]string{"success", "pending", "fail", "sending", "canceled"}[s]
}

// WaitingStatus is the status of a delivery that has not ended.
func WaitingStatus(attempts int) Status {
	if attempts == 0 {
		return StatusPending
	}
	return StatusSending
}

// Reason says why a delivery ended. It is empty for a success.
type Reason string

const (
	ReasonSucceeded        Reason = ""
	ReasonExhausted        Reason = "exhausted"
	ReasonEndpointDisabled Reason = "endpoint_disabled"
	ReasonFilterError      Reason = "filter_error"
	ReasonPayloadCorrupt   Reason = "payload_corrupt"
	ReasonSkipped          Reason = "skipped"
	ReasonEndpointDeleted  Reason = "endpoint_deleted"
	ReasonPayloadErased    Reason = "payload_erased"
)

// Status is the status of a delivery that ended for this reason.
func (r Reason) Status() Status {
	switch r {
	case ReasonSucceeded:
		return StatusSucceeded
	case ReasonEndpointDeleted, ReasonPayloadErased:
		return StatusCanceled
	default:
		return StatusFailed
	}
}
