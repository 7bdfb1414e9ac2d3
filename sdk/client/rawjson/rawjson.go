// Package rawjson encodes JSON without touching the raw values inside it.
//
// encoding/json and JSON v2 both reformat a json.RawMessage as they write it. A webhook's payload must keep its bytes.
package rawjson

import (
	"bytes"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"sync"
)

// Valid reports whether raw is one JSON value. It allows duplicate keys and invalid UTF-8.
func Valid(raw []byte) bool {
	return jsontext.Value(raw).IsValid(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
}

// Marshal is JSON v2's Marshal, except that each json.RawMessage in value is written byte for byte.
// An empty one is written as null. Tag an optional one omitzero: omitempty is not supported on it or on what holds it.
func Marshal(value any) ([]byte, error) { return marshal(value, true) }

// MarshalValid is Marshal for raw values that are known to be valid JSON, which it does not scan again.
func MarshalValid(value any) ([]byte, error) { return marshal(value, false) }

// splicer makes the encoder write null for each raw value, and records the offsets at which marshal substitutes the raw
// bytes.
type splicer struct {
	options      json.Options
	validate     bool
	placeholders []placeholder
}

type placeholder struct {
	end int
	raw []byte
}

// json.Options cache type information, so creating them costs more than encoding a small value.
//
//nolint:gochecknoglobals // holds no state
var splicers = sync.Pool{New: func() any {
	s := &splicer{}
	s.options = json.WithMarshalers(json.MarshalToFunc(s.writePlaceholder))
	return s
}}

func (s *splicer) writePlaceholder(encoder *jsontext.Encoder, raw jsontext.Value) error {
	if err := encoder.WriteToken(jsontext.Null); err != nil || len(raw) == 0 {
		return err
	}
	if s.validate && !Valid(raw) {
		return errors.New("not valid JSON")
	}
	s.placeholders = append(s.placeholders, placeholder{end: int(encoder.OutputOffset()), raw: raw})
	return nil
}

func marshal(value any, validate bool) ([]byte, error) {
	s := splicers.Get().(*splicer)
	s.validate = validate
	encoded, err := json.Marshal(value, s.options)
	placeholders := s.placeholders
	s.placeholders = nil
	splicers.Put(s)
	if err != nil || len(placeholders) == 0 {
		return encoded, err
	}

	parts, copied := make([][]byte, 0, 2*len(placeholders)+1), 0
	for _, p := range placeholders {
		parts = append(parts, encoded[copied:p.end-len("null")], p.raw)
		copied = p.end
	}
	return bytes.Join(append(parts, encoded[copied:]), nil), nil
}
