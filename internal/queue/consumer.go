package queue

import (
	"context"
	"encoding/json/v2"
	"fmt"
	"log/slog"
	"time"

	"github.com/hibiken/asynq"
	"github.com/redis/go-redis/v9"

	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/internal/model/id"
)

const consumerConcurrency = 4

// Handler processes the tasks that a Consumer receives. It must not block.
type Handler interface {
	HandleNotifications(model.NotificationBatch)
	HandleTaskStarted()
}

// Consumer is an Asynq server on one queue.
type Consumer struct {
	redis        *redis.Client
	server       *asynq.Server
	waker        *waker
	subscription *redis.PubSub
}

// Consume serves a worker's own queue, or the shared one if worker is zero.
func Consume(redisURL string, worker id.ID, handler Handler, log *slog.Logger) (*Consumer, error) {
	return consume(redisURL, newWaker(formatQueueName(worker), defaultPollInterval), handler, log)
}

func consume(redisURL string, waker *waker, handler Handler, log *slog.Logger) (*Consumer, error) {
	client, err := connect(redisURL)
	if err != nil {
		return nil, err
	}
	c := &Consumer{redis: client, waker: waker, subscription: client.Subscribe(context.Background(), formatWakeChannel(waker.queue))}
	client.AddHook(c.waker)
	go c.waker.listen(c.subscription)

	c.server = asynq.NewServerFromRedisClient(client, asynq.Config{
		Queues: map[string]int{waker.queue: 1}, Concurrency: consumerConcurrency, TaskCheckInterval: time.Nanosecond,
		DelayedTaskCheckInterval: time.Hour, JanitorInterval: time.Hour, // no task is ever delayed or retained
		ShutdownTimeout: time.Second, Logger: libraryLogger{log}, LogLevel: asynq.WarnLevel,
	})
	err = c.server.Start(asynq.HandlerFunc(func(_ context.Context, task *asynq.Task) error {
		if task.Type() == taskTypeRunTasks {
			handler.HandleTaskStarted()
			return nil
		}
		batches, err := parseBatches(task.Payload())
		if err != nil {
			log.Warn("dropped a task", "error", err)
		}
		for _, batch := range batches {
			handler.HandleNotifications(batch)
		}
		return nil
	}))
	if err != nil {
		c.Close()
		return nil, err
	}
	return c, nil
}

// parseBatches decodes and validates the payload of a task.
func parseBatches(payload []byte) ([]model.NotificationBatch, error) {
	var batches []model.NotificationBatch
	if err := json.Unmarshal(payload, &batches); err != nil {
		return nil, err
	}
	for _, batch := range batches {
		for i, n := range batch.Notifications {
			if n.Class < model.AllClasses || n.Class >= model.QueueClassCount || n.From.Before(model.MinTime) {
				return nil, fmt.Errorf("invalid notification: class=%d, from=%s", n.Class, n.From)
			}
			// Postgres stores microseconds, and From must not be later than the stored due time.
			batch.Notifications[i].From = n.From.Truncate(time.Microsecond)
		}
	}
	return batches, nil
}

// Close stops serving and disconnects.
func (c *Consumer) Close() {
	close(c.waker.closed)
	c.server.Shutdown()
	_ = c.subscription.Close()
	_ = c.redis.Close()
}

// DeleteWorkerQueue removes the queue of a worker that has stopped.
func (p *Producer) DeleteWorkerQueue(worker id.ID) {
	// There is usually no such queue. If Redis is unavailable, the queue remains, bounded by maxQueueDepth.
	_ = asynq.NewInspectorFromRedisClient(p.redis).DeleteQueue(formatQueueName(worker), true)
}
