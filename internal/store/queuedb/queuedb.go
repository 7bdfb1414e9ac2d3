// Package queuedb is the SQL of the queue: accepting messages, fetching and recording deliveries, leases and tasks.
//
// Two invariants prevent lost deliveries. A delivery is always in exactly one of pending and outcomes. A transaction that makes a
// delivery due writes a notification, unless it belongs to the worker that leases the endpoint.
package queuedb

import (
	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/internal/model/clock"
	"github.com/surehook/surehook/internal/store"
)

// Notifier is called after new work has committed. It must not block, and may drop notifications.
type Notifier interface {
	NotifyDeliveriesDue(model.NotificationBatch)
	NotifyTaskStarted()
}

// Store runs the queue's queries. A method without a Querier or Tx parameter belongs to the worker, and runs on
// Pools.Delivery or Pools.Control.
type Store struct {
	pools          *store.Pools
	clock          *clock.Clock
	notifier       Notifier
	outboxLookback store.Lookback
}

type noopNotifier struct{}

func (noopNotifier) NotifyDeliveriesDue(model.NotificationBatch) {}
func (noopNotifier) NotifyTaskStarted()                          {}

// New returns a Store. The notifier may be nil.
func New(pools *store.Pools, clock *clock.Clock, notifier Notifier) *Store {
	if notifier == nil {
		notifier = noopNotifier{}
	}
	return &Store{pools: pools, clock: clock, notifier: notifier}
}

// asyncCommitSQL makes a commit asynchronous, so a Postgres crash may undo it.
const asyncCommitSQL = `SELECT set_config('synchronous_commit', 'off', true)`
