package reconcile

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func FuzzFilesOfIDs(f *testing.F) {
	f.Add("a\r\n b \ra\n\x1a", "")
	f.Add("\uFEFFname;id\n\"x;y\";1\nz;\n", "id")
	f.Fuzz(func(t *testing.T, text, column string) {
		ids, err := readIDs(strings.NewReader(text), column)
		if err != nil {
			return
		}
		require.Len(t, ids.index, len(ids.entries))
		for i, entry := range ids.entries {
			require.NotEmpty(t, entry.id)
			require.Equal(t, i, ids.index[entry.id])
		}
	})
}

func FuzzTemplatesAndPeriods(f *testing.F) {
	f.Add("order-{{id}}.paid", "17")
	f.Add("36h", "today")
	f.Fuzz(func(t *testing.T, first, second string) {
		if parsed, err := parseTemplate(first); err == nil {
			require.Equal(t, second, parsed.extractID(strings.Replace(first, placeholder, second, 1)))
		}
		if period, err := parsePeriod(first, second, time.Now()); err == nil {
			require.True(t, period.Since.Before(period.Until))
		}
	})
}
