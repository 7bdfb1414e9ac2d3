package console

import (
	"github.com/surehook/surehook/internal/lists"
	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/internal/model/id"
	"github.com/surehook/surehook/web/portal"
	"github.com/surehook/surehook/web/ui"
)

type deadLetterRow struct {
	model.DeadLetter
	portal.ReplayLinks
	Href, Note string
	Target     model.AppEndpoint
}

func (h *handlers) listDeadLetters(rc *ui.RequestContext) error {
	period := rc.Form.GetPeriod()
	if err := rc.Form.Err(); err != nil {
		return err
	}
	found, err := h.History.ListDeadLetters(rc.Ctx, rc.Caller, period, rc.Form.GetDescendingPage())
	if err != nil {
		return err
	}
	targets, err := h.Endpoints.Lookup(rc.Ctx, rc.Caller, lists.Map(found.Items, func(deadLetter model.DeadLetter) id.ID { return deadLetter.Endpoint }))
	if err != nil {
		return err
	}
	byID := map[id.ID]model.AppEndpoint{}
	for _, item := range targets {
		byID[item.Endpoint.ID] = item
	}
	return rc.RenderPage("dead-letters", ui.MapListing(rc, found, func(deadLetter model.DeadLetter) deadLetterRow {
		base := rc.BuildAppHref(model.Application{ID: deadLetter.App, Kind: deadLetter.AppKind})
		return deadLetterRow{
			deadLetter, portal.NewReplayLinks(rc, portal.BuildEndpointHref(base, deadLetter.Endpoint), deadLetter.Message, model.StatusFailed),
			portal.BuildMessageHref(base, deadLetter.Message), portal.DescribeReason(deadLetter.Reason), byID[deadLetter.Endpoint],
		}
	}))
}
