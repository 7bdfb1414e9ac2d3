package portal

import (
	"time"

	"github.com/surehook/surehook/internal/service/endpoints"
	"github.com/surehook/surehook/web/ui"
)

func (h *handlers) showSecret(rc *ui.RequestContext, page endpointPage) error {
	expiries, err := h.Endpoints.ListOldSecretExpiries(rc.Ctx, rc.Caller, rc.GetEndpointRef())
	if err != nil {
		return err
	}
	return rc.RenderPage("secret", struct {
		endpointPage
		OldSecretExpiries []time.Time
	}{page, expiries})
}

// revealSecret is a POST because it writes an audit entry.
func (h *handlers) revealSecret(rc *ui.RequestContext) error {
	secret, err := h.Endpoints.GetSecret(rc.Ctx, rc.Caller, rc.GetEndpointRef())
	if err != nil {
		return err
	}
	return rc.RenderFragment("revealed-secret", secret.Reveal())
}

func (h *handlers) rotateSecret(rc *ui.RequestContext) error {
	rotation := endpoints.Rotation{GraceSeconds: rc.Form.GetGraceSeconds()}
	if err := rc.Form.Err(); err != nil {
		return err
	}
	secret, err := h.Endpoints.RotateSecret(rc.Ctx, rc.Caller, rc.GetEndpointRef(), rotation)
	if err != nil {
		return err
	}
	expiries, err := h.Endpoints.ListOldSecretExpiries(rc.Ctx, rc.Caller, rc.GetEndpointRef())
	if err != nil {
		return err
	}
	return rc.RenderFragment("rotated-secret", struct {
		Secret            string
		OldSecretExpiries []time.Time
	}{secret.Reveal(), expiries})
}

func (h *handlers) revokeOldSecrets(rc *ui.RequestContext) error {
	return rc.RespondResult(h.Endpoints.RevokeOldSecrets(rc.Ctx, rc.Caller, rc.GetEndpointRef()), "Only the current secret signs now.")
}
