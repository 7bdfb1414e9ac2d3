package catalog

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// schemaExtractor converts an OpenAPI schema to a self-contained draft 7 schema. It copies each reference target into
// definitions once, so recursive or repeated references do not increase the size.
type schemaExtractor struct {
	document, schema *node
	// references maps each target to its rewritten reference.
	references   map[*node]string
	definitions  *node
	keywordCount int
	err          error
}

func extractSchema(document, schema *node, examples []*node) ([]byte, error) {
	if len(schema.keys()) == 1 {
		target, err := resolveReference(schema, document)
		if err != nil {
			return nil, err
		}
		schema = target
	}
	if schema.hasKind('[') {
		return nil, errors.New("its schema is not a valid JSON Schema: it must be an object, not a list")
	}
	x := &schemaExtractor{document: document, schema: schema, references: map[*node]string{schema: "#"}, definitions: newObject()}
	extracted := x.convert(schema)
	for i := 0; i < len(x.definitions.names); i++ { // converting one may add more
		name := x.definitions.names[i]
		x.definitions.setMember(name, x.convert(x.definitions.getMember(name)))
	}
	if x.err != nil {
		return nil, x.err
	}
	if extracted.hasKind('{') && examples != nil {
		extracted.setMember("examples", newArray(slices.Concat(examples, extracted.getMember("examples").elements())...))
	}
	if len(x.definitions.names) > 0 {
		extracted.setMember("definitions", x.definitions)
	}
	encoded := extracted.appendJSON(nil, maxSchemaBytes)
	if len(encoded) > maxSchemaBytes {
		return nil, errExtractTooLarge
	}
	return encoded, nil
}

var errExtractTooLarge = fmt.Errorf("its schema %w", errSchemasTooLarge)

// convert takes a schema or a list of them. Keywords that hold data, such as const, are copied as they are.
func (x *schemaExtractor) convert(schema *node) *node {
	x.keywordCount += 1 + len(schema.keys())
	if x.keywordCount > maxSchemaBytes {
		x.err = errExtractTooLarge
	}
	if x.err != nil || !schema.hasKind('{') && !schema.hasKind('[') {
		return schema
	}
	if schema.hasKind('[') {
		list := newArray()
		for _, item := range schema.items {
			list.items = append(list.items, x.convert(item))
		}
		return list
	}
	out := newObject()
	for _, keyword := range schema.names {
		x.convertKeyword(out, schema, keyword)
	}
	if schema.getMember("nullable").hasKind('t') {
		return makeNullable(out)
	}
	return out
}

// makeNullable converts OpenAPI 3.0's nullable: to a type list where that is equivalent, and otherwise to anyOf.
func makeNullable(schema *node) *node {
	if single := schema.getMember("type"); single.hasKind('"') && cmp.Or(schema.getMember("$ref"), schema.getMember("allOf"), schema.getMember("anyOf"), schema.getMember("oneOf"), schema.getMember("enum")) == nil {
		schema.setMember("type", newArray(single, newString("null")))
		return schema
	}
	null, either := newObject(), newObject()
	null.setMember("type", newString("null"))
	either.setMember("anyOf", newArray(schema, null))
	return either
}

func (x *schemaExtractor) convertKeyword(out, schema *node, keyword string) {
	switch value := schema.getMember(keyword); keyword {
	case "$schema", "$id", "$defs", "definitions", "nullable":
	case "$ref":
		out.setMember(keyword, newString(x.rewriteReference(value.stringValue())))
	case "properties", "patternProperties", "dependencies":
		converted := newObject()
		for _, name := range value.keys() {
			converted.setMember(name, x.convert(value.getMember(name)))
		}
		out.setMember(keyword, converted)
	case "allOf", "anyOf", "oneOf", "not", "if", "then", "else", "contains", "propertyNames", "additionalProperties", "additionalItems":
		out.setMember(keyword, x.convert(value))
	case "prefixItems":
		out.setMember("items", x.convert(value))
	case "items":
		if schema.getMember("prefixItems") != nil {
			keyword = "additionalItems"
		}
		out.setMember(keyword, x.convert(value))
	case "example":
		out.setMember("examples", cmp.Or(schema.getMember("examples"), newArray(value)))
	case "exclusiveMinimum", "exclusiveMaximum":
		// In OpenAPI 3.0 these are booleans about minimum and maximum.
		if value.hasKind('t') {
			value = schema.getMember(strings.ToLower(strings.TrimPrefix(keyword, "exclusive")))
		}
		if value.hasKind('0') {
			out.setMember(keyword, value)
		}
	default:
		out.setMember(keyword, value)
	}
}

var unsafeInReference = regexp.MustCompile(`[^\w.-]`)

// rewriteReference returns the replacement for a reference into the document or into the schema's own $defs.
func (x *schemaExtractor) rewriteReference(reference string) string {
	if reference == "#" {
		return reference
	}
	target, err := lookUpReference(reference, x.document, x.schema)
	if err != nil {
		x.err = cmp.Or(x.err, err)
		return ""
	}
	if x.references[target] == "" {
		name := unsafeInReference.ReplaceAllString(path.Base(reference), "_")
		for x.definitions.getMember(name) != nil {
			name += "_" + strconv.Itoa(len(x.definitions.names))
		}
		x.definitions.setMember(name, target)
		x.references[target] = "#/definitions/" + name
	}
	return x.references[target]
}
