package ui

import (
	"bytes"
	"encoding/json"
	"flag"
	"html"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/surehook/surehook/internal/lists"
)

// TestMain fixes the seed, unless -rapid.seed gives another.
func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	m.Run()
}

var highlightTags = regexp.MustCompile(`<span class="[a-z]+">|</span>`)

func renderAsText(t require.TestingT, body string) string {
	text := highlightTags.ReplaceAllString(string(formatBody([]byte(body))), "")
	require.NotContains(t, text, "<")
	return html.UnescapeString(text)
}

func drawJSON(t *rapid.T, depth int) string {
	space := rapid.SampledFrom([]string{"", " ", "\r\n\t"}).Draw(t, "space")
	text := rapid.SampledFrom([]string{`""`, `"<a>&"`, `"\\"`, `"\": {"`, `"\u00e9\/"`, `"₹ ,]"`})
	kind := rapid.IntRange(0, min(depth, 2)).Draw(t, "kind")
	if kind == 0 {
		return space + rapid.OneOf(text, rapid.SampledFrom([]string{"9007199254740993", "1.0", "-0", "1E+400", "true", "null"})).Draw(t, "value") + space
	}
	members := make([]string, rapid.IntRange(0, 3).Draw(t, "members"))
	for i := range members {
		members[i] = drawJSON(t, depth-1)
		if kind == 2 {
			members[i] = text.Draw(t, "name") + space + ":" + members[i]
		}
	}
	return "[{"[kind-1:kind] + strings.Join(members, ",") + space + "]}"[kind-1:kind]
}

func TestFormattingChangesOnlyWhiteSpace(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		payload := drawJSON(t, 4)
		var indented bytes.Buffer
		require.NoError(t, json.Indent(&indented, []byte(strings.TrimSpace(payload)), "", "  "))
		require.Equal(t, indented.String(), renderAsText(t, payload))
	})
}

func TestFormatBodyEscapesAndBoundsOutput(t *testing.T) {
	t.Parallel()
	assert.Equal(t, `<b>\x00\xff`+"\r\n"+`\u202e₹`, renderAsText(t, "<b>\x00\xff\r\n\u202e₹"))
	assert.Equal(t, `{"cut":`, renderAsText(t, `{"cut":`))
	nested := strings.Repeat("[", 9000) + strings.Repeat("]", 9000)
	assert.Less(t, len(renderAsText(t, nested)), 40*len(nested))
}

func TestNumberFormats(t *testing.T) {
	t.Parallel()
	assert.Equal(t, []string{"0", "999", "1,000", "12,345,678"}, lists.Map([]int64{0, 999, 1000, 12345678}, formatCount))
	assert.Equal(t, []string{"–", "99.9%", "100%"}, []string{formatPercent(0, 0), formatPercent(99999, 100000), formatPercent(3, 3)})
}
