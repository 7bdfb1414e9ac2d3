package webhook

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"

	"github.com/maypok86/otter/v2"

	"github.com/surehook/surehook/internal/destination"
	"github.com/surehook/surehook/internal/model"
)

const (
	maxTLSIdentities        = 2048
	defaultSessionCacheSize = 1024
	// A custom identity serves only a few endpoints and their token URLs.
	customSessionCacheSize = 4
)

// tlsIdentity is a client certificate and a set of trusted roots. Identities never share connections or sessions.
type tlsIdentity struct {
	certificate *tls.Certificate // empty if none is configured
	roots       *x509.CertPool
	sessions    tls.ClientSessionCache
}

func newTLSIdentity(certificate *tls.Certificate, roots *x509.CertPool, sessionCacheSize int) *tlsIdentity {
	certificate = cmp.Or(certificate, &tls.Certificate{})
	return &tlsIdentity{certificate: certificate, roots: roots, sessions: tls.NewLRUClientSessionCache(sessionCacheSize)}
}

// getTLSIdentity returns the identity for auth's TLS settings, whose digest is key.
func (c *Client) getTLSIdentity(ctx context.Context, key digest, auth *model.EndpointAuth) (*tlsIdentity, error) {
	if key == (digest{}) {
		return c.defaultIdentity, nil
	}
	return c.identities.Get(ctx, key, otter.LoaderFunc[digest, *tlsIdentity](func(context.Context, digest) (*tlsIdentity, error) {
		certificate, authorities, err := parseTLSSettings(*auth)
		if err != nil {
			return nil, newSettingsError(model.FailureTLS, err)
		}
		roots, err := extendRoots(c.dialer.RootCAs, authorities)
		if err != nil {
			return nil, err
		}
		return newTLSIdentity(certificate, roots, customSessionCacheSize), nil
	}))
}

// extendRoots returns base with authorities added, and does not modify base. A nil pool means the system's roots.
func extendRoots(base *x509.CertPool, authorities []*x509.Certificate) (roots *x509.CertPool, err error) {
	switch {
	case len(authorities) == 0:
		return base, nil
	case base != nil:
		roots = base.Clone()
	default:
		roots, err = x509.SystemCertPool()
	}
	if err != nil {
		return nil, destination.Errorf(model.FailureInternal, "Surehook could not load the system's root certificates.")
	}
	for _, authority := range authorities {
		roots.AddCert(authority)
	}
	return roots, nil
}
