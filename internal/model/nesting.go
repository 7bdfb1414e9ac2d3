package model

import "bytes"

// MaxPayloadDepth keeps list responses parseable: one payload beyond a JSON parser's depth limit fails the whole page.
const MaxPayloadDepth = 512

// ExceedsMaxDepth reports whether valid JSON has more than MaxPayloadDepth levels of nested arrays and objects.
func ExceedsMaxDepth(payload []byte) bool {
	if bytes.Count(payload, []byte("["))+bytes.Count(payload, []byte("{")) <= MaxPayloadDepth {
		return false
	}
	// Lookup tables avoid branches, which makes this several times faster than tokenizing.
	depthDeltas := [256]int8{'[': 1, '{': 1, ']': -1, '}': -1}
	quoteMasks := [256]int8{'"': -1}
	depth, inString := 0, int8(0)
	for i := 0; i < len(payload) && depth <= MaxPayloadDepth; i++ {
		c := payload[i]
		if c == '\\' {
			i++
		}
		inString ^= quoteMasks[c]
		depth += int(depthDeltas[c] &^ inString)
	}
	return depth > MaxPayloadDepth
}
