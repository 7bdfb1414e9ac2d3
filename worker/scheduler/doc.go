// Package scheduler decides which pending delivery a worker sends when, and what follows from each result.
//
// It is a deterministic state machine: it does no I/O, starts no goroutine, reads no clock and takes its random numbers
// from Config. One goroutine owns a Scheduler and runs this loop:
//
//	Advance(now)          wake the endpoints whose time has come
//	ApplyNotifications    rewind cursors to new rows
//	CompleteResults       free slots; decide on retries and endpoint health
//	FinishDeliveries      forget the deliveries whose results are recorded
//	ListMissingTargets    the endpoints whose configuration the caller must load and pass to SetTarget
//	PlanFetch(now)        choose endpoints and build the queries, which the caller runs
//	AdmitRows             turn the rows that may be sent into deliveries
//	TakeOutput            deliveries to send, results to record, health changes to store
//	NextWakeTime(now)     how long to wait, unless CanFetch
//
// Between PlanFetch and AdmitRows (or AbortFetch) the only call allowed is SetTarget. FinishDeliveries there would
// forget a delivery whose row the fetch has already read, and the row would be sent twice.
//
// # Endpoints
//
// A pending row has a queue class: initial (first attempts), retry (also replays) or manual (resends and tests).
// An endpointQueue holds a cursor into the pending table for each class, and no rows or payloads.
// The invariant is that every pending row of the endpoint is in flight, or is at or after its class's cursor, or has an
// undelivered notification, or has an ordering key that is ready or whose first row is one of these.
//
// Its leaseState says whether this worker serves it (leases.go):
//
//	AddEndpoint ─▶ held ── ShedEndpoints, Drain ─▶ draining
//	                │                                   │ no delivery in flight
//	                └─ idle, or lease lost ─▶ released ◀┘
//
// ReleaseEndpoints releases the idle and drained endpoints, and ResetEndpoints those whose lease is lost.
//
// While it is held, its fetchState says which ready queue it is in (ready.go):
//
//	        ┌─ no target ──────────▶ loading ── SetTarget ──┐
//	        │                                               ▼
//	idle ───┼─ first attempts or resends ─────────▶ readyForeground ──┐
//	▲ ▲     │                                               ▲         │ PlanFetch
//	│ │     └─ retries, or a slow endpoint ─▶ readyBackground ────────┤
//	│ └──────────────────── nothing may be sent now ──────────────────┤
//	└────── AdmitRows, AbortFetch ────────── fetching ◀───────────────┘
//
// markReady is the only transition out of idle. Whenever PlanFetch leaves rows waiting, it arranges a later markReady:
//
//	The rows wait for                              markReady is called by
//	a due time, a pause, a rate limit, a probe     Advance, from the wake heap
//	the concurrency window, their ordering key     CompleteResults, FinishDeliveries
//	budget slots, the discard limit                wakeWaiters
//	the overflow permit                            offerOverflowPermits
//	a change of settings                           ApplyNotifications
//
// Its dispatchMode, derived from its settings and health, says whether the rows of a class are sent, blocked, used as
// probes or discarded (endpoint.go).
//
// # Deliveries
//
//	AdmitRows ─▶ Output.Send ─▶ CompleteResults ─▶ Output.Record ─▶ FinishDeliveries
//	    └── discarded or expired, without a request ────▲
//
// A delivery holds budget slots until CompleteResults, and blocks its message and its ordering key until FinishDeliveries.
//
// # Limits
//
//	endpoint.go   concurrency window of an endpoint
//	throttle.go   rate of an endpoint and of an application
//	order.go      one delivery in flight for each ordering key
//	slots.go      the process's connections and memory, shared among tenants
//	tenants.go    round-robin of first attempts by tenant
//	limiter.go    retries and replays yield the CPU to first attempts
package scheduler
