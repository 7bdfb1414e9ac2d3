package api

import (
	"net/http"

	"github.com/surehook/surehook/api/wire"
	"github.com/surehook/surehook/internal/service/tenants"
)

func (a *API) getBranding(r *request) (response, error) {
	return respondBranding(r.services.Tenants.GetBranding(r.Ctx, r.Caller))
}

func (a *API) patchBranding(r *request, in wire.BrandingPatch) (response, error) {
	return respondBranding(r.services.Tenants.UpdateBranding(r.Ctx, r.Caller, func(fields *tenants.BrandingFields) {
		setOrClear(&fields.DisplayName, in.DisplayName)
		setOrClear(&fields.Color, in.Color)
		setOrClear(&fields.Logo, in.Logo)
		setOrClear(&fields.EmbedOrigins, in.EmbedOrigins)
	}))
}

func respondBranding(fields tenants.BrandingFields, err error) (response, error) {
	if err != nil {
		return response{}, err
	}
	return respond(http.StatusOK, wire.BrandingOut{
		DisplayName: nilIfZero(fields.DisplayName), Color: nilIfZero(fields.Color), Logo: nilIfZero(fields.Logo),
		EmbedOrigins: append([]string{}, fields.EmbedOrigins...),
	})
}
