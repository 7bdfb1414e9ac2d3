package tenants

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func FuzzBranding(f *testing.F) {
	f.Add("https://*.Example.com:8443/")
	f.Add("data:image/svg+xml;base64,PHN2Zy8+")
	f.Fuzz(func(t *testing.T, text string) {
		// Origins are written into a Content-Security-Policy.
		if origins, err := parseOrigins([]string{text}); err == nil {
			require.False(t, strings.ContainsAny(origins[0], " \t\r\n;,'"))
		}
		if logo, err := parseLogo(text); err == nil && text != "" {
			require.True(t, strings.HasPrefix(logo.MediaType, "image/"))
		}
	})
}
