package auth

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"time"

	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/internal/model/access"
	"github.com/surehook/surehook/internal/model/apperr"
	"github.com/surehook/surehook/internal/model/id"
	"github.com/surehook/surehook/internal/store"
	"github.com/surehook/surehook/internal/store/configdb"
)

// The prefixes of the tokens that are stored as a hash.
const (
	APIKeyPrefix      = "shk_"
	ConsoleLinkPrefix = "shl_"
)

var keyPermissions = map[model.KeyKind]access.Permission{
	model.KeyFull:     access.AllPermissions,
	model.KeySendOnly: access.Send,
	model.KeyReadOnly: access.Read | access.ReadTenant,
}

var rolePermissions = map[model.Role]access.Permission{
	model.RoleAdmin:   access.AllPermissions,
	model.RoleSupport: access.Read | access.ReadTenant | access.Replay,
	model.RoleViewer:  access.Read | access.ReadTenant,
}

// NewToken returns a random token with prefix, and the hash under which it is stored.
func NewToken(prefix string) (token string, hash []byte) {
	token = prefix + rand.Text()
	sum := sha256.Sum256([]byte(token))
	return token, sum[:]
}

func (s *Service) loadAPIKey(ctx context.Context, db store.Querier, hash tokenHash) (access.Caller, model.Tenant, error) {
	key, tenant, err := s.deps.Config.GetTokenByHash(ctx, db, configdb.APIKeys, hash[:])
	switch {
	case !key.RevokedAt.IsZero():
		err = apperr.New(apperr.Unauthenticated, "this API key has been revoked")
	case key.Expired(s.deps.Clock.Now()):
		err = apperr.New(apperr.Unauthenticated, "this API key expired at %s", key.ExpiresAt.UTC().Format(time.RFC3339))
	}
	return access.Caller{
		Scope: model.Scope{Tenant: tenant.ID}, Permissions: keyPermissions[key.Kind],
		Actor: access.Actor{Kind: access.ActorAPIKey, ID: id.APIKey.Format(key.ID), Name: key.Name},
	}, tenant, err
}

func (s *Service) loadConsoleLink(ctx context.Context, hash tokenHash) (access.Caller, model.Tenant, error) {
	link, tenant, err := s.deps.Config.GetTokenByHash(ctx, s.deps.DB, configdb.ConsoleLinks, hash[:])
	if !link.RevokedAt.IsZero() || link.Expired(s.deps.Clock.Now()) {
		err = apperr.New(apperr.Unauthenticated, "this console link has expired or been revoked; ask an admin for a new one")
	}
	return access.Caller{
		Scope: model.Scope{Tenant: tenant.ID}, Permissions: rolePermissions[link.Role],
		Actor: access.Actor{Kind: access.ActorConsole, ID: id.ConsoleLink.Format(link.ID), Name: link.Name},
	}, tenant, err
}
