package model

import (
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/require"
)

func FuzzParseSecret(f *testing.F) {
	f.Add(NewSecret().Reveal())
	f.Add(" " + strings.Repeat("A", 43))
	f.Add("whsec_")
	f.Fuzz(func(t *testing.T, text string) {
		secret, err := ParseSecret(text)
		if err != nil {
			return
		}
		require.NoError(t, CheckRange(len(secret), 24, 75))
		reparsed, err := ParseSecret(secret.Reveal())
		require.NoError(t, err)
		require.Equal(t, secret, reparsed)
	})
}

// Postgres rejects NUL and invalid UTF-8, names are sent in headers, and labels are joined by commas.
func FuzzCheckedTextCanBeStored(f *testing.F) {
	for _, seed := range []string{"invoice.paid", "a:b+c", "a,b", "₹\x00", "\xff", "a@example.com"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		name, label := CheckName(text) == nil, CheckChannels([]string{text}) == nil
		email := CheckEmails([]string{text}) == nil
		if name || label || email || CheckText(text, 0, 100) == nil {
			require.True(t, utf8.ValidString(text))
			require.NotContains(t, text, "\x00")
		}
		require.False(t, (name || label) && strings.ContainsAny(text, ", "))
		require.False(t, (name || label || email) && strings.ContainsAny(text, "\r\n"))
	})
}
