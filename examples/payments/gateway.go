package main

import (
	"bytes"
	"cmp"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"strconv"
	"time"

	"golang.org/x/sync/errgroup"
)

const sendsPerEvent = 3

// simulatePayments acts as a worst-case gateway. It sends the two events of each order in random order, and each one
// sendsPerEvent times concurrently.
func simulatePayments(ctx context.Context, firstOrder, lastOrder string) error {
	first, firstErr := strconv.Atoi(firstOrder)
	last, lastErr := strconv.Atoi(lastOrder)
	if err := cmp.Or(firstErr, lastErr); err != nil {
		return err
	}
	var events []gatewayEvent
	for n := first; n <= last; n++ {
		for _, name := range []string{"payment.authorized", "payment.captured"} {
			event := gatewayEvent{Event: name}
			event.Payload.Payment.Entity = payment{fmt.Sprint("order_", n), int64(100 * n), fmt.Sprintf("buyer%d@example.com", n)}
			events = append(events, event)
		}
	}
	rand.Shuffle(len(events), func(i, j int) { events[i], events[j] = events[j], events[i] })

	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(4 * sendsPerEvent)
	for _, event := range events {
		for range sendsPerEvent {
			group.Go(func() error { return postEvent(ctx, event) })
		}
	}
	return group.Wait()
}

// postEvent signs event as Razorpay does, and retries after a transport error, a 5xx or a 429.
func postEvent(ctx context.Context, event gatewayEvent) error {
	body, err := json.Marshal(event)
	if err != nil {
		return err
	}
	mac := hmac.New(sha256.New, []byte(os.Getenv("GATEWAY_SECRET")))
	mac.Write(body)
	for ctx.Err() == nil {
		request, err := http.NewRequestWithContext(ctx, http.MethodPost, os.Getenv("INGEST_URL"), bytes.NewReader(body))
		if err != nil || request.Host == "" {
			return errors.New("INGEST_URL must be the source's URL, which setup prints")
		}
		request.Header.Set("Content-Type", "application/json")
		request.Header.Set("X-Razorpay-Signature", hex.EncodeToString(mac.Sum(nil)))
		request.Header.Set("X-Razorpay-Event-Id", event.Payload.Payment.Entity.OrderID+"."+event.Event)
		if response, err := http.DefaultClient.Do(request); err == nil {
			_ = response.Body.Close()
			if response.StatusCode < 300 {
				return nil
			}
			if response.StatusCode < 500 && response.StatusCode != http.StatusTooManyRequests {
				return fmt.Errorf("the source returned %s", response.Status)
			}
		}
		time.Sleep(100 * time.Millisecond)
	}
	return ctx.Err()
}
