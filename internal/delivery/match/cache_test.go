package match

import (
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/surehook/surehook/internal/test/testkit"
)

func TestFilterSizeEstimateCoversRetainedHeap(t *testing.T) {
	for name, expression := range map[string]string{
		"comparison":      `payload.amount > 10`,
		"many nodes":      strings.Repeat(`payload.a.b>1||`, 200) + `false`,
		"macros":          strings.Repeat(`payload.a.exists(x,x==1)||`, 20) + `false`,
		"list":            `payload.a in [` + strings.Repeat(`1,`, 1000) + `2]`,
		"repetition":      `type.matches("[a-z]{1000}")`,
		"unicode classes": `type.matches("` + strings.Repeat(`\\pL\\pN`, 100) + `")`,
		"anchored":        `type.matches("^\\pL{400}$")`,
	} {
		_, err := CompileFilter(expression) // fills the parser's own caches
		require.NoError(t, err, name)
		filters := make([]*Filter, 10)
		before := testkit.MeasureLiveHeap()
		for index := range filters {
			filters[index], _ = CompileFilter(expression)
		}
		retainedBytes := (testkit.MeasureLiveHeap() - before) / len(filters)
		assert.LessOrEqual(t, retainedBytes, filters[0].retainedBytes, name)
		runtime.KeepAlive(filters)
	}
}
