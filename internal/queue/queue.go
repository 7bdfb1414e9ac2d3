// Package queue carries notifications of committed work to the workers, as Asynq tasks on Redis. It also
// keeps the request counters that processes share there.
//
// A task holds ids and times, never a payload. A lost task delays work by a second or two, until a worker polls
// Postgres, and a duplicate costs one query. So nothing here retries, and Redis needs no persistence.
package queue

import (
	"context"
	"fmt"
	"log/slog"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/surehook/surehook/internal/model/id"
)

const (
	taskTypeDeliver  = "deliver"
	taskTypeRunTasks = "run-tasks"
	// sharedQueue is served by every worker. Each also has its own, for the endpoints that it has leased.
	sharedQueue = "surehook"

	redisTimeout = 2 * time.Second
)

func formatQueueName(worker id.ID) string {
	if worker.IsZero() {
		return sharedQueue
	}
	return sharedQueue + "-" + id.Worker.Format(worker)
}

// DisableRedisLogging routes go-redis's process-wide log, which otherwise prints a line for each failed dial, to the debug level.
func DisableRedisLogging(log *slog.Logger) { redis.SetLogger(libraryLogger{log}) }

// libraryLogger logs the output of Asynq and go-redis at the debug level. Outages are reported once, by the Producer.
type libraryLogger struct{ log *slog.Logger }

func (l libraryLogger) Printf(_ context.Context, format string, args ...any) {
	l.Debug(fmt.Sprintf(format, args...))
}
func (l libraryLogger) Debug(args ...any) { l.log.Debug(fmt.Sprint(args...)) }
func (l libraryLogger) Info(args ...any)  { l.Debug(args...) }
func (l libraryLogger) Warn(args ...any)  { l.Debug(args...) }
func (l libraryLogger) Error(args ...any) { l.Debug(args...) }
func (l libraryLogger) Fatal(args ...any) { l.log.Error(fmt.Sprint(args...)) }
