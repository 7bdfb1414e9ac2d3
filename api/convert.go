package api

import (
	"cmp"
	"math"
	"time"

	"github.com/oapi-codegen/nullable"
)

// An unset field is absent or null in the API, and the zero value in the model.

func valueOrZero[T any](field *T) (v T) {
	if field != nil {
		v = *field
	}
	return v
}

func nilIfZero[T comparable](v T) *T {
	var zero T
	if v == zero {
		return nil
	}
	return &v
}

func nilIfZeroTime(t time.Time) *time.Time {
	if t.IsZero() {
		return nil
	}
	return new(t.UTC())
}

// toLimit converts an optional limit. The model uses 0 for no limit, so an explicit 0 becomes -1, which fails
// validation.
func toLimit(field *int) int {
	if field == nil {
		return 0
	}
	return cmp.Or(*field, -1)
}

// setIfPresent applies an optional field or parameter that cannot be cleared.
func setIfPresent[T any](target *T, field *T) {
	if field != nil {
		*target = *field
	}
}

// setOrClear applies a field of a patch: absent keeps the value, and null clears it.
func setOrClear[T any](target *T, field nullable.Nullable[T]) {
	if field.IsSpecified() {
		*target, _ = field.Get() // the zero value, for null
	}
}

// setLimit is setOrClear for a limit. If several of its aliases in fields are present, the last one wins.
func setLimit(target *int, fields ...nullable.Nullable[int]) {
	for _, field := range fields {
		if given, err := field.Get(); err == nil {
			*target = toLimit(&given)
		} else if field.IsNull() {
			*target = 0
		}
	}
}

// fromSeconds clamps n, so that an out-of-range value cannot overflow into a valid duration.
func fromSeconds(n int) time.Duration {
	return time.Duration(min(max(n, -1), math.MaxInt32)) * time.Second
}

// toSeconds rounds up, so that a sub-second duration is not reported as 0.
func toSeconds(duration time.Duration) int { return int(math.Ceil(duration.Seconds())) }
