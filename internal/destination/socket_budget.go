package destination

import (
	"context"
	"net"
	"net/netip"
)

const (
	// SocketsPerDial allows for a DNS lookup, which sends its A and AAAA queries in parallel.
	SocketsPerDial = 2
	// maxParallelDials bounds the connection attempts that run in addition to the first one of a Dial.
	maxParallelDials = 256
	// socketsPerParallelDial scales that bound down for a small Options.MaxSockets.
	socketsPerParallelDial = 16
)

// CountConcurrentRequests returns how many requests can always run concurrently with this Options.MaxSockets.
func CountConcurrentRequests(maxSockets int) int {
	return (maxSockets - countParallelDials(maxSockets)) / SocketsPerDial
}

// CountConnectionSockets returns the part of MaxSockets that remains for the drivers' connections and dials.
func (d *Dialer) CountConnectionSockets() int { return d.MaxSockets - cap(d.parallelDials) }

func countParallelDials(maxSockets int) int {
	return min(maxParallelDials, maxSockets/socketsPerParallelDial)
}

// limitParallelDials wraps the connect function of one Dial. One call at a time is always allowed, and each
// further one needs a slot of the shared semaphore, so that hosts with many unresponsive addresses cannot use every socket.
func limitParallelDials(shared chan struct{}, connect connectFunc) connectFunc {
	own := make(chan struct{}, 1)
	return func(ctx context.Context, address netip.AddrPort) (net.Conn, error) {
		semaphore := own
		select {
		case own <- struct{}{}:
		default:
			select {
			case own <- struct{}{}:
			case shared <- struct{}{}:
				semaphore = shared
			case <-ctx.Done():
				return nil, ctx.Err()
			}
		}
		defer func() { <-semaphore }()
		return connect(ctx, address)
	}
}
