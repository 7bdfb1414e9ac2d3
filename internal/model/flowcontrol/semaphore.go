package flowcontrol

import (
	"context"
	"sync"
)

// KeyedSemaphore is a FIFO semaphore for each key. A key uses memory only while it is held or waited for.
type KeyedSemaphore[K comparable] struct {
	capacity int

	mu      sync.Mutex
	entries map[K]*semaphoreEntry
}

type semaphoreEntry struct {
	permits chan struct{}
	// referenceCount counts holders and waiters.
	referenceCount int
}

// NewKeyedSemaphore returns a KeyedSemaphore that has capacity permits for each key.
func NewKeyedSemaphore[K comparable](capacity int) *KeyedSemaphore[K] {
	return &KeyedSemaphore[K]{capacity: capacity, entries: map[K]*semaphoreEntry{}}
}

// Acquire waits for a permit of key. It returns ctx.Err() if ctx ends first.
func (s *KeyedSemaphore[K]) Acquire(ctx context.Context, key K) (release func(), err error) {
	entry := s.addReference(key)
	select {
	case entry.permits <- struct{}{}:
		return func() {
			<-entry.permits
			s.removeReference(key, entry)
		}, nil
	case <-ctx.Done():
		s.removeReference(key, entry)
		return nil, ctx.Err()
	}
}

func (s *KeyedSemaphore[K]) addReference(key K) *semaphoreEntry {
	s.mu.Lock()
	defer s.mu.Unlock()
	entry := s.entries[key]
	if entry == nil {
		entry = &semaphoreEntry{permits: make(chan struct{}, s.capacity)}
		s.entries[key] = entry
	}
	entry.referenceCount++
	return entry
}

func (s *KeyedSemaphore[K]) removeReference(key K, entry *semaphoreEntry) {
	s.mu.Lock()
	defer s.mu.Unlock()
	entry.referenceCount--
	if entry.referenceCount == 0 {
		delete(s.entries, key)
	}
}
