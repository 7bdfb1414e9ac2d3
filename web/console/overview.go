package console

import (
	"slices"
	"time"

	"github.com/surehook/surehook/internal/lists"
	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/internal/service/history"
	"github.com/surehook/surehook/web/portal"
	"github.com/surehook/surehook/web/ui"
)

const maxOverviewFailing = 5

func (h *handlers) redirectToHome(rc *ui.RequestContext) error {
	delivered, err := h.History.HasDelivered(rc.Ctx, rc.Caller)
	if delivered {
		return rc.Redirect(rc.ConsolePath + "/overview")
	}
	return rc.RespondResultAt(err, "", rc.ConsolePath+"/start")
}

// overviewPeriod is a value of the "period" query parameter.
type overviewPeriod struct {
	name, label string
	window      history.Window
}

func (h *handlers) showOverview(rc *ui.RequestContext) error {
	periods := []overviewPeriod{
		{"", "24 hours", history.LastDay()},
		{"7d", "7 days", history.Window{Step: 4 * time.Hour, Steps: 42}},
		{"28d", "28 days", history.Window{Step: 24 * time.Hour, Steps: 28}},
	}
	selected := periods[max(slices.IndexFunc(periods, func(p overviewPeriod) bool { return p.name == rc.GetQuery("period") }), 0)]
	series, err := h.History.GetTenantActivity(rc.Ctx, rc.Caller, selected.window)
	if err != nil {
		return err
	}
	failing, err := h.loadFailingEndpoints(rc, model.PageRequest{Limit: maxOverviewFailing, Descending: true})
	if err != nil {
		return err
	}
	tabs := lists.Map(periods, func(p overviewPeriod) ui.Link {
		return ui.Link{Href: rc.BuildFilterHref("period", p.name), Label: p.label, Current: p.name == selected.name}
	})
	return rc.RenderPage("overview", struct {
		ui.Listing[failingRow]
		Periods                  []ui.Link
		Totals                   ui.Totals
		Volume, Success, Latency ui.Chart
	}{failing, tabs, ui.NewTotals(series.Total()), ui.NewVolumeChart(series), ui.NewSuccessChart(series), ui.NewLatencyChart(series)})
}

type failingRow struct {
	portal.EndpointRow
	App model.Application
}

func (h *handlers) loadFailingEndpoints(rc *ui.RequestContext, page model.PageRequest) (empty ui.Listing[failingRow], _ error) {
	found, err := h.Endpoints.ListUnhealthy(rc.Ctx, rc.Caller, page)
	if err != nil {
		return empty, err
	}
	activity, err := h.History.GetEndpointActivity(rc.Ctx, rc.Caller, lists.Map(found.Items, func(e model.AppEndpoint) model.Endpoint { return e.Endpoint })...)
	if err != nil {
		return empty, err
	}
	list := ui.NewListing[failingRow](rc, found, nil)
	for i, item := range found.Items {
		list.Rows = append(list.Rows, failingRow{portal.NewEndpointRow(rc, rc.BuildAppHref(item.App), item.Endpoint, activity[i]), item.App})
	}
	return list, nil
}

func (h *handlers) listFailing(rc *ui.RequestContext) error {
	failing, err := h.loadFailingEndpoints(rc, rc.Form.GetDescendingPage())
	if err != nil {
		return err
	}
	return rc.RenderPage("failing", failing)
}
