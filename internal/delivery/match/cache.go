package match

import (
	"context"
	"regexp/syntax"

	"github.com/maypok86/otter/v2"

	"github.com/surehook/surehook/internal/cache"
)

const filterCacheBytes = 64 << 20

// FilterCache holds compiled filters by expression, within filterCacheBytes. It is safe for concurrent use.
type FilterCache struct {
	entries cache.Of[string, compileResult]
}

type compileResult struct {
	filter *Filter
	err    error
}

// NewFilterCache returns an empty FilterCache.
func NewFilterCache() FilterCache {
	return FilterCache{otter.Must(&otter.Options[string, compileResult]{
		MaximumWeight: filterCacheBytes,
		Weigher: func(expression string, result compileResult) uint32 {
			if result.err != nil {
				return uint32(filterBaseBytes + len(expression))
			}
			// The cap keeps a very large filter from being evicted immediately and recompiled for every message.
			return uint32(min(result.filter.retainedBytes, filterCacheBytes/2))
		},
	})}
}

// Compile is CompileFilter with its result cached. Concurrent calls for one expression share a compilation.
func (c FilterCache) Compile(ctx context.Context, expression string) (*Filter, error) {
	result, err := c.entries.Get(ctx, expression, otter.LoaderFunc[string, compileResult](loadFilter))
	if err != nil {
		return nil, err
	}
	return result.filter, result.err
}

func loadFilter(_ context.Context, expression string) (compileResult, error) {
	filter, err := CompileFilter(expression)
	return compileResult{filter, err}, nil
}

// Upper estimates of the heap that a compiled filter retains.
const (
	filterBaseBytes        = 4 << 10
	bytesPerExpressionNode = 400
	bytesPerInstruction    = 200
	bytesPerClassRune      = 12
)

func estimateFilterBytes(expression string, nodeCount int, patterns costModel) int {
	bytes := filterBaseBytes + 4*len(expression) + nodeCount*bytesPerExpressionNode
	for _, pattern := range patterns {
		bytes += pattern.retainedBytes
	}
	return bytes
}

// estimatePatternBytes assumes a one-pass program, which copies a character class for each repetition.
func estimatePatternBytes(program *syntax.Prog) int {
	bytes := filterBaseBytes
	for _, instruction := range program.Inst {
		bytes += bytesPerInstruction + len(instruction.Rune)*bytesPerClassRune
	}
	return bytes
}
