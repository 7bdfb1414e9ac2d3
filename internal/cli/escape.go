package cli

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// EscapeControlChars makes untrusted text safe to print on a terminal. It uses JSON escapes, so valid JSON keeps its
// value.
func EscapeControlChars(text string) string {
	var safe strings.Builder
	for len(text) > 0 {
		char, size := utf8.DecodeRuneInString(text)
		switch {
		case char == utf8.RuneError && size == 1:
			fmt.Fprintf(&safe, `\x%02x`, text[0])
		case char != '\n' && char != '\t' && unicode.In(char, unicode.Cc, unicode.Bidi_Control, unicode.Zl, unicode.Zp):
			fmt.Fprintf(&safe, `\u%04x`, char)
		default:
			safe.WriteRune(char)
		}
		text = text[size:]
	}
	return safe.String()
}

// EscapeLine is EscapeControlChars that also escapes newlines.
func EscapeLine(text string) string { return strings.ReplaceAll(EscapeControlChars(text), "\n", `\n`) }
