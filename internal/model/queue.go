package model

import (
	"cmp"
	"time"

	"github.com/surehook/surehook/internal/model/id"
)

// QueueClass is one of an endpoint's separate queues. A backlog on one does not delay the others.
type QueueClass int16

const (
	// ClassInitial holds first attempts.
	ClassInitial QueueClass = iota
	// ClassRetry holds retries and replays.
	ClassRetry
	// ClassManual holds resends and tests: one attempt each, made even to a paused, down or disabled endpoint.
	ClassManual
	QueueClassCount
	// AllClasses in a Notification requests a scan of every class and a reload of the endpoint's settings.
	AllClasses QueueClass = -1
)

// SendNumber distinguishes the pending rows of one delivery. Those above SendReplay are resends.
type SendNumber int64

// The reserved send numbers.
const (
	// SendOriginal is the delivery itself.
	SendOriginal SendNumber = 0
	// SendReplay repeats a delivery that has already succeeded.
	SendReplay SendNumber = 1
)

// Position is the sort key of a row within an endpoint's queue.
type Position struct {
	Due time.Time
	Seq int64
}

// MinTime is earlier than anything that is due.
var MinTime = time.Unix(0, 0).UTC()

// Compare orders positions by Due, then by Seq.
func (p Position) Compare(other Position) int {
	return cmp.Or(p.Due.Compare(other.Due), cmp.Compare(p.Seq, other.Seq))
}

// PendingSend is a queued send.
type PendingSend struct {
	Endpoint   id.ID
	Message    id.ID
	SendNumber SendNumber
	Class      QueueClass
	Position
	// StartedAt is when the retry window opened, less the endpoint's Pause.Total at the time.
	StartedAt time.Time
	// Size is the payload's length in bytes.
	Size     int
	Attempts int
	Manual   bool
	// OrderKey is nil for an unordered delivery.
	OrderKey *string
}

// Notification tells a worker which queue has new rows. Losing or repeating one is harmless.
type Notification struct {
	Endpoint id.ID      `json:"endpoint"`
	Class    QueueClass `json:"class"`
	// From is no later than the due time of those rows.
	From time.Time `json:"from"`
}

// NotificationBatch is the notifications of one transaction. ID identifies the notification_outbox row that is the
// fallback if they are lost. The tags are the format in Redis.
type NotificationBatch struct {
	ID id.ID `json:"id"`
	// CreatedAt is shortly before the commit, by Postgres's clock.
	CreatedAt     time.Time      `json:"createdAt"`
	Notifications []Notification `json:"notifications"`
}

// Result is a worker's decision about a pending send.
type Result struct {
	Target  *Target
	Pending PendingSend
	// Attempt is nil if the delivery ended without a request.
	Attempt *Attempt
	// Retry is nil if the send has ended, for Reason.
	Retry  *Retry
	Reason Reason
	// Event, if not nil, is sent if the result takes effect.
	Event *Event
}

// Retry is the next state of a send that will be retried.
type Retry struct {
	Class    QueueClass
	Due      time.Time
	Attempts int
	// NotBefore is set if the endpoint requested the delay.
	NotBefore time.Time
}
