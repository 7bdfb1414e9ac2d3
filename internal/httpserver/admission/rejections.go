package admission

import (
	"context"
	"net/http"
	"time"

	"github.com/maypok86/otter/v2"
	"golang.org/x/time/rate"

	"github.com/surehook/surehook/internal/cache"
	"github.com/surehook/surehook/internal/model/id"
	"github.com/surehook/surehook/internal/telemetry"
)

const (
	rejectionsPerSecond = 1000
	rejectionBurst      = 100
	maxThrottledTenants = 10_000
)

// ThrottleRejections delays a tenant's error responses beyond rejectionsPerSecond. An accepted send waits for its
// commit, but a rejected one waits for nothing, so clients that retry at once would otherwise take all of the CPU.
// Requests without a known tenant share the zero id.
func ThrottleRejections(next http.Handler, maxConnections int) http.Handler {
	var limiters cache.Of[id.ID, *rate.Limiter] = otter.Must(&otter.Options[id.ID, *rate.Limiter]{MaximumSize: maxThrottledTenants})
	// A tenant's delayed responses hold at most a quarter of maxConnections.
	maxDelay := min(time.Duration(maxConnections/4)*time.Second/rejectionsPerSecond, time.Second)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		// net/http buffers a small response until the handler returns, so waiting after next delays the response.
		next.ServeHTTP(w, r)
		exchange := telemetry.Of(w)
		if exchange.Failure == nil {
			return
		}
		limiter, _ := limiters.ComputeIfAbsent(exchange.Tenant, func() (*rate.Limiter, bool) {
			return rate.NewLimiter(rejectionsPerSecond, rejectionBurst), false
		})
		ctx, cancel := context.WithTimeout(r.Context(), maxDelay)
		defer cancel()
		_ = limiter.Wait(ctx) // returns at once if the wait would exceed maxDelay
	})
}
