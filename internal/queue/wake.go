package queue

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/redis/go-redis/v9"
)

// Asynq polls for tasks: a long interval delays every delivery, and a short one uses a full CPU. Here the interval is
// zero, and a hook on the Redis client blocks each empty dequeue until a producer publishes a signal.
// Only this file depends on Asynq's keys, and its tests fail if an upgrade changes them.

func formatPendingKey(queue string) string  { return "asynq:{" + queue + "}:pending" }
func formatPausedKey(queue string) string   { return "asynq:{" + queue + "}:paused" }
func formatWakeChannel(queue string) string { return "wake:" + queue }

const (
	// defaultPollInterval is how soon a task is found if its signal was lost.
	defaultPollInterval = time.Second
	// errorBackoff prevents a busy loop while Redis is unavailable, since Asynq retries immediately after an error.
	errorBackoff = 250 * time.Millisecond
)

// publishWakeSignal signals that a queue has a task, and returns the queue's length.
func publishWakeSignal(ctx context.Context, client *redis.Client, queue string) (int64, error) {
	pipeline := client.Pipeline()
	pipeline.Publish(ctx, formatWakeChannel(queue), "")
	queueDepth := pipeline.LLen(ctx, formatPendingKey(queue))
	_, err := pipeline.Exec(ctx)
	return queueDepth.Val(), err
}

// waker is the redis.Hook for a client that serves one queue.
type waker struct {
	queue        string
	pollInterval time.Duration
	signal       chan struct{}
	closed       chan struct{}
}

func newWaker(queue string, pollInterval time.Duration) *waker {
	return &waker{queue: queue, pollInterval: pollInterval, signal: make(chan struct{}, 1), closed: make(chan struct{})}
}

// listen forwards signals until subscription is closed. Resubscribing after an outage counts as a signal.
func (w *waker) listen(subscription *redis.PubSub) {
	for range subscription.ChannelWithSubscriptions() {
		select {
		case w.signal <- struct{}{}:
		default:
		}
	}
}

func (w *waker) ProcessHook(next redis.ProcessHook) redis.ProcessHook {
	return func(ctx context.Context, cmd redis.Cmder) error {
		err := next(ctx, cmd)
		if err == nil || redis.HasErrorPrefix(err, "NOSCRIPT") || !w.isDequeue(cmd) {
			return err
		}
		pause, signal := errorBackoff, chan struct{}(nil)
		if errors.Is(err, redis.Nil) {
			pause, signal = w.pollInterval, w.signal
		}
		select {
		case <-signal:
		case <-time.After(pause):
		case <-w.closed:
		}
		return err
	}
}

// isDequeue identifies Asynq's dequeue script by its keys: no other script uses both of these.
func (w *waker) isDequeue(cmd redis.Cmder) bool {
	args := cmd.Args()
	return len(args) > 4 && slices.Equal(args[3:5], []any{formatPendingKey(w.queue), formatPausedKey(w.queue)})
}

func (w *waker) DialHook(next redis.DialHook) redis.DialHook { return next }

func (w *waker) ProcessPipelineHook(next redis.ProcessPipelineHook) redis.ProcessPipelineHook {
	return next
}
