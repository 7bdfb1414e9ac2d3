package model

import "time"

// Idempotency identifies a request, so that a retry receives the original response.
type Idempotency struct {
	// Key is a hash of the Idempotency-Key, the tenant, the kind of credential and the path.
	Key         [16]byte
	RequestHash [16]byte
}

// IdempotencyWindow is how long a key is stored.
const IdempotencyWindow = 24 * time.Hour

// IsZero reports whether the request had no key.
func (i Idempotency) IsZero() bool { return i == Idempotency{} }
