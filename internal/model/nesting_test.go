package model_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/surehook/surehook/internal/model"
)

func TestNestingCountsOnlyBracketsOutsideStrings(t *testing.T) {
	t.Parallel()
	for _, level := range []struct{ opening, closing string }{
		{`[`, `]`}, {`{"a":`, `}`}, {`["]",`, `]`}, {`["[[",`, `]`}, {`["\"]",`, `]`}, {`["\\",`, `]`}, {`{"}\\\"":`, `}`},
	} {
		for depth, tooDeep := range map[int]bool{model.MaxPayloadDepth: false, model.MaxPayloadDepth + 1: true} {
			payload := []byte(strings.Repeat(level.opening, depth) + "0" + strings.Repeat(level.closing, depth))
			require.True(t, json.Valid(payload))
			assert.Equal(t, tooDeep, model.ExceedsMaxDepth(payload), "%s, %d deep", level.opening, depth)
		}
	}
	assert.False(t, model.ExceedsMaxDepth([]byte("["+strings.Repeat(`{"a":[]},`, 5000)+"0]")), "sibling elements add no depth")
}
