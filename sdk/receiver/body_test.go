package receiver_test

import (
	"io"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/surehook/surehook/sdk/receiver"
)

func TestLongRunConcurrentLargeBodiesAreBounded(t *testing.T) {
	t.Parallel()
	f, largeBody := newFixture(t, receiver.Config{}), strings.Repeat("x", 3<<20)
	var handlers sync.WaitGroup
	var writers []*io.PipeWriter
	for range 4 {
		reader, writer := io.Pipe()
		writers = append(writers, writer)
		handlers.Go(func() { f.serve(httptest.NewRequest("POST", "/", reader)) })
		_, err := io.WriteString(writer, largeBody) // returns once the handler has read it
		require.NoError(t, err)
	}
	assert.Equal(t, 503, f.serve(newSignedRequest("msg_1", largeBody)).Code)
	assert.Equal(t, 204, f.serve(newSignedRequest("msg_2", "{}")).Code)

	for _, writer := range writers {
		require.NoError(t, writer.Close())
	}
	handlers.Wait()
	assert.Equal(t, 204, f.serve(newSignedRequest("msg_1", strings.Repeat("x", 34<<20))).Code)
}
