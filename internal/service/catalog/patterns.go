package catalog

import (
	"fmt"
	"math/bits"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
)

// maxPatternSize limits all of a schema's regular expressions together. Compiling expands each repetition, so a few
// kilobytes of patterns could allocate a gigabyte.
const maxPatternSize = 100_000

var errPatternsTooLarge = fmt.Errorf("has patterns that exceed %d characters with their repetitions expanded", maxPatternSize)

// patternCompiler compiles the regular expressions of one schema.
type patternCompiler struct {
	budget *budget
	// compiled is nil once the schema is compiled. Later calls only check the syntax of a value with the format "regex".
	compiled map[string]pattern
	size     int
}

func (p *patternCompiler) compile(source string) (jsonschema.Regexp, error) {
	if cached, ok := p.compiled[source]; ok {
		return cached, nil
	}
	if p.compiled == nil {
		if err := p.budget.charge(estimateParseSteps(source)); err != nil {
			return nil, err
		}
	}
	parsed, err := syntax.Parse(source, syntax.Perl)
	if err != nil || p.compiled == nil {
		return nil, err
	}
	p.size += computeExpandedSize(parsed)
	if p.size > maxPatternSize {
		return nil, errPatternsTooLarge
	}
	expression, err := regexp.Compile(source)
	p.compiled[source] = pattern{expression, parsed, p.budget}
	return p.compiled[source], err
}

func computeExpandedSize(parsed *syntax.Regexp) (size int) {
	if parsed.Op == syntax.OpLiteral {
		return len(parsed.Rune)
	}
	for _, part := range parsed.Sub {
		size += computeExpandedSize(part)
	}
	return max(size, 1) * max(parsed.Min, parsed.Max, 1)
}

var caseInsensitiveFlag = regexp.MustCompile(`\(\?[msU]*i`)

// estimateParseSteps covers the parser's copy of each Unicode class, and its case folding of each character in a range.
func estimateParseSteps(source string) int {
	const perByte, perClass, perFoldedRange = 64, 16_000, 500_000
	steps := perByte*len(source) + perClass*(strings.Count(source, `\p`)+strings.Count(source, `\P`))
	if caseInsensitiveFlag.MatchString(source) {
		steps += perFoldedRange * strings.Count(source, "-")
	}
	return steps
}

// pattern charges for a match before running it, because a single match can take minutes.
type pattern struct {
	*regexp.Regexp
	parsed *syntax.Regexp
	budget *budget
}

func (p pattern) MatchString(text string) bool {
	return p.budget.err == nil && p.budget.charge(callSteps+(1+len(text))*estimateStepsPerChar(p.parsed, len(text))) == nil && p.Regexp.MatchString(text)
}

// estimateStepsPerChar returns the maximum steps for one character of the input.
func estimateStepsPerChar(parsed *syntax.Regexp, textLength int) int {
	const shortClass = 8 // a longer class uses binary search
	switch {
	case parsed.Op == syntax.OpLiteral:
		return len(parsed.Rune)
	case parsed.Op == syntax.OpCharClass && len(parsed.Rune) > shortClass:
		return bits.Len(uint(len(parsed.Rune))) / 2
	case isCharRepetition(parsed):
		return (1 + estimateStepsPerChar(parsed.Sub[0], textLength)) * min(max(parsed.Min, parsed.Max, 1), 1+textLength)
	}
	steps := 1
	for i, part := range parsed.Sub {
		if i == 1 && parsed.Op == syntax.OpConcat && parsed.Sub[0].Op == syntax.OpBeginText && isCharRepetition(part) {
			steps += estimateStepsPerChar(part, 1) // in an anchored repetition such as ^.{1,255}, only one state is active at a time
		} else {
			steps += estimateStepsPerChar(part, textLength)
		}
	}
	return steps * max(parsed.Min, parsed.Max, 1)
}

func isCharRepetition(parsed *syntax.Regexp) bool {
	return parsed.Op == syntax.OpRepeat && slices.Contains([]syntax.Op{syntax.OpCharClass, syntax.OpAnyChar, syntax.OpAnyCharNotNL}, parsed.Sub[0].Op)
}
