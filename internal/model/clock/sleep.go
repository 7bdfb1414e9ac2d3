package clock

import (
	"context"
	"time"
)

// Sleep returns nil after duration, or the cause of ctx if that ends first.
func Sleep(ctx context.Context, duration time.Duration) error {
	select {
	case <-time.After(duration):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
