package ui

import (
	"bytes"
	"encoding/json"
	"fmt"
	"html/template"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	// MaxFormattedBytes is the largest JSON that is indented and highlighted.
	MaxFormattedBytes = 100 << 10
	maxIndent         = 16
)

// jsonToken matches each token of valid JSON. A key includes its colon, and an empty object or array is one token.
var jsonToken = regexp.MustCompile(`"(?:[^"\\]|\\.)*"(?:\s*:)?|\{\s*\}|\[\s*\]|[{}\[\],]|[^\s{}\[\],]+`)

// formatBody renders a payload or a response body. In JSON it changes only the white space between tokens, which
// preserves digits, escapes and duplicate keys.
func formatBody(body []byte) template.HTML {
	if len(body) > MaxFormattedBytes || !json.Valid(body) {
		return template.HTML(escapeText(string(body)))
	}
	var html strings.Builder
	depth := 0
	writeNewline := func() { html.WriteString("\n" + strings.Repeat("  ", min(depth, maxIndent))) }
	writeSpan := func(class, text string) {
		html.WriteString(`<span class="` + class + `">` + escapeText(text) + `</span>`)
	}
	for _, token := range jsonToken.FindAllString(string(body), -1) {
		switch first, last := token[0], token[len(token)-1]; {
		case token == "{" || token == "[":
			depth++
			fallthrough
		case token == ",":
			html.WriteString(token)
			writeNewline()
		case token == "}" || token == "]":
			depth--
			writeNewline()
			html.WriteString(token)
		case first == '{' || first == '[':
			html.Write([]byte{first, last})
		case last == ':':
			writeSpan("name", token[:strings.LastIndexByte(token, '"')+1])
			html.WriteString(": ")
		case first == '"':
			writeSpan("string", token)
		default:
			writeSpan("literal", token)
		}
	}
	return template.HTML(html.String())
}

func indentJSON(document []byte) string {
	var text bytes.Buffer
	_ = json.Indent(&text, document, "", "  ") // fails only for an empty document
	return text.String()
}

// escapeText escapes HTML, and shows invalid UTF-8, control characters and bidi controls as escape sequences.
func escapeText(text string) string {
	var escaped strings.Builder
	for i, r := range text {
		switch {
		case r == '\n' || r == '\t' || strings.HasPrefix(text[i:], "\r\n"):
			escaped.WriteRune(r)
		case r == utf8.RuneError && !strings.HasPrefix(text[i:], string(utf8.RuneError)), r < utf8.RuneSelf && unicode.IsControl(r):
			fmt.Fprintf(&escaped, `\x%02x`, text[i])
		case r >= utf8.RuneSelf && unicode.In(r, unicode.Cc, unicode.Bidi_Control):
			fmt.Fprintf(&escaped, `\u%04x`, r)
		default:
			escaped.WriteRune(r)
		}
	}
	return template.HTMLEscapeString(escaped.String())
}
