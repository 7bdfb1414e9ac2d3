package cache

import (
	"context"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestInvalidateDiscardsRunningLoad(t *testing.T) {
	t.Parallel()
	c := NewRevalidating[string, string]()
	started, resume := make(chan struct{}), make(chan struct{})
	var slowGet sync.WaitGroup
	slowGet.Go(func() {
		_, err := c.Get(t.Context(), "key", func(context.Context, bool) (string, RefreshGroup, error) {
			close(started)
			<-resume
			return "old", RefreshGroup{}, nil
		})
		assert.NoError(t, err)
	})
	assertNewValue := func() {
		value, err := c.Get(t.Context(), "key", func(context.Context, bool) (string, RefreshGroup, error) { return "new", RefreshGroup{}, nil })
		require.NoError(t, err)
		assert.Equal(t, "new", value)
	}

	<-started
	c.Invalidate("key")
	assertNewValue()
	close(resume)
	slowGet.Wait()
	assertNewValue()
}
