package portal

import (
	"cmp"
	"time"

	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/internal/model/apperr"
	"github.com/surehook/surehook/internal/service/endpoints"
	"github.com/surehook/surehook/web/ui"
)

// endpointForm is the data of the create and edit forms.
type endpointForm struct {
	model.Endpoint
	Picker typePicker
}

func (h *handlers) loadEndpointForm(rc *ui.RequestContext, endpoint model.Endpoint) (endpointForm, error) {
	types, err := h.listSelectableTypes(rc)
	return endpointForm{endpoint, newTypePicker(types, endpoint.EventTypes)}, err
}

func readEndpoint(f *ui.Form, fields *endpoints.Fields) {
	fields.URL = f.GetText("url")
	fields.Description = f.GetText("description")
	fields.ContactEmails = f.GetList("contactEmails")
	fields.EventTypes = nil
	if f.GetText("subscription") == "some" {
		fields.EventTypes = removeRedundant(f.GetList("eventTypes"))
	}
}

func (h *handlers) showNewEndpoint(rc *ui.RequestContext) error {
	form, err := h.loadEndpointForm(rc, model.Endpoint{})
	if err != nil {
		return err
	}
	return rc.RenderPage("new-endpoint", struct {
		*ui.RequestContext
		EndpointForm endpointForm
	}{rc, form})
}

func (h *handlers) createEndpoint(rc *ui.RequestContext) error {
	var fields endpoints.Fields
	readEndpoint(&rc.Form, &fields)
	created, err := h.Endpoints.Create(rc.Ctx, rc.Caller, rc.GetAppRef(), fields, endpoints.InitialCredentials{})
	return rc.RespondResultAt(err, "Endpoint added. Send it a test to see that it works.", BuildEndpointHref(rc.AppPath, created.ID))
}

func (h *handlers) showEndpointSettings(rc *ui.RequestContext, page endpointPage) error {
	form, err := h.loadEndpointForm(rc, page.Endpoint.Endpoint)
	if err != nil {
		return err
	}
	headers, err := h.Endpoints.GetHeaders(rc.Ctx, rc.Caller, rc.GetEndpointRef())
	if err != nil {
		return err
	}
	return rc.RenderPage("endpoint-settings", struct {
		endpointPage
		EndpointForm endpointForm
		Headers      endpoints.Headers
	}{page, form, headers})
}

// updateEndpoint applies change, unless the form has a parse error.
func (h *handlers) updateEndpoint(rc *ui.RequestContext, notice string, change func(*endpoints.Fields)) error {
	if err := rc.Form.Err(); err != nil {
		return err
	}
	_, err := h.Endpoints.Update(rc.Ctx, rc.Caller, rc.GetEndpointRef(), change)
	return rc.RespondResult(err, notice)
}

func (h *handlers) saveEndpoint(rc *ui.RequestContext) error {
	return h.updateEndpoint(rc, "Endpoint saved.", func(fields *endpoints.Fields) { readEndpoint(&rc.Form, fields) })
}

func (h *handlers) pauseEndpoint(rc *ui.RequestContext) error {
	until := rc.Form.GetFutureTime("pausedUntil")
	return h.updateEndpoint(rc, "Endpoint paused.", func(f *endpoints.Fields) { f.Paused, f.PausedUntil = true, until })
}

func (h *handlers) resumeEndpoint(rc *ui.RequestContext) error {
	return h.updateEndpoint(rc, "Endpoint resumed. What was waiting is on its way.", func(f *endpoints.Fields) {
		f.Paused, f.PausedUntil = false, time.Time{}
	})
}

func (h *handlers) disableEndpoint(rc *ui.RequestContext) error {
	return h.updateEndpoint(rc, "Endpoint disabled.", func(f *endpoints.Fields) { f.Disabled = true })
}

func (h *handlers) enableEndpoint(rc *ui.RequestContext) error {
	return h.updateEndpoint(rc, "Endpoint enabled.", func(f *endpoints.Fields) { f.Disabled = false })
}

func (h *handlers) deleteEndpoint(rc *ui.RequestContext) error {
	return rc.RespondResultAt(h.Endpoints.Delete(rc.Ctx, rc.Caller, rc.GetEndpointRef()), "Endpoint deleted.", rc.AppPath+"/endpoints")
}

func (h *handlers) setHeader(rc *ui.RequestContext) error {
	change := endpoints.HeaderChange{Set: map[string]string{rc.Form.GetText("name"): rc.Form.GetText("value")}}
	if rc.Form.Has("sensitive") {
		change.Sensitive = []string{rc.Form.GetText("name")}
	}
	err := h.Endpoints.UpdateHeaders(rc.Ctx, rc.Caller, rc.GetEndpointRef(), change)
	if apperr.Is(err, apperr.Invalid) {
		// The field error is located at the header's name, which matches no control.
		return apperr.New(apperr.BadRequest, "%q %s", rc.Form.GetText("name"), apperr.From(err).FieldErrors[0].Reason)
	}
	return rc.RespondResult(err, "Header saved.")
}

func (h *handlers) removeHeader(rc *ui.RequestContext) error {
	change := endpoints.HeaderChange{Remove: []string{rc.Form.GetText("name")}}
	return rc.RespondResult(h.Endpoints.UpdateHeaders(rc.Ctx, rc.Caller, rc.GetEndpointRef(), change), "Header removed.")
}

func (h *handlers) showAdvanced(rc *ui.RequestContext, page endpointPage) error {
	auth, err := h.Endpoints.GetAuth(rc.Ctx, rc.Caller, rc.GetEndpointRef())
	if err != nil {
		return err
	}
	blocked, err := h.History.ListBlockedKeys(rc.Ctx, rc.Caller, rc.GetEndpointRef(), "", rc.Form.GetAscendingPage(ui.PageSize))
	if err != nil {
		return err
	}
	return rc.RenderPage("advanced", struct {
		endpointPage
		Auth    model.EndpointAuth
		OAuth2  *model.OAuth2
		HasAuth bool
		Blocked ui.Listing[model.BlockedKey]
	}{page, auth, cmp.Or(auth.OAuth2, &model.OAuth2{}), auth != model.EndpointAuth{}, ui.NewListing(rc, blocked, blocked.Items)})
}

func (h *handlers) saveDelivery(rc *ui.RequestContext) error {
	rate, concurrency := rc.Form.GetInt("throttleRate"), rc.Form.GetInt("maxConcurrency")
	return h.updateEndpoint(rc, "Delivery settings saved.", func(f *endpoints.Fields) {
		f.ThrottleRate, f.MaxConcurrency = rate, concurrency
		f.Ordering = model.Ordering(rc.Form.GetText("ordering"))
		f.Format = model.Format(rc.Form.GetText("format"))
	})
}

func (h *handlers) saveFilter(rc *ui.RequestContext) error {
	return h.updateEndpoint(rc, "Filter saved.", func(f *endpoints.Fields) {
		f.Filter, f.Channels = rc.Form.GetText("filter"), rc.Form.GetList("channels")
	})
}

func (h *handlers) testFilter(rc *ui.RequestContext) error {
	if _, err := h.Endpoints.Get(rc.Ctx, rc.Caller, rc.GetEndpointRef()); err != nil {
		return err
	}
	result, err := h.Endpoints.TestFilter(rc.Ctx, rc.Caller, rc.Form.GetText("filter"), model.Message{
		EventType: rc.Form.GetText("eventType"), Channels: rc.Form.GetList("channels"), Payload: []byte(rc.Form.GetText("payload")),
	})
	if err != nil {
		return err
	}
	return rc.RenderFragment("filter-result", result)
}

func (h *handlers) saveAuth(rc *ui.RequestContext) error {
	f := &rc.Form
	auth := model.EndpointAuth{ClientCertificate: f.GetText("clientCertificate"), ClientKey: f.GetText("clientKey"), CACertificate: f.GetText("caCertificate")}
	if f.Has("oauth2.tokenUrl") || f.Has("oauth2.clientId") || f.Has("oauth2.clientSecret") {
		auth.OAuth2 = &model.OAuth2{
			TokenURL: f.GetText("oauth2.tokenUrl"), ClientID: f.GetText("oauth2.clientId"), ClientSecret: f.GetText("oauth2.clientSecret"),
			Scopes: f.GetList("oauth2.scopes"), Audience: f.GetText("oauth2.audience"),
		}
	}
	_, err := h.Endpoints.SetAuth(rc.Ctx, rc.Caller, rc.GetEndpointRef(), auth)
	if auth == (model.EndpointAuth{}) {
		return rc.RespondResult(err, "Authentication removed.")
	}
	return rc.RespondResult(err, "Authentication saved.")
}

func (h *handlers) verifyEndpoint(rc *ui.RequestContext) error {
	failure, err := h.Endpoints.Verify(rc.Ctx, rc.Caller, rc.GetEndpointRef())
	if err != nil {
		return err
	}
	return rc.RenderFragment("verification", failure)
}
