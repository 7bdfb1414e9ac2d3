package flowcontrol

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestKeyedSemaphoreLimitsEachKeySeparately(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		semaphore := NewKeyedSemaphore[string](2)
		var releases []func()
		for _, key := range []string{"busy", "busy", "other"} {
			release, err := semaphore.Acquire(t.Context(), key)
			require.NoError(t, err)
			releases = append(releases, release)
		}
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		_, err := semaphore.Acquire(ctx, "busy")
		require.ErrorIs(t, err, context.DeadlineExceeded)

		time.AfterFunc(time.Second, releases[0])
		releases[0], err = semaphore.Acquire(t.Context(), "busy")
		require.NoError(t, err)
		for _, release := range releases {
			release()
		}
		assert.Empty(t, semaphore.entries)
	})
}
