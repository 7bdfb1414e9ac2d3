package portal

import (
	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/internal/model/id"
	"github.com/surehook/surehook/internal/service/history"
	"github.com/surehook/surehook/web/ui"
)

// EndpointRow is an endpoint with its health and its last 24 hours of activity.
type EndpointRow struct {
	model.Endpoint
	Href   string
	Badge  ui.Badge
	Totals ui.Totals
	Chart  ui.Chart
}

func NewEndpointRow(rc *ui.RequestContext, base string, endpoint model.Endpoint, activity history.Series) EndpointRow {
	totals := ui.NewTotals(activity.Total())
	return EndpointRow{endpoint, BuildEndpointHref(base, endpoint.ID), newEndpointBadge(endpoint, totals.Attempts, rc.Now()), totals, ui.NewAttemptsChart(activity)}
}

func (h *handlers) listEndpoints(rc *ui.RequestContext) error {
	found, err := h.Endpoints.List(rc.Ctx, rc.Caller, rc.GetAppRef(), rc.Form.GetAscendingPage(ui.PageSize))
	if err != nil {
		return err
	}
	activity, err := h.History.GetEndpointActivity(rc.Ctx, rc.Caller, found.Items...)
	if err != nil {
		return err
	}
	list := ui.NewListing[EndpointRow](rc, found, nil)
	for i, endpoint := range found.Items {
		list.Rows = append(list.Rows, NewEndpointRow(rc, rc.AppPath, endpoint, activity[i]))
	}
	return rc.RenderPage("endpoints", list)
}

// endpointPage is the data of the header that all of an endpoint's pages share.
type endpointPage struct {
	*ui.RequestContext
	Endpoint EndpointRow
	Paused   bool
	// LastFailure is set while the endpoint is failing, or was disabled automatically.
	LastFailure *AttemptView
}

// withEndpointPage loads the endpoint's header data and passes it to handle.
func (h *handlers) withEndpointPage(handle func(*ui.RequestContext, endpointPage) error) ui.Handler {
	return func(rc *ui.RequestContext) error {
		page, err := h.loadEndpointPage(rc)
		if err != nil {
			return err
		}
		return handle(rc, page)
	}
}

func (h *handlers) loadEndpointPage(rc *ui.RequestContext) (p endpointPage, err error) {
	endpoint, err := h.Endpoints.Get(rc.Ctx, rc.Caller, rc.GetEndpointRef())
	if err != nil {
		return p, err
	}
	activity, err := h.History.GetEndpointActivity(rc.Ctx, rc.Caller, endpoint)
	if err != nil {
		return p, err
	}
	p = endpointPage{RequestContext: rc, Endpoint: NewEndpointRow(rc, rc.AppPath, endpoint, activity[0]), Paused: isPaused(endpoint, rc.Now())}
	if p.Endpoint.Badge.Tone != ui.ToneDanger {
		return p, nil
	}
	failures, err := h.History.ListEndpointAttempts(rc.Ctx, rc.Caller, rc.GetEndpointRef(),
		model.AttemptQuery{Status: new(model.StatusFailed)}, model.PageRequest{Limit: 1, Descending: true})
	if len(failures.Items) > 0 {
		p.LastFailure = new(NewAttemptView(failures.Items[0].Attempt))
	}
	return p, err
}

// Tabs are the links to the endpoint's pages.
func (p endpointPage) Tabs() []ui.Link {
	href := p.Endpoint.Href
	return []ui.Link{
		{Href: href, Label: "Overview", Current: p.CurrentPath() == href}, p.NewLink(href+"/attempts", "Attempts", ""),
		p.NewLink(href+"/secret", "Secret", ""), p.NewLink(href+"/settings", "Settings", ""), p.NewLink(href+"/advanced", "Advanced", ""),
	}
}

func (h *handlers) showEndpoint(rc *ui.RequestContext, page endpointPage) error {
	messages, err := h.loadEndpointMessages(rc, rc.GetEndpointRef())
	if err != nil {
		return err
	}
	return rc.RenderPage("endpoint", struct {
		endpointPage
		Messages messageList
	}{page, messages})
}

type attemptRow struct {
	AttemptView
	Href      string
	EventType string
}

func (h *handlers) listAttempts(rc *ui.RequestContext, page endpointPage) error {
	query := readDeliveryQuery(&rc.Form)
	if err := rc.Form.Err(); err != nil {
		return err
	}
	found, err := h.History.ListEndpointAttempts(rc.Ctx, rc.Caller, rc.GetEndpointRef(),
		model.AttemptQuery{MessageQuery: query.MessageQuery, Status: query.Status}, rc.Form.GetDescendingPage())
	if err != nil {
		return err
	}
	types, err := h.listTypeNames(rc)
	if err != nil {
		return err
	}
	return rc.RenderPage("attempts", struct {
		endpointPage
		Types    []string
		Attempts ui.Listing[attemptRow]
	}{page, types, ui.MapListing(rc, found, func(item model.MessageAttempt) attemptRow {
		return attemptRow{NewAttemptView(item.Attempt), BuildMessageHref(rc.AppPath, item.Message.ID), item.Message.EventType}
	})})
}

// BuildEndpointHref returns the page of an endpoint below the application path base.
func BuildEndpointHref(base string, endpoint id.ID) string {
	return base + "/endpoints/" + id.Endpoint.Format(endpoint)
}
