package api

import (
	"net/http"
	"time"

	"github.com/surehook/surehook/api/wire"
	"github.com/surehook/surehook/internal/lists"
	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/internal/model/id"
	"github.com/surehook/surehook/internal/service/history"
)

// deliveryReportTimeout allows for a large page of messages that are all read from disk.
const deliveryReportTimeout = 30 * time.Second

func (a *API) deliveryReportRoutes() []route {
	return []route{
		{method: http.MethodGet, path: basePath + "/ledger", handle: a.getDeliveryReport, timeout: deliveryReportTimeout},
		{method: http.MethodGet, path: appPath + "/ledger", handle: a.getDeliveryReport, timeout: deliveryReportTimeout},
	}
}

// getDeliveryReport covers the application in the path or, if the route has none, the whole tenant.
func (a *API) getDeliveryReport(r *request) (response, error) {
	q := r.query()
	pageRequest := model.PageRequest{Limit: history.MaxDeliveryReportPage, Cursor: q.getCursor()}
	setIfPresent(&pageRequest.Limit, q.getInt("limit", 1, history.MaxDeliveryReportPage))
	query := model.DeliveryReportQuery{Period: q.getPeriod("after", "before"), EventTypes: q.getList("event_types")}
	if err := q.err(); err != nil {
		return response{}, err
	}
	if app := r.getAppRef(); app.Kind != model.Operational {
		page, err := r.services.History.GetApplicationDeliveryReport(r.Ctx, r.Caller, app, query, pageRequest)
		return respondPage(page, err, toLedgerEntry)
	}
	page, err := r.services.History.GetDeliveryReport(r.Ctx, r.Caller, query, pageRequest)
	return respondPage(page, err, toLedgerEntry)
}

func toLedgerEntry(entry model.DeliveryReportEntry) wire.LedgerEntry {
	return wire.LedgerEntry{
		AppID: id.Application.Format(entry.App), MsgID: id.Message.Format(entry.Message), EventID: nilIfZero(entry.EventID),
		Succeeded: entry.Succeeded,
		Undelivered: lists.Map(entry.Undelivered, func(d model.Delivery) wire.Undelivered {
			return wire.Undelivered{
				EndpointID: id.Endpoint.Format(d.Endpoint), StatusText: wire.StatusText(d.Status.String()), Reason: nilIfZero(wire.Reason(d.Reason)),
			}
		}),
	}
}
