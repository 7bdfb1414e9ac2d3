// Package portalaccess holds the use cases of portal tokens: creating and revoking them.
package portalaccess

import (
	"cmp"
	"context"
	"time"

	"github.com/surehook/surehook/internal/config"
	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/internal/model/access"
	"github.com/surehook/surehook/internal/model/apperr"
	"github.com/surehook/surehook/internal/model/clock"
	"github.com/surehook/surehook/internal/model/id"
	"github.com/surehook/surehook/internal/service/applications"
	"github.com/surehook/surehook/internal/service/auth"
	"github.com/surehook/surehook/internal/service/jobs"
	"github.com/surehook/surehook/internal/store"
	"github.com/surehook/surehook/internal/store/configdb"
)

const (
	minLifetime     = time.Hour
	maxLifetime     = 7 * 24 * time.Hour
	maxFeatureFlags = 100
	maxSessions     = 1000
)

type Dependencies struct {
	DB           store.Querier
	Clock        *clock.Clock
	Config       *configdb.Store
	Settings     *config.Settings
	Applications *applications.Service
}

type Service struct{ deps Dependencies }

func New(deps Dependencies) *Service { return &Service{deps: deps} }

// WithTx returns a Service whose use cases run in tx.
func (s *Service) WithTx(tx *store.Tx) *Service {
	bound := *s
	bound.deps.DB = tx
	return &bound
}

// Request holds the parameters of a new portal token.
type Request struct {
	model.PortalRights
	// Lifetime is zero for maxLifetime.
	Lifetime time.Duration
	// Application, if set, is created if the referenced application does not exist.
	Application *model.ApplicationFields
}

// Link opens an application's portal.
type Link struct {
	URL, Token string
}

// CreateToken creates a token for one application.
func (s *Service) CreateToken(ctx context.Context, caller access.Caller, ref model.AppRef, request Request) (link Link, err error) {
	request.Lifetime = cmp.Or(request.Lifetime, maxLifetime)
	if err := request.validate(); err != nil {
		return link, err
	}
	err = s.deps.DB.RunTx(ctx, func(tx *store.Tx) error {
		app, err := s.resolveOrCreateApplication(ctx, tx, caller, ref, request.Application)
		if err != nil {
			return err
		}
		key, err := s.deps.Config.EnsurePortalKey(ctx, tx)
		if err != nil {
			return err
		}
		token := model.PortalToken{ID: s.deps.Clock.NewID(), App: app.ID, PortalRights: request.PortalRights, ExpiresAt: s.deps.Clock.Now().Add(request.Lifetime)}
		link.Token, err = auth.SignPortalToken(key, token, app)
		if err != nil {
			return err
		}
		// Browsers send a fragment to no server, so the token reaches neither a log nor a Referer.
		link.URL = s.deps.Settings.PublicURL + "/portal/" + app.PublicID() + "#" + link.Token
		if err := s.deps.Config.CreatePortalToken(ctx, tx, token); err != nil {
			return err
		}
		return s.deps.Config.InsertAuditEntry(ctx, tx, caller, "portal_token.created", app.PublicID(), id.PortalToken.Format(token.ID))
	})
	return link, err
}

func (s *Service) resolveOrCreateApplication(ctx context.Context, tx *store.Tx, caller access.Caller, ref model.AppRef, newApplication *model.ApplicationFields) (model.Application, error) {
	app, err := s.deps.Applications.Resolve(ctx, tx, caller, ref, access.Administer)
	if newApplication == nil || !apperr.Is(err, apperr.NotFound) {
		return app, err
	}
	if err := s.deps.Applications.WithTx(tx).Ensure(ctx, caller, ref.Name, *newApplication, access.Administer); err != nil {
		return app, err
	}
	return s.deps.Applications.Resolve(ctx, tx, caller, ref, access.Administer)
}

func (r Request) validate() error {
	var fieldErrors apperr.FieldErrors
	fieldErrors.Check("sessionId", checkSession(r.SessionID))
	fieldErrors.Check("featureFlags", model.CheckLabels(r.FeatureFlags, maxFeatureFlags))
	fieldErrors.Check("capabilities", model.CheckItems(r.Capabilities, len(model.ListCapabilities()), func(capability model.Capability) error {
		return model.CheckChoice(capability, model.ListCapabilities()...)
	}))
	if r.Lifetime < minLifetime || r.Lifetime > maxLifetime {
		fieldErrors.Add("expiry", "must be from %.0f to %.0f seconds, not %.0f", minLifetime.Seconds(), maxLifetime.Seconds(), r.Lifetime.Seconds())
	}
	return fieldErrors.Err()
}

func checkSession(session string) error { return model.CheckText(session, 0, model.MaxNameLength) }

// Logout revokes the portal token that the caller holds.
func (s *Service) Logout(ctx context.Context, caller access.Caller) error {
	token, isPortal := id.PortalToken.Parse(caller.Actor.ID)
	if !isPortal {
		return apperr.New(apperr.Forbidden, "only a portal token can log out; to end an API key, revoke it")
	}
	return s.deps.DB.RunTx(ctx, func(tx *store.Tx) error {
		app, err := s.deps.Config.DeletePortalToken(ctx, tx, caller.Scope.App, token)
		if apperr.Is(err, apperr.NotFound) {
			return nil // another request has logged it out already
		} else if err != nil {
			return err
		}
		return s.deps.Config.InsertAuditEntry(ctx, tx, caller, "portal_token.revoked", app.PublicID(), caller.Actor.ID)
	})
}

// ExpireAll expires an application's existing tokens after grace: those of sessions, or all if sessions is empty.
// It never extends a token's lifetime.
func (s *Service) ExpireAll(ctx context.Context, caller access.Caller, ref model.AppRef, sessions []string, grace time.Duration) error {
	var fieldErrors apperr.FieldErrors
	fieldErrors.Check("sessionIds", model.CheckItems(sessions, maxSessions, checkSession))
	if grace < 0 {
		fieldErrors.Add("expiry", "must be at least 0 seconds, not %.0f", grace.Seconds())
	}
	if err := fieldErrors.Err(); err != nil {
		return err
	}
	return s.deps.DB.RunTx(ctx, func(tx *store.Tx) error {
		app, err := s.deps.Applications.Resolve(ctx, tx, caller, ref, access.Administer)
		if err != nil {
			return err
		}
		if err := s.deps.Config.ExpirePortalTokens(ctx, tx, app, sessions, grace); err != nil {
			return err
		}
		return s.deps.Config.InsertAuditEntry(ctx, tx, caller, "portal_token.expired_all", app.PublicID(), app.PublicID())
	})
}

// PeriodicJobs returns the job that deletes expired portal tokens.
func (s *Service) PeriodicJobs() []jobs.PeriodicJob {
	return []jobs.PeriodicJob{{Name: "delete expired portal tokens", Interval: time.Hour, Run: func(ctx context.Context) error {
		return s.deps.Config.DeleteExpiredPortalTokens(ctx, s.deps.DB)
	}}}
}
