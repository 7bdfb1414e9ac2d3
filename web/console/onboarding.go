package console

import (
	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/internal/model/id"
	"github.com/surehook/surehook/internal/service/endpoints"
	"github.com/surehook/surehook/internal/service/sending"
	"github.com/surehook/surehook/web/portal"
	"github.com/surehook/surehook/web/ui"
)

// onboardingPage shows the setup progress of the tenant's first application. The fields of incomplete steps are nil.
type onboardingPage struct {
	*ui.RequestContext
	PublicURL string
	FirstApp  *model.Application
	Endpoint  *model.Endpoint
	Attempt   *portal.AttemptView
	// HasDelivered hides the controls, because the first application may then be a real customer's.
	HasDelivered bool
}

func (h *handlers) showOnboarding(rc *ui.RequestContext) error {
	hasDelivered, err := h.History.HasDelivered(rc.Ctx, rc.Caller)
	if err != nil {
		return err
	}
	page := onboardingPage{RequestContext: rc, PublicURL: h.publicURL, HasDelivered: hasDelivered}
	if err := h.loadOnboardingProgress(&page); err != nil {
		return err
	}
	return rc.RenderPage("onboarding", page)
}

func (h *handlers) loadOnboardingProgress(page *onboardingPage) error {
	firstPage := model.PageRequest{Limit: 1}
	apps, err := h.Applications.List(page.Ctx, page.Caller, model.ApplicationFilter{}, firstPage)
	if err != nil || len(apps.Items) == 0 {
		return err
	}
	page.FirstApp = &apps.Items[0]
	firstPage.Descending = true
	found, err := h.Endpoints.List(page.Ctx, page.Caller, page.FirstApp.Ref(), firstPage)
	if err != nil || len(found.Items) == 0 {
		return err
	}
	page.Endpoint = &found.Items[0]
	ref := model.EndpointRef{App: page.FirstApp.Ref(), Name: id.Endpoint.Format(page.Endpoint.ID)}
	attempts, err := h.History.ListEndpointAttempts(page.Ctx, page.Caller, ref, model.AttemptQuery{}, firstPage)
	if len(attempts.Items) > 0 {
		page.Attempt = new(portal.NewAttemptView(attempts.Items[0].Attempt))
	}
	return err
}

func (h *handlers) createFirstApplication(rc *ui.RequestContext) error {
	_, err := h.Applications.Create(rc.Ctx, rc.Caller, model.ApplicationFields{Name: rc.Form.GetText("name")})
	return rc.RespondResult(err, "Application created.")
}

func (h *handlers) createFirstEndpoint(rc *ui.RequestContext) error {
	_, err := h.Endpoints.Create(rc.Ctx, rc.Caller, rc.GetAppRef(), endpoints.Fields{URL: rc.Form.GetText("url")}, endpoints.InitialCredentials{})
	return rc.RespondResult(err, "Endpoint added.")
}

func (h *handlers) sendFirstMessage(rc *ui.RequestContext) error {
	_, err := h.Sending.Send(rc.Ctx, rc.Caller, sending.Request{App: rc.GetAppRef(), Message: model.Message{
		EventType: "greeting.sent", Payload: []byte(`{"hello":"world"}`),
	}}, model.Idempotency{})
	return rc.RespondResult(err, "Message accepted.")
}
