package destination

import (
	"net/netip"
	"slices"
)

// Policy restricts the addresses and schemes of destinations. The zero value allows only HTTPS to
// public addresses.
type Policy struct {
	AllowHTTP     bool
	AllowNetworks []netip.Prefix
}

// Permits reports whether addr is public or lies in an allowed network.
func (p Policy) Permits(addr netip.Addr) bool {
	// A zone selects one of this machine's interfaces, which no customer may do.
	if !addr.IsValid() || addr.Zone() != "" {
		return false
	}
	addr = addr.Unmap()
	return containsAddress(p.AllowNetworks, addr) || isPublic(addr)
}

func isPublic(addr netip.Addr) bool {
	// An IPv6-only machine reaches IPv4 receivers through NAT64, so the
	// embedded IPv4 address is checked.
	if nat64.Contains(addr) {
		raw := addr.As16()
		addr = netip.AddrFrom4([4]byte(raw[12:]))
	}
	if addr.Is4() {
		return !containsAddress(reservedIPv4, addr)
	}
	return globalIPv6.Contains(addr) && !containsAddress(reservedIPv6, addr)
}

func containsAddress(networks []netip.Prefix, addr netip.Addr) bool {
	return slices.ContainsFunc(networks, func(network netip.Prefix) bool { return network.Contains(addr) })
}

var (
	nat64      = netip.MustParsePrefix("64:ff9b::/96")
	globalIPv6 = netip.MustParsePrefix("2000::/3")

	reservedIPv4 = []netip.Prefix{
		netip.MustParsePrefix("0.0.0.0/8"),        // this network
		netip.MustParsePrefix("10.0.0.0/8"),       // private
		netip.MustParsePrefix("100.64.0.0/10"),    // carrier-grade NAT
		netip.MustParsePrefix("127.0.0.0/8"),      // loopback
		netip.MustParsePrefix("168.63.129.16/32"), // Azure's platform services
		netip.MustParsePrefix("169.254.0.0/16"),   // link-local, with cloud metadata
		netip.MustParsePrefix("172.16.0.0/12"),    // private
		netip.MustParsePrefix("192.0.0.0/24"),     // protocol assignments
		netip.MustParsePrefix("192.0.2.0/24"),     // documentation
		netip.MustParsePrefix("192.88.99.0/24"),   // 6to4 relays
		netip.MustParsePrefix("192.168.0.0/16"),   // private
		netip.MustParsePrefix("198.18.0.0/15"),    // benchmarking
		netip.MustParsePrefix("198.51.100.0/24"),  // documentation
		netip.MustParsePrefix("203.0.113.0/24"),   // documentation
		netip.MustParsePrefix("224.0.0.0/3"),      // multicast, reserved, broadcast
	}

	// Everything outside globalIPv6 is already rejected.
	reservedIPv6 = []netip.Prefix{
		netip.MustParsePrefix("2001::/23"),     // protocol assignments, with Teredo
		netip.MustParsePrefix("2001:db8::/32"), // documentation
		netip.MustParsePrefix("2002::/16"),     // 6to4, which tunnels to any IPv4 address
		netip.MustParsePrefix("3fff::/20"),     // documentation
	}
)
