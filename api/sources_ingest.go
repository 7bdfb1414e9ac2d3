package api

import (
	"context"
	"net/http"
	"time"

	"github.com/labstack/echo/v4"

	"github.com/surehook/surehook/internal/httpserver"
	"github.com/surehook/surehook/internal/httpserver/admission"
	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/internal/model/access"
	"github.com/surehook/surehook/internal/model/apperr"
	"github.com/surehook/surehook/internal/service/sources"
	"github.com/surehook/surehook/internal/telemetry"
)

// GitHub waits 10 seconds for a response and never retries, so a large request waits longer before it is rejected.
const (
	ingestMemoryTimeout = 6 * time.Second
	ingestTimeoutPerMiB = 200 * time.Millisecond
)

// addIngestRoutes adds the URLs that providers call, which are not in the OpenAPI document. Their paths contain a token,
// so only the route pattern may be logged.
func (a *API) addIngestRoutes() {
	const path = sources.IngestPath + "/:source/:token"
	a.router.POST(path, a.ingestRequest)
	a.router.Match([]string{http.MethodGet, http.MethodHead}, path, a.handleHandshake)
}

func (a *API) openSource(c echo.Context) (sources.Handle, error) {
	ctx, cancel := context.WithTimeout(c.Request().Context(), httpserver.DefaultTimeout)
	defer cancel()
	exchange := telemetry.Of(c.Response())
	exchange.Route = c.Request().Method + " " + c.Path()
	source, err := a.services.Sources.Open(ctx, c.Param("source"), c.Param("token"))
	if err == nil {
		exchange.Tenant = source.Tenant()
	}
	return source, err
}

func (a *API) ingestRequest(c echo.Context) error {
	source, err := a.openSource(c)
	if err != nil {
		return err
	}
	provider := access.Caller{Scope: model.Scope{Tenant: source.Tenant()}, Permissions: access.Send}
	r := a.pipeline.NewRequest(c)
	defer r.Close()
	err = r.Admit(provider, httpserver.Policy{
		Class: admission.ClassSend, TimeoutPerMiB: ingestTimeoutPerMiB,
		Body: admission.BodyLimits{MaxBytes: source.MaxBodyBytes(), TypicalBytes: model.MaxPayloadBytes, MemoryTimeout: ingestMemoryTimeout},
	})
	if apperr.Is(err, apperr.TooLarge) {
		source.CountTooLarge()
	}
	if err != nil {
		return err
	}
	receipt, err := source.Ingest(r.Ctx, c.Request().Header, r.Body)
	if err != nil {
		return err
	}
	if receipt.ChallengeResponse != "" {
		c.Response().Header().Set("Webhook-Challenge-Response", receipt.ChallengeResponse)
		return c.NoContent(http.StatusOK)
	}
	// Meta and Shopify accept 200 and no other 2xx.
	result, err := respond(http.StatusOK, struct {
		ID     string `json:"id"`
		Repeat bool   `json:"repeat"`
	}{receipt.MessageID, receipt.Duplicate})
	if err != nil {
		return err
	}
	return result.write(c)
}

func (a *API) handleHandshake(c echo.Context) error {
	source, err := a.openSource(c)
	if err != nil {
		return err
	}
	text, err := source.HandleHandshake(c.QueryParams())
	if err != nil {
		return err
	}
	c.Response().Header().Set("X-Content-Type-Options", "nosniff") // text echoes a query parameter
	return response{status: http.StatusOK, contentType: "text/plain; charset=utf-8", body: []byte(text)}.write(c)
}
