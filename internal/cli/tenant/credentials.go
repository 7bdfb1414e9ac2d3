package tenant

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/internal/model/access"
	"github.com/surehook/surehook/internal/model/id"
)

// CreateKey creates an API key and prints its token. If lifetime is nil, the key does not expire.
func (c Command) CreateKey(ctx context.Context, name string, kind model.KeyKind, lifetime *time.Duration) error {
	key, token, err := c.Service.CreateKey(ctx, c.Operator, model.APIKey{Name: name, Kind: kind, ExpiresAt: c.getExpiry(lifetime)})
	if err != nil {
		return err
	}
	return c.printNewKey("Key id", id.APIKey.Format(key.ID), token)
}

// CreateLink creates a console link and prints its URL below publicURL. If lifetime is nil, the link does not expire.
func (c Command) CreateLink(ctx context.Context, name string, role model.Role, lifetime *time.Duration, publicURL string) error {
	// The service has no public URL configured, so it returns a path.
	link, path, err := c.Service.CreateLink(ctx, c.Operator, model.ConsoleLink{Name: name, Role: role, ExpiresAt: c.getExpiry(lifetime)})
	if err != nil {
		return err
	}
	output := createdOutput{ID: id.ConsoleLink.Format(link.ID), URL: strings.TrimRight(publicURL, "/") + path}
	return c.printCreated(output,
		fmt.Sprintf("Link id: %s\nConsole: %s\n\nWhoever has the link is signed in as %s. It is not shown again.", output.ID, output.URL, link.Role))
}

func (c Command) getExpiry(lifetime *time.Duration) time.Time {
	if lifetime == nil {
		return time.Time{}
	}
	return c.Service.Now().Add(*lifetime)
}

// ListKeys prints the tenant's API keys, oldest first.
func (c Command) ListKeys(ctx context.Context) error {
	return printList(ctx, c, "ID\tNAME\tKIND\tCREATED\tSTATE", c.Service.ListKeys, func(key model.APIKey) row {
		return credentialRow{
			ID: id.APIKey.Format(key.ID), Name: key.Name, Kind: string(key.Kind),
			CreatedAt: key.ID.Time(), ExpiresAt: key.ExpiresAt.UTC(), RevokedAt: key.RevokedAt.UTC(), now: c.Service.Now(),
		}
	})
}

// ListLinks prints the tenant's console links, oldest first.
func (c Command) ListLinks(ctx context.Context) error {
	return printList(ctx, c, "ID\tNAME\tROLE\tCREATED\tSTATE", c.Service.ListLinks, func(link model.ConsoleLink) row {
		return credentialRow{
			ID: id.ConsoleLink.Format(link.ID), Name: link.Name, Role: string(link.Role),
			CreatedAt: link.ID.Time(), ExpiresAt: link.ExpiresAt.UTC(), RevokedAt: link.RevokedAt.UTC(), now: c.Service.Now(),
		}
	})
}

// RevokeKey revokes an API key.
func (c Command) RevokeKey(ctx context.Context, keyID string) error {
	return c.revoke(ctx, keyID, c.Service.RevokeKey)
}

// RevokeLink revokes a console link.
func (c Command) RevokeLink(ctx context.Context, linkID string) error {
	return c.revoke(ctx, linkID, c.Service.RevokeLink)
}

func (c Command) revoke(ctx context.Context, credentialID string, revoke func(context.Context, access.Caller, string) error) error {
	if err := revoke(ctx, c.Operator, credentialID); err != nil {
		return err
	}
	_, err := fmt.Fprintf(c.Out, "Revoked %s. It stops working within a second.\n", credentialID)
	return err
}

// credentialRow is an API key, which has Kind, or a console link, which has Role.
type credentialRow struct {
	ID        string    `json:"id"`
	Name      string    `json:"name"`
	Kind      string    `json:"kind,omitzero"`
	Role      string    `json:"role,omitzero"`
	CreatedAt time.Time `json:"createdAt"`
	ExpiresAt time.Time `json:"expiresAt,omitzero"`
	RevokedAt time.Time `json:"revokedAt,omitzero"`
	now       time.Time
}

func (r credentialRow) formatCells() []string {
	return []string{r.ID, r.Name, cmp.Or(r.Kind, r.Role), r.CreatedAt.Format(time.RFC3339), r.formatState()}
}

func (r credentialRow) formatState() string {
	switch {
	case !r.RevokedAt.IsZero():
		return "revoked " + r.RevokedAt.Format(time.RFC3339)
	case r.ExpiresAt.IsZero():
		return "active"
	case r.ExpiresAt.After(r.now):
		return "active until " + r.ExpiresAt.Format(time.RFC3339)
	default:
		return "expired " + r.ExpiresAt.Format(time.RFC3339)
	}
}
