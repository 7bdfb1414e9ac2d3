package console

import (
	"html/template"
	"regexp"
	"strings"
	"time"

	"github.com/surehook/surehook/internal/lists"
	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/internal/service/tenants"
	"github.com/surehook/surehook/web/ui"
)

// noRetries means an empty schedule. An empty input means the operator's default.
const noRetries = "none"

func formatSchedule(schedule []time.Duration) string {
	if schedule != nil && len(schedule) == 0 {
		return noRetries
	}
	return strings.Join(lists.Map(schedule, formatDurationInput), ", ")
}

func (h *handlers) showSettings(rc *ui.RequestContext) error {
	tenant, err := h.Tenants.Get(rc.Ctx, rc.Caller)
	if err != nil {
		return err
	}
	effective, err := h.Tenants.GetSettings(rc.Ctx, rc.Caller)
	if err != nil {
		return err
	}
	branding, err := h.Tenants.GetBranding(rc.Ctx, rc.Caller)
	if err != nil {
		return err
	}
	return rc.RenderPage("settings", struct {
		*ui.RequestContext
		Overrides, Effective                model.Settings
		OverrideSchedule, EffectiveSchedule string
		Branding                            tenants.BrandingFields
		Logo                                template.URL
	}{
		rc, tenant.Settings, effective, formatSchedule(tenant.Settings.RetrySchedule), formatSchedule(effective.RetrySchedule),
		branding, template.URL(branding.Logo), // a data: URL that the service built from a validated image
	})
}

func (h *handlers) saveSettings(rc *ui.RequestContext) error {
	f := &rc.Form
	requested := model.Settings{
		RequestTimeout: time.Duration(f.GetInt("requestTimeoutSeconds")) * time.Second, RetentionDays: f.GetInt("retentionDays"),
		SvixHeaders: f.Has("svixHeaders"), ValidatePayloads: f.Has("validatePayloads"),
	}
	if f.GetText("retrySchedule") == noRetries {
		requested.RetrySchedule = []time.Duration{}
	} else if delays := f.GetList("retrySchedule"); delays != nil {
		requested.RetrySchedule = lists.Map(delays, func(delay string) time.Duration { return f.ParseDuration("retrySchedule", delay) })
	}
	if err := f.Err(); err != nil {
		return err
	}
	_, err := h.Tenants.UpdateSettings(rc.Ctx, rc.Caller, func(overrides *model.Settings) { *overrides = requested })
	return rc.RespondResult(err, "Settings saved.")
}

func (h *handlers) saveBranding(rc *ui.RequestContext) error {
	_, err := h.Tenants.UpdateBranding(rc.Ctx, rc.Caller, func(b *tenants.BrandingFields) {
		b.DisplayName = rc.Form.GetText("displayName")
		b.Color = rc.Form.GetText("color")
		b.EmbedOrigins = rc.Form.GetList("embedOrigins")
		if rc.Form.Has("logo") || rc.Form.Has("removeLogo") {
			b.Logo = rc.Form.GetText("logo")
		}
	})
	return rc.RespondResult(err, "Portal settings saved.")
}

var zeroUnits = regexp.MustCompile(`([hm])(0m)?0s$`)

// formatDurationInput is the inverse of Form.GetDuration.
func formatDurationInput(duration time.Duration) string {
	return zeroUnits.ReplaceAllString(duration.String(), "$1")
}
