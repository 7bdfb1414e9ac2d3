package destination

import (
	"cmp"
	"context"
	"crypto/x509"
	"errors"
	"math"
	"net"
	"net/netip"
	"net/url"
	"strconv"
	"time"

	"github.com/surehook/surehook/internal/model"
)

const (
	// fallbackDelay is how long one address is tried before the next is tried in parallel.
	fallbackDelay = 250 * time.Millisecond
	maxAddresses  = 16
)

// Resolver is the part of *net.Resolver that a Dialer uses.
type Resolver interface {
	LookupNetIP(ctx context.Context, network, host string) ([]netip.Addr, error)
}

// Options are the operator's settings for outbound connections.
type Options struct {
	Policy Policy
	// Proxy, from ParseProxy, carries every connection in a CONNECT tunnel. Its own address need not satisfy Policy.
	Proxy    *url.URL
	Resolver Resolver       // nil selects the system's
	RootCAs  *x509.CertPool // nil selects the system's
	// Now is the clock for certificate validity and for dates in responses. nil selects time.Now.
	Now func() time.Time
	// MaxSockets bounds the sockets of connections, active or idle, and of DNS lookups. Zero is no limit.
	MaxSockets int
}

// Dialer opens every connection to an address that a customer chose. It resolves a name once and connects to the
// addresses that it checked, which prevents DNS rebinding.
type Dialer struct {
	// Options has the defaults filled in, and is read-only.
	Options
	proxy *proxy // nil connects directly
	// parallelDials is the shared semaphore of limitParallelDials.
	parallelDials chan struct{}
}

// NewDialer returns a Dialer, which is safe for concurrent use.
func NewDialer(options Options) *Dialer {
	if options.Resolver == nil {
		options.Resolver = net.DefaultResolver
	}
	if options.Now == nil {
		options.Now = time.Now
	}
	options.MaxSockets = cmp.Or(options.MaxSockets, math.MaxInt)
	return &Dialer{Options: options, proxy: newProxy(options), parallelDials: make(chan struct{}, countParallelDials(options.MaxSockets))}
}

// Dial opens a TCP connection to an address of hostPort that the Policy permits.
// Unless hostPort is malformed, its error is an *Error.
func (d *Dialer) Dial(ctx context.Context, hostPort string) (net.Conn, error) {
	addresses, err := d.resolvePermitted(ctx, hostPort)
	if err != nil {
		return nil, err
	}
	conn, err := connectFirst(ctx, addresses, limitParallelDials(d.parallelDials, d.connect))
	if err != nil {
		return nil, describeConnectError(hostPort, err)
	}
	return conn, nil
}

func (d *Dialer) connect(ctx context.Context, address netip.AddrPort) (net.Conn, error) {
	if d.proxy != nil {
		return d.proxy.openTunnel(ctx, address)
	}
	return dialSocket(ctx, address.String())
}

func (d *Dialer) resolvePermitted(ctx context.Context, hostPort string) ([]netip.AddrPort, error) {
	host, portText, err := net.SplitHostPort(hostPort)
	if err != nil {
		return nil, err
	}
	port, err := strconv.ParseUint(portText, 10, 16)
	if err != nil {
		return nil, err
	}
	resolved, err := d.lookupHost(ctx, host)
	if err != nil {
		return nil, describeLookupError(host, err)
	}
	var permitted []netip.AddrPort
	for _, addr := range resolved {
		if d.Policy.Permits(addr) && len(permitted) < maxAddresses {
			permitted = append(permitted, netip.AddrPortFrom(addr.Unmap(), uint16(port)))
		}
	}
	if len(permitted) == 0 {
		// Naming the addresses would let customers map the operator's network.
		return nil, Errorf(model.FailureBlocked, "The host %s has no public address, and this server does not send to private ones.", host)
	}
	return permitted, nil
}

func (d *Dialer) lookupHost(ctx context.Context, host string) ([]netip.Addr, error) {
	if addr, err := netip.ParseAddr(host); err == nil {
		return []netip.Addr{addr}, nil
	}
	return d.Resolver.LookupNetIP(ctx, "ip", host)
}

type connectFunc = func(context.Context, netip.AddrPort) (net.Conn, error)

// connectFirst returns the first connection that succeeds. It tries the addresses in order, and starts the next
// when one fails or after fallbackDelay.
func connectFirst(ctx context.Context, addresses []netip.AddrPort, connect connectFunc) (net.Conn, error) {
	if len(addresses) == 1 {
		return connect(ctx, addresses[0])
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	connected, failed := make(chan net.Conn), make(chan error, len(addresses))
	tryAddress := func(address netip.AddrPort) {
		conn, err := connect(ctx, address)
		if err != nil {
			failed <- err
			return
		}
		select {
		case connected <- conn:
		case <-ctx.Done():
			_ = conn.Close()
			failed <- ctx.Err()
		}
	}

	var failures []error
	for next := 0; len(failures) < len(addresses); {
		var fallback <-chan time.Time
		if next < len(addresses) {
			go tryAddress(addresses[next])
			next++
			fallback = time.After(fallbackDelay)
		}
		select {
		case conn := <-connected:
			return conn, nil
		case err := <-failed:
			failures = append(failures, err)
		case <-fallback:
		}
	}
	return nil, errors.Join(failures...)
}
