package catalog

import (
	"bytes"
	"context"
	"fmt"
	"regexp/syntax"

	"github.com/maypok86/otter/v2"

	"github.com/surehook/surehook/internal/cache"
	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/internal/model/apperr"
	"github.com/surehook/surehook/internal/model/id"
	"github.com/surehook/surehook/internal/store"
	"github.com/surehook/surehook/internal/store/configdb"
)

const (
	validatorCacheBytes = 64 << 20
	// maxValidatorInstances is how many payloads are checked against one schema concurrently. An instance is
	// compiled only when those before it are all in use.
	maxValidatorInstances = 4
)

// validatorCache reads and compiles each schema on first use, and holds the results within validatorCacheBytes.
type validatorCache struct {
	config  *configdb.Store
	entries cache.Of[validatorKey, *validatorEntry]
}

type validatorKey struct {
	tenant        id.ID
	schemasDigest string
	instanceIndex int
}

type validatorEntry struct {
	// lock guards validator, which is nil until it has been compiled.
	lock      chan struct{}
	validator *validator
}

func newValidatorCache(config *configdb.Store) *validatorCache {
	return &validatorCache{config: config, entries: otter.Must(&otter.Options[validatorKey, *validatorEntry]{
		MaximumWeight: validatorCacheBytes,
		Weigher: func(_ validatorKey, entry *validatorEntry) uint32 {
			if entry.validator == nil {
				return entryBytes
			}
			// The cap keeps a very large schema from being evicted immediately and recompiled for every payload.
			return uint32(min(entryBytes+entry.validator.retainedBytes, validatorCacheBytes/2))
		},
	})}
}

func (c *validatorCache) checkPayload(ctx context.Context, db store.Querier, tenant id.ID, rule configdb.EventTypeRule, payload []byte) error {
	key, entry, err := c.lockEntry(ctx, validatorKey{tenant: tenant, schemasDigest: rule.SchemasDigest})
	if err != nil {
		return err
	}
	defer func() { <-entry.lock }()
	if entry.validator == nil {
		schemas, err := c.config.GetEventTypeSchemas(ctx, db, tenant, rule)
		if apperr.Is(err, apperr.NotFound) {
			// The schema was edited after rule was read. That raised the tenant's version, so the commit will find
			// the message stale, and it will be checked again.
			return nil
		} else if err != nil {
			return err
		}
		compiled, err := compileSchema(DecodeSchemas(model.EventType{Schemas: schemas}).getNewestSchema())
		if err != nil {
			return fmt.Errorf("the stored schema of %s %w", rule.Name, err)
		}
		entry.validator = compiled
		c.entries.Set(key, entry) // updates the weight
	}
	return entry.validator.validatePayload(ctx, payload)
}

// lockEntry locks the first idle instance of key's schema. If none is idle, it waits for the last.
func (c *validatorCache) lockEntry(ctx context.Context, key validatorKey) (validatorKey, *validatorEntry, error) {
	var entry *validatorEntry
	for index := range maxValidatorInstances {
		key.instanceIndex = index
		entry, _ = c.entries.ComputeIfAbsent(key, func() (*validatorEntry, bool) {
			return &validatorEntry{lock: make(chan struct{}, 1)}, false
		})
		select {
		case entry.lock <- struct{}{}:
			return key, entry, nil
		default:
		}
	}
	select {
	case entry.lock <- struct{}{}:
		return key, entry, nil
	case <-ctx.Done():
		return key, nil, newTimeoutError()
	}
}

// Upper estimates of the heap that a compiled schema retains.
const (
	validatorBaseBytes  = 4 << 10
	bytesPerSubschema   = 3 << 10
	bytesPerValue       = 128
	bytesPerSchemaByte  = 4
	bytesPerInstruction = 200
	bytesPerClassRune   = 12
)

func estimateValidatorBytes(schema []byte, expressions *patternCompiler) int {
	subschemaCount, _ := scanJSON(schema, maxSchemaDepth) // a schema that is too deep is never stored
	valueCount := bytes.Count(schema, []byte(",")) + bytes.Count(schema, []byte("["))
	total := validatorBaseBytes + subschemaCount*bytesPerSubschema + valueCount*bytesPerValue + len(schema)*bytesPerSchemaByte
	for _, expression := range expressions.compiled {
		total += validatorBaseBytes + estimatePatternBytes(expression.parsed)
	}
	return total
}

// estimatePatternBytes assumes a one-pass program, which copies a character class for each repetition.
func estimatePatternBytes(parsed *syntax.Regexp) int {
	if parsed.Op == syntax.OpLiteral {
		return len(parsed.Rune) * bytesPerInstruction
	}
	total := bytesPerInstruction + len(parsed.Rune)*bytesPerClassRune
	for _, part := range parsed.Sub {
		total += estimatePatternBytes(part)
	}
	return total * max(parsed.Min, parsed.Max, 1)
}
