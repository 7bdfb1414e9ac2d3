package model

import (
	"time"

	"github.com/surehook/surehook/internal/model/id"
)

// Fetch holds the queries that a worker runs in one round trip before it starts deliveries, and their results.
// It changes no pending row: the worker holds the endpoints' leases, so no other worker sends them.
type Fetch struct {
	// Revisions maps each application to the revision that the worker has loaded. The fetch updates stale values.
	Revisions        map[id.ID]int64
	Scans            []*Scan
	KeyHeads         []*KeyHead
	Probes           []*ProbeQuery
	RateReservations []*RateReservation
	// Now receives Postgres's time.
	Now time.Time
}

// Scan reads up to Limit rows of one queue class, due or not, in Position order starting at From.
type Scan struct {
	Endpoint id.ID
	Class    QueueClass
	From     Position
	Limit    int
	Rows     []PendingSend
}

// KeyHead reads the rows of an ordering key that have the lowest Seq: a delivery and any resend of it.
type KeyHead struct {
	Endpoint id.ID
	Key      string
	// MinSeq is a lower bound of the key's Seq values.
	MinSeq int64
	Rows   []PendingSend
}

// ProbePageSize is the most rows in a page of a ProbeQuery.
const ProbePageSize = 200

// ProbeQuery reads rows of an endpoint that is down, due or not, in message id order.
type ProbeQuery struct {
	Endpoint id.ID
	After    id.ID
	// Newest receives the last row, Oldest the first page, and Page the page that follows After.
	Newest, Oldest, Page []ProbeCandidate
}

// ProbeCandidate is a row that a ProbeQuery returns.
type ProbeCandidate struct {
	PendingSend
	// Eligible is set unless Retry-After, deliverAt, ordering or a pending resend forbids sending the row now.
	Eligible bool
}

// RateReservation reserves an interval of a throttled application's rate.
type RateReservation struct {
	App      id.ID
	Duration time.Duration
	// Start receives the start of the interval.
	Start time.Time
}

// EndpointRelease is the state with which a worker releases an endpoint's lease. Both times are zero if no row is pending.
type EndpointRelease struct {
	Endpoint id.ID
	// DueFrom is where the next holder starts to scan.
	DueFrom time.Time
	// WakeAt is when the endpoint next needs a worker.
	WakeAt time.Time
}
