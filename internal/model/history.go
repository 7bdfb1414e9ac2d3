package model

import (
	"time"

	"github.com/surehook/surehook/internal/model/id"
)

// MessageFilter narrows a list by the messages of its items. An empty field matches all.
type MessageFilter struct {
	EventTypes []string
	Channel    string
	Tag        string
}

type MessageQuery struct {
	MessageFilter
	// Period is that of the items: when messages were accepted, or when attempts began.
	Period Period
	// WithContent reads payloads and responses, which are otherwise nil.
	WithContent bool
}

type AttemptQuery struct {
	MessageQuery
	// Status is nil for any. An attempt has either succeeded or failed.
	Status *Status
	// CodeClass is nil for any. Otherwise it is a multiple of 100, such as 400, or 0 for no response.
	CodeClass *int
	// WithMessage reads each attempt's payload too, given WithContent.
	WithMessage bool
}

type MessageAttempt struct {
	Attempt Attempt
	Message Message
}

// DeliveryProgress is the state of a delivery.
type DeliveryProgress struct {
	Status Status
	// Reason is set once it has failed or been canceled.
	Reason Reason
	// NextAttempt is zero once it has ended.
	NextAttempt time.Time
}

// Delivery is the progress of a message towards one endpoint.
type Delivery struct {
	Endpoint id.ID
	DeliveryProgress
}

// DeliveryQuery filters a list of an endpoint's messages.
type DeliveryQuery struct {
	MessageQuery
	// Status is nil for any.
	Status *Status
}

// EndpointMessage is a message with the progress of its delivery to one endpoint.
type EndpointMessage struct {
	Message Message
	DeliveryProgress
}

// MessageSummary is a message, with its deliveries counted by status.
type MessageSummary struct {
	Message    Message
	Deliveries DeliveryCounts
}

// DeadLetter is a delivery that has failed.
type DeadLetter struct {
	App       id.ID
	AppKind   AppKind
	Endpoint  id.ID
	Message   id.ID
	EventType string
	EventID   string
	Reason    Reason
	FailedAt  time.Time
}

// BlockedKey is the first pending delivery of an ordering key that has more deliveries waiting.
type BlockedKey struct {
	// OrderingKey is empty under strict ordering.
	OrderingKey string
	Message     id.ID
	Attempts    int
	NextAttempt time.Time
	Waiting     int64
}

type DeliveryReportQuery struct {
	Period Period
	// EventTypes is empty for all.
	EventTypes []string
}

// DeliveryReportEntry is a message and the state of all its deliveries.
type DeliveryReportEntry struct {
	App, Message id.ID
	EventID      string
	Succeeded    int
	// Undelivered are the deliveries that have not succeeded. Their NextAttempt is not read.
	Undelivered []Delivery
}

// DeliveryCounts are deliveries by their present status.
type DeliveryCounts struct {
	Succeeded, Pending, Failed, Sending, Canceled int64
}

// AttemptCounts are attempts by outcome.
type AttemptCounts struct {
	Succeeded, Failed int64
}

// HourlyStats is what happened to an endpoint or in a tenant during one hour.
type HourlyStats struct {
	Owner id.ID
	Start time.Time
	// Messages is counted for a tenant only.
	Messages int64
	// Succeeded and Failed count attempts, and TotalDuration is the sum of their durations.
	Succeeded, Failed int64
	TotalDuration     time.Duration
	// Waiting and DeadLetters count the deliveries of the hour's messages by their present status.
	Waiting, DeadLetters int64
}
