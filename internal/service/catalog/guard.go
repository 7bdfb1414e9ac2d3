package catalog

import (
	"cmp"
	"sync"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/santhosh-tekuri/jsonschema/v6/kind"
)

// maxErrorBytes limits the retained validation errors: the library keeps every one, each with a copy of its path.
// Later errors still fail the validation, but their details are dropped.
const maxErrorBytes = 4 << 20

// instrumentSchemas makes the subschemas of a compiled schema charge to b. The library has no cost limit and no
// cancellation, so this uses two of its extension points:
//   - a Format, the only hook that runs before a subschema's other keywords, charges for them;
//   - a SchemaExt, the guard, wraps each subschema to see its result, and skips it once b is exceeded.
func instrumentSchemas(subschemas []*jsonschema.Schema, b *budget) {
	costs := make(map[*jsonschema.Schema]*costModel, len(subschemas))
	referenceCount := 0
	for _, s := range subschemas {
		costs[s] = newCostModel(s)
		if hasReference(s) {
			referenceCount++
		}
	}
	for s, cost := range costs {
		cycleSteps := 0
		if hasReference(s) {
			cycleSteps = referenceCount / referencesPerStep
		}
		format := cmp.Or(s.Format, &jsonschema.Format{Validate: func(any) error { return nil }})
		s.Format = &jsonschema.Format{Name: format.Name, Validate: func(value any) error {
			cost.reserveMemory(&b.memory, value)
			if err := b.charge(cost.estimateSteps(value) + cycleSteps); err != nil {
				return err
			}
			return format.Validate(value)
		}}
		moveComparisons(s, b)
		guardSubschemas(s, b)
		for name, property := range s.Properties {
			// Most properties are leaves, which are faster without a guard. A boolean schema has no cost model.
			if costs[property] == nil || costs[property].isLeaf {
				cost.unguardedCount++
			} else {
				s.Properties[name] = wrapInGuard(property, b)
			}
		}
	}
}

// guardSubschemas wraps every direct subschema of s, except for its properties.
func guardSubschemas(s *jsonschema.Schema, b *budget) {
	if s.DynamicRef != nil || s.RecursiveRef != nil {
		// The target is resolved during validation, so the reference itself moves behind a guard.
		reference := newEmptySchema(s.Location)
		reference.DynamicRef, s.DynamicRef = s.DynamicRef, nil
		reference.RecursiveRef, s.RecursiveRef = s.RecursiveRef, nil
		s.AllOf = append(s.AllOf, reference)
	}
	for _, field := range []**jsonschema.Schema{
		&s.Ref, &s.Not, &s.If, &s.Then, &s.Else, &s.PropertyNames, &s.UnevaluatedProperties, &s.Contains, &s.Items2020, &s.UnevaluatedItems,
	} {
		*field = wrapInGuard(*field, b)
	}
	tupleItems, _ := s.Items.([]*jsonschema.Schema)
	for _, list := range [][]*jsonschema.Schema{s.AllOf, s.AnyOf, s.OneOf, s.PrefixItems, tupleItems} {
		for i := range list {
			list[i] = wrapInGuard(list[i], b)
		}
	}
	for _, field := range []*any{&s.Items, &s.AdditionalItems, &s.AdditionalProperties} {
		if subschema, ok := (*field).(*jsonschema.Schema); ok {
			*field = wrapInGuard(subschema, b)
		}
	}
	guardMapValues(s.PatternProperties, b)
	guardMapValues(s.DependentSchemas, b)
	guardMapValues(s.Dependencies, b)
}

func guardMapValues[K comparable, V any](keywords map[K]V, b *budget) {
	for key, value := range keywords {
		if subschema, ok := any(value).(*jsonschema.Schema); ok {
			keywords[key] = any(wrapInGuard(subschema, b)).(V)
		}
	}
}

// getEmptySchema compiles a schema without assertions. A Schema literal lacks the resource that $dynamicRef reads.
var getEmptySchema = sync.OnceValue(func() *jsonschema.Schema {
	compiler := jsonschema.NewCompiler()
	_ = compiler.AddResource(schemaURL, map[string]any{"title": ""}) // MustCompile reports a failure
	return compiler.MustCompile(schemaURL)
})

func newEmptySchema(location string) *jsonschema.Schema {
	s := *getEmptySchema()
	s.Location = location
	return &s
}

// guard validates a subschema, releases its memory reservation and limits the errors that it retains.
type guard struct {
	budget    *budget
	subschema *jsonschema.Schema
}

func wrapInGuard(subschema *jsonschema.Schema, b *budget) *jsonschema.Schema {
	if subschema == nil {
		return nil
	}
	wrapper := newEmptySchema(subschema.Location)
	wrapper.Extensions = []jsonschema.SchemaExt{&guard{b, subschema}}
	return wrapper
}

// errDropped replaces an error whose details were dropped. It is shared and immutable.
var errDropped = &jsonschema.ValidationError{ErrorKind: &kind.Group{}}

// Validate implements jsonschema.SchemaExt.
func (g *guard) Validate(ctx *jsonschema.ValidatorContext, value any) {
	if g.budget.err == nil {
		err := g.validateSubschema(ctx, value)
		if g.budget.err == nil {
			ctx.AddErr(err)
			return
		}
	}
	// The budget is exceeded. Passing with every member evaluated leaves the enclosing schemas the least work.
	switch value := value.(type) {
	case []any:
		for i := range value {
			ctx.EvaluatedItem(i)
		}
	case map[string]any:
		for name := range value {
			ctx.EvaluatedProp(name)
		}
	}
}

func (g *guard) validateSubschema(ctx *jsonschema.ValidatorContext, value any) error {
	usage := &g.budget.memory
	saved := *usage
	usage.depth = len(ctx.ValueLocation())
	usage.tracksUnevaluated = saved.tracksUnevaluated && usage.depth == saved.depth
	err := ctx.Validate(g.subschema, value, nil)
	errorBytes := usage.errorBytes
	*usage = saved
	if err == nil {
		return nil
	}
	errorCount, detailBytes := measureErrors(err.(*jsonschema.ValidationError)) //nolint:errorlint // the library returns no other type
	if saved.errorBytes > maxErrorBytes {
		return cmp.Or[error](g.budget.charge(detailBytes), errDropped)
	}
	usage.errorBytes = errorBytes + errorCount*bytesPerError + detailBytes
	return err
}

// measureErrors returns the number of errors not yet measured, and the size of their paths and name lists.
// It marks an error as measured by clearing its SchemaURL, which no response includes.
func measureErrors(err *jsonschema.ValidationError) (errorCount, detailBytes int) {
	if err.SchemaURL == "" && err.ErrorKind != nil {
		return 0, 0
	}
	nameCount := len(err.InstanceLocation)
	switch cause := err.ErrorKind.(type) {
	case *kind.Required:
		nameCount += cap(cause.Missing)
	case *kind.Dependency:
		nameCount += cap(cause.Missing)
	case *kind.DependentRequired:
		nameCount += cap(cause.Missing)
	case *kind.AdditionalProperties:
		nameCount += cap(cause.Properties)
	case *kind.MinContains:
		nameCount += cap(cause.Got)
	case *kind.MaxContains:
		nameCount += cap(cause.Got)
	case *kind.RefCycle:
		detailBytes = len(cause.KeywordLocation1) + len(cause.KeywordLocation2)
	case nil: // under "not" and "if" the library reports neither kind nor location
		err.ErrorKind = errDropped.ErrorKind
	}
	err.SchemaURL = ""
	for _, cause := range err.Causes {
		causeCount, causeBytes := measureErrors(cause)
		errorCount += causeCount
		detailBytes += causeBytes
	}
	return errorCount + 1, detailBytes + bytesPerName*nameCount
}
