package chaos

import (
	"sync"
	"time"
)

const noMessage = -1

// deliveryTracker records the sends and receipts of each message, indexed by its sequence number.
type deliveryTracker struct {
	violations *violationLog

	mu      sync.Mutex
	entries []messageState
	// entries[:deliveredPrefixLength] are all delivered. deliveredCount covers all entries.
	deliveredPrefixLength, deliveredCount int
	duplicates                            []duplicate
}

type messageState struct {
	app *application
	// previous is the index of the preceding message with the same ordering key, or noMessage.
	previous int
	// id is the first id seen in an API response or a delivery.
	id       string
	accepted bool
	receipts [maxEndpointsPerApp]receipt
}

// receipt counts the requests for one message at one endpoint.
type receipt struct {
	failed, succeeded uint8
	listed            bool
	// succeededAt is the time of the latest successful request, in Unix milliseconds.
	succeededAt int64
}

func newDeliveryTracker(messages int, violations *violationLog) *deliveryTracker {
	return &deliveryTracker{violations: violations, entries: make([]messageState, 0, messages)}
}

func (e *messageState) isDelivered() bool {
	for _, received := range e.receipts[:len(e.app.endpoints)] {
		if received.succeeded == 0 {
			return false
		}
	}
	return true
}

// addMessage allocates the next sequence number. It returns false once --messages have been allocated.
func (t *deliveryTracker) addMessage(app *application, previous int) (n int, added bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if len(t.entries) == cap(t.entries) {
		return 0, false
	}
	t.entries = append(t.entries, messageState{app: app, previous: previous})
	return len(t.entries) - 1, true
}

func (t *deliveryTracker) recordAccepted(numbers []int, ids []string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for i, n := range numbers {
		t.entries[n].accepted = true
		t.checkID(n, ids[i])
	}
}

// checkID returns false if message n already has a different id, which means that a retried request stored it twice.
func (t *deliveryTracker) checkID(n int, id string) bool {
	e := &t.entries[n]
	if e.id == "" {
		e.id = id
	} else if e.id != id {
		t.violations.add(conflictingIDs, "message %d is both %s and %s", n, e.id, id)
	}
	return e.id == id
}

// findReceipt records a violation and returns nil unless message n belongs to the endpoint and has this id.
func (t *deliveryTracker) findReceipt(n int, to *endpoint, id string) *receipt {
	if n >= len(t.entries) || t.entries[n].app != to.app {
		t.violations.add(misrouted, "%s at %s", id, to.id)
		return nil
	}
	if !t.checkID(n, id) {
		return nil
	}
	return &t.entries[n].receipts[to.index]
}

// recordRequest reports whether the receiver should respond with success. The first failures requests must fail.
func (t *deliveryTracker) recordRequest(n int, to *endpoint, id string, failures int) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	received := t.findReceipt(n, to, id)
	if received == nil {
		return true
	}
	e := &t.entries[n]
	if to.ordered && e.previous != noMessage && t.entries[e.previous].receipts[to.index].succeeded == 0 {
		t.violations.add(outOfOrder, "message %d (%s) reached %s before it had acknowledged message %d", n, id, to.id, e.previous)
	}
	if int(received.failed) < failures {
		received.failed++
		return false
	}
	received.succeeded++
	if received.succeeded > 1 {
		t.duplicates = append(t.duplicates, duplicate{id, time.UnixMilli(received.succeededAt), time.Now()})
	} else if e.isDelivered() {
		t.deliveredCount++
	}
	received.succeededAt = time.Now().UnixMilli()
	return true
}

// recordListed records that the endpoint's message list includes message n. It returns false for a mismatch or a second
// occurrence.
func (t *deliveryTracker) recordListed(n int, to *endpoint, id string) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	received := t.findReceipt(n, to, id)
	if received == nil || received.listed {
		return false
	}
	received.listed = true
	return true
}

func (t *deliveryTracker) countMessages() int {
	t.mu.Lock()
	defer t.mu.Unlock()
	return len(t.entries)
}

func (t *deliveryTracker) countUndelivered() int {
	t.mu.Lock()
	defer t.mu.Unlock()
	return len(t.entries) - t.deliveredCount
}

// advanceDeliveredPrefix returns the index of the first message that is not both accepted and delivered.
func (t *deliveryTracker) advanceDeliveredPrefix() int {
	t.mu.Lock()
	defer t.mu.Unlock()
	for t.deliveredPrefixLength < len(t.entries) && t.entries[t.deliveredPrefixLength].accepted && t.entries[t.deliveredPrefixLength].isDelivered() {
		t.deliveredPrefixLength++
	}
	return t.deliveredPrefixLength
}

// reportMissing records a violation for each missing delivery among the first count messages.
func (t *deliveryTracker) reportMissing(count int) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for n, e := range t.entries[:min(count, len(t.entries))] {
		if !e.accepted {
			t.violations.add(neverAccepted, "message %d", n)
			continue
		}
		for _, to := range e.app.endpoints {
			if received := e.receipts[to.index]; received.succeeded == 0 {
				t.violations.add(lost, "message %d (%s) for %s, which failed it %d times", n, e.id, to.id, received.failed)
			}
		}
	}
	if len(t.entries) == t.deliveredPrefixLength {
		t.violations.add(neverAccepted, "nothing was sent after message %d", t.deliveredPrefixLength-1)
	}
}

type receiptTotals struct{ deliveries, succeeded, failed int64 }

// sumReceipts sums the receipts of the endpoints for which include returns true.
func (t *deliveryTracker) sumReceipts(include func(*endpoint) bool) (sum receiptTotals) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for i := range t.entries {
		for _, to := range t.entries[i].app.endpoints {
			if received := t.entries[i].receipts[to.index]; include(to) {
				sum = receiptTotals{sum.deliveries + 1, sum.succeeded + int64(received.succeeded), sum.failed + int64(received.failed)}
			}
		}
	}
	return sum
}
