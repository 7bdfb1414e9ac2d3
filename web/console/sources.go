package console

import (
	"cmp"

	"github.com/surehook/surehook/internal/lists"
	"github.com/surehook/surehook/internal/model/providers"
	"github.com/surehook/surehook/internal/service/sources"
	"github.com/surehook/surehook/web/ui"
)

type sourceRow struct {
	sources.Source
	ProviderName string
}

func newSourceRow(source sources.Source) sourceRow {
	return sourceRow{source, getProviderName(source.Provider)}
}

// IsMissingSecret reports whether the source rejects every request because its secret has not been set.
func (r sourceRow) IsMissingSecret() bool { return r.Provider != providers.None && !r.HasSecret }

var providerLabels = map[providers.Name]string{
	providers.GitHub:           "GitHub",
	providers.Meta:             "Meta and WhatsApp",
	providers.StandardWebhooks: "Standard Webhooks or Svix",
	providers.HMAC:             "Another HMAC signature",
	providers.None:             "Unsigned",
}

func getProviderName(name providers.Name) string {
	return cmp.Or(providerLabels[name], ui.Capitalize(string(name)))
}

func (h *handlers) listSources(rc *ui.RequestContext) error {
	found, err := h.Sources.List(rc.Ctx, rc.Caller, rc.Form.GetDescendingPage())
	if err != nil {
		return err
	}
	return rc.RenderPage("sources", struct {
		ui.Listing[sourceRow]
		Providers []ui.Option
	}{ui.MapListing(rc, found, newSourceRow), lists.Map(providers.Names(), func(name providers.Name) ui.Option {
		return ui.Option{Value: string(name), Label: getProviderName(name)}
	})})
}

func (h *handlers) createSource(rc *ui.RequestContext) error {
	f := &rc.Form
	fields := sources.Fields{Name: f.GetText("name"), Provider: providers.Name(f.GetText("provider"))}
	// The form also submits the hidden controls of other providers.
	if fields.Provider != providers.None {
		fields.Secret = f.GetText("config.secret")
	}
	if fields.Provider == providers.Meta {
		fields.VerifyToken = f.GetText("config.verifyToken")
	}
	if fields.Provider == providers.HMAC {
		fields.Options = providers.Options{
			SignatureHeader: f.GetText("config.signatureHeader"), SignaturePrefix: f.GetText("config.signaturePrefix"),
			Algorithm: providers.Algorithm(f.GetText("config.algorithm")), Encoding: providers.Encoding(f.GetText("config.encoding")),
		}
	}
	if fields.Provider == providers.HMAC || fields.Provider == providers.None {
		fields.Options.IDHeader, fields.Options.IDPointers = f.GetText("config.idHeader"), f.GetList("config.idPointers")
	}
	source, err := h.Sources.Create(rc.Ctx, rc.Caller, fields)
	return rc.RespondResultAt(err, "Source created. Give its URL to the provider.", rc.BuildAppHref(source.Application)+"/ingest")
}

func (h *handlers) showSource(rc *ui.RequestContext) error {
	source, err := h.Sources.Get(rc.Ctx, rc.Caller, rc.GetParam("app"))
	if err != nil {
		return err
	}
	return rc.RenderPage("source", struct {
		*ui.RequestContext
		Source sourceRow
	}{rc, newSourceRow(source)})
}

// revealSourceURL is a POST because it writes an audit entry.
func (h *handlers) revealSourceURL(rc *ui.RequestContext) error {
	source, err := h.Sources.Get(rc.Ctx, rc.Caller, rc.GetParam("app"))
	if err != nil {
		return err
	}
	revealed, err := h.Sources.RevealURLs(rc.Ctx, rc.Caller, source)
	if err != nil {
		return err
	}
	return rc.RenderFragment("secret-box", revealed[0].IngestURL)
}

func (h *handlers) rotateSourceToken(rc *ui.RequestContext) error {
	grace := rc.Form.GetGraceSeconds()
	if err := rc.Form.Err(); err != nil {
		return err
	}
	_, err := h.Sources.RotateToken(rc.Ctx, rc.Caller, rc.GetParam("app"), grace)
	return rc.RespondResult(err, "New URL made. Give it to the provider.")
}

func (h *handlers) rotateSourceSecret(rc *ui.RequestContext) error {
	grace := rc.Form.GetGraceSeconds()
	if err := rc.Form.Err(); err != nil {
		return err
	}
	_, err := h.Sources.RotateSecret(rc.Ctx, rc.Caller, rc.GetParam("app"), rc.Form.GetText("secret"), grace)
	return rc.RespondResult(err, "Secret saved.")
}
