package catalog

import (
	"bytes"
	"encoding/json/jsontext"
	"net/url"
	"strconv"
	"strings"
)

// node is a value in a JSON or YAML document. It preserves member order and number precision, which examples need.
// A nil node is an absent value, and its getters return zero values.
type node struct {
	kind jsontext.Kind
	// text is a string's value, or any other scalar's JSON.
	text    string
	items   []*node
	names   []string
	members map[string]*node
}

func newObject() *node              { return &node{kind: '{', members: map[string]*node{}} }
func newArray(items ...*node) *node { return &node{kind: '[', items: items} }
func newString(text string) *node   { return &node{kind: '"', text: text} }

func (n *node) hasKind(kind jsontext.Kind) bool { return n != nil && n.kind == kind }

func (n *node) getMember(name string) *node {
	if n == nil {
		return nil
	}
	return n.members[name]
}

func (n *node) keys() []string {
	if n == nil {
		return nil
	}
	return n.names
}

func (n *node) elements() []*node {
	if n == nil {
		return nil
	}
	return n.items
}

// stringValue returns "" unless n is a string.
func (n *node) stringValue() string {
	if !n.hasKind('"') {
		return ""
	}
	return n.text
}

func (n *node) setMember(name string, value *node) {
	if n.members[name] == nil {
		n.names = append(n.names, name)
	}
	n.members[name] = value
}

// ParseLocalReference parses a local reference, such as #/components/schemas/Invoice. It returns false for any other.
func ParseLocalReference(reference string) (jsontext.Pointer, bool) {
	fragment, local := strings.CutPrefix(reference, "#")
	pointer, err := url.PathUnescape(fragment)
	return jsontext.Pointer(pointer), local && err == nil && jsontext.Pointer(pointer).IsValid()
}

// findReference returns the target of reference relative to n, or nil.
func (n *node) findReference(reference string) *node {
	pointer, local := ParseLocalReference(reference)
	if !local {
		return nil
	}
	for step := range pointer.Tokens() {
		if i, err := strconv.Atoi(step); err == nil && 0 <= i && i < len(n.elements()) {
			n = n.items[i]
		} else {
			n = n.getMember(step)
		}
	}
	return n
}

// appendJSON writes n, but stops once out is longer than limit.
func (n *node) appendJSON(out []byte, limit int) []byte {
	switch n.kind {
	case '{':
		out = append(out, '{')
		for i := 0; i < len(n.names) && len(out) <= limit; i++ {
			out = append(newString(n.names[i]).appendJSON(out, limit), ':')
			out = append(n.members[n.names[i]].appendJSON(out, limit), ',')
		}
		return append(bytes.TrimSuffix(out, []byte(",")), '}')
	case '[':
		out = append(out, '[')
		for i := 0; i < len(n.items) && len(out) <= limit; i++ {
			out = append(n.items[i].appendJSON(out, limit), ',')
		}
		return append(bytes.TrimSuffix(out, []byte(",")), ']')
	case '"':
		out, _ = jsontext.AppendQuote(out, n.text) // replaces invalid UTF-8
		return out
	default:
		return append(out, n.text...)
	}
}
