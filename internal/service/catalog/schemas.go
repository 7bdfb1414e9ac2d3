package catalog

import (
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/internal/model/apperr"
)

// Limits on the schemas of one event type. All but the depth apply to the sum of its versions.
const (
	maxVersions    = 20
	maxSchemaBytes = 256 << 10
	// maxSubschemas counts every object and boolean. Compile time is quadratic in their number.
	maxSubschemas  = 5000
	maxSchemaDepth = 64
)

// Schemas holds a JSON Schema for each version of an event type.
type Schemas map[string]jsontext.Value

// DecodeSchemas returns an event type's schemas, or nil if it has none.
func DecodeSchemas(eventType model.EventType) (schemas Schemas) {
	_ = json.Unmarshal(eventType.Schemas, &schemas) // encode wrote it, or it is empty
	return schemas
}

// encode returns the stored form of s, and adds its validation errors to fieldErrors.
func (s Schemas) encode(fieldErrors *apperr.FieldErrors) []byte {
	if len(s) == 0 {
		return nil
	}
	if len(s) > maxVersions {
		fieldErrors.Add("schemas", "must have at most %d versions, not %d", maxVersions, len(s))
		return nil
	}
	encoded, err := json.Marshal(s, json.Deterministic(true))
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		err = fmt.Errorf("must be strict JSON: %w at %.200s", syntax.Err, syntax.JSONPointer)
	}
	if err == nil {
		err = checkSchemasSize(encoded)
	}
	if err != nil {
		fieldErrors.Check("schemas", err)
		return nil
	}
	for _, version := range slices.Sorted(maps.Keys(s)) {
		if err := model.CheckName(version); err != nil {
			fieldErrors.Add("schemas", "has a version whose name %s", err)
		} else if _, err := compileSchema(s[version]); err != nil {
			*fieldErrors = append(*fieldErrors, apperr.FieldError{Location: []string{"body", "schemas", version}, Reason: err.Error()})
		}
	}
	return encoded
}

var errSchemasTooLarge = fmt.Errorf("must be at most %d KiB", maxSchemaBytes>>10)

func checkSchemasSize(encoded []byte) error {
	if len(encoded) > maxSchemaBytes {
		return errSchemasTooLarge
	}
	subschemas, err := scanJSON(encoded, maxSchemaDepth+1)
	if subschemas > maxSubschemas {
		return fmt.Errorf("must have at most %d objects and booleans, not %d", maxSubschemas, subschemas)
	}
	return err
}

// Versions lists the versions, newest first.
func (s Schemas) Versions() []string {
	return slices.SortedStableFunc(slices.Values(slices.Sorted(maps.Keys(s))), func(a, b string) int { return strings.Compare(buildSortKey(b), buildSortKey(a)) })
}

// getNewestSchema returns the schema of the highest version, or nil.
func (s Schemas) getNewestSchema() []byte {
	if len(s) == 0 {
		return nil
	}
	return s[s.Versions()[0]]
}

var digitsPattern = regexp.MustCompile(`[0-9]+`)

// buildSortKey zero-pads the numbers in version, so that 10 sorts after 9 and v1.10 after v1.9.
func buildSortKey(version string) string {
	return digitsPattern.ReplaceAllStringFunc(version, func(number string) string { return fmt.Sprintf("%020s", number) })
}
