package webhook

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"io"
	"net"
	"strings"
	"syscall"

	"golang.org/x/net/http2"

	"github.com/surehook/surehook/internal/destination"
	"github.com/surehook/surehook/internal/model"
)

var (
	errCanceled       = destination.Errorf(model.FailureInternal, "Surehook stopped the request before a reply came.")
	errInvalidRequest = destination.Errorf(model.FailureInternal, "Surehook could not form the request.")
)

func newSettingsError(failure model.Failure, err error) *destination.Error {
	return destination.Errorf(failure, "The endpoint's settings cannot be used: %s.", err)
}

func describeHandshakeError(host string, err error) *destination.Error {
	if invalid, ok := errors.AsType[x509.CertificateInvalidError](err); ok && invalid.Reason == x509.Expired {
		return destination.Errorf(model.FailureTLS, "The TLS certificate of %s has expired or is not valid yet.", host)
	}
	if _, ok := errors.AsType[x509.HostnameError](err); ok {
		return destination.Errorf(model.FailureTLS, "The server's TLS certificate is not valid for the name %s.", host)
	}
	if _, ok := errors.AsType[x509.UnknownAuthorityError](err); ok {
		return destination.Errorf(model.FailureTLS, "The TLS certificate of %s is not signed by a trusted authority, or lacks an intermediate certificate.", host)
	}
	if unverified, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return destination.Errorf(model.FailureTLS, "The TLS certificate of %s is not valid (%s).", host, sanitizeText(unverified.Err.Error()))
	}
	if _, ok := errors.AsType[tls.RecordHeaderError](err); ok {
		return destination.Errorf(model.FailureTLS, "The server at %s does not speak TLS on that port.", host)
	}
	return cmp.Or(describeTLSAlert(err), destination.Errorf(model.FailureTLS, "The TLS handshake with %s failed.", host))
}

// describeTLSAlert returns nil unless err is a TLS alert from the server.
func describeTLSAlert(err error) *destination.Error {
	if op, ok := errors.AsType[*net.OpError](err); ok && op.Op == "remote error" {
		return destination.Errorf(model.FailureTLS, "The server rejected the TLS handshake: %s.", strings.TrimPrefix(op.Err.Error(), "tls: "))
	}
	return nil
}

// describeResponseError describes an error on an open connection.
func describeResponseError(err error, responseStarted bool) *destination.Error {
	if reset, ok := errors.AsType[http2.StreamError](err); ok {
		return destination.Errorf(model.FailureConnection, "The HTTP/2 request was reset with %s.", reset.Code)
	}
	switch {
	case !responseStarted && !isHTTP2Violation(err):
		return destination.Errorf(model.FailureConnection, "The server closed the connection without replying.")
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF), errors.Is(err, syscall.ECONNRESET):
		return destination.Errorf(model.FailureConnection, "The server closed the connection partway through its reply.")
	default:
		return destination.Errorf(model.FailureConnection, "The server's reply was not valid HTTP, or its headers passed %d KiB.", destination.MaxHeaderBytes>>10)
	}
}

// isHTTP2Violation matches text, because net/http does not export this error's type.
func isHTTP2Violation(err error) bool { return strings.HasPrefix(err.Error(), "connection error: ") }
