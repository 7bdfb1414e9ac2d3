package endpoints

import (
	"context"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/internal/model/access"
	"github.com/surehook/surehook/internal/model/apperr"
)

func TestFilterIsNotEvaluatedAfterCancellation(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	testFilter := func() (FilterTestResult, error) {
		buildRequest := model.Message{EventType: "a", Payload: []byte(`1`)}
		return New(Dependencies{}).TestFilter(ctx, access.Caller{Permissions: access.Read}, `payload > 0`, buildRequest)
	}
	result, err := testFilter()
	require.NoError(t, err)
	assert.True(t, result.Matches)

	cancel()
	_, err = testFilter()
	assert.True(t, apperr.Is(err, apperr.Unavailable), err)
}
