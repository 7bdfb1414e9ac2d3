package destination

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestParseProxyRejectsWithoutDisclosingThePassword(t *testing.T) {
	t.Parallel()
	for _, raw := range []string{"", "proxy:3128", "socks5://u:hunter2@proxy", "http://u:hunter2%zz@proxy"} {
		_, err := ParseProxy(raw)
		require.Error(t, err, raw)
		assert.NotContains(t, err.Error(), "hunter2")
	}
}

func FuzzParseProxy(f *testing.F) {
	f.Add("http://user:password@proxy.example:3128")
	f.Fuzz(func(t *testing.T, text string) {
		if proxy, err := ParseProxy(text); err == nil && proxy != nil {
			require.NotEmpty(t, proxy.Hostname())
			require.Contains(t, []string{"http", "https"}, proxy.Scheme)
		}
	})
}
