package catalog

import (
	"encoding/json"
	"maps"
	"math"
	"math/big"
	"slices"
	"strconv"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/santhosh-tekuri/jsonschema/v6/kind"
)

// comparisons validates const, enum and uniqueItems by canonical keys, in linear time. The library compares values
// pairwise, at a cost that cannot be estimated in advance.
type comparisons struct {
	budget      *budget
	constant    *any
	constantKey string
	enum        *jsonschema.Enum
	enumKeys    map[string]bool
	uniqueItems bool
}

// moveComparisons moves the three keywords of schema into an extension.
func moveComparisons(schema *jsonschema.Schema, b *budget) {
	if schema.Const == nil && schema.Enum == nil && !schema.UniqueItems {
		return
	}
	c := &comparisons{budget: &budget{maxSteps: math.MaxInt}, constant: schema.Const, enum: schema.Enum, uniqueItems: schema.UniqueItems}
	if c.constant != nil {
		c.constantKey = c.encodeKey(*c.constant)
	}
	if c.enum != nil {
		c.enumKeys = make(map[string]bool, len(c.enum.Values))
		for _, allowed := range c.enum.Values {
			c.enumKeys[c.encodeKey(allowed)] = true
		}
	}
	c.budget = b
	schema.Const, schema.Enum, schema.UniqueItems = nil, nil, false
	schema.Extensions = append(schema.Extensions, c)
}

// Validate implements jsonschema.SchemaExt.
func (c *comparisons) Validate(ctx *jsonschema.ValidatorContext, value any) {
	if c.constant != nil && c.encodeKey(value) != c.constantKey {
		ctx.AddError(&kind.Const{Got: value, Want: *c.constant})
	}
	if c.enum != nil && !c.enumKeys[c.encodeKey(value)] {
		ctx.AddError(&kind.Enum{Got: value, Want: c.enum.Values})
	}
	if items, ok := value.([]any); ok && c.uniqueItems {
		indexByKey := map[string]int{}
		for i, item := range items {
			key := c.encodeKey(item)
			if first, isDuplicate := indexByKey[key]; isDuplicate {
				ctx.AddError(&kind.UniqueItems{Duplicates: [2]int{first, i}})
				return
			}
			indexByKey[key] = i
		}
	}
}

func (c *comparisons) encodeKey(value any) string { return string(c.appendKey(nil, value)) }

// appendKey encodes value so that two keys are equal exactly when JSON Schema defines their values as equal.
func (c *comparisons) appendKey(key []byte, value any) []byte {
	text, _ := value.(string)
	if c.budget.charge(callSteps+2*estimateReadSteps(value)+len(text)/bytesPerStep) != nil {
		return key
	}
	switch value := value.(type) {
	case string:
		key = append(append(strconv.AppendInt(append(key, '"'), int64(len(value)), 10), ':'), value...)
	case json.Number:
		if number, ok := new(big.Rat).SetString(string(value)); ok {
			key = append(key, number.RatString()...)
		}
	case bool:
		key = strconv.AppendBool(key, value)
	case []any:
		key = append(key, '[')
		for _, item := range value {
			key = c.appendKey(key, item)
		}
	case map[string]any:
		key = append(key, '{')
		for _, name := range slices.Sorted(maps.Keys(value)) {
			key = c.appendKey(c.appendKey(key, name), value[name])
		}
	}
	return append(key, ';')
}
