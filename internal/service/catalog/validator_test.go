package catalog

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/surehook/surehook/internal/model/apperr"
	"github.com/surehook/surehook/internal/store/configdb"
)

// newRulesWithSchema returns rules whose type "a" has schema compiled already, so that they need no database.
func newRulesWithSchema(t *testing.T, schema string) *Rules {
	compiled, err := compileSchema([]byte(schema))
	require.NoError(t, err)
	rules := &Rules{types: map[string]configdb.EventTypeRule{"a": {Name: "a", SchemasDigest: "digest"}}, validators: newValidatorCache(nil)}
	rules.validators.entries.Set(validatorKey{schemasDigest: "digest"}, &validatorEntry{lock: make(chan struct{}, 1), validator: compiled})
	return rules
}

func TestValidationStopsWhenContextIsCanceled(t *testing.T) {
	t.Parallel()
	rules := newRulesWithSchema(t, `{"pattern": "`+strings.Repeat(`[ab]{1,1000}`, 40)+`c"}`)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	v, err := compileSchema([]byte(`{"minimum": 0}`))
	require.NoError(t, err)
	err = v.validatePayload(ctx, []byte(`1`))
	assert.True(t, apperr.Is(err, apperr.Unavailable), err)

	require.NoError(t, rules.CheckPayload(t.Context(), nil, "a", []byte(`"`+strings.Repeat("a", 40)+`c"`)))
	assert.True(t, apperr.Is(rules.CheckPayload(t.Context(), nil, "a", []byte(`"ac"`)), apperr.Invalid))

	for range maxValidatorInstances {
		_, _, err := rules.validators.lockEntry(t.Context(), validatorKey{schemasDigest: "digest"})
		require.NoError(t, err)
	}
	assert.True(t, apperr.Is(rules.CheckPayload(ctx, nil, "a", []byte(`""`)), apperr.Unavailable), "while every validator is in use")
}

func TestReferencesCountAsSteps(t *testing.T) {
	t.Parallel()
	chain := `"d50": true`
	for i := range 50 {
		chain += fmt.Sprintf(`, "d%d": {"$ref": "#/definitions/d%d"}`, i, i+1)
	}
	rules := newRulesWithSchema(t, `{"items": {"$ref": "#/definitions/d0"}, "definitions": {`+chain+`}}`)
	require.NoError(t, rules.CheckPayload(t.Context(), nil, "a", []byte(`[1]`)))
	assert.ErrorContains(t, rules.CheckPayload(t.Context(), nil, "a", []byte(`[`+strings.Repeat("1,", 3000)+`1]`)), "exceeds the validation limit")
}

func TestExponentialReferencesAreRejected(t *testing.T) {
	t.Parallel()
	doubling := `"d60": {}`
	for i := range 60 {
		doubling += fmt.Sprintf(`, "d%d": {"allOf": [{"$ref": "#/definitions/d%[2]d"}, {"$ref": "#/definitions/d%[2]d"}]}`, i, i+1)
	}
	v, err := compileSchema([]byte(`{"$ref": "#/definitions/d0", "definitions": {` + doubling + `}}`))
	require.NoError(t, err)
	assert.ErrorContains(t, v.validatePayload(t.Context(), []byte(`{}`)), "exceeds the validation limit")
}

func TestPatternsAreBoundedTogether(t *testing.T) {
	t.Parallel()
	half := strings.Repeat(`a{1000}`, 51)
	_, err := compileSchema([]byte(`{"pattern": "` + half + `", "not": {"pattern": "b` + half + `"}}`))
	require.ErrorContains(t, err, "repetitions expanded")

	rules := newRulesWithSchema(t, `{"format": "regex"}`)
	require.NoError(t, rules.CheckPayload(t.Context(), nil, "a", []byte(`"`+half+half+`"`)), "a payload's patterns do not count")
	assert.True(t, apperr.Is(rules.CheckPayload(t.Context(), nil, "a", []byte(`"("`)), apperr.Invalid))
}

func buildJSONArray(n int, item func(i int) string) string {
	items := make([]string, n)
	for i := range items {
		items[i] = item(i)
	}
	return "[" + strings.Join(items, ",") + "]"
}

func repeatInArray(n int, item string) string {
	return buildJSONArray(n, func(int) string { return item })
}

func TestSlowKeywordsAreCharged(t *testing.T) {
	t.Parallel()
	text := `"` + strings.Repeat("a", 20_000) + `"`
	repeatInAllOf := func(schema string) string { return `{"allOf": ` + repeatInArray(500, schema) + `}` }
	for name, test := range map[string]struct{ schema, payload string }{
		"pattern":           {`{"pattern": "[ab]{1,1000}c"}`, text},
		"patternProperties": {`{"patternProperties": {"[ab]{1,1000}c": true}}`, `{` + text + `: 1}`},
		"format":            {repeatInAllOf(`{"format": "uri-reference"}`), text},
		"regex format":      {`{"format": "regex"}`, `"(?i)` + strings.Repeat(`[B-\\x{1E942}]`, 100) + `"`},
		"uniqueItems":       {repeatInAllOf(`{"uniqueItems": true}`), buildJSONArray(1000, strconv.Itoa)},
		"const":             {repeatInAllOf(`{"not": {"const": 1}}`), repeatInArray(1000, "1")},
		"wrong types":       {`{"items": {"anyOf": ` + repeatInArray(500, `{"type": "integer"}`) + `}}`, repeatInArray(1000, "1e-400")},
		"early failures":    {repeatInAllOf(`{"not": {"contains": false}}`), repeatInArray(2000, "null")},
	} {
		assert.ErrorContains(t, newRulesWithSchema(t, test.schema).CheckPayload(t.Context(), nil, "a", []byte(test.payload)), "exceeds the validation limit", name)
	}
}

// The budget is proportional to the payload size, so a schema that does not need baseSteps passes at any size.
func TestTypicalSchemasFitBudgetAtAnySize(t *testing.T) {
	t.Parallel()
	for schema, payload := range map[string]string{
		`{"items": {"type": "integer", "minimum": 0}}`:                                            repeatInArray(1000, "1"),
		`{"uniqueItems": true, "items": {"type": "integer"}}`:                                     buildJSONArray(5000, strconv.Itoa),
		`{"pattern": "^(?:[A-Za-z0-9+/]{4})*(?:[A-Za-z0-9+/]{2}==|[A-Za-z0-9+/]{3}=)?$"}`:         `"` + strings.Repeat("abcd", 1000) + `"`,
		`{"items": {"pattern": "^.{1,1000}$"}}`:                                                   repeatInArray(10, `"`+strings.Repeat("a", 900)+`"`),
		`{"items": {"format": "email", "pattern": "^[\\w.+-]+@[\\w.-]+\\.[a-z]{2,63}$"}}`:         repeatInArray(100, `"accounts@example.com"`),
		`{"items": {"format": "uuid", "pattern": "^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$"}}`: repeatInArray(100, `"123e4567-e89b-12d3-a456-426614174000"`),
		`{"items": {"patternProperties": {"^[a-z_]+$": {"enum": ["eu", "us"]}}}}`:                 repeatInArray(100, `{"region":"eu"}`),
	} {
		v, err := compileSchema([]byte(schema))
		require.NoError(t, err)
		require.NoError(t, v.validatePayload(t.Context(), []byte(payload)), schema)
		assert.Less(t, v.budget.stepCount, stepsPerByte*len(payload), schema)
	}
}

func TestValuesAreComparedAsJSON(t *testing.T) {
	t.Parallel()
	unique := newRulesWithSchema(t, `{"uniqueItems": true}`)
	require.NoError(t, unique.CheckPayload(t.Context(), nil, "a", []byte(
		`[1, -1, "1", 0.5, null, "", true, "true", [], {}, [null], [[1], 2], [[1, 2]], ["a", 1], {"a": 1}, 9007199254740993, 9007199254740992]`)))
	for _, pair := range [][2]string{{`1`, `1.0`}, {`0`, `-0`}, {`100`, `1e2`}, {`null`, `null`}, {`{"a": 1, "b": [2]}`, `{"b": [2.0], "a": 1}`}} {
		require.ErrorContains(t, unique.CheckPayload(t.Context(), nil, "a", []byte(`[`+pair[0]+`,`+pair[1]+`]`)), "are equal")
		constant := newRulesWithSchema(t, `{"const": `+pair[0]+`}`)
		require.NoError(t, constant.CheckPayload(t.Context(), nil, "a", []byte(pair[1])))
		assert.True(t, apperr.Is(constant.CheckPayload(t.Context(), nil, "a", []byte(`7`)), apperr.Invalid))
	}
}
