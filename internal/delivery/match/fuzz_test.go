package match

import (
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/require"
)

func FuzzFilters(f *testing.F) {
	f.Add(`type == "a" && payload.amount > 10`, []byte(`{"amount": 1e3}`))
	f.Add(`payload.items.exists(i, i.name.matches("^a") || i.name in channels)`, []byte(`{"items": [{"name": "a"}, 1]}`))
	f.Fuzz(func(t *testing.T, expression string, payload []byte) {
		if !utf8.ValidString(expression) {
			return // the API rejects it earlier
		}
		filter, err := CompileFilter(expression)
		if err != nil {
			require.Less(t, len(err.Error()), 2000)
			return
		}
		matches, err := filter.Matches(NewSubject("a", []string{"b"}, payload))
		require.False(t, matches && err != nil)
	})
}
