package app

import (
	"context"
	"fmt"
	"net"

	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/internal/queue"
	"github.com/surehook/surehook/internal/telemetry"
)

// serveMetrics starts before the roles, and so can still be scraped while they stop.
func (s *Server) serveMetrics(ctx context.Context, producer *queue.Producer) error {
	if s.settings.MetricsListen == "" {
		return nil
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", s.settings.MetricsListen)
	if err != nil {
		return fmt.Errorf("--metrics-listen: %w", err)
	}
	s.MetricsURL = "http://" + listener.Addr().String() + "/metrics"
	s.serveHTTP(listener, maxMetricsConnections, s.telemetry.Handler(telemetry.Stores{
		PingPostgres: s.Pools.CheckWritable, PingRedis: producer.Ping,
		GetQueueStats: func(ctx context.Context) (model.QueueStats, error) {
			return s.Queue.GetQueueStats(ctx, s.Pools.Requests, s.settings.RetentionDays)
		},
	}))
	return nil
}
