package match

import (
	"errors"
	"fmt"
	"strings"
	"sync"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/interpreter"
)

// MaxFilterLength is the maximum length of a filter, in characters.
const MaxFilterLength = 4096

const maxFilterDepth = 64

// getEnvironment builds the CEL environment on first use, so that a process without filters never does.
var getEnvironment = sync.OnceValues(func() (*cel.Env, error) {
	env, err := cel.NewEnv(
		cel.Variable(typeVariable, cel.StringType),
		cel.Variable("channels", cel.ListType(cel.StringType)),
		cel.Variable("payload", cel.DynType),
		cel.OptionalTypes(),
		cel.CrossTypeNumericComparisons(true),
		cel.ASTValidators(cel.ValidateDurationLiterals(), cel.ValidateTimestampLiterals()),
		cel.ParserExpressionSizeLimit(MaxFilterLength),
		cel.ParserRecursionLimit(maxFilterDepth),
	)
	if err == nil {
		// The first unknown name makes the checker build its catalog of names, which races with any other check.
		env.Compile("unknown.name")
	}
	return env, err
})

// Filter is a compiled CEL expression over a message's type, channels and payload. It is safe for concurrent use.
type Filter struct {
	program cel.Program
	// retainedBytes is an upper estimate of the heap that program retains.
	retainedBytes int
}

// CompileFilter checks an expression's syntax, types and cost. Its errors are safe to show to the filter's author.
func CompileFilter(expression string) (*Filter, error) {
	env, err := getEnvironment()
	if err != nil {
		return nil, err
	}
	parsed, issues := env.Parse(expression)
	if issues.Err() != nil {
		return nil, formatCompileError(issues)
	}
	if err := renameType(parsed); err != nil {
		return nil, err
	}
	checked, issues := env.Check(parsed)
	if issues.Err() != nil {
		return nil, formatCompileError(issues)
	}
	if result := checked.OutputType(); !result.IsExactType(cel.BoolType) && !result.IsExactType(cel.DynType) {
		return nil, fmt.Errorf("must return true or false, not a value of type %s", result)
	}
	estimate, err := env.EstimateCost(checked, sizeEstimator{})
	if err != nil {
		return nil, err
	}
	if estimate.Max > maxCost {
		return nil, fmt.Errorf("has an estimated CEL cost of %d, which exceeds the limit of %d; use fewer nested loops", estimate.Max, maxCost)
	}
	costs := costModel{}
	program, err := env.Program(checked, cel.CustomDecoratorV2(costs.guardCall), cel.CostTracking(costs), cel.CostLimit(maxCost))
	if err != nil {
		return nil, err
	}
	return &Filter{program: program, retainedBytes: estimateFilterBytes(expression, len(checked.NativeRep().TypeMap()), costs)}, nil
}

func formatCompileError(issues *cel.Issues) error {
	first := issues.Errors()[0]
	reason := first.Message
	if strings.HasPrefix(reason, "undeclared reference") {
		// CEL's suggestions name what users cannot write: typeVariable, and extensions to enable in Go.
		reason, _, _ = strings.Cut(reason, " (")
	}
	reason = truncateMessage(reason)
	if first.Location.Line() < 1 {
		return fmt.Errorf("is not valid CEL: %s", reason)
	}
	return fmt.Errorf("is not valid CEL at line %d, column %d: %s", first.Location.Line(), first.Location.Column()+1, reason)
}

// Matches evaluates the filter. An error means that it has no result for this message, and may quote the payload.
func (f *Filter) Matches(subject *Subject) (bool, error) {
	if totalCost := subject.totalCost.Load(); totalCost >= maxSubjectCost {
		return false, fmt.Errorf("filter not evaluated: the message's CEL cost %d reached the limit of %d", totalCost, maxSubjectCost)
	}
	result, details, err := f.program.Eval((*activation)(subject))
	if _, canceled := errors.AsType[interpreter.EvalCancelledError](err); canceled {
		subject.totalCost.Add(maxCost)
		return false, errCostLimit
	}
	if cost := details.ActualCost(); cost != nil {
		subject.totalCost.Add(*cost)
	}
	if err != nil {
		return false, errors.New(truncateMessage(err.Error()))
	}
	matches, ok := result.(types.Bool)
	if !ok {
		return false, fmt.Errorf("the filter returned a value of type %s, not true or false", result.Type().TypeName())
	}
	return bool(matches), nil
}

func truncateMessage(text string) string { return fmt.Sprintf("%.300s", text) }
