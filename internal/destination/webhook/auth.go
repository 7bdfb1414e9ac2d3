package webhook

import (
	"crypto/rsa"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"strings"

	"github.com/surehook/surehook/internal/destination"
	"github.com/surehook/surehook/internal/model"
)

const (
	maxPEMBytes        = 32 << 10
	maxOAuth2TextBytes = 4 << 10
	// A larger key would cost too much CPU on every handshake.
	maxRSABits = 8192
)

// FieldError describes an invalid field of a model.EndpointAuth.
type FieldError struct {
	Field  string // the JSON path, such as clientKey or oauth2.tokenUrl
	Reason string // never quotes the value
}

func (e *FieldError) Error() string { return e.Field + ": " + e.Reason }

// CheckAuth returns a *FieldError for the first invalid setting in auth.
func CheckAuth(policy destination.Policy, auth model.EndpointAuth) error {
	if _, _, err := parseTLSSettings(auth); err != nil || auth.OAuth2 == nil {
		return err
	}
	_, err := checkOAuth2(policy, auth.OAuth2)
	return err
}

// checkOAuth2 returns the normalized token URL.
func checkOAuth2(policy destination.Policy, o *model.OAuth2) (string, error) {
	tokenURL, err := ParseURL(policy, o.TokenURL)
	if err != nil {
		return "", &FieldError{"oauth2.tokenUrl", err.Error()}
	}
	if tokenURL.Userinfo != "" {
		return "", &FieldError{"oauth2.tokenUrl", "the URL must not hold credentials; use clientId and clientSecret"}
	}
	for _, text := range []struct {
		field, value string
		required     bool
	}{
		{"oauth2.clientId", o.ClientID, true},
		{"oauth2.clientSecret", o.ClientSecret, true},
		{"oauth2.scopes", strings.Join(o.Scopes, " "), false},
		{"oauth2.audience", o.Audience, false},
	} {
		if text.required && text.value == "" {
			return "", &FieldError{text.field, "a value is required"}
		}
		if len(text.value) > maxOAuth2TextBytes {
			return "", &FieldError{text.field, fmt.Sprintf("the value is longer than %d bytes", maxOAuth2TextBytes)}
		}
	}
	for _, scope := range o.Scopes {
		if scope == "" || strings.ContainsFunc(scope, isInvisible) {
			return "", &FieldError{"oauth2.scopes", "each scope must be one word; list several scopes separately"}
		}
	}
	return tokenURL.Display, nil
}

// parseTLSSettings returns auth's client certificate and CA certificates, each nil if it has none.
func parseTLSSettings(auth model.EndpointAuth) (*tls.Certificate, []*x509.Certificate, error) {
	certificate, err := parseClientCertificate(auth)
	if err != nil || auth.CACertificate == "" {
		return certificate, nil, err
	}
	authorities, err := parseCertificates(auth.CACertificate)
	if err != nil {
		return nil, nil, &FieldError{"caCertificate", err.Error()}
	}
	return certificate, authorities, nil
}

// parseClientCertificate returns nil if auth has none.
func parseClientCertificate(auth model.EndpointAuth) (*tls.Certificate, error) {
	switch {
	case auth.ClientCertificate == "" && auth.ClientKey == "":
		return nil, nil
	case auth.ClientCertificate == "":
		return nil, &FieldError{"clientCertificate", "a client key needs its certificate"}
	case auth.ClientKey == "":
		return nil, &FieldError{"clientKey", "a client certificate needs its key"}
	case len(auth.ClientKey) > maxPEMBytes:
		return nil, &FieldError{"clientKey", errPEMTooLong.Error()}
	}
	chain, err := parseCertificates(auth.ClientCertificate)
	if err != nil {
		return nil, &FieldError{"clientCertificate", err.Error()}
	}
	if key, ok := chain[0].PublicKey.(*rsa.PublicKey); ok && key.N.BitLen() > maxRSABits {
		return nil, &FieldError{"clientCertificate", fmt.Sprintf("its RSA key is larger than %d bits", maxRSABits)}
	}
	pair, err := tls.X509KeyPair([]byte(auth.ClientCertificate), []byte(auth.ClientKey))
	if err != nil {
		return nil, &FieldError{"clientKey", "the value must be the first certificate's private key, in PEM and with no passphrase"}
	}
	return &pair, nil
}

var errPEMTooLong = fmt.Errorf("the value is longer than %d bytes", maxPEMBytes)

// parseCertificates rejects other PEM block types, because the API returns
// certificates and would disclose a key among them.
func parseCertificates(text string) ([]*x509.Certificate, error) {
	if len(text) > maxPEMBytes {
		return nil, errPEMTooLong
	}
	var certificates []*x509.Certificate
	for block, rest := pem.Decode([]byte(text)); block != nil; block, rest = pem.Decode(rest) {
		if block.Type != "CERTIFICATE" {
			return nil, errors.New("the value must hold certificates only, and no key")
		}
		certificate, err := x509.ParseCertificate(block.Bytes)
		if err != nil {
			return nil, fmt.Errorf("certificate %d is not valid X.509", len(certificates)+1)
		}
		certificates = append(certificates, certificate)
	}
	if len(certificates) == 0 {
		return nil, errors.New("the value must be PEM, starting with -----BEGIN CERTIFICATE-----")
	}
	return certificates, nil
}
