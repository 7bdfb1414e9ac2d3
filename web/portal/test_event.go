package portal

import (
	"slices"

	"github.com/surehook/surehook/internal/delivery/match"
	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/internal/model/id"
	"github.com/surehook/surehook/web/ui"
)

func (h *handlers) showTestDialog(rc *ui.RequestContext) error {
	endpoint, err := h.Endpoints.Get(rc.Ctx, rc.Caller, rc.GetEndpointRef())
	if err != nil {
		return err
	}
	dialog := struct {
		Href, URL string
		Types     []string
	}{Href: BuildEndpointHref(rc.AppPath, endpoint.ID), URL: endpoint.URL}
	// Only catalog types have examples.
	if rc.App.Kind == model.Customer {
		names, err := h.listTypeNames(rc)
		if err != nil {
			return err
		}
		dialog.Types = slices.DeleteFunc(names, func(name string) bool { return !match.MatchesEventType(endpoint.EventTypes, name) })
	}
	return rc.RenderFragment("test-dialog", dialog)
}

// testResult polls PollHref until Attempt is set.
type testResult struct {
	PollHref, MessageHref string
	Attempt               *AttemptView
}

func newTestResult(rc *ui.RequestContext, message string) testResult {
	return testResult{PollHref: rc.AppPath + "/endpoints/" + rc.GetParam("endpoint") + "/test/" + message, MessageHref: rc.AppPath + "/messages/" + message}
}

func (h *handlers) sendTest(rc *ui.RequestContext) error {
	message, err := h.Sending.SendExample(rc.Ctx, rc.Caller, rc.GetEndpointRef(), rc.Form.GetText("eventType"), 0)
	if err != nil {
		return err
	}
	return rc.RenderFragment("test-result", newTestResult(rc, id.Message.Format(message.ID)))
}

func (h *handlers) showTestResult(rc *ui.RequestContext) error {
	found, err := h.History.ListMessageAttempts(rc.Ctx, rc.Caller, rc.GetAppRef(), rc.GetParam("message"), rc.GetParam("endpoint"),
		model.AttemptQuery{WithContent: true}, model.PageRequest{Limit: 1, Descending: true})
	if err != nil {
		return err
	}
	result := newTestResult(rc, rc.GetParam("message"))
	if len(found.Items) > 0 {
		result.Attempt = new(NewAttemptView(found.Items[0].Attempt))
	}
	return rc.RenderFragment("test-result", result)
}
