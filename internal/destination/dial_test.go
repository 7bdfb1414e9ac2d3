package destination

import (
	"context"
	"errors"
	"io"
	"net"
	"net/netip"
	"os"
	"sync/atomic"
	"syscall"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/surehook/surehook/internal/model"
)

func TestUnresponsiveAddressFallsBackAndItsConnectionIsClosed(t *testing.T) {
	t.Parallel()
	slow, slowPeer := net.Pipe()
	fast, _ := net.Pipe()
	addresses := []netip.AddrPort{netip.AddrPortFrom(netip.IPv6Loopback(), 1), netip.AddrPortFrom(netip.IPv6Loopback(), 2)}
	conn, err := connectFirst(t.Context(), addresses, func(ctx context.Context, address netip.AddrPort) (net.Conn, error) {
		if address == addresses[0] {
			<-ctx.Done()
			return slow, nil
		}
		return fast, nil
	})
	require.NoError(t, err)
	assert.Same(t, fast, conn)
	_, err = slowPeer.Read(make([]byte, 1))
	assert.ErrorIs(t, err, io.EOF)
}

func TestParallelDialsShareOneLimit(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		const requestCount, sharedLimit = 5, 3
		shared := make(chan struct{}, sharedLimit)
		var dialCount atomic.Int64
		for range requestCount {
			connect := limitParallelDials(shared, func(ctx context.Context, _ netip.AddrPort) (net.Conn, error) {
				dialCount.Add(1)
				<-ctx.Done()
				return nil, ctx.Err()
			})
			for range maxAddresses {
				go func() { _, _ = connect(t.Context(), netip.AddrPort{}) }()
			}
		}
		synctest.Wait()
		assert.EqualValues(t, requestCount+sharedLimit, dialCount.Load())
	})
}

func TestDialErrorsDistinguishInternalFromEndpointFailures(t *testing.T) {
	t.Parallel()
	newDialError := func(errno syscall.Errno) error {
		return &net.OpError{Op: "dial", Err: os.NewSyscallError("connect", errno)}
	}
	noIPv6Source := &net.OpError{Op: "dial", Addr: &net.TCPAddr{IP: net.ParseIP("2001:db8::1")}, Err: syscall.EADDRNOTAVAIL}
	noIPv4Port := &net.OpError{Op: "dial", Addr: &net.TCPAddr{IP: net.ParseIP("192.0.2.1")}, Err: syscall.EADDRNOTAVAIL}
	for err, expected := range map[error]model.Failure{
		noIPv6Source: model.FailureConnection,
		errors.Join(noIPv6Source, newDialError(syscall.EHOSTUNREACH)): model.FailureConnection,
		errors.Join(noIPv6Source, noIPv4Port):                         model.FailureInternal,
		newDialError(syscall.EMFILE):                                  model.FailureInternal,
		newDialError(syscall.EADDRNOTAVAIL):                           model.FailureInternal,
		newDialError(syscall.EHOSTUNREACH):                            model.FailureConnection,
		// A machine without IPv6 returns this for every IPv6 address.
		errors.Join(newDialError(syscall.EADDRNOTAVAIL), newDialError(syscall.ECONNREFUSED)): model.FailureRefused,
	} {
		assert.Equal(t, expected, describeConnectError("example.com:443", err).Failure, err)
	}
	assert.Equal(t, model.FailureInternal, describeLookupError("example.com", &net.DNSError{Err: newDialError(syscall.EMFILE).Error()}).Failure)
}
