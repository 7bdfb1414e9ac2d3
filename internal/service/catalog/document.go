package catalog

import (
	"bytes"
	"cmp"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"
)

// The limits count each YAML alias as a copy of its target, which also terminates alias cycles.
const (
	maxDocumentValues = 500_000
	maxDocumentDepth  = 128
	maxKeyBytes       = 1024
)

// parseDocument parses JSON or YAML. Its error messages follow a field name.
func parseDocument(text []byte) (*node, error) {
	text = bytes.TrimPrefix(text, []byte("\uFEFF"))
	var p parser
	// The YAML parser rejects some valid JSON escapes.
	if jsontext.Value(text).IsValid(jsontext.AllowDuplicateNames(true)) {
		return p.parseJSON(jsontext.NewDecoder(bytes.NewBuffer(text), jsontext.AllowDuplicateNames(true)))
	}
	if count := countYAMLIndicators(text); count > maxYAMLIndicators {
		return nil, fmt.Errorf("is too large for YAML (keys, items and commas=%d, max=%d); send it as JSON", count, maxYAMLIndicators)
	}
	var document yaml.Node
	if err := yaml.Unmarshal(text, &document); err != nil {
		return nil, fmt.Errorf("is neither JSON nor YAML: %.300s", strings.TrimPrefix(err.Error(), "yaml: "))
	}
	if len(document.Content) == 0 {
		return nil, errors.New("is empty")
	}
	return p.convertYAML(document.Content[0], 0)
}

// maxYAMLIndicators is checked before parsing, because the library first builds the whole tree, at almost 1 KiB per indicator.
const maxYAMLIndicators = 125_000

// countYAMLIndicators counts the characters that can start a value. Each starts at most two.
func countYAMLIndicators(text []byte) (count int) {
	for i, c := range text {
		if strings.IndexByte(",:?[{", c) >= 0 || c == '-' && (i+1 == len(text) || text[i+1] <= ' ' || text[i+1] > '~') {
			count++
		}
	}
	return count
}

type parser struct{ valueCount int }

func (p *parser) countValues(values, depth int) error {
	p.valueCount += values
	if p.valueCount > maxDocumentValues || depth > maxDocumentDepth {
		return fmt.Errorf("must have at most %d values, nested at most %d deep, once its aliases are expanded", maxDocumentValues, maxDocumentDepth)
	}
	return nil
}

func (p *parser) parseJSON(decoder *jsontext.Decoder) (*node, error) {
	token, err := decoder.ReadToken()
	if err := cmp.Or(err, p.countValues(1, decoder.StackDepth())); err != nil {
		return nil, err
	}
	n := newArray()
	if token.Kind() == '{' {
		n = newObject()
	} else if token.Kind() != '[' {
		return &node{kind: token.Kind(), text: token.String()}, nil
	}
	for decoder.PeekKind() != '}' && decoder.PeekKind() != ']' {
		var name string
		if n.hasKind('{') {
			token, _ := decoder.ReadToken() // the text is valid
			name = token.String()
		}
		value, err := p.parseJSON(decoder)
		if err != nil {
			return nil, err
		}
		if n.hasKind('{') {
			n.setMember(name, value)
		} else {
			n.items = append(n.items, value)
		}
	}
	_, err = decoder.ReadToken()
	return n, err
}

func (p *parser) convertYAML(y *yaml.Node, depth int) (*node, error) {
	if err := p.countValues(1, depth); err != nil {
		return nil, err
	}
	switch y.Kind {
	case yaml.AliasNode:
		return p.convertYAML(y.Alias, depth)
	case yaml.MappingNode:
		return p.convertMapping(y, depth)
	case yaml.SequenceNode:
		n := newArray()
		for _, item := range y.Content {
			value, err := p.convertYAML(item, depth+1)
			if err != nil {
				return nil, err
			}
			n.items = append(n.items, value)
		}
		return n, nil
	default:
		return convertScalar(y)
	}
}

func (p *parser) convertMapping(y *yaml.Node, depth int) (*node, error) {
	n := newObject()
	for pair := range slices.Chunk(y.Content, 2) {
		key := cmp.Or(pair[0].Alias, pair[0])
		if key.Kind != yaml.ScalarNode || len(key.Value) > maxKeyBytes {
			return nil, fmt.Errorf("has a key at line %d that is not a string of at most %d bytes", key.Line, maxKeyBytes)
		}
		value, err := p.convertYAML(pair[1], depth+1)
		if err != nil {
			return nil, err
		}
		if key.ShortTag() != "!!merge" {
			n.setMember(key.Value, value)
			continue
		}
		for _, merged := range append([]*node{value}, value.items...) {
			if err := p.countValues(len(merged.names), depth); err != nil {
				return nil, err
			}
			for _, name := range merged.names {
				n.setMember(name, cmp.Or(n.members[name], merged.members[name]))
			}
		}
	}
	return n, nil
}

func convertScalar(y *yaml.Node) (*node, error) {
	if !slices.Contains([]string{"!!null", "!!bool", "!!int", "!!float"}, y.ShortTag()) {
		return newString(y.Value), nil // dates also keep their text
	}
	if len(y.Value) > maxNumberLength {
		return nil, fmt.Errorf("has a number at line %d that is too long (digits=%d, max=%d)", y.Line, len(y.Value), maxNumberLength)
	}
	literal := jsontext.Value(y.Value)
	if !literal.IsValid() || literal.Kind() != '0' {
		// A YAML-only literal, such as ~, True or 0x1F.
		var value any
		err := y.Decode(&value)
		if err == nil {
			literal, err = json.Marshal(value)
		}
		if err != nil {
			return nil, fmt.Errorf("has a value at line %d that JSON cannot represent", y.Line)
		}
	}
	return &node{kind: literal.Kind(), text: string(literal)}, nil
}
