package testkit

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"net"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// Certificate is a certificate for 127.0.0.1, with its key.
type Certificate struct {
	PEM, KeyPEM string
	pair        tls.Certificate
}

// NewCA returns a self-signed CA certificate.
func NewCA(t testing.TB, name string) Certificate {
	t.Helper()
	return Certificate{}.Issue(t, name, time.Hour)
}

// Issue returns a certificate signed by c. A negative validFor produces an expired one.
func (c Certificate) Issue(t testing.TB, name string, validFor time.Duration) Certificate {
	t.Helper()
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	require.NoError(t, err)
	template := &x509.Certificate{
		Subject: pkix.Name{CommonName: name}, IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)},
		NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().Add(validFor), BasicConstraintsValid: true,
	}
	signer := c.pair
	if signer.Leaf == nil {
		template.IsCA = true
		signer = tls.Certificate{Leaf: template, PrivateKey: key}
	}
	der, err := x509.CreateCertificate(rand.Reader, template, signer.Leaf, key.Public(), signer.PrivateKey)
	require.NoError(t, err)
	keyDER, err := x509.MarshalPKCS8PrivateKey(key)
	require.NoError(t, err)
	issued := Certificate{PEM: EncodePEM("CERTIFICATE", der), KeyPEM: EncodePEM("PRIVATE KEY", keyDER)}
	issued.pair, err = tls.X509KeyPair([]byte(issued.PEM), []byte(issued.KeyPEM))
	require.NoError(t, err)
	return issued
}

// ServerTLS returns a server configuration that presents c. With clientAuthorities, it requires a client certificate signed
// by one of them.
func (c Certificate) ServerTLS(clientAuthorities ...Certificate) *tls.Config {
	config := &tls.Config{Certificates: []tls.Certificate{c.pair}, ClientCAs: x509.NewCertPool(), MinVersion: tls.VersionTLS12}
	for _, authority := range clientAuthorities {
		config.ClientAuth = tls.RequireAndVerifyClientCert
		config.ClientCAs.AddCert(authority.pair.Leaf)
	}
	return config
}

// EncodePEM returns one PEM block.
func EncodePEM(kind string, der []byte) string {
	return string(pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der}))
}
