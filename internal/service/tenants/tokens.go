package tenants

import (
	"cmp"
	"context"
	"time"

	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/internal/model/access"
	"github.com/surehook/surehook/internal/model/apperr"
	"github.com/surehook/surehook/internal/model/id"
	"github.com/surehook/surehook/internal/service/auth"
	"github.com/surehook/surehook/internal/store"
	"github.com/surehook/surehook/internal/store/configdb"
)

// maxExpiryYear is the last year that RFC 3339 can represent.
const maxExpiryYear = 9999

// Now returns the time that the expiry of keys and links is compared with.
func (s *Service) Now() time.Time { return s.deps.Clock.Now() }

// ListKeys returns a page of the tenant's API keys, including revoked ones.
func (s *Service) ListKeys(ctx context.Context, caller access.Caller, page model.PageRequest) (model.Page[model.APIKey], error) {
	return s.listTokens(ctx, caller, configdb.APIKeys, page)
}

// ListLinks returns a page of the tenant's console links, including revoked ones.
func (s *Service) ListLinks(ctx context.Context, caller access.Caller, page model.PageRequest) (model.Page[model.ConsoleLink], error) {
	return s.listTokens(ctx, caller, configdb.ConsoleLinks, page)
}

func (s *Service) listTokens[T any](ctx context.Context, caller access.Caller, table configdb.TokenTable[T], page model.PageRequest) (model.Page[T], error) {
	if err := caller.Require(access.ReadTenant); err != nil {
		return model.Page[T]{}, err
	}
	return s.deps.Config.ListTokens(ctx, s.deps.DB, table, caller.Scope.Tenant, page)
}

// CreateKey creates an API key from its name, kind and expiry, and returns it with its token, which is not stored.
func (s *Service) CreateKey(ctx context.Context, caller access.Caller, key model.APIKey) (created model.APIKey, token string, err error) {
	key.ID, key.Tenant = s.deps.Clock.NewID(), caller.Scope.Tenant
	key.Kind = cmp.Or(key.Kind, model.KeyFull)
	var fieldErrors apperr.FieldErrors
	fieldErrors.Check("name", model.CheckText(key.Name, 1, model.MaxNameLength))
	fieldErrors.Check("kind", model.CheckChoice(key.Kind, model.KeyFull, model.KeySendOnly, model.KeyReadOnly))
	if key.Expired(s.Now()) || key.ExpiresAt.UTC().Year() > maxExpiryYear {
		fieldErrors.Add("expiresAt", "must be in the future and no later than the year %d, not %s", maxExpiryYear, key.ExpiresAt.Format(time.RFC3339))
	}
	if err := cmp.Or(caller.Require(access.Administer), fieldErrors.Err()); err != nil {
		return created, "", err
	}
	return s.createToken(ctx, caller, configdb.APIKeys, key, auth.APIKeyPrefix, "api_key.created", id.APIKey.Format(key.ID))
}

// CreateLink creates a console link from its name, role and expiry, and returns it with its URL, whose token is not stored.
func (s *Service) CreateLink(ctx context.Context, caller access.Caller, link model.ConsoleLink) (created model.ConsoleLink, url string, err error) {
	link.ID, link.Tenant = s.deps.Clock.NewID(), caller.Scope.Tenant
	var fieldErrors apperr.FieldErrors
	fieldErrors.Check("name", model.CheckText(link.Name, 1, model.MaxNameLength))
	fieldErrors.Check("role", model.CheckChoice(link.Role, model.RoleViewer, model.RoleSupport, model.RoleAdmin))
	if link.Expired(s.Now()) {
		fieldErrors.Add("expiresAt", "must be in the future, not %s", link.ExpiresAt.Format(time.RFC3339))
	}
	if err := cmp.Or(caller.Require(access.Administer), fieldErrors.Err()); err != nil {
		return created, "", err
	}
	created, token, err := s.createToken(ctx, caller, configdb.ConsoleLinks, link, auth.ConsoleLinkPrefix, "console_link.created", id.ConsoleLink.Format(link.ID))
	if err != nil {
		return created, "", err
	}
	return created, s.deps.Settings.PublicURL + "/console/" + id.Tenant.Format(link.Tenant) + "#" + token, nil
}

func (s *Service) createToken[T any](
	ctx context.Context, caller access.Caller, table configdb.TokenTable[T], credential T, tokenPrefix, action, publicID string,
) (created T, token string, err error) {
	token, hash := auth.NewToken(tokenPrefix)
	err = s.deps.DB.RunTx(ctx, func(tx *store.Tx) (err error) {
		created, err = s.deps.Config.CreateToken(ctx, tx, table, caller.Scope.Tenant, credential, hash)
		if err != nil {
			return err
		}
		return s.deps.Config.InsertAuditEntry(ctx, tx, caller, action, "", publicID)
	})
	return created, token, err
}

// RevokeKey revokes an API key. It is idempotent.
func (s *Service) RevokeKey(ctx context.Context, caller access.Caller, keyID string) error {
	return s.revokeToken(ctx, caller, configdb.APIKeys, id.APIKey, "api_key.revoked", keyID)
}

// RevokeLink revokes a console link. It is idempotent.
func (s *Service) RevokeLink(ctx context.Context, caller access.Caller, linkID string) error {
	return s.revokeToken(ctx, caller, configdb.ConsoleLinks, id.ConsoleLink, "console_link.revoked", linkID)
}

func (s *Service) revokeToken[T any](ctx context.Context, caller access.Caller, table configdb.TokenTable[T], idPrefix id.Prefix, action, publicID string) error {
	if err := caller.Require(access.Administer); err != nil {
		return err
	}
	credential, _ := idPrefix.Parse(publicID) // an invalid id parses as zero, which matches no row
	return s.deps.DB.RunTx(ctx, func(tx *store.Tx) error {
		if revoked, err := s.deps.Config.RevokeToken(ctx, tx, table, caller.Scope.Tenant, credential); err != nil || !revoked {
			return err
		}
		return s.deps.Config.InsertAuditEntry(ctx, tx, caller, action, "", publicID)
	})
}
