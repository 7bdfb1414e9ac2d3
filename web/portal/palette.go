package portal

import (
	"encoding/hex"
	"fmt"
	"html/template"
	"math"
	"strings"
)

// minTextContrast exceeds wcagContrast to allow for tinted backgrounds.
const minTextContrast = 5.2

const wcagContrast = 4.5

type color [3]float64

func parseColor(text string) (c color) {
	channels, _ := hex.DecodeString(strings.TrimPrefix(text, "#")) // validated by the tenants service
	for i, channel := range channels {
		c[i] = float64(channel)
	}
	return c
}

func (c color) String() string { return fmt.Sprintf("#%02x%02x%02x", int(c[0]), int(c[1]), int(c[2])) }

// computeLuminance returns WCAG's relative luminance.
func (c color) computeLuminance() (sum float64) {
	for i, weight := range [3]float64{0.2126, 0.7152, 0.0722} {
		if level := c[i] / 255; level <= 0.04045 {
			sum += weight * level / 12.92
		} else {
			sum += weight * math.Pow((level+0.055)/1.055, 2.4)
		}
	}
	return sum
}

func computeContrast(a, b color) float64 {
	x, y := a.computeLuminance()+0.05, b.computeLuminance()+0.05
	return max(x, y) / min(x, y)
}

// ensureContrast blends c towards another color until it has minTextContrast on background.
func (c color) ensureContrast(background, towards color) color {
	for computeContrast(c, background) < minTextContrast {
		for i := range c {
			c[i] = math.Round(c[i] + (towards[i]-c[i])*0.05)
		}
	}
	return c
}

// buildPaletteCSS overrides the accent variables with shades of brand that have sufficient contrast.
func buildPaletteCSS(brand string) template.CSS {
	if brand == "" {
		return ""
	}
	black, white, darkSurface := color{}, color{255, 255, 255}, parseColor("#1c1d22")
	fill, onFill := parseColor(brand), white
	if computeContrast(fill, white) < wcagContrast {
		onFill = black
	}
	return template.CSS(fmt.Sprintf(":root{--accent:%s;--on-accent:%s;--accent-text:light-dark(%s,%s)}",
		fill, onFill, fill.ensureContrast(white, black), fill.ensureContrast(darkSurface, white)))
}
