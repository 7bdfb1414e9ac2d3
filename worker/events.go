package worker

import (
	"context"
	"sync"
	"time"

	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/worker/scheduler"
)

// completionSignalInterval lets requests that complete close together wake the dispatcher once.
const completionSignalInterval = time.Millisecond

// eventQueue is the only way for other goroutines to reach the scheduler. The dispatcher reads it between fetches.
type eventQueue struct {
	mu    sync.Mutex
	batch eventBatch
	ready chan struct{}
	// completionSignalAt is when a completion last signaled ready, or is scheduled to.
	completionSignalAt time.Time
}

type eventBatch struct {
	// calls run on the dispatcher's goroutine, in order.
	calls         []func(*scheduler.Scheduler)
	notifications []model.NotificationBatch
	// completed come from the sender, and recorded from the recorder.
	completed, recorded []*scheduler.Delivery
}

func newEventQueue() *eventQueue { return &eventQueue{ready: make(chan struct{}, 1)} }

func (q *eventQueue) post(modify func(*eventBatch)) {
	q.mu.Lock()
	modify(&q.batch)
	q.mu.Unlock()
	signal(q.ready)
}

// postCall runs call on the dispatcher's goroutine, without waiting for it.
func (q *eventQueue) postCall(call func(*scheduler.Scheduler)) {
	q.post(func(b *eventBatch) { b.calls = append(b.calls, call) })
}

// runCall is postCall, but waits until call has returned. If ctx ends first, call may still run.
func (q *eventQueue) runCall(ctx context.Context, call func(*scheduler.Scheduler)) error {
	done := make(chan struct{})
	q.postCall(func(s *scheduler.Scheduler) {
		call(s)
		close(done)
	})
	select {
	case <-done:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (q *eventQueue) postCompleted(deliveries ...*scheduler.Delivery) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.batch.completed = append(q.batch.completed, deliveries...)
	switch now := time.Now(); {
	case now.Sub(q.completionSignalAt) >= completionSignalInterval:
		q.completionSignalAt = now
		signal(q.ready)
	case !now.Before(q.completionSignalAt):
		q.completionSignalAt = now.Add(completionSignalInterval)
		time.AfterFunc(completionSignalInterval, func() { signal(q.ready) })
	}
}

func (q *eventQueue) takeBatch() eventBatch {
	q.mu.Lock()
	defer q.mu.Unlock()
	batch := q.batch
	q.batch = eventBatch{}
	return batch
}
