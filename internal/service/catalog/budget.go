package catalog

import (
	"github.com/surehook/surehook/internal/model/apperr"
)

// Validation is limited by counted steps and not by time, so that the result does not depend on machine load.
// One step is about the cost of one regular expression instruction on one character.
const (
	baseSteps    = 12_000_000
	stepsPerByte = 128
	// maxActiveBytes limits the memory of the nested subschemas that are being evaluated.
	maxActiveBytes = 48 << 20
)

// budget tracks the resources of one validation.
type budget struct {
	stepCount, maxSteps int
	memory              memoryUsage
	done                <-chan struct{}
	// err is the first exceeded limit. Once it is set, no further subschema is evaluated and the library's result is ignored.
	err error
}

// memoryUsage is the state that a guard restores when its subschema returns.
type memoryUsage struct {
	activeBytes, errorBytes int
	// depth is the nesting depth of the current value.
	depth int
	// tracksUnevaluated is set if each subschema applied to the current value allocates a set of its unevaluated members.
	tracksUnevaluated bool
}

// charge adds steps, and returns b.err.
func (b *budget) charge(steps int) error {
	b.stepCount += steps
	switch {
	case b.err != nil:
	case b.stepCount > b.maxSteps:
		b.err = apperr.NewInvalidField("payload", "exceeds the validation limit of %d steps; simplify its event type's schema", b.maxSteps)
	case b.memory.activeBytes > maxActiveBytes:
		b.err = apperr.NewInvalidField("payload", "exceeds the validation limit of %d MiB; simplify its event type's schema", maxActiveBytes>>20)
	default:
		select {
		case <-b.done:
			b.err = newTimeoutError()
		default:
		}
	}
	return b.err
}

// newTimeoutError is retryable: the validation was within its budget, so the delay had another cause.
func newTimeoutError() error {
	return apperr.New(apperr.Unavailable, "schema validation of the payload timed out; try again")
}
