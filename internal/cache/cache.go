// Package cache holds the in-memory caches that several packages share.
package cache

import (
	"context"

	"github.com/maypok86/otter/v2"
)

// Of is the subset of otter.Cache that Surehook uses. It keeps otter's concrete type out of struct fields: Go compiles
// a generic type's methods again in every package that can reach it, which takes seconds for otter.
type Of[K comparable, V any] interface {
	GetIfPresent(key K) (V, bool)
	Get(ctx context.Context, key K, loader otter.Loader[K, V]) (V, error)
	Set(key K, value V) (V, bool)
	Compute(key K, remap func(old V, found bool) (V, otter.ComputeOp)) (V, bool)
	ComputeIfAbsent(key K, compute func() (value V, cancel bool)) (V, bool)
	Invalidate(key K) (V, bool)
}
