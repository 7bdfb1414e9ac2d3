package bench

import (
	"encoding/binary"
	"iter"
	"math/rand/v2"
	"strconv"
	"time"

	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/internal/model/id"
)

const (
	// One message in this many has a channel, a tag and an eventId.
	labelOneIn = 20
	// One success in this many came at the second attempt.
	retryOneIn = 100
	// waitingAttempts is the attempt count of each delivery in the retrying cohort.
	waitingAttempts = 5
)

// cohort is a series of evenly spaced messages. Each has one delivery, and all deliveries have the same status.
type cohort struct {
	seed     uint64
	status   model.Status
	messages int
	from     time.Time
	interval time.Duration
	// Messages are assigned round-robin to endpoints, burst messages at a time.
	endpoints []*seedEndpoint
	burst     int

	hasRareFirstMessage bool
	// fullSize selects payloads as large as the load's, so that rates are comparable. Other payloads are minimal, to shorten
	// seeding.
	fullSize bool
	// stream tracks received deliveries. It is nil if none are expected.
	stream *stream
}

func (c *cohort) getTime(n int) time.Time { return c.from.Add(time.Duration(n) * c.interval) }

// countBefore returns the number of messages older than t.
func (c *cohort) countBefore(t time.Time) int {
	return min(c.messages, int((max(0, t.Sub(c.from))+c.interval-1)/c.interval))
}

type seedMessage struct {
	*cohort
	n        int
	id       id.ID
	endpoint *seedEndpoint
	// randomBits determines all of the message's pseudo-random attributes.
	randomBits uint64
}

func (c *cohort) getMessage(n int) seedMessage {
	var random rand.PCG
	random.Seed(c.seed, uint64(n))
	m := seedMessage{cohort: c, n: n, id: id.Floor(c.getTime(n)), endpoint: c.endpoints[n/c.burst%len(c.endpoints)], randomBits: random.Uint64()}
	binary.BigEndian.PutUint64(m.id[8:], random.Uint64())
	return m
}

// iterateMessages yields the cohorts' messages in [from, until) in time order, which is a real table's physical order.
func iterateMessages(cohorts []*cohort, from, until time.Time) iter.Seq[seedMessage] {
	return func(yield func(seedMessage) bool) {
		next, end := make([]int, len(cohorts)), make([]int, len(cohorts))
		times := make([]time.Time, len(cohorts))
		for i, c := range cohorts {
			next[i], end[i] = c.countBefore(from), c.countBefore(until)
			times[i] = c.getTime(next[i])
		}
		for {
			first := -1
			for i := range cohorts {
				if next[i] < end[i] && (first < 0 || times[i].Before(times[first])) {
					first = i
				}
			}
			if first < 0 || !yield(cohorts[first].getMessage(next[first])) {
				return
			}
			next[first]++
			times[first] = cohorts[first].getTime(next[first])
		}
	}
}

func (m *seedMessage) isRare() bool { return m.hasRareFirstMessage && m.n == 0 }

func (m *seedMessage) eventType() string {
	switch common := listCommonTypes(); {
	case m.isRare():
		return rareLabel
	case m.status == model.StatusFailed:
		return failedType
	default:
		return common[m.randomBits>>32%uint64(len(common))]
	}
}

// label is the message's channel and tag, and is empty if it has none.
func (m *seedMessage) label() string {
	switch {
	case m.isRare():
		return rareLabel
	case m.randomBits%labelOneIn == 0:
		return "group-" + strconv.Itoa(int(m.randomBits>>40%4))
	default:
		return ""
	}
}

func (m *seedMessage) eventID() string {
	if label := m.label(); label == "" || label == rareLabel {
		return label
	}
	return "evt_" + strconv.FormatUint(m.randomBits, 36) + "_" + strconv.Itoa(m.n)
}

func (m *seedMessage) orderingKey() string {
	if m.endpoint.ordering != model.OrderingKey {
		return ""
	}
	return "account-" + strconv.Itoa(int(m.randomBits%1000))
}

func (m *seedMessage) appendPayload(dst []byte) []byte {
	if m.fullSize {
		return m.stream.payloads.append(dst, m.n)
	}
	return append(strconv.AppendInt(append(dst, "{"+sequenceKey...), int64(m.n), 10), `,"total":4200}`...)
}

// countAttempts returns 0 for a failed delivery, because its endpoint was disabled.
func (m *seedMessage) countAttempts() int {
	switch {
	case m.status == model.StatusSending:
		return waitingAttempts
	case m.status != model.StatusSucceeded:
		return 0
	case m.randomBits>>16%retryOneIn == 0:
		return 2
	default:
		return 1
	}
}

// getAttempt returns the attempt with zero-based index i.
func (m *seedMessage) getAttempt(i int) (attempt id.ID, duration time.Duration, succeeded bool) {
	attempt = id.Floor(m.id.Time().Add(getAttemptOffset(i)))
	binary.BigEndian.PutUint64(attempt[8:], m.randomBits)
	return attempt, time.Duration(20+m.randomBits>>48%200) * time.Millisecond, m.status == model.StatusSucceeded && i == m.countAttempts()-1
}

// getAttemptOffset returns the time from a message to its attempt i under the default retry schedule.
func getAttemptOffset(i int) (total time.Duration) {
	delays := [...]time.Duration{3 * time.Millisecond, 5 * time.Second, 5 * time.Minute, 30 * time.Minute, 2 * time.Hour, 5 * time.Hour}
	for _, delay := range delays[:i+1] {
		total += delay
	}
	return total
}
