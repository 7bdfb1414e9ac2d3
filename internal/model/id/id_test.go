package id_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/surehook/surehook/internal/model/id"
)

func TestIDsAndTheirTextsSortByTime(t *testing.T) {
	previous := id.New()
	for range 10_000 {
		next := id.New()
		require.Negative(t, id.Compare(previous, next))
		require.Less(t, id.Message.Format(previous), id.Message.Format(next))

		parsed, ok := id.Message.Parse(id.Message.Format(next))
		require.True(t, ok)
		require.Equal(t, next, parsed)
		previous = next
	}
}

func TestTimeHasMicrosecondPrecision(t *testing.T) {
	at := time.Date(2030, 5, 6, 7, 8, 9, 123456000, time.UTC)
	assert.Equal(t, at, id.At(at).Time())
	assert.LessOrEqual(t, id.Compare(id.Floor(at), id.At(at)), 0)
	assert.Negative(t, id.Compare(id.At(at), id.Floor(at.Add(time.Microsecond))))
}

func TestFloorClampsTimesOutOfRange(t *testing.T) {
	assert.Zero(t, id.Floor(time.Time{}))
	assert.Positive(t, id.Compare(id.Floor(time.Date(9999, 1, 1, 0, 0, 0, 0, time.UTC)), id.New()))
}

func TestParseRejectsMalformedText(t *testing.T) {
	zeros := strings.Repeat("0", 25)
	for _, text := range []string{"", "msg_", "app_" + zeros + "0", "msg_" + zeros, "msg_" + zeros + "1", "msg_" + zeros + "\n", "msg_" + zeros + "u"} {
		_, ok := id.Message.Parse(text)
		assert.False(t, ok, "%q", text)
	}
}
