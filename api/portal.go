package api

import (
	"net/http"

	"github.com/surehook/surehook/api/wire"
	"github.com/surehook/surehook/internal/lists"
	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/internal/service/portalaccess"
)

func (a *API) portalRoutes() []route {
	return []route{
		post(basePath+"/auth/app-portal-access/:app", withBody(a.createPortalAccess)),
		post(basePath+"/auth/app/:app/expire-all", withBody(a.expirePortalTokens)),
		// Tokens with the same permissions share Idempotency-Keys, so one token's logout must not be replayed for
		// another.
		{method: http.MethodPost, path: basePath + "/auth/logout", handle: a.logout, ownIdempotency: true},
	}
}

func (a *API) createPortalAccess(r *request, in wire.PortalAccessIn) (response, error) {
	tokenRequest := portalaccess.Request{Lifetime: fromSeconds(toLimit(in.Expiry)),
		SessionID: valueOrZero(in.SessionID), ReadOnly: valueOrZero(in.ReadOnly), FeatureFlags: in.FeatureFlags,
		Capabilities: lists.Map(in.Capabilities, func(c wire.Capability) model.Capability { return model.Capability(c) })}
	if in.Application != nil {
		tokenRequest.Application = new(toApplicationFields(*in.Application))
	}
	link, err := r.services.PortalAccess.CreateToken(r.Ctx, r.Caller, r.getAppRef(), tokenRequest)
	if err != nil {
		return response{}, err
	}
	return respond(http.StatusOK, wire.PortalAccessOut{URL: link.URL, Token: link.Token})
}

func (a *API) expirePortalTokens(r *request, in wire.PortalExpireIn) (response, error) {
	return respondNoContent(r.services.PortalAccess.ExpireAll(r.Ctx, r.Caller, r.getAppRef(), in.SessionIDs, fromSeconds(valueOrZero(in.Expiry))))
}

func (a *API) logout(r *request) (response, error) {
	return respondNoContent(r.services.PortalAccess.Logout(r.Ctx, r.Caller))
}
