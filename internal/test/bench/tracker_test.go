package bench

import (
	"encoding/json"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTrackerDistinguishesEndpoints(t *testing.T) {
	t.Parallel()
	tracker := newDeliveryTracker(workload{apps: 2, endpointsPerApp: 2}, 2)
	tracker.recordReceipt(0, 0, 0)
	tracker.recordReceipt(0, 0, 0) // a duplicate, which must not offset the missing delivery to endpoint 1
	tracker.recordReceipt(1, 1, 0)
	tracker.recordReceipt(1, 1, 1)
	tracker.recordReceipt(0, 1, 1) // another application's
	tracker.recordReceipt(2, 0, 0) // never sent
	assert.Equal(t, deliveryCounts{missing: 1, duplicates: 1, invalid: 2}, tracker.counts())
}

func TestTimingExcludesTheWarmUp(t *testing.T) {
	t.Parallel()
	tracker := newDeliveryTracker(workload{apps: 1, endpointsPerApp: 1}, 101)
	tracker.sentAt[0].Store(1)
	tracker.receivedAt[0].Store(int64(time.Second))
	for message := 1; message <= 100; message++ {
		tracker.sentAt[message].Store(int64(2 * time.Second))
		tracker.receivedAt[message].Store(int64(2*time.Second + time.Duration(message)*time.Millisecond))
	}
	actual := tracker.computeTiming(1)
	assert.Equal(t, timing{deliveries: 100, elapsed: 100 * time.Millisecond, p50: 50 * time.Millisecond, p99: 99 * time.Millisecond}, actual)
	assert.InDelta(t, 1000, actual.perSecond(), 0.001)
}

func TestPayloadsAreDistinctJSONOfTheExactSize(t *testing.T) {
	t.Parallel()
	for _, size := range []int{1 << 10, 64 << 10} {
		payloads, suffixes := newPayloadGenerator(size), map[string]bool{}
		for message := range 20 {
			payload := payloads.append([]byte("kept"), message)[len("kept"):]
			require.Len(t, payload, size)
			require.True(t, json.Valid(payload))
			sequence, ok := parseSequence(payload)
			require.True(t, ok)
			require.Equal(t, message, sequence)
			suffixes[string(payload[size/2:])] = true
		}
		assert.Len(t, suffixes, 20)
	}
}
