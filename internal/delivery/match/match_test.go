package match_test

import (
	"flag"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/surehook/surehook/internal/delivery/match"
)

// TestMain fixes the seed, unless -rapid.seed gives another.
func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	m.Run()
}

// A small set of segments with shared prefixes makes partial matches common.
func newSegmentsGenerator() *rapid.Generator[[]string] {
	return rapid.SliceOfN(rapid.SampledFrom([]string{"invoice", "invoices", "Invoice", "paid"}), 1, 3)
}

func TestEventTypesMatchWholeSegments(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		eventType := newSegmentsGenerator().Draw(t, "event type")
		segmentLists := rapid.SliceOfN(newSegmentsGenerator(), 0, 4).Draw(t, "subscriptions")
		var subscriptions []string
		expected := len(segmentLists) == 0
		for _, segments := range segmentLists {
			if rapid.Bool().Draw(t, "is a pattern") {
				subscriptions = append(subscriptions, strings.Join(segments, ".")+".*")
				expected = expected || len(eventType) > len(segments) && slices.Equal(eventType[:len(segments)], segments)
			} else {
				subscriptions = append(subscriptions, strings.Join(segments, "."))
				expected = expected || slices.Equal(eventType, segments)
			}
		}
		require.Equal(t, expected, match.MatchesEventType(subscriptions, strings.Join(eventType, ".")))
	})
}

func TestChannelsMatchAsTheSameFilterWould(t *testing.T) {
	t.Parallel()
	channels := rapid.SliceOfN(rapid.SampledFrom([]string{"eu", "EU", "eu:1", "us", "vip"}), 0, 3)
	rapid.Check(t, func(t *rapid.T) {
		endpoint, message := channels.Draw(t, "endpoint"), channels.Draw(t, "message")
		terms := []string{strconv.FormatBool(len(endpoint) == 0)}
		for _, channel := range endpoint {
			terms = append(terms, fmt.Sprintf("%q in channels", channel))
		}
		expected, err := evaluateFilter(t, strings.Join(terms, " || "), match.NewSubject("t", message, nil))
		require.NoError(t, err)
		require.Equal(t, expected, match.MatchesChannels(endpoint, message))
	})
}

func TestFiltersCompareIntegersExactly(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		sent := rapid.Int64Range(1<<53, math.MaxInt64-1).Draw(t, "sent") * rapid.SampledFrom([]int64{1, -1}).Draw(t, "sign")
		bound := sent + rapid.Int64Range(-1, 1).Draw(t, "offset")
		subject := match.NewSubject("t", nil, fmt.Appendf(nil, `{"n": %d}`, sent))
		for operator, expected := range map[string]bool{"==": sent == bound, "!=": sent != bound, "<": sent < bound, ">=": sent >= bound} {
			matches, err := evaluateFilter(t, fmt.Sprintf("payload.n %s %d", operator, bound), subject)
			require.NoError(t, err)
			require.Equal(t, expected, matches, operator)
		}
	})
}

func TestCheckEventTypes(t *testing.T) {
	t.Parallel()
	require.NoError(t, match.CheckEventTypes(nil, 2))
	require.NoError(t, match.CheckEventTypes([]string{"a", "b.*"}, 2))
	for cause, list := range map[string][]string{"empty": {}, "at most 2": {"a", "b", "c"}, "item 1": {"a", "b*"}} {
		require.ErrorContains(t, match.CheckEventTypes(list, 2), cause)
	}
}
