package destination

import (
	"errors"
	"net"
	"slices"
	"strings"
	"syscall"

	"github.com/surehook/surehook/internal/model"
)

// ErrResourcesExhausted reports that this process has no socket or memory for another connection.
var ErrResourcesExhausted = Errorf(model.FailureInternal, "Surehook ran out of connections or memory.")

func describeLookupError(host string, err error) *Error {
	dnsErr, ok := errors.AsType[*net.DNSError](err)
	switch {
	case ok && dnsErr.IsNotFound:
		return Errorf(model.FailureDNS, "The name %s was not found in DNS.", host)
	// A DNSError keeps only the text of the error that it wraps.
	case strings.Contains(err.Error(), syscall.EMFILE.Error()):
		return ErrResourcesExhausted
	default:
		return Errorf(model.FailureDNS, "The name %s could not be looked up: DNS failed or did not answer.", host)
	}
}

// describeConnectError selects the most specific of the errors of a host's addresses.
func describeConnectError(hostPort string, err error) *Error {
	if described, ok := errors.AsType[*Error](err); ok {
		return described
	}
	switch {
	case errors.Is(err, syscall.EMFILE), errors.Is(err, syscall.ENFILE), errors.Is(err, syscall.ENOBUFS), errors.Is(err, syscall.ENOMEM):
		return ErrResourcesExhausted
	case errors.Is(err, syscall.ECONNREFUSED):
		return Errorf(model.FailureRefused, "The connection to %s was refused.", hostPort)
	case isLocalPortExhaustion(err):
		return ErrResourcesExhausted
	default:
		return Errorf(model.FailureConnection, "The host %s could not be reached.", hostPort)
	}
}

// isLocalPortExhaustion reports whether a dial failed because no local port was free. For an IPv6 destination,
// EADDRNOTAVAIL usually means that this host has no IPv6 source address, which retrying does not change.
func isLocalPortExhaustion(err error) bool {
	if joined, ok := err.(interface{ Unwrap() []error }); ok {
		return slices.ContainsFunc(joined.Unwrap(), isLocalPortExhaustion)
	}
	if dialErr, ok := errors.AsType[*net.OpError](err); ok {
		if remote, ok := dialErr.Addr.(*net.TCPAddr); ok && remote.IP.To4() == nil {
			return false
		}
	}
	return errors.Is(err, syscall.EADDRNOTAVAIL)
}
