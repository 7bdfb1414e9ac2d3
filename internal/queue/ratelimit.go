package queue

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"github.com/go-redis/redis_rate/v10"
	"github.com/redis/go-redis/v9"
)

const (
	// rateLimitTimeout is the longest that an unresponsive Redis delays a request.
	rateLimitTimeout = 500 * time.Millisecond
	// rateLimitProbeInterval is how often one request tries Redis while it is failing.
	rateLimitProbeInterval = time.Second
)

// RateLimiter counts requests in Redis, so that a limit is shared by all processes. It fails open.
type RateLimiter struct {
	redis   *redis.Client
	limiter *redis_rate.Limiter
	log     *slog.Logger

	mu sync.Mutex
	// nextProbeAt is zero while Redis works.
	nextProbeAt time.Time
}

// NewRateLimiter returns a RateLimiter, which connects on first use.
func NewRateLimiter(redisURL string, log *slog.Logger) (*RateLimiter, error) {
	client, err := connect(redisURL)
	if err != nil {
		return nil, err
	}
	return &RateLimiter{redis: client, limiter: redis_rate.NewLimiter(client), log: log}, nil
}

// Allow counts a request against key, and reports whether it is within perSecond, which is also the burst size.
// It returns true while Redis is failing.
func (l *RateLimiter) Allow(ctx context.Context, key string, perSecond int) bool {
	if !l.shouldCallRedis() {
		return true
	}
	// A client that disconnects must neither evade the count nor make Redis appear to have failed.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), rateLimitTimeout)
	defer cancel()
	result, err := l.limiter.Allow(ctx, key, redis_rate.PerSecond(perSecond))
	l.recordResult(err)
	return err != nil || result.Allowed > 0
}

func (l *RateLimiter) shouldCallRedis() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.nextProbeAt.IsZero() {
		return true
	}
	if time.Until(l.nextProbeAt) > 0 {
		return false
	}
	l.nextProbeAt = time.Now().Add(rateLimitProbeInterval)
	return true
}

func (l *RateLimiter) recordResult(err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	wasFailing := !l.nextProbeAt.IsZero()
	switch {
	case err != nil && !wasFailing:
		l.nextProbeAt = time.Now().Add(rateLimitProbeInterval)
		l.log.Warn("cannot count requests in Redis; requestsPerSecond applies to each process separately", "error", err)
	case err == nil && wasFailing:
		l.nextProbeAt = time.Time{}
		l.log.Info("counting requests in Redis again")
	}
}

func (l *RateLimiter) Close() { _ = l.redis.Close() }
