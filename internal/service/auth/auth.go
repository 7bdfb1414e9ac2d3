// Package auth resolves a bearer token to a caller, and applies the tenant's request rate limit.
package auth

import (
	"context"
	"crypto/sha256"
	"crypto/subtle"
	"strings"

	"github.com/maypok86/otter/v2"
	"golang.org/x/time/rate"

	"github.com/surehook/surehook/internal/cache"
	"github.com/surehook/surehook/internal/config"
	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/internal/model/access"
	"github.com/surehook/surehook/internal/model/apperr"
	"github.com/surehook/surehook/internal/model/clock"
	"github.com/surehook/surehook/internal/store"
	"github.com/surehook/surehook/internal/store/configdb"
)

// Dependencies are what a Service uses.
type Dependencies struct {
	DB store.Querier
	// AcceptDB runs the queries that accepting a message waits for.
	AcceptDB    store.Querier
	Clock       *clock.Clock
	Config      *configdb.Store
	Settings    *config.Settings
	RateLimiter SharedRateLimiter
}

type tokenHash = [sha256.Size]byte

// principal is the cached result of validating a token.
type principal struct {
	caller access.Caller
	// limiter is nil if the tenant has no rate limit.
	limiter *rate.Limiter
}

// Service authenticates callers.
type Service struct {
	deps       Dependencies
	principals *cache.Revalidating[tokenHash, *principal]
	limiters   cache.Of[limiterKey, *rate.Limiter]
}

// New returns a Service.
func New(deps Dependencies) *Service {
	return &Service{
		deps: deps, principals: cache.NewRevalidating[tokenHash, *principal](),
		limiters: otter.Must(&otter.Options[limiterKey, *rate.Limiter]{MaximumSize: maxLimiters}),
	}
}

// Authenticate returns the caller of an API key, console link or portal token, and counts the request against its rate limit.
func (s *Service) Authenticate(ctx context.Context, token string) (access.Caller, error) {
	hash := sha256.Sum256([]byte(token))
	p, err := s.principals.Get(ctx, hash, func(ctx context.Context, isUrgent bool) (*principal, cache.RefreshGroup, error) {
		return s.loadPrincipal(ctx, token, hash, isUrgent)
	})
	if err != nil {
		return access.Caller{}, err
	}
	if err := s.checkRateLimit(ctx, p); err != nil {
		return access.Caller{}, err
	}
	return p.caller, nil
}

// loadPrincipal uses AcceptDB only for previously valid API keys, which sending depends on.
func (s *Service) loadPrincipal(ctx context.Context, token string, hash tokenHash, isUrgent bool) (_ *principal, group cache.RefreshGroup, err error) {
	db := s.deps.DB
	if isUrgent {
		db = s.deps.AcceptDB
	}
	var caller access.Caller
	var tenant model.Tenant
	switch {
	case strings.HasPrefix(token, APIKeyPrefix):
		caller, tenant, err = s.loadAPIKey(ctx, db, hash)
	case strings.HasPrefix(token, ConsoleLinkPrefix):
		caller, tenant, err = s.loadConsoleLink(ctx, hash)
	default:
		caller, tenant, err = s.loadPortalToken(ctx, token)
	}
	switch {
	case apperr.Is(err, apperr.NotFound), err == nil && tenant.Deleted:
		return nil, group, newInvalidTokenError()
	case err != nil:
		return nil, group, err
	case tenant.Suspended:
		return nil, group, apperr.New(apperr.Forbidden, "this tenant is suspended; ask the operator of this server")
	}
	group = cache.RefreshGroup{Tenant: tenant.ID, Kind: string(caller.Actor.Kind), IsUrgent: caller.Actor.Kind == access.ActorAPIKey}
	return &principal{caller, s.getLimiter(caller, tenant.Limits.RequestsPerSecond)}, group, nil
}

func newInvalidTokenError() error {
	return apperr.New(apperr.Unauthenticated, "the token is not valid")
}

// AuthenticateOperator checks the admin API's token.
func (s *Service) AuthenticateOperator(token string) (access.Caller, error) {
	actual, expected := sha256.Sum256([]byte(token)), sha256.Sum256([]byte(s.deps.Settings.AdminToken))
	if s.deps.Settings.AdminToken == "" || subtle.ConstantTimeCompare(actual[:], expected[:]) != 1 {
		return access.Caller{}, apperr.New(apperr.Unauthenticated, "the token is not the operator's admin token, or the admin API is disabled")
	}
	return access.Operator(), nil
}
