// Package jobs defines the steps of long-running tasks, and runs periodic jobs.
package jobs

import (
	"context"
	"encoding/json/v2"
	"fmt"
	"time"

	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/internal/store"
)

// Step runs a bounded part of a task. tx also stores the task's progress, so a step is atomic across a crash.
type Step func(ctx context.Context, tx *store.Tx, task *model.Task) (Progress, error)

// Steps holds the step for each kind of task.
type Steps map[model.TaskKind]Step

// Progress is the result of a step.
type Progress struct {
	// Count is added to the task's.
	Count int64
	Done  bool
	// Failed is set together with Done if the task ended without completing.
	Failed bool
	// Delay is the minimum time until the next step.
	Delay time.Duration
}

// WithState adapts step to a Step that decodes the task's JSON state before it and encodes the state after it.
func WithState[State any](step func(ctx context.Context, tx *store.Tx, task model.Task, state *State) (Progress, error)) Step {
	return func(ctx context.Context, tx *store.Tx, task *model.Task) (Progress, error) {
		var state State
		if err := json.Unmarshal(task.State, &state); err != nil {
			return Progress{}, fmt.Errorf("read the task's state: %w", err)
		}
		progress, err := step(ctx, tx, *task, &state)
		if err == nil {
			task.State, err = json.Marshal(state)
		}
		return progress, err
	}
}
