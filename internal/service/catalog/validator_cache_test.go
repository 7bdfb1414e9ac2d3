package catalog

import (
	"fmt"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/surehook/surehook/internal/test/testkit"
)

func TestValidatorSizeEstimateCoversRetainedHeap(t *testing.T) {
	joinItems := func(format string, count int) string {
		items := make([]string, count)
		for index := range items {
			items[index] = fmt.Sprintf(format, index)
		}
		return strings.Join(items, ",")
	}
	for name, schema := range map[string]string{
		"small":          `{"type":"object","required":["id"],"properties":{"id":{"type":"integer"}}}`,
		"properties":     `{"properties":{` + joinItems(`"p%d":{"type":"string","maxLength":5}`, 200) + `}}`,
		"booleans":       `{"allOf":[` + strings.Repeat(`true,`, 300) + `true]}`,
		"enum":           `{"enum":[` + joinItems(`%d`, 5000) + `]}`,
		"nested example": `{"examples":[` + strings.Repeat(`{"a":1},`, 1000) + `1]}`,
		"repetition":     `{"pattern":"[a-z]{1000}"}`,
		"unicode class":  `{"pattern":"^\\pL{100}$"}`,
	} {
		_, err := compileSchema([]byte(schema)) // loads the metaschemas
		require.NoError(t, err, name)
		validators := make([]*validator, 5)
		before := testkit.MeasureLiveHeap()
		for index := range validators {
			validators[index], _ = compileSchema([]byte(schema))
		}
		retainedBytes := (testkit.MeasureLiveHeap() - before) / len(validators)
		assert.LessOrEqual(t, retainedBytes, validators[0].retainedBytes, name)
		runtime.KeepAlive(validators)
	}
}
