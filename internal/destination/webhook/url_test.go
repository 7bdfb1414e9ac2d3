package webhook

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/surehook/surehook/internal/destination"
)

func TestParseURLNormalizes(t *testing.T) {
	t.Parallel()
	for raw, expected := range map[string]URL{
		" https://example.com/hook \n":         {Display: "https://example.com/hook"},
		"\ufeffhttps://example.com/\u200b":     {Display: "https://example.com/"},
		"https://example.com":                  {Display: "https://example.com/"},
		"HTTP://Example.COM:08080?A=b":         {Display: "http://example.com:8080/?A=b"},
		"https://example.com:/Hook#part%":      {Display: "https://example.com/Hook"},
		"http://[0:0::1]:81":                   {Display: "http://[::1]:81/"},
		"http://localhost:3000":                {Display: "http://localhost:3000/"},
		"https://bücher.example/a%2Fb/é?q=é|x": {Display: "https://xn--bcher-kva.example/a%2Fb/%C3%A9?q=%C3%A9|x"},
		"https://my_app.r3---x.example.//a/..": {Display: "https://my_app.r3---x.example.//a/.."},
		"https://u:p%40ss@example.com/":        {"https://u:xxxxx@example.com/", "u:p%40ss"},
		"https://u:p@ss@example.com/":          {"https://u:xxxxx@example.com/", "u:p%40ss"},
		"https://:tok@example.com/":            {"https://:xxxxx@example.com/", ":tok"},
		"https://tok@example.com/":             {"https://xxxxx@example.com/", "tok"},
		"https://tok:@example.com/":            {"https://xxxxx@example.com/", "tok:"},
		"https://@example.com/":                {Display: "https://example.com/"},
	} {
		actual, err := ParseURL(loopback, raw)
		assert.NoError(t, err, raw)
		assert.Equal(t, expected, actual, raw)
	}
}

func TestParseURLRejects(t *testing.T) {
	t.Parallel()
	for expected, inputs := range map[error][]string{
		errURLEmpty:     {"", " \t"},
		errURLTooLong:   {"https://example.com/" + strings.Repeat("a", 2029), "https://example.com/" + strings.Repeat("é", 500)},
		errURLSpace:     {"https://example.com/a b", "https://exa\nmple.com", "https://example.com/\xff", "https://a.example/\x00b"},
		errURLScheme:    {"example.com", "ftp://example.com", "file:///etc/hosts", "https:example.com", "u:hunter2@example.com", "https"},
		errURLPlainHTTP: {"http://example.com", "HTTP://u:hunter2@example.com"},
		errURLMalformed: {"https://u:hunter2/x@example.com", "https://u:hunter2%zz@example.com", "https://u:hunter2#@example.com", "https://[::1"},
		errURLNoHost:    {"https://", "https:///path", "https://:443"},
		errURLPort:      {"https://example.com:0", "https://example.com:65536"},
		errURLHost: {
			"https://2130706433", "https://127.1", "https://0x7f.0.0.1", "https://0177.0.0.1", "https://127.0.0.1.",
			"https://１２７.０.０.１", "https://a..example", "https://a,b.example", "https://" + strings.Repeat("a", 64) + ".example",
		},
		errURLPrivate: {
			"https://127.0.0.1", "https://u:hunter2@10.0.0.1", "https://[::1]", "https://[::ffff:a9fe:a9fe]",
			"https://[fe80::1%25eth0]", "https://LOCALHOST", "https://app.localhost.", "https://example.com@192.168.0.1",
		},
	} {
		for _, raw := range inputs {
			_, err := ParseURL(destination.Policy{}, raw)
			assert.ErrorIs(t, err, expected, raw)
		}
	}
	_, err := ParseURL(destination.Policy{}, "https://example.com/"+strings.Repeat("a", 2028))
	assert.NoError(t, err, "exactly the limit")
}

// A saved URL is parsed again before each use, and must not change.
func TestParseURLIsStableAndHidesThePassword(t *testing.T) {
	t.Parallel()
	property := rapid.Custom(func(t *rapid.T) string {
		return "https://user:" + rapid.StringMatching(`hunter2[a-z:@/#%]{0,2}`).Draw(t, "password") + "@" +
			rapid.StringMatching(`[a-cA-Cü_-]{1,4}\.example(:[0-9]{0,3})?`).Draw(t, "host") +
			rapid.StringMatching(`(/|%2F|\?|#|[!-~é₹]){0,8}`).Draw(t, "rest")
	})
	accepted := 0
	for seed := range 2000 {
		raw := property.Example(seed)
		first, err := ParseURL(loopback, raw)
		if err != nil {
			require.NotContains(t, err.Error(), "hunter2")
			continue
		}
		accepted++
		require.NotContains(t, first.Display, "hunter2", raw)
		second, err := ParseURL(loopback, first.Display)
		require.NoError(t, err, raw)
		require.Equal(t, first.Display, second.Display, raw)
	}
	assert.Greater(t, accepted, 200)
}

func TestUnmaskKeepsCredentialsForTheSameServerOnly(t *testing.T) {
	t.Parallel()
	parse := func(raw string) URL {
		u, err := ParseURL(loopback, raw)
		require.NoError(t, err)
		return u
	}
	previous := parse("https://u:secret@example.com/a")
	for raw, expected := range map[string]string{
		previous.Display:                "u:secret",
		"https://u:xxxxx@example.com/b": "u:secret",
		"https://u:new@example.com/a":   "u:new",
		"https://example.com/a":         "",
	} {
		actual, err := parse(raw).Unmask(previous)
		require.NoError(t, err, raw)
		assert.Equal(t, URL{parse(raw).Display, expected}, actual, raw)
	}
	for _, raw := range []string{"https://u:xxxxx@example.org/a", "http://u:xxxxx@example.com/a", "https://xxxxx@example.com/a"} {
		_, err := parse(raw).Unmask(previous)
		assert.ErrorIs(t, err, errURLMasked, raw)
	}
	_, err := parse(previous.Display).Unmask(URL{})
	assert.ErrorIs(t, err, errURLMasked, "a new endpoint has nothing to keep")
}
