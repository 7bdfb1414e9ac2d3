package providers

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"golang.org/x/net/http/httpguts"

	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/internal/model/apperr"
)

const (
	maxSecretLength     = 1024
	maxIDPointers       = 10
	maxToleranceSeconds = 7 * 24 * 60 * 60
)

// Config is all that verifying a source's requests needs. The tags are the stored format.
type Config struct {
	Provider Name `json:"provider"`
	// Secret is as the provider shows it, or empty until the provider has issued one.
	Secret     string          `json:"secret,omitempty"`
	OldSecrets []RetiredSecret `json:"oldSecrets,omitempty"`
	// VerifyToken is what Meta's handshake must present.
	VerifyToken string `json:"verifyToken,omitempty"`
	Options
}

// Options are the parts of a Config that may be shown. Each is for some providers only.
type Options struct {
	// ToleranceSeconds is the maximum difference between a signed timestamp and now. Zero means 300.
	ToleranceSeconds int `json:"toleranceSeconds,omitempty"`
	// UniqueBodies treats a previously seen body as a duplicate, whatever its id.
	UniqueBodies bool `json:"uniqueBodies,omitempty"`

	SignatureHeader string `json:"signatureHeader,omitempty"`
	SignaturePrefix string `json:"signaturePrefix,omitempty"`
	// Algorithm and Encoding are empty for SHA256 and Hex.
	Algorithm Algorithm `json:"algorithm,omitempty"`
	Encoding  Encoding  `json:"encoding,omitempty"`
	// SignedContent is a template such as "v0:{timestamp}:{body}", or empty for the body alone.
	SignedContent   string `json:"signedContent,omitempty"`
	TimestampHeader string `json:"timestampHeader,omitempty"`

	IDHeader string `json:"idHeader,omitempty"`
	// IDPointers lead to the values that together identify an event.
	IDPointers  []string `json:"idPointers,omitempty"`
	TypeHeader  string   `json:"typeHeader,omitempty"`
	TypePointer string   `json:"typePointer,omitempty"`
}

// RetiredSecret is a secret that was replaced, and is honoured until it expires.
type RetiredSecret struct {
	Secret    string    `json:"secret"`
	ExpiresAt time.Time `json:"expiresAt"`
}

// FilterUnexpired returns the retired secrets that have not expired.
func FilterUnexpired(retired []RetiredSecret, now time.Time) []RetiredSecret {
	return slices.DeleteFunc(slices.Clone(retired), func(old RetiredSecret) bool { return !old.ExpiresAt.After(now) })
}

// ListValidSecrets returns the current secret, and then the retired ones that have not expired.
func ListValidSecrets(current string, retired []RetiredSecret, now time.Time) []string {
	secrets := []string{current}
	for _, old := range FilterUnexpired(retired, now) {
		secrets = append(secrets, old.Secret)
	}
	return secrets
}

// IsMissingSecret reports whether the provider signs its requests and Secret is empty, in which case all are rejected.
func (c *Config) IsMissingSecret() bool { return c.Provider != None && c.Secret == "" }

// Check validates the Config, and reports errors under the API's field names.
func (c *Config) Check(fieldErrors *apperr.FieldErrors) {
	if !slices.Contains(Names(), c.Provider) {
		fieldErrors.Add("provider", "must be one of %v", Names())
		return
	}
	checkOption := func(name string, isSet bool, err error, providers ...Name) {
		if isSet && !slices.Contains(providers, c.Provider) {
			err = fmt.Errorf("does not apply to the provider %s, only to %v", c.Provider, providers)
		}
		if isSet {
			fieldErrors.Check("config."+name, err)
		}
	}
	if c.Secret != "" {
		fieldErrors.Check("config.secret", c.Provider.CheckSecret(c.Secret))
	}
	checkOption("verifyToken", c.VerifyToken != "" || c.Provider == Meta, model.CheckText(c.VerifyToken, 1, maxSecretLength), Meta)
	checkOption("toleranceSeconds", c.ToleranceSeconds != 0, c.checkTolerance(), Stripe, StandardWebhooks, HMAC)
	checkOption("uniqueBodies", c.UniqueBodies, nil, GitHub, Shopify, HMAC, None)
	checkOption("signatureHeader", c.SignatureHeader != "" || c.Provider == HMAC, checkHeaderName(c.SignatureHeader), HMAC)
	checkOption("signaturePrefix", c.SignaturePrefix != "", model.CheckText(c.SignaturePrefix, 1, model.MaxNameLength), HMAC)
	checkOption("algorithm", c.Algorithm != "", model.CheckChoice(c.Algorithm, SHA256, SHA512, SHA1), HMAC)
	checkOption("encoding", c.Encoding != "", model.CheckChoice(c.Encoding, Hex, Base64), HMAC)
	checkOption("timestampHeader", c.TimestampHeader != "", checkHeaderName(c.TimestampHeader), HMAC)
	checkOption("signedContent", c.SignedContent != "" || c.TimestampHeader != "", c.checkSignedContent(), HMAC)
	checkOption("idHeader", c.IDHeader != "", checkHeaderName(c.IDHeader), HMAC, None)
	checkOption("idPointers", len(c.IDPointers) > 0, c.checkIDPointers(), HMAC, None)
	checkOption("typeHeader", c.TypeHeader != "", checkHeaderName(c.TypeHeader), StandardWebhooks, HMAC, None)
	checkOption("typePointer", c.TypePointer != "", c.checkTypePointer(), StandardWebhooks, HMAC, None)
}

// CheckSecret validates a signing secret. The error's text is meant to follow the field's name.
func (n Name) CheckSecret(secret string) error {
	switch {
	case n == None:
		return errors.New("would not be used, for this source verifies nothing; name the provider that signs with it")
	case secret == "":
		return errors.New("is required")
	case secret != strings.TrimSpace(secret):
		return errors.New("must not start or end with a space or a line break")
	case n == Stripe && (strings.HasPrefix(secret, "sk_") || strings.HasPrefix(secret, "rk_") || strings.HasPrefix(secret, "pk_")):
		return errors.New("is an API key; give the webhook's signing secret, which starts with whsec_")
	case n == StandardWebhooks:
		if _, err := newStandardVerifier(secret); err != nil {
			return err
		}
	}
	return model.CheckText(secret, 1, maxSecretLength)
}

func (c *Config) checkTolerance() error {
	if c.Provider == HMAC && c.TimestampHeader == "" {
		return errors.New("needs a timestampHeader")
	}
	return model.CheckRange(c.ToleranceSeconds, 1, maxToleranceSeconds)
}

func (c *Config) checkSignedContent() error {
	rest := strings.NewReplacer(bodyPlaceholder, "", timestampPlaceholder, "", idPlaceholder, "").Replace(c.SignedContent)
	switch {
	case strings.Count(c.SignedContent, bodyPlaceholder) != 1 || strings.ContainsAny(rest, "{}"):
		return errors.New("must be a template such as {timestamp}.{body}, which holds {body} once, and may hold {timestamp} and {id}")
	case strings.Contains(c.SignedContent, timestampPlaceholder) != (c.TimestampHeader != ""):
		return errors.New("must hold {timestamp} if there is a timestampHeader, and only then")
	case strings.Contains(c.SignedContent, idPlaceholder) && c.IDHeader == "":
		return errors.New("may hold {id} only if there is an idHeader")
	}
	return model.CheckText(c.SignedContent, 1, model.MaxNameLength)
}

func (c *Config) checkIDPointers() error {
	if c.IDHeader != "" {
		return errors.New("must be left out if there is an idHeader")
	}
	return model.CheckItems(c.IDPointers, maxIDPointers, checkPointer)
}

func (c *Config) checkTypePointer() error {
	if c.TypeHeader != "" {
		return errors.New("must be left out if there is a typeHeader")
	}
	return checkPointer(c.TypePointer)
}

func checkHeaderName(name string) error {
	if !httpguts.ValidHeaderFieldName(name) || len(name) > model.MaxNameLength {
		return errors.New("must be the name of a header")
	}
	return nil
}
