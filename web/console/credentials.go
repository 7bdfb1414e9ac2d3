package console

import (
	"time"

	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/internal/model/id"
	"github.com/surehook/surehook/web/ui"
)

// oneTimeSecret is a secret that is shown once and not stored.
type oneTimeSecret struct{ Title, Secret, Hint string }

// credentialRow is an API key or a console link.
type credentialRow struct {
	ID, Name, Access     string
	CreatedAt, ExpiresAt time.Time
	Badge                ui.Badge
	// RevokeHref is empty if the credential is inactive or the caller may not revoke it.
	RevokeHref string
	IsCurrent  bool
}

func completeCredentialRow(rc *ui.RequestContext, row credentialRow, revokedAt time.Time, expired bool) credentialRow {
	row.IsCurrent = row.ID == rc.Caller.Actor.ID
	row.Access = ui.Capitalize(row.Access)
	switch {
	case !revokedAt.IsZero():
		row.Badge = ui.Badge{Label: "Revoked", Tone: ui.ToneNeutral}
	case expired:
		row.Badge = ui.Badge{Label: "Expired", Tone: ui.ToneNeutral}
	default:
		row.Badge = ui.Badge{Label: "Active", Tone: ui.ToneSuccess}
		if rc.CanAdminister() {
			row.RevokeHref = rc.CurrentPath() + "/" + row.ID + "/revoke"
		}
	}
	return row
}

func (h *handlers) listKeys(rc *ui.RequestContext) error {
	found, err := h.Tenants.ListKeys(rc.Ctx, rc.Caller, rc.Form.GetDescendingPage())
	if err != nil {
		return err
	}
	return rc.RenderPage("keys", ui.MapListing(rc, found, func(key model.APIKey) credentialRow {
		row := credentialRow{ID: id.APIKey.Format(key.ID), Name: key.Name, Access: string(key.Kind), CreatedAt: key.ID.Time(), ExpiresAt: key.ExpiresAt}
		return completeCredentialRow(rc, row, key.RevokedAt, key.Expired(time.Now()))
	}))
}

func (h *handlers) createKey(rc *ui.RequestContext) error {
	requested := model.APIKey{Name: rc.Form.GetText("name"), Kind: model.KeyKind(rc.Form.GetText("kind")), ExpiresAt: rc.Form.GetFutureTime("expiresAt")}
	if err := rc.Form.Err(); err != nil {
		return err
	}
	_, token, err := h.Tenants.CreateKey(rc.Ctx, rc.Caller, requested)
	if err != nil {
		return err
	}
	return rc.RenderFragment("one-time-secret", oneTimeSecret{"API key created", token, "Put it in your secret manager now. It cannot be shown again."})
}

func (h *handlers) revokeKey(rc *ui.RequestContext) error {
	return rc.RespondResult(h.Tenants.RevokeKey(rc.Ctx, rc.Caller, rc.GetParam("key")), "API key revoked.")
}

func (h *handlers) listLinks(rc *ui.RequestContext) error {
	found, err := h.Tenants.ListLinks(rc.Ctx, rc.Caller, rc.Form.GetDescendingPage())
	if err != nil {
		return err
	}
	return rc.RenderPage("links-page", ui.MapListing(rc, found, func(link model.ConsoleLink) credentialRow {
		row := credentialRow{ID: id.ConsoleLink.Format(link.ID), Name: link.Name, Access: string(link.Role), CreatedAt: link.ID.Time(), ExpiresAt: link.ExpiresAt}
		return completeCredentialRow(rc, row, link.RevokedAt, link.Expired(time.Now()))
	}))
}

func (h *handlers) createLink(rc *ui.RequestContext) error {
	requested := model.ConsoleLink{Name: rc.Form.GetText("name"), Role: model.Role(rc.Form.GetText("role")), ExpiresAt: rc.Form.GetFutureTime("expiresAt")}
	if err := rc.Form.Err(); err != nil {
		return err
	}
	link, url, err := h.Tenants.CreateLink(rc.Ctx, rc.Caller, requested)
	if err != nil {
		return err
	}
	return rc.RenderFragment("one-time-secret", oneTimeSecret{"Link created", url,
		"Whoever opens it is signed in as " + string(link.Role) + ", so send it as you would a password. It cannot be shown again."})
}

func (h *handlers) revokeLink(rc *ui.RequestContext) error {
	return rc.RespondResult(h.Tenants.RevokeLink(rc.Ctx, rc.Caller, rc.GetParam("link")), "Link revoked.")
}
