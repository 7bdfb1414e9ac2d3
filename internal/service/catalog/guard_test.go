package catalog

import (
	"runtime"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/surehook/surehook/internal/model/apperr"
)

func nestInArrays(depth int, value string) string {
	return strings.Repeat("[", depth) + value + strings.Repeat("]", depth)
}

// Not parallel, because it measures the allocations of the whole process.
func TestErrorMemoryIsBounded(t *testing.T) {
	const draft = `"$schema": "https://json-schema.org/draft/2020-12/schema", `
	for name, test := range map[string]struct{ schema, payload string }{
		"items":       {`{"type": "array", "items": {"$ref": "#"}}`, nestInArrays(126, repeatInArray(40_000, "1"))},
		"contains":    {`{"if": {"maxItems": 1}, "then": {"items": {"$ref": "#"}}, "else": {"contains": false}}`, nestInArrays(126, repeatInArray(60_000, "1"))},
		"branches":    {`{"anyOf": [` + strings.Repeat("false,", 500) + `{"items": {"$ref": "#"}, "type": "array"}]}`, nestInArrays(126, repeatInArray(200, "1"))},
		"names":       {`{"items": {"required": ` + buildJSONArray(2000, quoteIndex) + `}}`, repeatInArray(1400, "{}")},
		"unevaluated": {`{` + draft + `"unevaluatedItems": false, "allOf": [` + strings.Repeat(`{"allOf": [`, 30) + `true` + strings.Repeat(`]}`, 30) + `]}`, repeatInArray(60_000, "1")},
	} {
		v, err := compileSchema([]byte(test.schema))
		require.NoError(t, err, name)
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		err = v.validatePayload(t.Context(), []byte(test.payload))
		runtime.ReadMemStats(&after)
		assert.True(t, apperr.Is(err, apperr.Invalid), name)
		assert.Less(t, int(after.TotalAlloc-before.TotalAlloc)>>20, 100, "MiB for %s", name)
	}
}

func quoteIndex(i int) string { return `"` + strconv.Itoa(i) + `"` }

func TestDroppedErrorsDoNotChangeResult(t *testing.T) {
	t.Parallel()
	const many = 2 * maxErrorBytes / (bytesPerError + 100*bytesPerName)
	newNestedRules := func(schema string) *Rules {
		return newRulesWithSchema(t, `{"if": {"maxItems": 1}, "then": {"items": {"$ref": "#"}}, "else": `+schema+`}`)
	}
	payload := []byte(nestInArrays(100, `[`+strings.Repeat("null,", many)+`"last"]`))
	require.NoError(t, newNestedRules(`{"contains": {"type": "string"}}`).CheckPayload(t.Context(), nil, "a", payload))
	require.ErrorContains(t, newNestedRules(`{"items": {"type": "string"}}`).CheckPayload(t.Context(), nil, "a", payload), "got null, want string")

	withFailedBranches := newNestedRules(`{"items": {"anyOf": [{"type": "boolean"}, {"type": "null"}, {"type": "string"}], "maxLength": 1}}`)
	assert.ErrorContains(t, withFailedBranches.CheckPayload(t.Context(), nil, "a", payload), "maxLength", "errors in the branches of a passing anyOf do not count towards maxErrorBytes")
}

func TestGuardsPreserveDynamicScopeAndAnnotations(t *testing.T) {
	t.Parallel()
	strictTree := func(draft, anchor, ref string) string {
		return `{"$schema": "https://json-schema.org/draft/` + draft + `/schema", "$id": "https://example.com/strict", ` + anchor + `,
			"$ref": "tree", "unevaluatedProperties": false,
			"$defs": {"tree": {"$id": "tree", ` + anchor + `, "properties": {"name": true, "children": {"items": {` + ref + `}}}}}}`
	}
	for _, schema := range []string{
		strictTree("2019-09", `"$recursiveAnchor": true`, `"$recursiveRef": "#"`),
		strictTree("2020-12", `"$dynamicAnchor": "node"`, `"$dynamicRef": "#node"`),
	} {
		rules := newRulesWithSchema(t, schema)
		require.NoError(t, rules.CheckPayload(t.Context(), nil, "a", []byte(`{"children": [{"name": 1}]}`)), schema)
		require.ErrorContains(t, rules.CheckPayload(t.Context(), nil, "a", []byte(`{"children": [{"other": 1}]}`)), "children.0.other", schema)
	}
	assert.ErrorContains(t, newRulesWithSchema(t, `{"allOf": [{"$ref": "#"}]}`).CheckPayload(t.Context(), nil, "a", []byte(`1`)), "cycle")
}

func TestDynamicReferencesAreLimited(t *testing.T) {
	t.Parallel()
	for _, schema := range []string{
		`{"$schema": "https://json-schema.org/draft/2019-09/schema", "$recursiveAnchor": true, "allOf": ` + repeatInArray(2, `{"items": {"$recursiveRef": "#"}}`) + `}`,
		`{"$schema": "https://json-schema.org/draft/2020-12/schema", "$dynamicAnchor": "a", "allOf": ` + repeatInArray(2, `{"items": {"$dynamicRef": "#a"}}`) + `}`,
	} {
		rules := newRulesWithSchema(t, schema)
		require.ErrorContains(t, rules.CheckPayload(t.Context(), nil, "a", []byte(nestInArrays(60, "1"))), "exceeds the validation limit", schema)
		require.NoError(t, rules.CheckPayload(t.Context(), nil, "a", []byte(nestInArrays(5, "1"))), "the next validation has a new budget")
	}
}
