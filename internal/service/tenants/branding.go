package tenants

import (
	"bytes"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/internal/model/access"
	"github.com/surehook/surehook/internal/model/apperr"
	"github.com/surehook/surehook/internal/model/id"
	"github.com/surehook/surehook/internal/store"
	"github.com/surehook/surehook/internal/store/configdb"
)

const (
	maxLogoBytes    = 128 << 10
	maxEmbedOrigins = 20
)

var (
	colorPattern = regexp.MustCompile(`^#[0-9a-f]{6}$`)
	// An origin is copied into a Content-Security-Policy unescaped, so it must be exactly one host-source.
	originPattern = regexp.MustCompile(`^https?://(\*\.[a-z0-9-]{1,63}\.)?[a-z0-9-]{1,63}(\.[a-z0-9-]{1,63}){0,8}(:[0-9]{1,5})?$`)
)

// BrandingFields are a tenant's branding as a caller writes it. A zero value is the default.
type BrandingFields struct {
	DisplayName string
	Color       string
	// Logo is a data: URL, so that the pages load nothing from another host.
	Logo         string
	EmbedOrigins []string
}

func toBrandingFields(b model.Branding) BrandingFields {
	return BrandingFields{DisplayName: b.DisplayName, Color: b.Color, Logo: b.Logo.DataURL(), EmbedOrigins: b.EmbedOrigins}
}

// GetBranding returns the portal's appearance and the origins that may embed it.
func (s *Service) GetBranding(ctx context.Context, caller access.Caller) (BrandingFields, error) {
	if err := caller.Require(access.ReadTenant); err != nil {
		return BrandingFields{}, err
	}
	branding, err := s.deps.Config.GetBranding(ctx, s.deps.DB, caller.Scope.Tenant)
	return toBrandingFields(branding), err
}

// UpdateBranding changes the tenant's branding, and returns it.
func (s *Service) UpdateBranding(ctx context.Context, caller access.Caller, change func(*BrandingFields)) (fields BrandingFields, err error) {
	if err := caller.Require(access.Administer); err != nil {
		return fields, err
	}
	err = s.deps.DB.RunTx(ctx, func(tx *store.Tx) error {
		tenant, err := s.deps.Config.ReviseTenant(ctx, tx, caller.Scope.Tenant)
		if err != nil {
			return err
		}
		fields, err = s.WithTx(tx).GetBranding(ctx, caller)
		if err != nil {
			return err
		}
		change(&fields)
		branding, err := fields.parse()
		if err != nil {
			return err
		}
		if err := s.deps.Config.SaveBranding(ctx, tx, tenant.ID, branding); err != nil {
			return err
		}
		fields = toBrandingFields(branding)
		return s.auditTenantAction(ctx, tx, caller, "branding.updated")
	})
	return fields, err
}

func (f BrandingFields) parse() (b model.Branding, err error) {
	var fieldErrors apperr.FieldErrors
	b.DisplayName = strings.TrimSpace(f.DisplayName)
	b.Color = strings.ToLower(f.Color)
	fieldErrors.Check("displayName", model.CheckText(b.DisplayName, 0, model.MaxNameLength))
	if b.Color != "" && !colorPattern.MatchString(b.Color) {
		fieldErrors.Add("color", "must be a hex color such as #0f766e, not %.20q", f.Color)
	}
	b.Logo, err = parseLogo(f.Logo)
	fieldErrors.Check("logo", err)
	b.EmbedOrigins, err = parseOrigins(f.EmbedOrigins)
	fieldErrors.Check("embedOrigins", err)
	return b, fieldErrors.Err()
}

// parseLogo detects the media type from the content, and ignores the type in the URL.
func parseLogo(dataURL string) (logo model.Image, err error) {
	if dataURL == "" {
		return logo, nil
	}
	header, encoded, found := strings.Cut(dataURL, ";base64,")
	logo.Content, err = base64.StdEncoding.DecodeString(encoded)
	if err != nil || !found || !strings.HasPrefix(header, "data:") {
		return logo, errors.New("must be a data: URL in base64, such as data:image/png;base64,iVBOR…")
	}
	if len(logo.Content) > maxLogoBytes {
		return logo, fmt.Errorf("must be at most %d KiB, not %d bytes", maxLogoBytes>>10, len(logo.Content))
	}
	logo.MediaType = http.DetectContentType(logo.Content)
	if strings.HasPrefix(logo.MediaType, "text/") && bytes.Contains(logo.Content, []byte("<svg")) {
		logo.MediaType = "image/svg+xml"
	}
	if !slices.Contains([]string{"image/png", "image/jpeg", "image/webp", "image/svg+xml"}, logo.MediaType) {
		return logo, fmt.Errorf("must be a PNG, JPEG, WebP or SVG image, not %s", logo.MediaType)
	}
	return logo, nil
}

func parseOrigins(rawOrigins []string) (origins []string, _ error) {
	if len(rawOrigins) > maxEmbedOrigins {
		return nil, fmt.Errorf("must have at most %d items, not %d", maxEmbedOrigins, len(rawOrigins))
	}
	for _, text := range rawOrigins {
		origin := strings.TrimSuffix(strings.ToLower(text), "/")
		if !originPattern.MatchString(origin) {
			return nil, fmt.Errorf("must hold origins such as https://app.example.com or https://*.example.com, with no path, not %.100q", text)
		}
		origins = append(origins, origin)
	}
	return origins, nil
}

// BrandingSummary is what an application's pages show of its tenant.
type BrandingSummary = configdb.BrandingSummary

// GetBrandingSummary returns the branding of the tenant that owns app. It is unauthenticated, because a page must
// declare its frame-ancestors before any token is sent. Only holders of a portal link know the application's id.
func (s *Service) GetBrandingSummary(ctx context.Context, app id.ID) (BrandingSummary, error) {
	return s.deps.Config.GetBrandingSummary(ctx, s.deps.DB, app)
}

// GetLogo returns the logo that a BrandingSummary refers to. It is unauthenticated too.
func (s *Service) GetLogo(ctx context.Context, tenantID, version string) (model.Image, error) {
	tenant, ok := id.Tenant.Parse(tenantID)
	if !ok || model.CheckName(version) != nil {
		return model.Image{}, apperr.NewNotFound("logo")
	}
	return s.deps.Config.GetLogo(ctx, s.deps.DB, tenant, version)
}
