package console

import (
	"strings"

	"github.com/surehook/surehook/internal/model/access"
	"github.com/surehook/surehook/web/ui"
)

type auditRow struct {
	access.AuditEntry
	ActionLabel, ActorLabel string
}

func (h *handlers) listAudit(rc *ui.RequestContext) error {
	period := rc.Form.GetPeriod()
	if err := rc.Form.Err(); err != nil {
		return err
	}
	found, err := h.Audit.List(rc.Ctx, rc.Caller, period, rc.Form.GetDescendingPage())
	if err != nil {
		return err
	}
	actionLabels := strings.NewReplacer("api_key", "API key", "previous_ended", "overlap ended", ".", " ", "_", " ")
	actorLabels := strings.NewReplacer("api-key", "API key", "console", "console link", "portal", "portal link")
	return rc.RenderPage("audit", ui.MapListing(rc, found, func(entry access.AuditEntry) auditRow {
		return auditRow{entry, ui.Capitalize(actionLabels.Replace(entry.Action)), ui.Capitalize(actorLabels.Replace(string(entry.Actor.Kind)))}
	}))
}

func (h *handlers) downloadAudit(rc *ui.RequestContext) error {
	period := rc.Form.GetPeriod()
	if err := rc.Form.Err(); err != nil {
		return err
	}
	rc.SetAttachment("audit-log.csv")
	return h.Audit.ExportCSV(rc.Ctx, rc.Caller, period, rc.Echo.Response())
}
