package chaos

import (
	"fmt"
	"slices"
	"sync"
)

// ViolationKind identifies a delivery guarantee that did not hold.
type ViolationKind string

const (
	lost                 ViolationKind = "lost or stuck"
	neverAccepted        ViolationKind = "never accepted"
	altered              ViolationKind = "altered"
	invalidSignature     ViolationKind = "wrongly signed"
	misrouted            ViolationKind = "at the wrong endpoint"
	conflictingIDs       ViolationKind = "under two ids"
	outOfOrder           ViolationKind = "out of order"
	unexplainedDuplicate ViolationKind = "duplicated without a fault"
	historyMismatch      ViolationKind = "wrong in the history"
	unexpectedResponse   ViolationKind = "rejected with an unexpected status or no Retry-After"
	uncleanExit          ViolationKind = "unclean exits"
	loggedError          ViolationKind = "errors logged"
)

// Violation holds the number of occurrences of a ViolationKind, and up to maxExamples of them.
type Violation struct {
	Kind     ViolationKind
	Count    int
	Examples []string
}

const maxExamples = 5

type violationLog struct {
	mu      sync.Mutex
	entries []Violation
}

func (l *violationLog) add(kind ViolationKind, format string, args ...any) {
	l.mu.Lock()
	defer l.mu.Unlock()
	i := slices.IndexFunc(l.entries, func(violation Violation) bool { return violation.Kind == kind })
	if i < 0 {
		i = len(l.entries)
		l.entries = append(l.entries, Violation{Kind: kind})
	}
	violation := &l.entries[i]
	violation.Count++
	if violation.Count <= maxExamples {
		violation.Examples = append(violation.Examples, fmt.Sprintf(format, args...))
	}
}

func (l *violationLog) snapshot() []Violation {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Clone(l.entries)
}
