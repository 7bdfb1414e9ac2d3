package auth

import (
	"context"
	"errors"

	"github.com/golang-jwt/jwt/v5"

	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/internal/model/access"
	"github.com/surehook/surehook/internal/model/apperr"
	"github.com/surehook/surehook/internal/model/id"
)

const portalAudience = "surehook-portal"

// SignPortalToken returns the JWT for a stored token. Its permissions stay in the database, which keeps links short.
func SignPortalToken(key []byte, token model.PortalToken, app model.Application) (string, error) {
	return jwt.NewWithClaims(jwt.SigningMethodHS256, jwt.RegisteredClaims{
		ID: id.PortalToken.Format(token.ID), Subject: app.PublicID(), Audience: jwt.ClaimStrings{portalAudience},
		ExpiresAt: jwt.NewNumericDate(token.ExpiresAt),
	}).SignedString(key)
}

func newPortalExpiredError() error {
	return apperr.New(apperr.Unauthenticated, "this portal token has expired or been revoked; ask for a new link")
}

func (s *Service) loadPortalToken(ctx context.Context, signedToken string) (access.Caller, model.Tenant, error) {
	tokenID, err := s.verifyPortalToken(ctx, signedToken)
	if err != nil {
		return access.Caller{}, model.Tenant{}, err
	}
	token, tenant, err := s.deps.Config.GetValidPortalToken(ctx, s.deps.DB, tokenID)
	if apperr.Is(err, apperr.NotFound) {
		err = newPortalExpiredError()
	}
	return access.Caller{
		Scope: model.Scope{Tenant: tenant.ID, App: token.App}, Permissions: computePortalPermissions(token.PortalRights), FeatureFlags: token.FeatureFlags,
		Actor: access.Actor{Kind: access.ActorPortal, ID: id.PortalToken.Format(token.ID), Name: token.SessionID},
	}, tenant, err
}

func (s *Service) verifyPortalToken(ctx context.Context, signedToken string) (id.ID, error) {
	var claims jwt.RegisteredClaims
	var keyErr error
	_, err := jwt.ParseWithClaims(signedToken, &claims, func(*jwt.Token) (key any, _ error) {
		key, keyErr = s.deps.Config.GetPortalKey(ctx, s.deps.DB)
		return key, keyErr
	}, jwt.WithValidMethods([]string{jwt.SigningMethodHS256.Name}), jwt.WithExpirationRequired(),
		jwt.WithAudience(portalAudience), jwt.WithStrictDecoding(), jwt.WithTimeFunc(s.deps.Clock.Now))

	tokenID, hasTokenID := id.PortalToken.Parse(claims.ID)
	switch {
	case keyErr != nil && !apperr.Is(keyErr, apperr.NotFound):
		return id.ID{}, keyErr
	case errors.Is(err, jwt.ErrTokenExpired):
		return id.ID{}, newPortalExpiredError()
	case err != nil || !hasTokenID:
		return id.ID{}, newInvalidTokenError()
	}
	return tokenID, nil
}

func computePortalPermissions(rights model.PortalRights) access.Permission {
	capabilities := rights.Capabilities
	// A read-only token can read secrets only through an explicit capability.
	if len(capabilities) == 0 && !rights.ReadOnly {
		capabilities = model.ListCapabilities()
	}
	permissions := access.Read
	for _, capability := range capabilities {
		switch capability {
		case model.ViewEndpointSecret:
			permissions |= access.ReadSecrets
		case model.ManageEndpointSecret:
			permissions |= access.ReadSecrets | access.ManageSecrets
		case model.ManageEndpoint:
			permissions |= access.ReadSecrets | access.ManageSecrets | access.ManageEndpoints
		case model.CreateAttempts:
			permissions |= access.Replay
		case model.ViewBase, model.ManageTransformations: // every token can read, and transformations are not supported
		}
	}
	if rights.ReadOnly {
		permissions &= access.Read | access.ReadSecrets
	}
	return permissions
}
