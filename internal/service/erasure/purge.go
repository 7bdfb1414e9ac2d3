package erasure

import (
	"context"
	"slices"
	"time"

	"github.com/surehook/surehook/internal/lists"
	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/internal/model/access"
	"github.com/surehook/surehook/internal/model/id"
	"github.com/surehook/surehook/internal/service/jobs"
	"github.com/surehook/surehook/internal/store"
	"github.com/surehook/surehook/internal/store/queuedb"
)

// recordingMargin is the time allowed for recording a completed attempt.
const recordingMargin = 5 * time.Second

type purgeState struct {
	Rest    model.IDRange
	Barrier queuedb.Barrier
}

// ExpungeAll hides the payloads and responses of all of an application's messages, and starts to erase them.
func (s *Service) ExpungeAll(ctx context.Context, caller access.Caller, ref model.AppRef) (task model.Task, err error) {
	err = s.deps.DB.RunTx(ctx, func(tx *store.Tx) error {
		app, err := s.deps.Applications.Revise(ctx, tx, caller, ref, access.Administer)
		if err != nil {
			return err
		}
		accepted, err := s.deps.History.GetMessageRange(ctx, tx, app.ID)
		if err != nil {
			return err
		}
		if id.Compare(accepted.Below, app.ErasedBefore) > 0 {
			app.ErasedBefore = accepted.Below
		}
		if _, err := s.deps.Config.SaveApplication(ctx, tx, app); err != nil {
			return err
		}
		scope := model.Scope{Tenant: app.Tenant, App: app.ID}
		task, err = s.deps.Queue.StartTask(ctx, tx, scope, model.TaskPurgeContent, purgeState{Rest: accepted})
		if err != nil {
			return err
		}
		return s.deps.Config.InsertAuditEntry(ctx, tx, caller, "application.expunged", app.PublicID(), app.PublicID())
	})
	return task, err
}

func (s *Service) runPurgeStep(ctx context.Context, tx *store.Tx, task model.Task, state *purgeState) (jobs.Progress, error) {
	// An accept in progress may still store a message with an id inside the range.
	if passed, err := s.deps.Queue.CheckBarrier(ctx, tx, &state.Barrier); err != nil || !passed {
		return jobs.Progress{Delay: pollInterval}, err
	}
	endpoints, err := s.deps.Config.ListEndpointIDs(ctx, tx, model.Application{ID: task.App})
	if err != nil {
		return jobs.Progress{}, err
	}
	messages, remaining, err := s.deps.History.NextBatch(ctx, tx, task.App, state.Rest, computeBatchSize(len(endpoints)))
	if err != nil {
		return jobs.Progress{}, err
	}
	erased, pending, err := s.erasePayloads(ctx, tx, task.App, messages)
	if err != nil {
		return jobs.Progress{}, err
	}
	if err := s.deps.History.EraseResponses(ctx, tx, messages); err != nil {
		return jobs.Progress{}, err
	}
	// An attempt in flight may still schedule a retry, which must be canceled, so the batch is repeated.
	if inFlight, err := s.mayBeInFlight(ctx, tx, pending, state.Barrier.CreatedAt); err != nil || inFlight {
		return jobs.Progress{Count: erased, Delay: pollInterval}, err
	}
	state.Rest = remaining
	return jobs.Progress{Count: erased, Done: remaining.Empty()}, nil
}

// mayBeInFlight reports whether any of the deliveries could be in an attempt that started earlier than before.
func (s *Service) mayBeInFlight(ctx context.Context, tx *store.Tx, pending []queuedb.Delivery, before time.Time) (bool, error) {
	if len(pending) == 0 {
		return false, nil
	}
	endpoints := lists.Map(pending, func(delivery queuedb.Delivery) id.ID { return delivery.Endpoint })
	slices.SortFunc(endpoints, id.Compare)
	targets, err := s.deps.Config.GetTargets(ctx, tx, slices.Compact(endpoints))
	now := s.deps.Clock.Now()
	return slices.ContainsFunc(targets, func(target *model.Target) bool {
		// The rows of a paused endpoint stay until it is resumed, so waiting for them would always last maxAttemptDuration.
		maxAttemptDuration := s.deps.Settings.Effective(target.Tenant.Settings).RequestTimeout + recordingMargin
		return !target.Endpoint.Pause.Active(now) && now.Before(before.Add(maxAttemptDuration))
	}), err
}
