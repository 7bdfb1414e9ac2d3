package match

import (
	"errors"
	"fmt"
	"regexp"
	"regexp/syntax"

	"cel.dev/cel-go/common/cost"
	"cel.dev/cel-go/common/operators"
	"cel.dev/cel-go/common/overloads"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/common/types/traits"
	"cel.dev/cel-go/interpreter"
)

// Costs are in CEL cost units. One unit is about the cost of reading a field.
const (
	maxCost = 20_000
	// maxSubjectCost limits all the filters of one message together, so that routing it fits in the request timeout.
	maxSubjectCost = 50 * maxCost
	// bytesPerCostUnit is how much text one cost unit may scan, copy or compare.
	bytesPerCostUnit = 128
	// patternWorkPerCostUnit is the equivalent for a regular expression's instruction count times the length of its input.
	patternWorkPerCostUnit = 64
	maxPatternInstructions = 2000
	// typicalSize is the assumed size of every list and string when a filter's cost is estimated.
	typicalSize = 30
)

var errCostLimit = fmt.Errorf("the filter's CEL cost on this message exceeds the limit of %d", maxCost)

// sizeEstimator is the estimator for a filter's cost on a typical message.
type sizeEstimator struct{}

func (sizeEstimator) EstimateSize(cost.AstNode) *cost.SizeEstimate {
	return &cost.SizeEstimate{Max: typicalSize}
}

func (sizeEstimator) EstimateCallCost(string, string, *cost.AstNode, []cost.AstNode) *cost.CallEstimate {
	return nil
}

// costModel computes the cost of calls at run time, and maps a filter's regular expressions to their compiled form.
// CEL's default model charges 1 for most calls on payload values, because their types are dynamic.
type costModel map[types.String]pattern

type pattern struct {
	*regexp.Regexp
	instructionCount uint64
	retainedBytes    int
}

// CallCost implements interpreter.ActualCostEstimator.
func (t costModel) CallCost(function, _ string, args []ref.Val, _ ref.Val) *uint64 {
	return new(t.computeCost(function, args))
}

func (t costModel) computeCost(function string, args []ref.Val) uint64 {
	switch function {
	case operators.Equals, operators.NotEquals:
		if isScalar(args[1]) {
			return computeComparisonCost(args[1], maxCost)
		}
		return computeComparisonCost(args[0], maxCost)
	case operators.In:
		return computeComparisonCost(args[0], maxCost) * max(getItemCount(args[1]), 1)
	case overloads.Matches:
		source, _ := args[1].(types.String)
		return 1 + getByteLength(args[0])*t[source].instructionCount/patternWorkPerCostUnit
	case operators.Add:
		// A loop appends to its result in place, so only what is added counts.
		return 1 + (getByteLength(args[0])+getByteLength(args[1]))/bytesPerCostUnit + getItemCount(args[1])
	}
	total := uint64(1)
	for _, arg := range args {
		total += getByteLength(arg) / bytesPerCostUnit
	}
	return total
}

// guardCall checks the cost of potentially slow calls before they run. CEL checks it only afterwards.
func (t costModel) guardCall(step interpreter.InterpretableV2) (interpreter.InterpretableV2, error) {
	call, ok := step.(interpreter.InterpretableCall)
	if !ok {
		return step, nil
	}
	var apply func(a, b ref.Val) ref.Val
	switch call.Function() {
	case operators.Equals:
		apply = types.Equal
	case operators.NotEquals:
		apply = func(a, b ref.Val) ref.Val { return types.Bool(types.Equal(a, b) != types.True) }
	case operators.In:
		apply = containsItem
	case overloads.Matches:
		if err := t.compilePattern(call.Args()[1]); err != nil {
			return nil, err
		}
		apply = t.matchPattern
	default:
		return step, nil
	}
	return interpreter.NewCall(call.ID(), call.Function(), call.OverloadID(), call.Args(), func(args ...ref.Val) ref.Val {
		if t.computeCost(call.Function(), args) > maxCost {
			panic(interpreter.EvalCancelledError{Cause: interpreter.CostLimitExceeded}) // Eval recovers this: it is how CEL cancels an evaluation
		}
		return apply(args[0], args[1])
	}), nil
}

func containsItem(item, in ref.Val) ref.Val {
	if container, ok := in.(traits.Container); ok {
		return container.Contains(item)
	}
	return types.NewErr("in needs a list or a map, not a value of type %s", in.Type().TypeName())
}

func (t costModel) compilePattern(argument interpreter.InterpretableV2) error {
	literal, ok := argument.(interpreter.InterpretableConst)
	if !ok {
		return errors.New("must give matches() its regular expression as a quoted string")
	}
	source, _ := literal.Value().(types.String)
	parsed, err := syntax.Parse(string(source), syntax.Perl)
	if err != nil {
		return fmt.Errorf("has an invalid regular expression: %s", truncateMessage(err.Error()))
	}
	program, err := syntax.Compile(parsed.Simplify())
	if err != nil {
		return err
	}
	if len(program.Inst) > maxPatternInstructions {
		return fmt.Errorf("has a regular expression that is too complex (instructions=%d, max=%d)", len(program.Inst), maxPatternInstructions)
	}
	compiled, err := regexp.Compile(string(source))
	t[source] = pattern{Regexp: compiled, instructionCount: uint64(len(program.Inst)), retainedBytes: estimatePatternBytes(program)}
	return err
}

func (t costModel) matchPattern(value, source ref.Val) ref.Val {
	text, ok := value.(types.String)
	if !ok {
		return types.NewErr("matches() needs a string, not a value of type %s", value.Type().TypeName())
	}
	return types.Bool(t[source.(types.String)].MatchString(string(text)))
}

// computeComparisonCost returns the maximum cost of comparing value. It stops counting soon after the total exceeds limit.
func computeComparisonCost(value ref.Val, limit uint64) uint64 {
	if optional, ok := value.(*types.Optional); ok && optional.HasValue() {
		return computeComparisonCost(optional.GetValue(), limit)
	}
	total := 1 + getByteLength(value)/bytesPerCostUnit
	if container, ok := value.(traits.Iterable); ok {
		members, isMap := value.(traits.Mapper)
		for iterator := container.Iterator(); total <= limit && iterator.HasNext() == types.True; {
			item := iterator.Next()
			total += computeComparisonCost(item, limit-total)
			if isMap && total <= limit {
				total += computeComparisonCost(members.Get(item), limit-total)
			}
		}
	}
	return total
}

func isScalar(value ref.Val) bool {
	_, container := value.(traits.Iterable)
	_, optional := value.(*types.Optional)
	return !container && !optional
}

// getByteLength returns the size of a string or bytes value, and zero for other types.
func getByteLength(value ref.Val) uint64 {
	switch text := value.(type) {
	case types.String:
		return uint64(len(text))
	case types.Bytes:
		return uint64(len(text))
	default:
		return 0
	}
}

// getItemCount returns the size of a list, and zero for other types.
func getItemCount(value ref.Val) uint64 {
	if list, ok := value.(traits.Lister); ok {
		return uint64(list.Size().(types.Int))
	}
	return 0
}
