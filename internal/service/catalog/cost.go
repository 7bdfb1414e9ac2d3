package catalog

import (
	"cmp"
	"encoding/json"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
)

// CPU costs, in steps.
const (
	subschemaSteps = 48
	// typeSteps are charged by the parent schema, because a type mismatch returns before the subschema's own hook runs.
	typeSteps          = 96
	callSteps          = 32
	numberSteps        = 48
	lookupSteps        = 4
	formatStepsPerByte = 4
	bytesPerStep       = 8
	// referencesPerStep covers the library's cycle detection, which may visit every reference and its guard.
	referencesPerStep = 4
)

// Memory costs.
const (
	bytesPerError  = 160
	bytesPerName   = 16
	bytesPerMember = 88
	stackBytes     = 4 << 10
	// errorsPerProperty covers a value that violates every keyword of a leaf schema.
	errorsPerProperty = 8
)

// costModel estimates the cost of applying one subschema to a value.
type costModel struct {
	schema            *jsonschema.Schema
	branchCount       int
	requiredNameCount int
	// unguardedCount is the number of properties and dependencies that are evaluated without a guard.
	unguardedCount int
	hasFormat      bool
	visitsItems    bool
	// visitsAllMembers is set if a subschema may apply to an object member of any name.
	visitsAllMembers bool
	// listsMembers is set if an error may list every member name.
	listsMembers bool
	// isLeaf is set if the schema has no subschemas and its errors have a constant size.
	isLeaf bool
}

func newCostModel(s *jsonschema.Schema) *costModel {
	_, hasAdditionalSchema := s.AdditionalProperties.(*jsonschema.Schema)
	m := &costModel{
		schema:            s,
		branchCount:       len(s.AllOf) + len(s.AnyOf) + len(s.OneOf) + len(s.Dependencies) + len(s.DependentSchemas),
		requiredNameCount: len(s.Required),
		unguardedCount:    len(s.Dependencies) + len(s.DependentRequired),
		hasFormat:         s.Format != nil,
		visitsItems:       s.Items != nil || len(s.PrefixItems) > 0 || cmp.Or(s.Items2020, s.Contains, s.UnevaluatedItems) != nil,
		visitsAllMembers:  hasAdditionalSchema || len(s.PatternProperties) > 0 || cmp.Or(s.PropertyNames, s.UnevaluatedProperties) != nil,
		listsMembers:      s.AdditionalProperties == false || s.PropertyNames != nil,
	}
	for _, names := range s.DependentRequired {
		m.requiredNameCount += 1 + len(names)
	}
	for _, dependency := range s.Dependencies {
		names, _ := dependency.([]string)
		m.requiredNameCount += len(names)
	}
	m.isLeaf = m.branchCount+m.requiredNameCount+len(s.Properties) == 0 && !m.visitsItems && !m.visitsAllMembers && !m.listsMembers &&
		!hasReference(s) && cmp.Or(s.Not, s.If) == nil
	return m
}

func hasReference(s *jsonschema.Schema) bool {
	return s.Ref != nil || s.DynamicRef != nil || s.RecursiveRef != nil
}

// estimateSteps includes the schema's loops over value, which run to their end even after the budget is exceeded.
func (m *costModel) estimateSteps(value any) int {
	steps := subschemaSteps + m.requiredNameCount*lookupSteps + m.branchCount*typeSteps + (1+m.branchCount)*estimateReadSteps(value)
	switch value := value.(type) {
	case string:
		steps += len(value) / bytesPerStep
		if m.hasFormat {
			steps += len(value) * formatStepsPerByte
		}
	case []any:
		if m.visitsItems {
			for _, item := range value {
				steps += typeSteps + estimateReadSteps(item)
			}
		}
	case map[string]any:
		for name, member := range value {
			steps += (2+len(m.schema.PatternProperties))*lookupSteps + len(name)/bytesPerStep
			if m.visitsAllMembers || m.schema.Properties[name] != nil {
				steps += typeSteps + estimateReadSteps(member)
			}
		}
	}
	return steps
}

// reserveMemory adds to usage what the schema may allocate for value before it returns.
func (m *costModel) reserveMemory(usage *memoryUsage, value any) {
	if m.isLeaf {
		return
	}
	usage.activeBytes += stackBytes
	usage.tracksUnevaluated = usage.tracksUnevaluated || cmp.Or(m.schema.UnevaluatedItems, m.schema.UnevaluatedProperties) != nil
	switch value := value.(type) {
	case []any:
		if usage.tracksUnevaluated {
			usage.activeBytes += bytesPerMember * len(value)
		}
	case map[string]any:
		errorCount := min(m.unguardedCount, len(value)) * errorsPerProperty
		usage.activeBytes += bytesPerName*m.requiredNameCount + errorCount*(bytesPerError+bytesPerName*usage.depth)
		if usage.tracksUnevaluated || m.listsMembers {
			usage.activeBytes += bytesPerMember * len(value)
		}
	}
}

// estimateReadSteps is the maximum cost of a subschema on value up to and including the type check.
func estimateReadSteps(value any) int {
	switch value := value.(type) {
	case json.Number:
		digitCount := len(value)
		if strings.ContainsAny(string(value), "eE") {
			digitCount += maxExponent
		}
		return numberSteps + lookupSteps*digitCount
	case []any:
		return lookupSteps * len(value)
	case map[string]any:
		return lookupSteps * len(value)
	default:
		return 0
	}
}
