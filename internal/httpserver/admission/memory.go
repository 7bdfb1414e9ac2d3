// Package admission limits the connections, concurrent requests and body memory that clients can hold. A resource that
// is blocked on a stalled client is reclaimed when another request needs it.
package admission

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/surehook/surehook/internal/model/apperr"
	"github.com/surehook/surehook/internal/model/flowcontrol"
	"github.com/surehook/surehook/internal/model/id"
)

const (
	// The first unbudgetedBytes of a body need no reservation, because the connection limit bounds their total.
	unbudgetedBytes = 16 << 10
	// A transfer is stalled if one chunk takes longer than stallTimeout.
	chunkBytes           = 256 << 10
	stallTimeout         = time.Second
	defaultMemoryTimeout = 2 * stallTimeout
)

// MemoryBudget divides a number of bytes among tenants' large request and response bodies.
type MemoryBudget struct {
	mu     sync.Mutex
	budget *flowcontrol.Budget
	// maxReservationBytes is within one tenant's share, so that every reservation can be granted eventually.
	maxReservationBytes int
	// waiting is sorted by size, smallest first.
	waiting []*reservation
	// transferring maps each reservation that is in client I/O to the start time of its current chunk.
	transferring map[*reservation]time.Time
}

func NewMemoryBudget(bytes int) *MemoryBudget {
	return &MemoryBudget{budget: flowcontrol.NewBudget(flowcontrol.CountSlots(bytes)), maxReservationBytes: bytes / 4 * 3, transferring: map[*reservation]time.Time{}}
}

type reservation struct {
	tenant  id.ID
	slots   int
	granted chan struct{}
	// interrupt aborts the transfer. It is called with mu held, and only while the reservation is in transferring.
	interrupt func()
}

func newMemoryExhaustedError() error {
	return apperr.New(apperr.Unavailable, "too many large requests are under way; try again")
}

// acquire returns nil if the bytes are not available within timeout.
func (m *MemoryBudget) acquire(ctx context.Context, tenant id.ID, bytes int, timeout time.Duration) *reservation {
	r := &reservation{tenant: tenant, slots: flowcontrol.CountSlots(min(bytes, m.maxReservationBytes)), granted: make(chan struct{})}
	m.mu.Lock()
	defer m.mu.Unlock()
	index, _ := slices.BinarySearchFunc(m.waiting, r.slots+1, func(other *reservation, slots int) int { return other.slots - slots })
	m.waiting = slices.Insert(m.waiting, index, r)
	m.grantWaiting()

	for deadline := time.Now().Add(timeout); slices.Contains(m.waiting, r); {
		m.interruptStalled()
		if ctx.Err() != nil || !time.Now().Before(deadline) {
			m.waiting = slices.DeleteFunc(m.waiting, func(other *reservation) bool { return other == r })
			return nil
		}
		m.mu.Unlock()
		select {
		case <-r.granted:
		case <-time.After(stallTimeout / 4):
		}
		m.mu.Lock()
	}
	return r
}

func (m *MemoryBudget) grantWaiting() {
	m.waiting = slices.DeleteFunc(m.waiting, func(r *reservation) bool {
		if m.budget.Available(r.tenant, flowcontrol.Foreground, 0) < r.slots {
			return false
		}
		m.budget.Reserve(r.tenant, flowcontrol.Foreground, r.slots)
		close(r.granted)
		return true
	})
}

func (m *MemoryBudget) release(r *reservation) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.budget.Reserve(r.tenant, flowcontrol.Foreground, -r.slots)
	m.grantWaiting()
}

func (m *MemoryBudget) interruptStalled() {
	for r, since := range m.transferring {
		if time.Since(since) > stallTimeout {
			delete(m.transferring, r)
			r.interrupt()
		}
	}
}

// runTransfer calls transferChunk until it reports done. It returns Unavailable if the transfer was interrupted.
func (m *MemoryBudget) runTransfer(r *reservation, setDeadline func(time.Time) error, transferChunk func() (done bool, err error)) error {
	r.interrupt = func() { _ = setDeadline(time.Now()) }
	for {
		m.mu.Lock()
		m.transferring[r] = time.Now()
		m.mu.Unlock()

		done, err := transferChunk()

		m.mu.Lock()
		_, uninterrupted := m.transferring[r]
		delete(m.transferring, r)
		m.mu.Unlock()
		if !uninterrupted {
			return apperr.New(apperr.Unavailable, "the body came too slowly for a busy server; try again")
		}
		if done || err != nil {
			return err
		}
	}
}
