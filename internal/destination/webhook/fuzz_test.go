package webhook

import (
	"net/netip"
	"net/url"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/surehook/surehook/internal/destination"
)

// Nothing here is dialled.
func FuzzParseURL(f *testing.F) {
	for _, seed := range []string{
		"https://example.com", " HTTP://u:p%40ss@Example.com:80/a/../b?c=d#e ", "https://:token@bücher.example./", "https://[::1]:8/", "http://0x7f.1/",
		"http://%80",
	} {
		f.Add(seed)
	}
	policy := destination.Policy{AllowHTTP: true}
	f.Fuzz(func(t *testing.T, text string) {
		normalized, err := ParseURL(policy, text)
		if err != nil {
			return
		}
		reparsed, err := ParseURL(policy, normalized.Display)
		require.NoError(t, err)
		reparsed, err = reparsed.Unmask(normalized)
		require.NoError(t, err)
		require.Equal(t, normalized, reparsed, "saving what was read back changes nothing")

		displayed, err := url.Parse(normalized.Display)
		require.NoError(t, err)
		if password, has := displayed.User.Password(); has {
			require.Equal(t, mask, password)
		}
		if address, err := netip.ParseAddr(displayed.Hostname()); err == nil {
			require.True(t, address.IsGlobalUnicast() && !address.IsPrivate())
		}
	})
}
