// Package counters keeps exact hourly counts without row contention. Each transaction appends its deltas as one row of
// counter_deltas, and an Aggregator later adds them to the hourly tables.
package counters

import (
	"encoding/binary"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/internal/model/id"
)

// The indexes of counts. Indexes 0 to 4 are the values of model.Status. The order is a stored format.
const (
	attemptsSucceeded = iota + 5
	attemptsFailed
	durationMillis
	messages
	counterCount
)

const secondsPerHour = 3600

type deltaKey struct {
	tenant, endpoint id.ID
	hour             int64
}

type counts [counterCount]int64

// DeltaBatch is the changes that one transaction makes to the counts. The zero value is empty.
type DeltaBatch struct {
	deltas map[deltaKey]*counts
}

func (b *DeltaBatch) getCounts(key deltaKey) *counts {
	if b.deltas == nil {
		b.deltas = map[deltaKey]*counts{}
	}
	found := b.deltas[key]
	if found == nil {
		found = &counts{}
		b.deltas[key] = found
	}
	return found
}

func getUnixHour(i id.ID) int64 { return i.Time().Unix() / secondsPerHour }

// AddMessage counts an accepted message.
func (b *DeltaBatch) AddMessage(tenant, message id.ID) {
	b.getCounts(deltaKey{tenant: tenant, hour: getUnixHour(message)})[messages]++
}

// AddDelivery counts a new delivery with this status.
func (b *DeltaBatch) AddDelivery(tenant, endpoint, message id.ID, status model.Status) {
	b.getCounts(deltaKey{tenant, endpoint, getUnixHour(message)})[status]++
}

// ChangeStatus counts a delivery's change of status.
func (b *DeltaBatch) ChangeStatus(tenant, endpoint, message id.ID, from, to model.Status) {
	changes := b.getCounts(deltaKey{tenant, endpoint, getUnixHour(message)})
	changes[from]--
	changes[to]++
}

func (b *DeltaBatch) AddAttempt(tenant id.ID, attempt *model.Attempt) {
	changes := b.getCounts(deltaKey{tenant, attempt.Endpoint, getUnixHour(attempt.ID)})
	changes[durationMillis] += attempt.Duration.Milliseconds()
	if attempt.Succeeded() {
		changes[attemptsSucceeded]++
	} else {
		changes[attemptsFailed]++
	}
}

// Queue appends the statement that stores the deltas to batch, unless there are none.
func (b *DeltaBatch) Queue(batch *pgx.Batch) {
	if len(b.deltas) > 0 {
		batch.Queue(`INSERT INTO counter_deltas (changes) VALUES ($1)`, b.encode())
	}
}

func (b *DeltaBatch) encode() []byte {
	encoded := make([]byte, 0, 48*len(b.deltas))
	for key, changes := range b.deltas {
		encoded = binary.AppendVarint(append(append(encoded, key.tenant[:]...), key.endpoint[:]...), key.hour)
		for _, change := range changes {
			encoded = binary.AppendVarint(encoded, change)
		}
	}
	return encoded
}

// addEncoded adds the deltas of a counter_deltas row.
func (b *DeltaBatch) addEncoded(encoded []byte) error {
	const idLength = len(id.ID{})
	errCorrupt := errors.New("a value of counter_deltas.changes is truncated or corrupt")
	for len(encoded) > 0 {
		if len(encoded) < 2*idLength {
			return errCorrupt
		}
		key := deltaKey{tenant: id.ID(encoded), endpoint: id.ID(encoded[idLength:])}
		encoded = encoded[2*idLength:]
		var numbers [1 + counterCount]int64
		for i := range numbers {
			number, length := binary.Varint(encoded)
			if length <= 0 {
				return errCorrupt
			}
			numbers[i] = number
			encoded = encoded[length:]
		}
		key.hour = numbers[0]
		b.getCounts(key).add(counts(numbers[1:]))
	}
	return nil
}

func (c *counts) add(other counts) {
	for i, change := range other {
		c[i] += change
	}
}

func (k deltaKey) getHourStart() time.Time { return time.Unix(k.hour*secondsPerHour, 0) }
