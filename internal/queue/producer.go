package queue

import (
	"context"
	"encoding/json/v2"
	"log/slog"
	"time"

	"github.com/hibiken/asynq"
	"github.com/redis/go-redis/v9"

	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/internal/model/id"
)

const (
	bufferSize = 1024
	// maxFlushNotifications ends a flush at about 256 KiB of JSON.
	maxFlushNotifications = 2500
	// maxQueueDepth bounds a queue's memory in Redis while no worker consumes it.
	maxQueueDepth = 1000
)

// Producer enqueues notifications without blocking its caller, and drops those that it cannot enqueue.
type Producer struct {
	redis  *redis.Client
	client *asynq.Client
	log    *slog.Logger
	buffer chan bufferedItem
	stop   chan struct{}
	done   chan struct{}
	// isQueueFull and isFailing belong to the sending goroutine.
	isQueueFull map[string]bool
	isFailing   bool
}

type bufferedItem struct {
	taskKey
	batch model.NotificationBatch
}

type taskKey struct {
	worker   id.ID
	taskType string
}

// NewProducer starts a goroutine that runs until Close.
func NewProducer(redisURL string, log *slog.Logger) (*Producer, error) {
	client, err := connect(redisURL)
	if err != nil {
		return nil, err
	}
	p := &Producer{
		redis: client, client: asynq.NewClientFromRedisClient(client), log: log, isQueueFull: map[string]bool{},
		buffer: make(chan bufferedItem, bufferSize), stop: make(chan struct{}), done: make(chan struct{}),
	}
	go p.run()
	return p, nil
}

// NotifyDeliveriesDue notifies any worker of pending deliveries.
func (p *Producer) NotifyDeliveriesDue(batch model.NotificationBatch) {
	p.tryBuffer(bufferedItem{taskKey{taskType: taskTypeDeliver}, batch})
}

// Forward sends notifications to the worker that has leased their endpoints.
func (p *Producer) Forward(worker id.ID, batch model.NotificationBatch) {
	p.tryBuffer(bufferedItem{taskKey{worker, taskTypeDeliver}, batch})
}

// NotifyTaskStarted notifies any worker of a new background task.
func (p *Producer) NotifyTaskStarted() { p.tryBuffer(bufferedItem{taskType: taskTypeRunTasks}) }

func (p *Producer) tryBuffer(item bufferedItem) {
	select {
	case p.buffer <- item:
	default:
	}
}

// Ping checks that Redis responds.
func (p *Producer) Ping(ctx context.Context) error { return p.redis.Ping(ctx).Err() }

// Close sends what is buffered, if it can, and disconnects.
func (p *Producer) Close() {
	close(p.stop)
	<-p.done
	_ = p.redis.Close()
}

func (p *Producer) run() {
	defer close(p.done)
	for {
		select {
		case first := <-p.buffer:
			p.flushBuffer(first)
		case <-p.stop:
			if len(p.buffer) > 0 {
				p.flushBuffer(<-p.buffer)
			}
			return
		}
	}
}

// flushBuffer drains the buffer, up to maxFlushNotifications, and enqueues one task for each taskKey.
func (p *Producer) flushBuffer(first bufferedItem) {
	tasks := map[taskKey][]model.NotificationBatch{first.taskKey: {first.batch}}
	for count := 0; len(p.buffer) > 0 && count < maxFlushNotifications; {
		next := <-p.buffer
		tasks[next.taskKey] = append(tasks[next.taskKey], next.batch)
		count += len(next.batch.Notifications)
	}
	ctx, cancel := context.WithTimeout(context.Background(), redisTimeout)
	defer cancel()
	for key, batches := range tasks {
		payload, err := json.Marshal(batches)
		if err != nil {
			p.log.Warn("dropped a task", "error", err)
			continue
		}
		err = p.enqueue(ctx, formatQueueName(key.worker), asynq.NewTask(key.taskType, payload))
		if err != nil && !p.isFailing {
			p.log.Warn("Redis is unreachable; deliveries go on, each up to two seconds late", "error", err)
		} else if err == nil && p.isFailing {
			p.log.Info("Redis is back")
		}
		p.isFailing = err != nil
	}
}

func (p *Producer) enqueue(ctx context.Context, queue string, task *asynq.Task) error {
	if !p.isQueueFull[queue] {
		if _, err := p.client.EnqueueContext(ctx, task, asynq.Queue(queue), asynq.MaxRetry(0), asynq.Timeout(time.Minute)); err != nil {
			return err
		}
	}
	queueDepth, err := publishWakeSignal(ctx, p.redis, queue)
	delete(p.isQueueFull, queue)
	if queueDepth >= maxQueueDepth {
		p.isQueueFull[queue] = true
	}
	return err
}
