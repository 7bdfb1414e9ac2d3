package chaos

import (
	"slices"
	"time"
)

// duplicate is a request for a message that the endpoint had already acknowledged.
type duplicate struct {
	id                     string
	previousAt, repeatedAt time.Time
}

// maxRecordDelay is the time that a busy worker may take to record a result or to detect the loss of its lease.
const maxRecordDelay = 3 * time.Second

// isExplainedBy reports whether f could have prevented the previous request's result from being recorded.
func (d duplicate) isExplainedBy(f *fault) bool {
	return f.mayCauseDuplicates() && d.repeatedAt.After(f.injectedAt) && d.previousAt.After(f.injectedAt.Add(-maxRecordDelay)) && d.previousAt.Before(f.clearedAt.Add(maxRecordDelay))
}

// attributeDuplicates assigns each duplicate to the latest wave that explains it, or records a violation.
func (r *run) attributeDuplicates(waves []*wave) {
	r.tracker.mu.Lock()
	defer r.tracker.mu.Unlock()
	for _, d := range r.tracker.duplicates {
		var cause *wave
		for _, w := range waves {
			if slices.ContainsFunc(w.faults, d.isExplainedBy) {
				cause = w
			}
		}
		if cause != nil {
			cause.duplicates++
		} else {
			r.violations.add(unexplainedDuplicate, "%s, first acknowledged %.1fs into the run", d.id, d.previousAt.Sub(r.startTime).Seconds())
		}
	}
}
