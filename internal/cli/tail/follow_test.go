package tail

import (
	"context"
	"errors"
	"iter"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestFollowerPrintsLateEntriesExactlyOnce(t *testing.T) {
	t.Parallel()
	for seed := range uint64(10) {
		synctest.Test(t, func(t *testing.T) {
			random := rand.New(rand.NewPCG(seed, 0))
			type row struct {
				entry
				stored time.Time
			}
			var rows []row
			var all, printed []string
			// The server's clock is an hour ahead. Some entries share a time, and some are stored 100 s after it.
			for begun := time.Now(); len(rows) < 200; begun = begun.Add(time.Duration(random.IntN(3)) * time.Second) {
				name, late := strconv.Itoa(len(rows)), time.Duration(random.IntN(2)*random.IntN(100_000))*time.Millisecond
				print := func() error { printed = append(printed, name); return nil }
				rows = append(rows, row{entry{name, begun.Add(time.Hour), print}, begun.Add(late + time.Millisecond)})
				all = append(all, name)
			}
			list := follower{read: func(_ context.Context, query pageQuery) iter.Seq2[entry, error] {
				return func(yield func(entry, error) bool) {
					for _, row := range rows {
						if row.stored.After(time.Now()) || row.time.Before(query.from) || !query.before.IsZero() && !row.time.Before(query.before) {
							continue
						}
						if random.IntN(20) == 0 {
							yield(entry{}, errors.New("the server is unavailable"))
							return
						}
						if !yield(row.entry, nil) {
							return
						}
					}
				}
			}}
			require.NoError(t, list.seek(t.Context(), time.Time{}, 10))
			for range 1000 {
				_ = list.poll(t.Context())
				time.Sleep(pollInterval)
			}
			slices.Sort(all)
			slices.Sort(printed)
			assert.Equal(t, all, printed, "seed %d", seed)
			assert.Empty(t, list.segments, "stable segments are released")
		})
	}
}
