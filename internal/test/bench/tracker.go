package bench

import (
	"context"
	"slices"
	"sync/atomic"
	"time"

	"github.com/surehook/surehook/internal/model/clock"
)

// deliveryTracker records when each message was sent and when each of its endpoints received it. Message n belongs to
// application n % apps.
type deliveryTracker struct {
	apps, endpointsPerApp int
	epoch                 time.Time
	expectedMessages      atomic.Int64
	receivedBits          []atomic.Uint32 // indexed by message, then endpoint
	// Nanoseconds since epoch, or 0 if the event has not occurred. Both slices are nil for an untimed workload.
	sentAt     []atomic.Int64 // by message
	receivedAt []atomic.Int64 // by message, then endpoint

	delivered, duplicates atomic.Int64
	verified, invalid     atomic.Int64
}

func newDeliveryTracker(w workload, messages int) *deliveryTracker {
	deliveries := messages * w.endpointsPerApp
	t := &deliveryTracker{apps: w.apps, endpointsPerApp: w.endpointsPerApp, epoch: time.Now(), receivedBits: make([]atomic.Uint32, deliveries/32+1)}
	t.expectedMessages.Store(int64(messages))
	if !w.untimed {
		t.sentAt, t.receivedAt = make([]atomic.Int64, messages), make([]atomic.Int64, deliveries)
	}
	return t
}

func (t *deliveryTracker) now() int64 { return max(1, int64(time.Since(t.epoch))) }

func (t *deliveryTracker) recordSend(message int) { t.sentAt[message].Store(t.now()) }

func (t *deliveryTracker) recordReceipt(message, app, endpoint int) {
	if message < 0 || int64(message) >= t.expectedMessages.Load() || message%t.apps != app {
		t.invalid.Add(1)
		return
	}
	delivery := message*t.endpointsPerApp + endpoint
	if bit := uint32(1) << (delivery % 32); t.receivedBits[delivery/32].Or(bit)&bit != 0 {
		t.duplicates.Add(1)
		return
	}
	if t.receivedAt != nil {
		t.receivedAt[delivery].Store(t.now())
	}
	t.delivered.Add(1)
}

// waitForDeliveries returns when the given number of messages have reached all their endpoints, or after timeout without a
// new delivery.
func (t *deliveryTracker) waitForDeliveries(ctx context.Context, messages int, timeout time.Duration) error {
	seen, seenAt := t.delivered.Load(), time.Now()
	for seen < int64(messages*t.endpointsPerApp) && time.Since(seenAt) < timeout {
		if err := clock.Sleep(ctx, 10*time.Millisecond); err != nil {
			return err
		}
		if now := t.delivered.Load(); now > seen {
			seen, seenAt = now, time.Now()
		}
	}
	return nil
}

// deliveryCounts are the correctness results of a load.
type deliveryCounts struct {
	missing, duplicates int64
	invalid             int64 // a bad signature, an unknown message or the wrong endpoint
	verified            int64 // valid signatures among those sampled
	retried             int64 // requests sent again after a 429 or 503
}

func (t *deliveryTracker) counts() deliveryCounts {
	return deliveryCounts{
		missing: t.expectedMessages.Load()*int64(t.endpointsPerApp) - t.delivered.Load(), duplicates: t.duplicates.Load(),
		invalid: t.invalid.Load(), verified: t.verified.Load(),
	}
}

func (c *deliveryCounts) add(other deliveryCounts) {
	c.missing += other.missing
	c.duplicates += other.duplicates
	c.invalid += other.invalid
	c.verified += other.verified
	c.retried += other.retried
}

func (c *deliveryCounts) hasErrors() bool { return c.missing+c.duplicates+c.invalid > 0 }

// timing describes the deliveries that arrived.
type timing struct {
	deliveries int
	elapsed    time.Duration // from the first request to the last receipt
	p50, p99   time.Duration // from a request to its receipt
}

func (t timing) perSecond() float64 {
	if t.deliveries == 0 {
		return 0
	}
	return float64(t.deliveries) / t.elapsed.Seconds()
}

// computeTiming covers the messages whose index is at least first.
func (t *deliveryTracker) computeTiming(first int) timing {
	var latencies []time.Duration
	start, end := t.sentAt[first].Load(), int64(0)
	for i := first * t.endpointsPerApp; i < len(t.receivedAt); i++ {
		sent, received := t.sentAt[i/t.endpointsPerApp].Load(), t.receivedAt[i].Load()
		start, end = min(start, sent), max(end, received)
		if received != 0 {
			latencies = append(latencies, time.Duration(received-sent))
		}
	}
	if len(latencies) == 0 {
		return timing{}
	}
	slices.Sort(latencies)
	percentile := func(p int) time.Duration { return latencies[(len(latencies)*p+99)/100-1] }
	return timing{deliveries: len(latencies), elapsed: time.Duration(end - start), p50: percentile(50), p99: percentile(99)}
}
