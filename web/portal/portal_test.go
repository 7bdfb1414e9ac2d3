package portal

import (
	"flag"
	"fmt"
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/surehook/surehook/internal/lists"
)

func TestEveryBrandColorIsReadable(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		brand := fmt.Sprintf("#%06x", rapid.IntRange(0, 0xffffff).Draw(t, "brand"))
		shades := lists.Map(regexp.MustCompile(`#[0-9a-f]{6}`).FindAllString(string(buildPaletteCSS(brand)), -1), parseColor)
		require.Equal(t, brand, shades[0].String())
		for _, pair := range [][2]color{{shades[0], shades[1]}, {shades[2], parseColor("#f6f6f9")}, {shades[3], parseColor("#1c1d22")}} {
			require.GreaterOrEqual(t, computeContrast(pair[0], pair[1]), 4.5)
		}
	})
	assert.InDelta(t, 4.54, computeContrast(parseColor("#767676"), parseColor("#ffffff")), 0.01)
}

func TestTypePickerPreservesSubscriptions(t *testing.T) {
	t.Parallel()
	picker := newTypePicker(listOperationalTypes(), []string{"archived.type", "endpoint.*", "message.attempt.*", "background_task.finished"})
	assert.Equal(t, []string{"archived.type", "message.attempt.*"}, picker.UnlistedTypes)
	assert.Equal(t, []string{"a.*", "ab.c", "b"}, removeRedundant([]string{"b", "a.x", "a.*", "a.y.*", "ab.c", "b"}))
	assert.NotNil(t, removeRedundant(nil), "choosing nothing must not subscribe to everything")
}

// TestMain fixes the seed, unless -rapid.seed gives another.
func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	m.Run()
}
