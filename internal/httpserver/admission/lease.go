package admission

import (
	"cmp"
	"errors"
	"io"
	"net/http"
	"time"

	"github.com/surehook/surehook/internal/model/apperr"
	"github.com/surehook/surehook/internal/model/flowcontrol"
	"github.com/surehook/surehook/internal/model/id"
)

// MemoryLease is one request's part of a MemoryBudget. Small bodies reserve nothing and take no lock.
type MemoryLease struct {
	memory      *MemoryBudget
	tenant      id.ID
	writer      http.ResponseWriter
	request     *http.Request
	reservation *reservation
	// initialReservation covers the start of a body of unknown length, when reservation covers the rest.
	initialReservation *reservation
}

// NewLease returns an empty lease, which must be released.
func (m *MemoryBudget) NewLease(tenant id.ID, w http.ResponseWriter, r *http.Request) MemoryLease {
	return MemoryLease{memory: m, tenant: tenant, writer: w, request: r}
}

// Release returns the reserved bytes to the budget.
func (l *MemoryLease) Release() {
	for _, held := range []*reservation{l.reservation, l.initialReservation} {
		if held != nil {
			l.memory.release(held)
		}
	}
	l.reservation, l.initialReservation = nil, nil
}

// BodyLimits control how ReadBody reserves memory.
type BodyLimits struct {
	MaxBytes int64
	// TypicalBytes, if not zero, is reserved first for a body of unknown length, and the rest only if the body is longer.
	TypicalBytes int64
	// MemoryTimeout is how long each reservation may wait. Zero selects the default.
	MemoryTimeout time.Duration
}

// ReadBody reserves memory for the request body and reads it.
func (l *MemoryLease) ReadBody(limits BodyLimits) ([]byte, error) {
	limit, timeout := limits.MaxBytes, cmp.Or(limits.MemoryTimeout, defaultMemoryTimeout)
	length := l.request.ContentLength
	if length == 0 {
		return nil, nil
	}
	if length > limit {
		return nil, newTooLargeError(limit)
	}
	// With an unknown length, reading one byte beyond limit detects an oversized body.
	maxBytes := int(length)
	if length < 0 {
		maxBytes = int(limit) + 1
	}
	// Nothing is reserved until unbudgetedBytes have arrived, whatever Content-Length says.
	body, done, err := l.readChunk(make([]byte, 0, min(maxBytes, unbudgetedBytes)), maxBytes)
	reservedBytes := maxBytes
	if length < 0 {
		reservedBytes = min(maxBytes, int(cmp.Or(limits.TypicalBytes, limit))+1)
	}
	if !done && err == nil {
		body, err = l.readLarge(body, reservedBytes, timeout)
	}
	if err == nil && len(body) == reservedBytes && reservedBytes < maxBytes {
		l.initialReservation = l.reservation
		body, err = l.readLarge(body, maxBytes, timeout)
	}
	if len(body) > int(limit) {
		return nil, newTooLargeError(limit)
	}
	return body, err
}

func newTooLargeError(limit int64) error {
	return apperr.New(apperr.TooLarge, "the request's body is larger than %d bytes", limit)
}

// readChunk reads up to chunkBytes into the spare capacity of body.
func (l *MemoryLease) readChunk(body []byte, maxBytes int) (extended []byte, done bool, err error) {
	for end := min(cap(body), len(body)+chunkBytes); len(body) < end; {
		n, err := l.request.Body.Read(body[len(body):end])
		body = body[:len(body)+n]
		if errors.Is(err, io.EOF) {
			return body, true, nil
		} else if err != nil {
			return nil, true, apperr.New(apperr.BadRequest, "the request's body did not arrive whole")
		}
	}
	return body, len(body) == maxBytes, nil
}

// readLarge reserves maxBytes in total, and reads until the body ends or has that length.
func (l *MemoryLease) readLarge(start []byte, maxBytes int, timeout time.Duration) ([]byte, error) {
	reservationBytes := maxBytes
	if l.initialReservation != nil {
		reservationBytes = min(maxBytes, l.memory.maxReservationBytes) - len(start)
	}
	control := http.NewResponseController(l.writer)
	l.reservation = l.memory.acquire(l.request.Context(), l.tenant, reservationBytes, timeout)
	if l.reservation == nil {
		// Drain the body: a client that is still writing might not read the response.
		_ = control.SetReadDeadline(time.Now().Add(stallTimeout))
		_, _ = io.CopyN(io.Discard, l.request.Body, int64(maxBytes))
		return nil, newMemoryExhaustedError()
	}
	body := start
	err := l.memory.runTransfer(l.reservation, control.SetReadDeadline, func() (done bool, err error) {
		if len(body) == cap(body) {
			size := maxBytes
			if l.request.ContentLength < 0 {
				size = min(maxBytes, 4*len(body))
			}
			body = append(make([]byte, 0, size), body...)
		}
		body, done, err = l.readChunk(body, maxBytes)
		return done, err
	})
	return body, err
}

// Reserve waits for memory to build a large response, for a request without a body. A larger reservation replaces
// an earlier one, which is released first so that two requests cannot deadlock.
func (l *MemoryLease) Reserve(bytes int) error {
	if l.reservation != nil && l.reservation.slots >= flowcontrol.CountSlots(bytes) {
		return nil
	}
	l.Release()
	l.reservation = l.memory.acquire(l.request.Context(), l.tenant, bytes, defaultMemoryTimeout)
	if l.reservation == nil {
		return newMemoryExhaustedError()
	}
	return nil
}

// ReserveResponse reserves memory for a finished response, without waiting. It rejects only a GET, because another
// method may already have changed state.
func (l *MemoryLease) ReserveResponse(bytes int) error {
	if bytes <= 4*unbudgetedBytes || l.reservation != nil {
		return nil
	}
	l.reservation = l.memory.acquire(l.request.Context(), l.tenant, bytes, 0)
	if l.reservation == nil && l.request.Method == http.MethodGet {
		return newMemoryExhaustedError()
	}
	return nil
}

// WriteResponse writes body. It ignores write errors, which mean that the client disconnected or stalled.
func (l *MemoryLease) WriteResponse(body []byte) {
	if l.reservation == nil {
		_, _ = l.writer.Write(body)
		return
	}
	_ = l.memory.runTransfer(l.reservation, http.NewResponseController(l.writer).SetWriteDeadline, func() (bool, error) {
		n, err := l.writer.Write(body[:min(len(body), chunkBytes)])
		body = body[n:]
		return len(body) == 0, err
	})
}
