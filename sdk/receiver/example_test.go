package receiver_test

import (
	"context"
	"encoding/json"
	"fmt"
	"log"
	"net/http"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/surehook/surehook/sdk/receiver"
)

func Example() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	pool, err := pgxpool.New(ctx, os.Getenv("DATABASE_URL"))
	if err != nil {
		log.Fatal(err)
	}
	hooks, err := receiver.New(ctx, pool, receiver.Config{Secrets: []string{os.Getenv("WEBHOOK_SECRET")}})
	if err != nil {
		log.Fatal(err)
	}
	server := &http.Server{Addr: "127.0.0.1:3000", Handler: hooks, ReadTimeout: 15 * time.Second}
	go func() { log.Fatal(server.ListenAndServe()) }()

	err = hooks.Run(ctx, func(ctx context.Context, tx pgx.Tx, event receiver.Event) error {
		var payment struct {
			Account string
			Cents   int64
		}
		if err := json.Unmarshal(event.Body, &payment); err != nil {
			return receiver.Permanent(err)
		}
		// Running this twice would be wrong, and it commits once.
		_, err := tx.Exec(ctx, `UPDATE accounts SET cents = cents + $2 WHERE id = $1`, payment.Account, payment.Cents)
		return err
	})
	if err != nil {
		log.Fatal(err)
	}
}

// The key identifies one occurrence. The payment id alone would make a refund a duplicate of its capture.
func ExampleConfig_businessKey() {
	config := receiver.Config{
		Key: func(body []byte) (string, error) {
			var event struct{ Type, PaymentID string }
			if err := json.Unmarshal(body, &event); err != nil || event.Type != "payment.captured" || event.PaymentID == "" {
				return "", err
			}
			return event.Type + ":" + event.PaymentID, nil
		},
	}
	fmt.Println(config.Key([]byte(`{"type": "payment.captured", "paymentId": "pay_42"}`)))
	// Output: payment.captured:pay_42 <nil>
}

// A "pending" that arrives after "paid" changes nothing.
func ExampleEvent_Advance() {
	var _ receiver.Handler = func(ctx context.Context, tx pgx.Tx, event receiver.Event) error {
		var order struct {
			ID, Status string
			Version    int64
		}
		if err := json.Unmarshal(event.Body, &order); err != nil {
			return receiver.Permanent(err)
		}
		if newer, err := event.Advance(ctx, tx, "order:"+order.ID, order.Version); !newer {
			return err
		}
		_, err := tx.Exec(ctx, `UPDATE orders SET status = $2 WHERE id = $1`, order.ID, order.Status)
		return err
	}
}

func ExampleEvent_IdempotencyKey() {
	event := receiver.Event{Key: "msg_1"}
	header := http.Header{}
	header.Set("Idempotency-Key", event.IdempotencyKey("charge"))
	fmt.Println(header)
	// Output: map[Idempotency-Key:[15a0f4ab-e8bd-514b-bbbd-b59927935997]]
}

// A refund that arrives before its payment is parked.
func ExamplePark() {
	var _ receiver.Handler = func(ctx context.Context, tx pgx.Tx, event receiver.Event) error {
		var refund struct{ PaymentID string }
		if err := json.Unmarshal(event.Body, &refund); err != nil {
			return receiver.Permanent(err)
		}
		tag, err := tx.Exec(ctx, `UPDATE payments SET refunded = true WHERE id = $1`, refund.PaymentID)
		if err == nil && tag.RowsAffected() == 0 {
			return receiver.Park(time.Minute, "its payment has not arrived")
		}
		return err
	}
}

// Once the handler is fixed, replay everything that it failed on.
func ExampleReceiver_DeadLetters() {
	_ = func(ctx context.Context, hooks *receiver.Receiver) error {
		for letter, err := range hooks.DeadLetters(ctx) {
			if err != nil {
				return err
			}
			log.Printf("replaying %s, which failed with: %s", letter.ID, letter.Error)
			if err := hooks.Replay(ctx, letter.Key); err != nil {
				return err
			}
		}
		return nil
	}
}
