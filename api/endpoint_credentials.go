package api

import (
	"net/http"

	"github.com/surehook/surehook/api/wire"
	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/internal/service/endpoints"
)

func (a *API) getSecret(r *request) (response, error) {
	secret, err := r.services.Endpoints.GetSecret(r.Ctx, r.Caller, r.getEndpointRef())
	if err != nil {
		return response{}, err
	}
	return respond(http.StatusOK, wire.SecretOut{Key: secret.Reveal()})
}

func (a *API) rotateSecret(r *request, in wire.SecretRotateIn) (response, error) {
	secret, err := r.services.Endpoints.RotateSecret(r.Ctx, r.Caller, r.getEndpointRef(), endpoints.Rotation{Key: in.Key, GraceSeconds: in.GracePeriodSeconds})
	if err != nil {
		return response{}, err
	}
	var out wire.SecretOut
	if secret != nil {
		out.Key = secret.Reveal()
	}
	return respond(http.StatusOK, out)
}

func (a *API) revokeOldSecrets(r *request) (response, error) {
	return respondNoContent(r.services.Endpoints.RevokeOldSecrets(r.Ctx, r.Caller, r.getEndpointRef()))
}

func (a *API) getHeaders(r *request) (response, error) {
	headers, err := r.services.Endpoints.GetHeaders(r.Ctx, r.Caller, r.getEndpointRef())
	if err != nil {
		return response{}, err
	}
	return respond(http.StatusOK, wire.HeadersOut{Headers: headers.Visible, Sensitive: headers.Sensitive})
}

// headersPut is wire.HeadersIn with values that can be null.
type headersPut struct {
	Headers   map[string]*string `json:"headers"`
	Sensitive []string           `json:"sensitive"`
}

func (a *API) putHeaders(r *request, in headersPut, members bodyMembers) (response, error) {
	if members.isNull("sensitive") {
		in.Sensitive = []string{}
	}
	change := buildHeaderChange(in.Headers, nil, in.Sensitive)
	return respondNoContent(r.services.Endpoints.ReplaceHeaders(r.Ctx, r.Caller, r.getEndpointRef(), change))
}

func (a *API) patchHeaders(r *request, in wire.HeadersPatch) (response, error) {
	change := buildHeaderChange(in.Headers, in.DeleteHeaders, in.Sensitive)
	return respondNoContent(r.services.Endpoints.UpdateHeaders(r.Ctx, r.Caller, r.getEndpointRef(), change))
}

// buildHeaderChange treats a null in values as a removal. Set is nil only if values is.
func buildHeaderChange(values map[string]*string, removedNames, sensitiveNames []string) endpoints.HeaderChange {
	change := endpoints.HeaderChange{Remove: removedNames, Sensitive: sensitiveNames}
	if values != nil {
		change.Set = map[string]string{}
	}
	for name, text := range values {
		if text == nil {
			change.Remove = append(change.Remove, name)
		} else {
			change.Set[name] = *text
		}
	}
	return change
}

func (a *API) getEndpointAuth(r *request) (response, error) {
	auth, err := r.services.Endpoints.GetAuth(r.Ctx, r.Caller, r.getEndpointRef())
	return respondResult(http.StatusOK, auth, err, toEndpointAuthOut)
}

func (a *API) putEndpointAuth(r *request, in wire.EndpointAuthIn) (response, error) {
	auth := model.EndpointAuth{ClientCertificate: valueOrZero(in.ClientCertificate), ClientKey: valueOrZero(in.ClientKey), CACertificate: valueOrZero(in.CACertificate)}
	if o := in.OAuth2; o != nil {
		auth.OAuth2 = &model.OAuth2{TokenURL: o.TokenURL, ClientID: o.ClientID, ClientSecret: o.ClientSecret, Scopes: o.Scopes, Audience: valueOrZero(o.Audience)}
	}
	auth, err := r.services.Endpoints.SetAuth(r.Ctx, r.Caller, r.getEndpointRef(), auth)
	return respondResult(http.StatusOK, auth, err, toEndpointAuthOut)
}

func (a *API) deleteEndpointAuth(r *request) (response, error) {
	_, err := r.services.Endpoints.SetAuth(r.Ctx, r.Caller, r.getEndpointRef(), model.EndpointAuth{})
	return respondNoContent(err)
}

func toEndpointAuthOut(auth model.EndpointAuth) wire.EndpointAuthOut {
	out := wire.EndpointAuthOut{ClientCertificate: nilIfZero(auth.ClientCertificate), CACertificate: nilIfZero(auth.CACertificate)}
	if o := auth.OAuth2; o != nil {
		out.OAuth2 = &wire.OAuth2Out{TokenURL: o.TokenURL, ClientID: o.ClientID, Scopes: o.Scopes, Audience: nilIfZero(o.Audience)}
	}
	return out
}
