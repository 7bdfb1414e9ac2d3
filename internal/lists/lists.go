// Package lists has slice functions that the standard slices package lacks.
package lists

// Map converts each item. The result is never nil, so it is never null in JSON or SQL.
func Map[In, Out any](items []In, convert func(In) Out) []Out {
	converted := make([]Out, len(items))
	for i, item := range items {
		converted[i] = convert(item)
	}
	return converted
}
