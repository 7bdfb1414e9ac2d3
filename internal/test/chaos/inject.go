package chaos

import (
	"context"
	"syscall"
	"time"

	"github.com/redis/go-redis/v9"
	"golang.org/x/sync/errgroup"

	"github.com/surehook/surehook/internal/model/clock"
)

// injectWave returns when every fault of w has been cleared. Faults on the same target run sequentially.
func (c *cluster) injectWave(ctx context.Context, w *wave) error {
	group, ctx := errgroup.WithContext(ctx)
	for _, f := range w.faults {
		group.Go(func() error {
			if err := clock.Sleep(ctx, f.delay); err != nil {
				return err
			}
			f.injectedAt = time.Now()
			defer func() { f.clearedAt = time.Now() }()
			if f.role != "" {
				return c.processes[f.role][f.processIndex].injectFault(ctx, f)
			}
			return c.injectFault(ctx, f)
		})
	}
	return group.Wait()
}

func (p *process) injectFault(ctx context.Context, f *fault) error {
	p.faultMutex.Lock()
	defer p.faultMutex.Unlock()
	switch f.action {
	case suspend:
		p.child.Signal(syscall.SIGSTOP)
		defer p.child.Signal(syscall.SIGCONT)
		return clock.Sleep(ctx, f.duration)
	case isolate:
		for _, proxy := range p.proxies {
			defer proxy.pause()()
		}
		return clock.Sleep(ctx, f.duration)
	case restart:
		p.terminate()
	default:
		p.kill()
	}
	if err := clock.Sleep(ctx, f.duration); err != nil {
		return err
	}
	return p.start(ctx)
}

func (c *cluster) injectFault(ctx context.Context, f *fault) error {
	if f.action == resetConnections {
		return c.resetConnectionsRepeatedly(ctx, f.duration)
	}
	if f.action == crashPostgres {
		c.postgresMutex.Lock()
		defer c.postgresMutex.Unlock()
		c.postgres.Crash()
		_ = clock.Sleep(ctx, f.duration) // Start returns the context's error
		return c.postgres.Start(ctx)
	}
	c.redisMutex.Lock()
	defer c.redisMutex.Unlock()
	if f.action == flushRedis {
		return c.flushRedis(ctx)
	}
	c.redis.Stop()
	_ = clock.Sleep(ctx, f.duration)
	return c.redis.Start(ctx)
}

// resetConnectionsRepeatedly makes it likely that a reset occurs between a commit and its acknowledgment.
func (c *cluster) resetConnectionsRepeatedly(ctx context.Context, duration time.Duration) error {
	for end := time.Now().Add(duration); time.Now().Before(end); {
		for _, p := range c.listProcesses() {
			for _, proxy := range p.proxies {
				proxy.resetConnections()
			}
		}
		if err := clock.Sleep(ctx, 150*time.Millisecond); err != nil {
			return err
		}
	}
	return nil
}

func (c *cluster) flushRedis(ctx context.Context) error {
	options, err := redis.ParseURL(c.redis.URL())
	if err != nil {
		return err
	}
	client := redis.NewClient(options)
	defer client.Close()
	return client.FlushAll(ctx).Err()
}
