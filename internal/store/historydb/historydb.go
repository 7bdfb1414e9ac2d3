// Package historydb is the SQL that reads messages, deliveries, attempts and counts, and that removes them again.
package historydb

import (
	"github.com/surehook/surehook/internal/model/clock"
)

// Store runs the history's queries.
type Store struct {
	clock *clock.Clock
}

func New(clock *clock.Clock) *Store { return &Store{clock: clock} }
