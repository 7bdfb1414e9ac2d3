package match_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/surehook/surehook/internal/delivery/match"
)

func TestFilterDoesNotParseAPayloadOverTheTokenLimit(t *testing.T) {
	t.Parallel()
	filter, err := match.CompileFilter(`payload[0] == 0`)
	require.NoError(t, err)
	_, err = filter.Matches(match.NewSubject("a", nil, []byte("["+strings.Repeat("0,", 2<<20)+"0]")))
	assert.ErrorContains(t, err, "more than 2097152 JSON tokens")
}
