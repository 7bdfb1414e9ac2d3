package receiver

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"
)

// Handler acts on an event. Returning nil commits tx, which also marks the event
// done. An error or a panic rolls tx back and the event is tried again later,
// unless the error comes from [Permanent] or [Park].
//
// The handler cannot commit or roll back tx itself; tx.Begin gives a savepoint.
// Events are handled concurrently and in no fixed order: see [Event.Advance].
type Handler func(ctx context.Context, tx pgx.Tx, event Event) error

// Event is a verified delivery.
type Event struct {
	// ID is the webhook-id, which the sender keeps on every retry and replay.
	ID string
	// Key is what [Config.Key] derived, or else ID.
	Key string
	// Body is the bytes that were signed.
	Body []byte
	// Unsigned holds the headers that the signature does not cover.
	Unsigned Unsigned
	// ReceivedAt is when the event was stored.
	ReceivedAt time.Time
	// Attempt numbers this run, from 1. Parking does not raise it, and a replay
	// starts it again.
	Attempt int

	schema string
}

// Unsigned holds headers that the signature does not cover: whoever can see a
// delivery can send it again with other values. Decide what matters from the body.
type Unsigned struct {
	ContentType string `json:"contentType,omitempty"` // Content-Type
	EventType   string `json:"eventType,omitempty"`   // surehook-event-type
	EventID     string `json:"eventId,omitempty"`     // surehook-event-id
	CreatedAt   string `json:"createdAt,omitempty"`   // surehook-created-at
	Test        bool   `json:"test,omitempty"`        // surehook-test is present
}

// IdempotencyKey returns a UUID to send with a call to another system. It depends
// only on the receiver's schema, the event's key and step, which names the call
// among the handler's, so it is the same on every attempt and in every process.
func (e Event) IdempotencyKey(step string) string {
	name := fmt.Appendf(nil, "surehook:%s:%d:%s:%s", e.schemaName(), len(e.Key), e.Key, step)
	return uuid.NewSHA1(uuid.NameSpaceURL, name).String()
}

// Advance records version as the latest of entity, such as "order:42", and
// reports true, unless that version or a later one is recorded already. On false
// the event is out of date, and the handler should return nil.
//
// It locks entity until tx ends, so handlers for one entity run sequentially.
func (e Event) Advance(ctx context.Context, tx pgx.Tx, entity string, version int64) (bool, error) {
	tag, err := tx.Exec(ctx, expandSchema(e.schemaName(), `
		INSERT INTO {schema}.versions AS latest (entity, version) VALUES ($1, $2)
		ON CONFLICT (entity) DO UPDATE SET version = excluded.version
		WHERE latest.version < excluded.version`), entity, version)
	if err != nil {
		return false, fmt.Errorf("advance the version: %w", err)
	}
	return tag.RowsAffected() == 1, nil
}

// schemaName lets a handler's own tests pass it an Event literal.
func (e Event) schemaName() string { return cmp.Or(e.schema, defaultSchema) }

// Permanent marks err as not retryable. A handler that returns it, wrapped or not, makes the event a dead letter
// immediately. Permanent(nil) is nil.
func Permanent(err error) error {
	if err == nil {
		return nil
	}
	return permanentError{err}
}

type permanentError struct{ error }

func (e permanentError) Unwrap() error { return e.error }

// Park returns the error for an event that arrived too early, such as a refund before its payment. The transaction is rolled
// back, and the event runs again after delay without consuming an attempt. If it is still parked after [Config.MaxPark], it
// becomes a dead letter that shows reason.
func Park(delay time.Duration, reason string) error {
	return parkedError{delay: max(delay, 0), reason: reason}
}

type parkedError struct {
	delay  time.Duration
	reason string
}

func (e parkedError) Error() string { return "parked: " + e.reason }

var errEndedTx = errors.New("the handler must not end its transaction: return nil to commit, or an error to roll back")

// handlerTx prevents a handler from committing partial work, and makes a deferred Rollback a no-op.
type handlerTx struct{ pgx.Tx }

func (handlerTx) Commit(context.Context) error   { return errEndedTx }
func (handlerTx) Rollback(context.Context) error { return errEndedTx }
