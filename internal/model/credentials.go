package model

import (
	"crypto/rand"
	"encoding/base64"
	"fmt"
	"slices"
	"strings"
	"time"
)

// Credentials are the parts of an endpoint that are encrypted at rest. The tags are the stored format.
type Credentials struct {
	Secret Secret `json:"secret"`
	// OldSecrets sign in addition to Secret until they expire, newest first.
	OldSecrets []OldSecret `json:"oldSecrets,omitempty"`
	// Userinfo is the part of the URL that Endpoint.URL masks.
	Userinfo string `json:"userinfo,omitempty"`
	// UserinfoByCustomer is set if Userinfo was entered in the portal; see Header.ByCustomer.
	UserinfoByCustomer bool         `json:"userinfoByCustomer,omitzero"`
	Headers            []Header     `json:"headers,omitempty"`
	Auth               EndpointAuth `json:"auth,omitzero"`
	// AuthByCustomer is set if Auth was entered in the portal; see Header.ByCustomer.
	AuthByCustomer bool `json:"authByCustomer,omitzero"`
}

// EndpointAuth is the authentication of an endpoint in addition to the signature.
// The TLS settings apply to the OAuth2 token URL too.
type EndpointAuth struct {
	OAuth2 *OAuth2 `json:"oauth2,omitempty"`
	// ClientCertificate (leaf first) and ClientKey are PEM, for mutual TLS.
	ClientCertificate string `json:"clientCertificate,omitempty"`
	ClientKey         string `json:"clientKey,omitempty"`
	// CACertificate is PEM, trusted in addition to the system's roots.
	CACertificate string `json:"caCertificate,omitempty"`
}

// OAuth2 holds the settings of the client credentials grant.
type OAuth2 struct {
	TokenURL     string   `json:"tokenUrl"`
	ClientID     string   `json:"clientId"`
	ClientSecret string   `json:"clientSecret"`
	Scopes       []string `json:"scopes,omitempty"`
	Audience     string   `json:"audience,omitempty"`
}

// OldSecret is a secret that was rotated out.
type OldSecret struct {
	Secret    Secret    `json:"secret"`
	ExpiresAt time.Time `json:"expiresAt"`
}

// Header is a custom header, with its name as the user wrote it.
type Header struct {
	Name  string `json:"name"`
	Value string `json:"value"`
	// ByCustomer is set if the value was entered in the portal, so it is not a secret of the tenant.
	ByCustomer bool `json:"byCustomer,omitzero"`
	// Sensitive makes Value write-only, regardless of Name.
	Sensitive bool `json:"sensitive,omitzero"`
}

func (c *Credentials) ListUnexpiredOldSecrets(now time.Time) []OldSecret {
	return slices.DeleteFunc(slices.Clone(c.OldSecrets), func(old OldSecret) bool { return !old.ExpiresAt.After(now) })
}

// ListSigningSecrets returns the current secret, followed by the old ones that have not expired.
func (c *Credentials) ListSigningSecrets(now time.Time) []Secret {
	secrets := []Secret{c.Secret}
	for _, old := range c.ListUnexpiredOldSecrets(now) {
		secrets = append(secrets, old.Secret)
	}
	return secrets
}

// Secret is a signing key.
type Secret []byte

const (
	secretPrefix   = "whsec_"
	newSecretBytes = 32
	minSecretBytes = 24
	maxSecretBytes = 75
)

// NewSecret returns a random secret.
func NewSecret() Secret {
	secret := make(Secret, newSecretBytes)
	_, _ = rand.Read(secret) // documented never to fail
	return secret
}

// ParseSecret reads a secret with or without its prefix and padding.
func ParseSecret(text string) (Secret, error) {
	encoded := strings.TrimRight(strings.TrimPrefix(strings.TrimSpace(text), secretPrefix), "=")
	secret, err := base64.RawStdEncoding.DecodeString(encoded)
	if err != nil || len(secret) < minSecretBytes || len(secret) > maxSecretBytes {
		return nil, fmt.Errorf("must be %s followed by base64 of %d to %d bytes", secretPrefix, minSecretBytes, maxSecretBytes)
	}
	return secret, nil
}

// Reveal returns the secret in the whsec_ format of the Standard Webhooks libraries.
func (s Secret) Reveal() string { return secretPrefix + base64.StdEncoding.EncodeToString(s) }
