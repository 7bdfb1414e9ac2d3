// Package outbox adds events to an outbox table in your own Postgres, inside the transaction that makes the change
// that they describe. `surehook relay` then sends exactly those that were committed.
//
//	err := pgx.BeginFunc(ctx, pool, func(tx pgx.Tx) error {
//		if _, err := tx.Exec(ctx, `UPDATE orders SET paid = true WHERE id = 42`); err != nil {
//			return err
//		}
//		return outbox.Add(ctx, tx, outbox.Event{App: "acme", Type: "order.paid", Payload: []byte(`{"order": 42}`)})
//	})
package outbox

import (
	"context"
	"database/sql"
	"encoding/json/v2"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/surehook/surehook/sdk/client/rawjson"
)

// Event is a row of the outbox. App, Type and Payload are required.
type Event struct {
	// App is the id or uid of the application to send it to.
	App string
	// Type is the event type, such as order.paid.
	Type string
	// Payload is delivered byte for byte. It is JSON, or with a ContentType any UTF-8 text.
	Payload []byte
	// ContentType is empty for JSON.
	ContentType string
	// ID is the message's eventId, by default a random UUID. An application gets only the first event with each ID.
	ID string
	// OrderingKey groups events that must be delivered in order. Lock the entity that they describe before adding one, so
	// that insertion order equals commit order.
	OrderingKey string
	// Channels limits the event to the endpoints that have one of these, or have none.
	Channels []string
	// Tags are labels to search by.
	Tags []string
	// DeliverAt holds the deliveries until then. The event is relayed at once.
	DeliverAt time.Time
}

// Add inserts events, in order, into [DefaultTable].
func Add(ctx context.Context, tx pgx.Tx, events ...Event) error {
	return DefaultTable.Add(ctx, tx, events...)
}

// AddSQL is [Add] for database/sql, with any Postgres driver.
func AddSQL(ctx context.Context, tx *sql.Tx, events ...Event) error {
	return DefaultTable.AddSQL(ctx, tx, events...)
}

// Add inserts events, in order, with one statement.
func (t Table) Add(ctx context.Context, tx pgx.Tx, events ...Event) error {
	return t.add(events, func(statement, rows string) error {
		_, err := tx.Exec(ctx, statement, rows)
		return err
	})
}

// AddSQL is [Table.Add] for database/sql, with any Postgres driver.
func (t Table) AddSQL(ctx context.Context, tx *sql.Tx, events ...Event) error {
	return t.add(events, func(statement, rows string) error {
		_, err := tx.ExecContext(ctx, statement, rows)
		return err
	})
}

// The rows are passed as one JSON text parameter, because drivers have no common encoding for arrays.
const insertRows = `
	INSERT INTO {outbox} (app, event_type, payload, content_type, event_id, ordering_key, channels, tags, deliver_at)
	SELECT app, type, payload, content_type, coalesce(id, gen_random_uuid()::text), ordering_key, channels, tags, deliver_at
	FROM json_to_recordset($1::text::json) AS event (app text, type text, payload text, content_type text, id text,
		ordering_key text, channels text[], tags text[], deliver_at timestamptz)`

type row struct {
	App         string    `json:"app"`
	Type        string    `json:"type"`
	Payload     string    `json:"payload"`
	ContentType string    `json:"content_type,omitempty"`
	ID          string    `json:"id,omitempty"`
	OrderingKey string    `json:"ordering_key,omitempty"`
	Channels    []string  `json:"channels,omitempty"`
	Tags        []string  `json:"tags,omitempty"`
	DeliverAt   time.Time `json:"deliver_at,omitzero"`
}

func (t Table) add(events []Event, exec func(statement, rows string) error) error {
	if len(events) == 0 {
		return nil
	}
	rows := make([]row, len(events))
	for i, e := range events {
		if err := e.validate(); err != nil {
			return fmt.Errorf("outbox: event %d: %w", i, err)
		}
		rows[i] = row{e.App, e.Type, string(e.Payload), e.ContentType, e.ID, e.OrderingKey, e.Channels, e.Tags, e.DeliverAt}
	}
	encoded, err := json.Marshal(rows)
	if err == nil {
		err = exec(t.Expand(insertRows), string(encoded))
	}
	if err != nil {
		return fmt.Errorf("outbox: insert into %s: %w", t, err)
	}
	return nil
}

// validate detects programming errors. The API does the full validation.
func (e Event) validate() error {
	switch {
	case e.App == "" || e.Type == "":
		return errors.New("both App and Type are required")
	case e.ContentType == "" && !rawjson.Valid(e.Payload):
		return errors.New("the Payload is not JSON; set ContentType to send other text")
	default:
		return nil
	}
}
