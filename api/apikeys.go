package api

import (
	"net/http"

	"github.com/surehook/surehook/api/wire"
	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/internal/model/id"
)

func (a *API) listAPIKeys(r *request) (response, error) {
	return respondList(r.query(), descending, func(page model.PageRequest) (model.Page[model.APIKey], error) {
		return r.services.Tenants.ListKeys(r.Ctx, r.Caller, page)
	}, toAPIKeyOut)
}

func (a *API) createAPIKey(r *request, in wire.APIKeyIn) (response, error) {
	requested := model.APIKey{Name: in.Name, Kind: model.KeyKind(valueOrZero(in.Kind)), ExpiresAt: valueOrZero(in.ExpiresAt)}
	key, token, err := r.services.Tenants.CreateKey(r.Ctx, r.Caller, requested)
	if err != nil {
		return response{}, err
	}
	out := toAPIKeyOut(key)
	return respond(http.StatusCreated, wire.APIKeyCreated{
		ID: out.ID, Name: out.Name, Kind: out.Kind, CreatedAt: out.CreatedAt, ExpiresAt: out.ExpiresAt, Token: token,
	})
}

func (a *API) revokeAPIKey(r *request) (response, error) {
	return respondNoContent(r.services.Tenants.RevokeKey(r.Ctx, r.Caller, r.getParam("key")))
}

func toAPIKeyOut(key model.APIKey) wire.APIKeyOut {
	return wire.APIKeyOut{
		ID: id.APIKey.Format(key.ID), Name: key.Name, Kind: wire.APIKeyKind(key.Kind),
		CreatedAt: key.ID.Time(), ExpiresAt: nilIfZeroTime(key.ExpiresAt), RevokedAt: nilIfZeroTime(key.RevokedAt),
	}
}
