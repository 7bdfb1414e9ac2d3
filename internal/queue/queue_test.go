package queue

import (
	"encoding/json/v2"
	"log/slog"
	"regexp"
	"strconv"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/internal/model/id"
	"github.com/surehook/surehook/internal/test/testkit"
)

func TestMain(m *testing.M) {
	DisableRedisLogging(slog.New(slog.DiscardHandler))
	testkit.Main(m)
}

type channelHandler chan model.NotificationBatch

func (h channelHandler) HandleNotifications(batch model.NotificationBatch) { h <- batch }
func (h channelHandler) HandleTaskStarted()                                {}

func newTestBatch() model.NotificationBatch {
	return model.NotificationBatch{ID: id.New(), CreatedAt: time.Now().UTC().Truncate(time.Microsecond), Notifications: []model.Notification{
		{Endpoint: id.New(), Class: model.AllClasses, From: model.MinTime},
		{Endpoint: id.New(), Class: model.ClassManual, From: time.Now().UTC().Truncate(time.Microsecond)},
	}}
}

func startProducer(t *testing.T) (url string, producer *Producer, client *redis.Client) {
	url = testkit.StartRedis(t).URL()
	producer, err := NewProducer(url, slog.New(slog.DiscardHandler))
	require.NoError(t, err)
	t.Cleanup(producer.Close)
	return url, producer, producer.redis
}

func countDequeues(t *testing.T, client *redis.Client) int {
	found := regexp.MustCompile(`cmdstat_rpoplpush:calls=(\d+)`).FindStringSubmatch(client.Info(t.Context(), "commandstats").Val())
	if found == nil {
		return 0
	}
	calls, err := strconv.Atoi(found[1])
	require.NoError(t, err)
	return calls
}

// If an Asynq upgrade changes how it countDequeues, the hook no longer blocks it and the dequeue count is in the thousands.
// If the signal is lost, each task waits for the poll interval, which exceeds the test's timeout.
func TestConsumerIsSignaledAndDoesNotPoll(t *testing.T) {
	t.Parallel()
	url, producer, client := startProducer(t)
	batches := make(channelHandler)
	consumer, err := consume(url, newWaker(sharedQueue, time.Hour), batches, slog.New(slog.DiscardHandler))
	require.NoError(t, err)
	defer consumer.Close()

	const taskCount = 20
	for range taskCount {
		sent := newTestBatch()
		producer.NotifyDeliveriesDue(sent)
		select {
		case batch := <-batches:
			require.Equal(t, sent, batch)
		case <-time.After(testkit.Timeout):
			t.Fatal("the consumer was not woken")
		}
		time.Sleep(5 * time.Millisecond) // idle time, in which polling would show
	}
	assert.GreaterOrEqual(t, countDequeues(t, client), taskCount)
	assert.LessOrEqual(t, countDequeues(t, client), 3*taskCount+3)
}

func TestQueueWithoutConsumerIsBounded(t *testing.T) {
	t.Parallel()
	_, producer, client := startProducer(t)
	worker := id.New()
	for range maxQueueDepth + 50 {
		producer.flushBuffer(bufferedItem{taskKey{worker, taskTypeDeliver}, newTestBatch()})
	}
	assert.EqualValues(t, maxQueueDepth, client.LLen(t.Context(), formatPendingKey(formatQueueName(worker))).Val())

	producer.DeleteWorkerQueue(worker)
	assert.Empty(t, client.Keys(t.Context(), "*"+formatQueueName(worker)+"*").Val())
}

func FuzzParseBatches(f *testing.F) {
	valid, err := json.Marshal([]model.NotificationBatch{newTestBatch(), {}})
	require.NoError(f, err)
	f.Add(valid)
	f.Add([]byte(`[{"notifications":[{"class":3,"from":"2030-01-01T00:00:00Z"}]}]`))
	f.Add([]byte(`[{"notifications":[{"class":0}]}]`))
	f.Fuzz(func(t *testing.T, payload []byte) {
		batches, _ := parseBatches(payload)
		for _, batch := range batches {
			for _, notification := range batch.Notifications {
				require.NoError(t, model.CheckRange(int(notification.Class), int(model.AllClasses), int(model.QueueClassCount)-1))
				require.False(t, notification.From.Before(model.MinTime))
			}
		}
	})
}
