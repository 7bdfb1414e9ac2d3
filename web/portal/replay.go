package portal

import (
	"context"
	"net/url"
	"strconv"
	"time"

	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/internal/model/access"
	"github.com/surehook/surehook/internal/model/id"
	"github.com/surehook/surehook/internal/service/replay"
	"github.com/surehook/surehook/web/ui"
)

// ReplayLinks resend one delivery, or replay all failures since it. They are empty without the Replay permission.
type ReplayLinks struct{ Resend, ReplaySince string }

func NewReplayLinks(rc *ui.RequestContext, endpoint string, message id.ID, status model.Status) (links ReplayLinks) {
	if !rc.CanReplay() {
		return links
	}
	links.Resend = BuildMessageHref(endpoint, message) + "/resend"
	if status == model.StatusFailed || status == model.StatusSending {
		links.ReplaySince = endpoint + "/replay?from=" + url.QueryEscape(message.Time().Format(time.RFC3339Nano))
	}
	return links
}

func (h *handlers) resendMessage(rc *ui.RequestContext) error {
	return rc.RespondResult(h.Replay.Resend(rc.Ctx, rc.Caller, rc.GetEndpointRef(), rc.GetParam("message")), "Sending it again.")
}

func (h *handlers) skipMessage(rc *ui.RequestContext) error {
	return rc.RespondResult(h.Replay.Skip(rc.Ctx, rc.Caller, rc.GetEndpointRef(), rc.GetParam("message")), "Skipped. The messages behind it can go.")
}

func (h *handlers) showReplayDialog(rc *ui.RequestContext) error {
	endpoint, err := h.Endpoints.Get(rc.Ctx, rc.Caller, rc.GetEndpointRef())
	if err != nil {
		return err
	}
	from := rc.Form.GetTime("from")
	if err := rc.Form.Err(); err != nil {
		return err
	}
	return rc.RenderFragment("replay-dialog", struct {
		*ui.RequestContext
		Href, URL string
		Disabled  bool
		From      time.Time
	}{rc, BuildEndpointHref(rc.AppPath, endpoint.ID), endpoint.URL, endpoint.Disabled(), from})
}

func readReplayRequest(f *ui.Form) (replay.Request, error) {
	period := f.GetPeriod()
	if f.GetText("period") == "" {
		period.Since = time.Unix(0, 0)
	}
	return replay.Request{Kind: model.TaskRecover, Period: period}, f.Err()
}

func (h *handlers) countReplay(rc *ui.RequestContext) error {
	request, err := readReplayRequest(&rc.Form)
	if err != nil {
		return err
	}
	count, err := h.Replay.Count(rc.Ctx, rc.Caller, rc.GetEndpointRef(), request)
	if err != nil {
		return err
	}
	return rc.RenderFragment("replay-count", count)
}

func (h *handlers) startReplay(rc *ui.RequestContext) error {
	return h.startReplayWith(rc, h.Replay.Start)
}
func (h *handlers) enableAndReplay(rc *ui.RequestContext) error {
	return h.startReplayWith(rc, h.Replay.EnableAndStart)
}

func (h *handlers) startReplayWith(rc *ui.RequestContext, start func(context.Context, access.Caller, model.EndpointRef, replay.Request) (model.Task, error)) error {
	request, err := readReplayRequest(&rc.Form)
	if err != nil {
		return err
	}
	before, err := h.History.GetDeliveryStats(rc.Ctx, rc.Caller, rc.GetEndpointRef(), request.Period)
	if err != nil {
		return err
	}
	task, err := start(rc.Ctx, rc.Caller, rc.GetEndpointRef(), request)
	if err != nil {
		return err
	}
	return rc.RenderFragment("replay-started", newReplayProgress(rc, task, request.Period, before.Canceled))
}

// replayProgress polls PollHref until every delivery has ended.
type replayProgress struct {
	PollHref, Href string
	Task           model.Task
	// Remaining counts the period's deliveries that have not succeeded.
	Remaining model.DeliveryCounts
	Queued    bool
	// canceledBefore counts the period's deliveries that were canceled before the replay began.
	canceledBefore int64
}

func newReplayProgress(rc *ui.RequestContext, task model.Task, period model.Period, canceledBefore int64) replayProgress {
	href := rc.AppPath + "/endpoints/" + rc.GetParam("endpoint")
	until := task.ID.Time()
	if !period.Until.IsZero() {
		until = period.Until
	}
	return replayProgress{Href: href, Task: task, canceledBefore: canceledBefore, PollHref: href + "/replay/" + id.Task.Format(task.ID) + "?" + url.Values{
		"period": {"custom"}, "since": {period.Since.UTC().Format(time.RFC3339Nano)}, "until": {until.UTC().Format(time.RFC3339Nano)},
		"canceled": {strconv.FormatInt(canceledBefore, 10)},
	}.Encode()}
}

// Waiting counts the period's unfinished deliveries.
func (p replayProgress) Waiting() int64 { return p.Remaining.Pending + p.Remaining.Sending }

// Canceled counts the deliveries canceled since the replay began.
func (p replayProgress) Canceled() int64 { return max(p.Remaining.Canceled-p.canceledBefore, 0) }

// Delivered counts the replayed messages that have succeeded.
func (p replayProgress) Delivered() int64 {
	return max(p.Task.Count-p.Waiting()-p.Remaining.Failed-p.Canceled(), 0)
}

func (h *handlers) showReplayProgress(rc *ui.RequestContext) error {
	task, err := h.History.GetTask(rc.Ctx, rc.Caller, rc.GetParam("task"))
	if err != nil {
		return err
	}
	period, canceledBefore := rc.Form.GetPeriod(), rc.Form.GetInt("canceled")
	if err := rc.Form.Err(); err != nil {
		return err
	}
	progress := newReplayProgress(rc, task, period, int64(canceledBefore))
	progress.Remaining, err = h.History.GetDeliveryStats(rc.Ctx, rc.Caller, rc.GetEndpointRef(), period)
	if err != nil {
		return err
	}
	progress.Queued = task.Status == model.TaskFinished
	return rc.RenderFragment("replay-progress", progress)
}
