package check

import (
	"fmt"
	"strings"
)

// Status is how one check ended.
type Status string

// The statuses. A check that was not run has neither passed nor failed.
const (
	Passed Status = "passed"
	Failed Status = "failed"
	NotRun Status = "not run"
)

// Outcome is a status and, unless that is Passed, its explanation.
type Outcome struct {
	Status Status `json:"status"`
	Detail string `json:"detail,omitempty"`
}

func newFailure(format string, args ...any) Outcome {
	return Outcome{Status: Failed, Detail: strings.TrimSpace(fmt.Sprintf(format, args...))}
}

func newNotRun(reason string) Outcome { return Outcome{Status: NotRun, Detail: reason} }

// Result holds the outcomes of one scenario.
type Result struct {
	Name     string  `json:"name"`
	Response Outcome `json:"answer"`
	// Effects is nil for the speed check.
	Effects *Outcome `json:"effects,omitempty"`
	// Milliseconds is the longest response time.
	Milliseconds float64 `json:"milliseconds"`
}

func (r Result) listOutcomes() []Outcome {
	if r.Effects == nil {
		return []Outcome{r.Response}
	}
	return []Outcome{r.Response, *r.Effects}
}

// Report is all the results of a run.
type Report struct {
	Results []Result `json:"results"`
}

// Count returns how many checks ended with status.
func (r Report) Count(status Status) (n int) {
	for _, result := range r.Results {
		for _, outcome := range result.listOutcomes() {
			if outcome.Status == status {
				n++
			}
		}
	}
	return n
}
