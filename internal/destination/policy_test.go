package destination

import (
	"net/netip"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestPermitsPublicAddressesOnly(t *testing.T) {
	t.Parallel()
	const public = `1.1.1.1 9.255.255.255 11.0.0.0 100.63.255.255 100.128.0.0 172.15.255.255 172.32.0.0 198.20.0.0
		223.255.255.255 2606:4700::1111 2001:4860::8888 ::ffff:1.1.1.1 64:ff9b::1.1.1.1`
	const blocked = `0.0.0.0 0.1.2.3 10.0.0.1 100.64.0.0 100.100.100.200 100.127.255.255 127.0.0.1 127.255.255.254
		168.63.129.16 169.254.169.254 172.16.0.0 172.31.255.255 192.0.0.192 192.0.2.1 192.88.99.1 192.168.1.1
		198.18.0.1 198.19.255.255 198.51.100.1 203.0.113.1 224.0.0.1 240.0.0.1 255.255.255.255
		:: ::1 fe80::1 fe80::1%eth0 2606:4700::1111%eth0 fc00::1 fd00:ec2::254 fec0::1 ff02::1 100::1
		::ffff:127.0.0.1 ::ffff:169.254.169.254 ::127.0.0.1 ::ffff:0:10.0.0.1 64:ff9b::10.0.0.1 64:ff9b::169.254.169.254
		64:ff9b:1::1.1.1.1 2002:7f00:1:: 2002:101:101:: 2001::1 2001:db8::1 3fff::1 5f00::1`
	for addr := range strings.FieldsSeq(public) {
		assert.True(t, Policy{}.Permits(netip.MustParseAddr(addr)), addr)
	}
	for addr := range strings.FieldsSeq(blocked) {
		assert.False(t, Policy{}.Permits(netip.MustParseAddr(addr)), addr)
	}
	assert.False(t, Policy{}.Permits(netip.Addr{}))
}

func TestPermitsAllowedNetworks(t *testing.T) {
	t.Parallel()
	policy := Policy{AllowNetworks: []netip.Prefix{netip.MustParsePrefix("10.1.0.0/16"), netip.MustParsePrefix("fe80::/10")}}
	for addr, expected := range map[string]bool{
		"10.1.2.3": true, "::ffff:10.1.2.3": true, "fe80::1": true, "1.1.1.1": true,
		"10.2.0.1": false, "127.0.0.1": false, "fe80::1%eth0": false, "64:ff9b::10.1.2.3": false,
	} {
		assert.Equal(t, expected, policy.Permits(netip.MustParseAddr(addr)), addr)
	}
}
