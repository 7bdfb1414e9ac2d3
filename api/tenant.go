package api

import (
	"net/http"
	"time"

	"github.com/surehook/surehook/api/wire"
	"github.com/surehook/surehook/internal/lists"
	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/internal/service/tenants"
)

func (a *API) tenantRoutes() []route {
	return append(a.keyAndUsageRoutes(basePath),
		get(basePath+"/settings", a.getSettings),
		patch(basePath+"/settings", withBody(a.patchSettings)),
		get(basePath+"/settings/branding", a.getBranding),
		patch(basePath+"/settings/branding", withBody(a.patchBranding)),
	)
}

// keyAndUsageRoutes returns the routes that both the tenant API and the admin API have, below prefix.
func (a *API) keyAndUsageRoutes(prefix string) []route {
	return []route{
		get(prefix+"/api-key", a.listAPIKeys),
		post(prefix+"/api-key", withBody(a.createAPIKey)),
		remove(prefix+"/api-key/:key", a.revokeAPIKey),
		get(prefix+"/usage", a.getUsage),
	}
}

func (a *API) getSettings(r *request) (response, error) {
	return respondSettings(r.services.Tenants.GetSettings(r.Ctx, r.Caller))
}

func (a *API) patchSettings(r *request, in wire.SettingsPatch) (response, error) {
	return respondSettings(r.services.Tenants.UpdateSettings(r.Ctx, r.Caller, func(overrides *model.Settings) {
		if delays, err := in.RetrySchedule.Get(); err == nil {
			overrides.RetrySchedule = lists.Map(delays, fromSeconds)
		} else if in.RetrySchedule.IsNull() {
			overrides.RetrySchedule = nil
		}
		timeout := toSeconds(overrides.RequestTimeout)
		setLimit(&timeout, in.RequestTimeoutSeconds)
		overrides.RequestTimeout = fromSeconds(timeout)
		setLimit(&overrides.RetentionDays, in.RetentionDays)
		setOrClear(&overrides.SvixHeaders, in.SvixHeaders)
		setOrClear(&overrides.ValidatePayloads, in.ValidatePayloads)
	}))
}

func respondSettings(settings model.Settings, err error) (response, error) {
	if err != nil {
		return response{}, err
	}
	return respond(http.StatusOK, wire.SettingsOut{
		RetrySchedule: lists.Map(settings.RetrySchedule, toSeconds), RequestTimeoutSeconds: toSeconds(settings.RequestTimeout),
		RetentionDays: settings.RetentionDays, SvixHeaders: settings.SvixHeaders, ValidatePayloads: settings.ValidatePayloads,
	})
}

func (a *API) getUsage(r *request) (response, error) {
	q := r.query()
	period := q.getPeriod("since", "until")
	if err := q.err(); err != nil {
		return response{}, err
	}
	days, err := r.services.Tenants.GetUsage(r.Ctx, r.Caller, period)
	if err != nil {
		return response{}, err
	}
	return respond(http.StatusOK, wire.UsageOut{Data: lists.Map(days, func(day tenants.UsageDay) wire.UsageDay {
		return wire.UsageDay{Day: day.Day.Format(time.DateOnly), Messages: day.Messages, Attempts: day.Attempts}
	})})
}
