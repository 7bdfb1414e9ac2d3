package portal

import (
	"math"
	"slices"

	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/internal/model/apperr"
	"github.com/surehook/surehook/internal/model/flowcontrol"
	"github.com/surehook/surehook/internal/model/id"
	"github.com/surehook/surehook/internal/service/history"
	"github.com/surehook/surehook/web/ui"
)

// maxShownAttempts bounds the attempts on a message's page. With an endpoint filter it applies to that endpoint.
const maxShownAttempts = 100

type messageRow struct {
	model.Message
	ReplayLinks
	Href  string
	Badge ui.Badge
	// Note explains the status. The template shows the next attempt instead if Progress has one.
	Note     string
	Progress model.DeliveryProgress
}

type messageList = ui.Listing[messageRow]

func readDeliveryQuery(f *ui.Form) (query model.DeliveryQuery) {
	query.EventTypes = f.GetList("type")
	query.Period = f.GetPeriod()
	if f.Has("status") {
		// Clamping keeps an invalid number invalid after the conversion.
		query.Status = new(model.Status(max(min(f.GetInt("status"), math.MaxInt8), -1)))
	}
	return query
}

func (h *handlers) loadEndpointMessages(rc *ui.RequestContext, ref model.EndpointRef) (empty messageList, _ error) {
	query := readDeliveryQuery(&rc.Form)
	if err := rc.Form.Err(); err != nil {
		return empty, err
	}
	found, err := h.History.ListEndpointMessages(rc.Ctx, rc.Caller, ref, query, rc.Form.GetDescendingPage())
	return ui.MapListing(rc, found, func(item model.EndpointMessage) messageRow {
		return messageRow{
			Message: item.Message, Href: BuildMessageHref(rc.AppPath, item.Message.ID), Badge: newDeliveryBadge(item.Status), Note: DescribeReason(item.Reason),
			Progress: item.DeliveryProgress, ReplayLinks: NewReplayLinks(rc, rc.AppPath+"/endpoints/"+ref.Name, item.Message.ID, item.Status),
		}
	}), err
}

func (h *handlers) loadApplicationMessages(rc *ui.RequestContext) (empty messageList, _ error) {
	if endpoint := rc.Form.GetText("endpoint"); endpoint != "" {
		return h.loadEndpointMessages(rc, model.EndpointRef{App: rc.GetAppRef(), Name: endpoint})
	}
	query := readDeliveryQuery(&rc.Form)
	if err := rc.Form.Err(); err != nil {
		return empty, err
	}
	found, hasCounts, err := h.History.ListMessageSummaries(rc.Ctx, rc.Caller, rc.GetAppRef(), query, rc.Form.GetDescendingPage())
	return ui.MapListing(rc, found, func(item model.MessageSummary) messageRow {
		row := messageRow{Message: item.Message, Href: BuildMessageHref(rc.AppPath, item.Message.ID), Badge: ui.Badge{Label: "Accepted", Tone: ui.ToneNeutral}}
		if hasCounts {
			row.Badge, row.Note = summarizeDeliveries(item.Deliveries)
		}
		return row
	}), err
}

func (h *handlers) listMessages(rc *ui.RequestContext) (err error) {
	data := struct {
		messageList
		Types     []string
		Endpoints []model.Endpoint
		// ErrorText is shown instead of the list.
		ErrorText string
	}{}
	if name := rc.Form.GetText("find"); name != "" {
		message, err := h.History.GetMessage(rc.Ctx, rc.Caller, rc.GetAppRef(), name, false)
		if !apperr.Is(err, apperr.NotFound) {
			return rc.RespondResultAt(err, "", BuildMessageHref(rc.AppPath, message.ID))
		}
		data.ErrorText = "No message has this ID or event ID. It must be exact, and the message may have passed its retention."
	} else {
		data.messageList, err = h.loadApplicationMessages(rc)
		if apperr.Is(err, apperr.Invalid) {
			data.ErrorText = ui.FormatSentence(apperr.From(err).Detail)
		} else if err != nil {
			return err
		}
	}
	appEndpoints, err := h.Endpoints.List(rc.Ctx, rc.Caller, rc.GetAppRef(), model.PageRequest{Limit: model.MaxPageSize})
	if err != nil {
		return err
	}
	data.Types, err = h.listTypeNames(rc)
	if err != nil {
		return err
	}
	data.RequestContext = rc
	data.Endpoints = appEndpoints.Items
	return rc.RenderPage("messages", data)
}

type deliveryView struct {
	history.MessageEndpoint
	ReplayLinks
	Href     string
	Badge    ui.Badge
	Note     string
	Paused   bool
	Attempts []AttemptView
}

// loadMessageWithPayload reserves reserveBytes, and more if the payload is larger.
func (h *handlers) loadMessageWithPayload(rc *ui.RequestContext, reserveBytes int) (model.Message, error) {
	if err := rc.Memory.Reserve(reserveBytes); err != nil {
		return model.Message{}, err
	}
	return h.History.GetMessage(flowcontrol.WithMemoryReserver(rc.Ctx, rc.Memory.Reserve), rc.Caller, rc.GetAppRef(), rc.GetParam("message"), true)
}

func (h *handlers) showMessage(rc *ui.RequestContext) error {
	// HTML escaping can multiply the size of the payload.
	message, err := h.loadMessageWithPayload(rc, model.MaxPagePayloadBytes)
	if err != nil {
		return err
	}
	name, endpointFilter := rc.GetParam("message"), rc.Form.GetText("endpoint")
	deliveries, err := h.History.ListMessageEndpoints(rc.Ctx, rc.Caller, rc.GetAppRef(), name, rc.Form.GetAscendingPage(ui.PageSize))
	if err != nil {
		return err
	}
	attempts, err := h.History.ListMessageAttempts(rc.Ctx, rc.Caller, rc.GetAppRef(), name, endpointFilter,
		model.AttemptQuery{WithContent: true}, model.PageRequest{Limit: maxShownAttempts, Descending: true})
	if err != nil {
		return err
	}
	if endpointFilter != "" {
		deliveries.Items = slices.DeleteFunc(deliveries.Items, func(item history.MessageEndpoint) bool { return id.Endpoint.Format(item.Endpoint.ID) != endpointFilter })
	}
	var preview []byte
	if len(message.Payload) > model.MaxPayloadBytes {
		preview = message.Payload[:ui.MaxFormattedBytes]
	}
	return rc.RenderPage("message", struct {
		ui.Listing[deliveryView]
		Message      model.Message
		Erased       bool
		MoreAttempts bool
		// Preview is set only for a payload above model.MaxPayloadBytes.
		Preview []byte
	}{ui.MapListing(rc, deliveries, func(item history.MessageEndpoint) deliveryView {
		return newDeliveryView(rc, message, item, attempts.Items)
	}), message, message.Payload == nil, !attempts.Done && endpointFilter == "", preview})
}

func newDeliveryView(rc *ui.RequestContext, message model.Message, item history.MessageEndpoint, attempts []model.MessageAttempt) deliveryView {
	d := deliveryView{
		MessageEndpoint: item, Href: BuildEndpointHref(rc.AppPath, item.Endpoint.ID), Badge: newDeliveryBadge(item.Status), Note: DescribeReason(item.Reason),
		Paused: isPaused(item.Endpoint, rc.Now()),
	}
	if !item.Endpoint.Deleted && message.Payload != nil {
		d.ReplayLinks = NewReplayLinks(rc, d.Href, message.ID, item.Status)
	}
	for _, attempt := range attempts {
		if attempt.Attempt.Endpoint == item.Endpoint.ID {
			d.Attempts = append(d.Attempts, NewAttemptView(attempt.Attempt))
		}
	}
	return d
}

func (h *handlers) downloadPayload(rc *ui.RequestContext) error {
	message, err := h.loadMessageWithPayload(rc, model.MaxPayloadBytes)
	if err != nil {
		return err
	}
	if message.Payload == nil {
		return apperr.NewNotFound("payload")
	}
	name := id.Message.Format(message.ID)
	if message.ContentType == "" {
		name += ".json"
	}
	rc.SetAttachment(name)
	rc.Memory.WriteResponse(message.Payload)
	return nil
}

// BuildMessageHref returns the page of a message below base.
func BuildMessageHref(base string, message id.ID) string {
	return base + "/messages/" + id.Message.Format(message)
}
