package main

import (
	"context"
	"encoding/json"

	"github.com/jackc/pgx/v5"

	"github.com/surehook/surehook/sdk/outbox"
	"github.com/surehook/surehook/sdk/receiver"
)

// gatewayEvent is the part of Razorpay's webhook that the shop reads.
type gatewayEvent struct {
	Event   string `json:"event"`
	Payload struct {
		Payment struct {
			Entity payment `json:"entity"`
		} `json:"payment"`
	} `json:"payload"`
}

type payment struct {
	OrderID string `json:"order_id"`
	Amount  int64  `json:"amount"`
	Email   string `json:"email"`
}

// orderPaid is the shop's own event.
type orderPaid struct {
	Order  string `json:"order"`
	Amount int64  `json:"amount"`
	Email  string `json:"email"`
}

// recordPayment is the shop's handler. The order's status, the outbox row and the event's completion commit in one
// transaction.
func recordPayment(ctx context.Context, tx pgx.Tx, event receiver.Event) error {
	var body gatewayEvent
	if err := json.Unmarshal(event.Body, &body); err != nil {
		return receiver.Permanent(err)
	}
	payment := body.Payload.Payment.Entity
	var status string
	var version int64
	switch body.Event {
	case "payment.authorized":
		status, version = "pending", 1
	case "payment.captured":
		status, version = "paid", 2
	default:
		return nil
	}
	// "Authorized" may come after "captured", and must not undo it.
	if newer, err := event.Advance(ctx, tx, payment.OrderID, version); !newer {
		return err
	}
	_, err := tx.Exec(ctx, `INSERT INTO orders (id, status) VALUES ($1, $2) ON CONFLICT (id) DO UPDATE SET status = $2`, payment.OrderID, status)
	if err != nil || status != "paid" {
		return err
	}
	payload, err := json.Marshal(orderPaid{payment.OrderID, payment.Amount, payment.Email})
	if err != nil {
		return err
	}
	// Deriving the ID from the order id lets `surehook reconcile` compare orders with deliveries.
	return outbox.Add(ctx, tx, outbox.Event{App: applicationUID, Type: "order.paid", ID: payment.OrderID + "-paid", Payload: payload})
}

func issueInvoice(ctx context.Context, tx pgx.Tx, event receiver.Event) error {
	var paid orderPaid
	if err := json.Unmarshal(event.Body, &paid); err != nil {
		return receiver.Permanent(err)
	}
	_, err := tx.Exec(ctx, `INSERT INTO invoices (order_id, amount) VALUES ($1, $2)`, paid.Order, paid.Amount)
	return err
}

// notifyCustomer adds to the customer's inbox. To call a mail service instead, pass it event.IdempotencyKey("mail").
func notifyCustomer(ctx context.Context, tx pgx.Tx, event receiver.Event) error {
	var paid orderPaid
	if err := json.Unmarshal(event.Body, &paid); err != nil {
		return receiver.Permanent(err)
	}
	_, err := tx.Exec(ctx, `INSERT INTO notifications (order_id, email) VALUES ($1, $2)`, paid.Order, paid.Email)
	return err
}
