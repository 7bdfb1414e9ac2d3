package match

import (
	"bytes"
	"encoding/json/jsontext"
	"errors"
	"strconv"
	"sync"
	"sync/atomic"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
)

// Subject is the input of filters: one message and their shared cost budget. It is safe for concurrent use.
type Subject struct {
	eventType  string
	channels   []string
	rawPayload []byte

	parseOnce sync.Once
	payload   ref.Val
	// totalCost is the sum over the filters evaluated so far.
	totalCost atomic.Uint64
}

// NewSubject returns a Subject, whose payload is parsed only once a filter reads it.
func NewSubject(eventType string, channels []string, payload []byte) *Subject {
	return &Subject{eventType: eventType, channels: channels, rawPayload: payload}
}

// CEL reserves the name "type", so the variable is declared under a name that is not a valid identifier.
const typeVariable = "@type"

// renameType rewrites the identifier "type" to typeVariable. The function type() is not affected.
func renameType(parsed *cel.Ast) (err error) {
	ast.PostOrderVisit(parsed.NativeRep().Expr(), ast.NewExprVisitor(func(e ast.Expr) {
		if e.Kind() == ast.IdentKind && e.AsIdent() == "type" {
			e.SetKindCase(ast.NewExprFactory().NewIdent(e.ID(), typeVariable))
		} else if e.Kind() == ast.ComprehensionKind && (e.AsComprehension().IterVar() == "type" || e.AsComprehension().AccuVar() == "type") {
			err = errors.New(`must not name a loop variable "type", which is the event type`)
		}
	}))
	return err
}

// activation is a Subject as a cel.Activation.
type activation Subject

func (*activation) Parent() cel.Activation { return nil }

func (v *activation) ResolveName(name string) (any, bool) {
	switch name {
	case typeVariable:
		return types.String(v.eventType), true
	case "channels":
		return types.NewStringList(types.DefaultTypeAdapter, v.channels), true
	case "payload":
		v.parseOnce.Do(func() { v.payload = parsePayload(v.rawPayload) })
		return v.payload, true
	default:
		return nil, false
	}
}

func parsePayload(payload []byte) ref.Val {
	lenient := []jsontext.Options{jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)}
	if !jsontext.Value(payload).IsValid(lenient...) {
		return types.NewErr("the payload is not JSON")
	}
	if len(payload) > maxPayloadTokens && exceedsTokenLimit(jsontext.NewDecoder(bytes.NewBuffer(payload), lenient...)) {
		return types.NewErr("the payload has more than %d JSON tokens", maxPayloadTokens)
	}
	return readValue(jsontext.NewDecoder(bytes.NewBuffer(payload), lenient...))
}

// maxPayloadTokens bounds the memory of a parsed payload. Only a source's payload can be long enough to reach it.
const maxPayloadTokens = 2 << 20

func exceedsTokenLimit(decoder *jsontext.Decoder) bool {
	for range maxPayloadTokens + 1 {
		if _, err := decoder.ReadToken(); err != nil {
			return false
		}
	}
	return true
}

// readValue reads valid JSON. The last value of a duplicate name wins.
func readValue(decoder *jsontext.Decoder) ref.Val {
	token, _ := decoder.ReadToken()
	switch token.Kind() {
	case '{':
		members := map[ref.Val]ref.Val{}
		for decoder.PeekKind() == '"' {
			name := readValue(decoder)
			members[name] = readValue(decoder)
		}
		_, _ = decoder.ReadToken()
		return types.NewRefValMap(types.DefaultTypeAdapter, members)
	case '[':
		var items []ref.Val
		for decoder.PeekKind() != ']' {
			items = append(items, readValue(decoder))
		}
		_, _ = decoder.ReadToken()
		return types.NewRefValList(types.DefaultTypeAdapter, items)
	case '"':
		return types.String(token.String())
	case '0':
		return parseNumber(token.String())
	case 't', 'f':
		return types.Bool(token.Bool())
	default:
		return types.NullValue
	}
}

// parseNumber keeps 64-bit integers exact, which a double would not.
func parseNumber(text string) ref.Val {
	if n, err := strconv.ParseInt(text, 10, 64); err == nil {
		return types.Int(n)
	}
	if n, err := strconv.ParseUint(text, 10, 64); err == nil {
		return types.Uint(n)
	}
	n, _ := strconv.ParseFloat(text, 64) // infinite if out of range
	return types.Double(n)
}
