package model

import "time"

const (
	DefaultPageSize = 50
	MaxPageSize     = 250
)

// PageRequest asks for one page of a list.
type PageRequest struct {
	Limit      int
	Descending bool
	// Cursor is the zero value for the first page.
	Cursor Cursor
}

// Cursor is the position in a list just after the item with this key.
type Cursor struct {
	Key []byte
	// Backward selects the previous page, whose items are still in the list's order.
	Backward bool
}

// Page is part of a list.
type Page[T any] struct {
	Items []T
	// Done is set if there are no more items in the requested direction.
	Done           bool
	Next, Previous Cursor
}

// Period includes its start and excludes its end. A zero time leaves that side open.
type Period struct {
	Since, Until time.Time
}
