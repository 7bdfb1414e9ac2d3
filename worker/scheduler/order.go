package scheduler

import (
	"maps"
	"slices"
	"time"
)

const (
	// maxReadyKeys stops the scans for more keys while this many are ready.
	maxReadyKeys = 1000
	// commitVisibilityTimeout is the longest time from the assignment of a row's seq to its commit.
	commitVisibilityTimeout = 5 * time.Second
	maxSeqBounds            = 10_000
)

// orderingKeys is the state of an endpoint's ordering keys. A scan never sends an ordered row; it marks the key ready.
// The next fetch reads the first row of each ready key, which is sent unless the key has a delivery in flight.
type orderingKeys struct {
	// ready is a FIFO queue, and readySet holds the same keys.
	ready          []string
	readySet       map[string]bool
	inFlightCounts map[string]int
	bounds         map[string]seqBound
	prunedAt       time.Time
}

// seqBound lets a KeyHead query skip dead index entries, which vacuum cannot remove during a backup.
type seqBound struct {
	// safeSeq is a lower bound of pending.seq for the key. candidateSeq replaces it after commitVisibilityTimeout.
	safeSeq, candidateSeq int64
	updatedAt             time.Time
}

// observeRow marks the key of a scanned row ready, unless it is in flight.
func (k *orderingKeys) observeRow(key string, seq int64) {
	if seq < k.bounds[key].safeSeq {
		delete(k.bounds, key)
	}
	if k.inFlightCounts[key] == 0 {
		k.insertReady(key, len(k.ready))
	}
}

// insertReady inserts key at index, or at the end if index is beyond it.
func (k *orderingKeys) insertReady(key string, index int) {
	if k.readySet == nil {
		k.readySet = map[string]bool{}
	}
	if !k.readySet[key] {
		k.readySet[key] = true
		k.ready = slices.Insert(k.ready, min(index, len(k.ready)), key)
	}
}

// takeReady dequeues up to limit keys.
func (k *orderingKeys) takeReady(limit int) []string {
	keys := slices.Clone(k.ready[:min(limit, len(k.ready))])
	k.ready = k.ready[len(keys):]
	for _, key := range keys {
		delete(k.readySet, key)
	}
	return keys
}

// updateBound takes the seq that a KeyHead query returned for key.
func (k *orderingKeys) updateBound(key string, headSeq int64, now time.Time) {
	if len(k.bounds) >= maxSeqBounds && now.Sub(k.prunedAt) > commitVisibilityTimeout {
		maps.DeleteFunc(k.bounds, func(_ string, b seqBound) bool { return now.Sub(b.updatedAt) > 2*commitVisibilityTimeout })
		k.prunedAt = now
	}
	bound, found := k.bounds[key]
	if found && now.Sub(bound.updatedAt) < commitVisibilityTimeout || !found && len(k.bounds) >= maxSeqBounds {
		return
	}
	if k.bounds == nil {
		k.bounds = map[string]seqBound{}
	}
	k.bounds[key] = seqBound{safeSeq: min(bound.candidateSeq, headSeq), candidateSeq: headSeq, updatedAt: now}
}

// isInFlight is false for a nil key.
func (k *orderingKeys) isInFlight(key *string) bool { return key != nil && k.inFlightCounts[*key] > 0 }

func (k *orderingKeys) addInFlight(key string) {
	if k.inFlightCounts == nil {
		k.inFlightCounts = map[string]int{}
	}
	k.inFlightCounts[key]++
}

func (k *orderingKeys) removeInFlight(key string) {
	k.inFlightCounts[key]--
	if k.inFlightCounts[key] == 0 {
		delete(k.inFlightCounts, key)
	}
}
