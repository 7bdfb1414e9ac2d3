package auth

import (
	"context"

	"github.com/maypok86/otter/v2"
	"golang.org/x/time/rate"

	"github.com/surehook/surehook/internal/model/access"
	"github.com/surehook/surehook/internal/model/apperr"
	"github.com/surehook/surehook/internal/model/id"
)

// SharedRateLimiter counts requests across all processes.
type SharedRateLimiter interface {
	// Allow counts a request against key. It returns true if the count is unavailable.
	Allow(ctx context.Context, key string, perSecond int) bool
}

const maxLimiters = 50_000

// limiterKey identifies the requests that share a rate limit. A tenant's portal tokens are limited separately from
// its API keys, so that a customer cannot exhaust the tenant's limit for sending.
type limiterKey struct {
	tenant id.ID
	kind   access.ActorKind
}

// getLimiter returns the limiter of caller, with a burst of perSecond, or nil if perSecond is 0.
func (s *Service) getLimiter(caller access.Caller, perSecond int) *rate.Limiter {
	if perSecond == 0 {
		return nil
	}
	key := limiterKey{caller.Scope.Tenant, caller.Actor.Kind}
	limiter, _ := s.limiters.Compute(key, func(old *rate.Limiter, found bool) (*rate.Limiter, otter.ComputeOp) {
		if found && old.Burst() == perSecond {
			return old, otter.CancelOp
		}
		return rate.NewLimiter(rate.Limit(perSecond), perSecond), otter.WriteOp
	})
	return limiter
}

// checkRateLimit counts a request against the limit of p. The local limiter is checked first: it rejects a flood
// without a round trip, and still applies while the shared limiter is unavailable.
func (s *Service) checkRateLimit(ctx context.Context, p *principal) error {
	if p.limiter == nil {
		return nil
	}
	perSecond := p.limiter.Burst()
	if p.limiter.Allow() && s.deps.RateLimiter.Allow(ctx, id.Tenant.Format(p.caller.Scope.Tenant)+":"+string(p.caller.Actor.Kind), perSecond) {
		return nil
	}
	return apperr.New(apperr.RateLimited, "this tenant's rate limit is exceeded (requestsPerSecond=%d)", perSecond)
}
