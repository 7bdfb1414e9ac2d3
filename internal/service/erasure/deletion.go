package erasure

import (
	"context"
	"time"

	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/internal/model/apperr"
	"github.com/surehook/surehook/internal/model/id"
	"github.com/surehook/surehook/internal/service/jobs"
	"github.com/surehook/surehook/internal/store"
	"github.com/surehook/surehook/internal/store/queuedb"
)

const (
	// renotifyInterval is how often workers are notified of a deleted endpoint that still has pending rows.
	renotifyInterval = 10 * time.Second
	// endpointsPerStep is small because each endpoint can have a statistics row for every hour of the retention.
	endpointsPerStep = 5
	// rollUpTimeout is less than the idle timeout of the step's transaction.
	rollUpTimeout = 3 * time.Second
)

// deletionState is the stored state of a task that erases a deleted application, or a tenant's applications in turn.
type deletionState struct {
	Barrier queuedb.Barrier
	// WritersEnded is set once no transaction or task can add to the data being erased.
	WritersEnded bool      `json:"Quiet"`
	NotifiedAt   time.Time `json:"PokedAt"`
	App          appCursor
}

// appCursor is the start of the next batches in the current application.
type appCursor struct {
	ID      id.ID
	Message id.ID
	EventID string
}

func (s *Service) runDeletionStep(ctx context.Context, tx *store.Tx, task model.Task, state *deletionState) (jobs.Progress, error) {
	scope := model.Scope{Tenant: task.Tenant, App: task.App}
	if !state.WritersEnded {
		// An accept or a replay that read the configuration before the deletion may not have committed yet.
		passed, err := s.deps.Queue.CheckBarrier(ctx, tx, &state.Barrier)
		if err != nil {
			return jobs.Progress{}, err
		}
		hasOtherTasks, err := s.deps.Queue.DeleteOtherTasks(ctx, tx, scope, task.ID, rowsPerBatch)
		state.WritersEnded = passed && !hasOtherTasks
		if err != nil || !state.WritersEnded {
			return jobs.Progress{Delay: pollInterval}, err
		}
	}
	app, err := s.deps.Config.GetRemainingApplication(ctx, tx, scope)
	if apperr.Is(err, apperr.NotFound) {
		return s.finishDeletion(ctx, tx, task)
	}
	if err != nil {
		return jobs.Progress{}, err
	}
	if state.App.ID != app.ID {
		state.App = appCursor{ID: app.ID}
	}
	waiting, err := s.eraseNextBatch(ctx, tx, app, state)
	if waiting {
		return jobs.Progress{Delay: pollInterval}, err
	}
	return jobs.Progress{}, err
}

// eraseNextBatch deletes one batch of an application's remaining rows, or reports that it is waiting for a worker.
func (s *Service) eraseNextBatch(ctx context.Context, tx *store.Tx, app model.Application, state *deletionState) (waiting bool, err error) {
	endpoints, err := s.deps.Config.ListEndpointIDs(ctx, tx, app)
	if err != nil {
		return false, err
	}
	if waiting, err := s.checkBacklog(ctx, tx, endpoints, state); err != nil || waiting {
		return waiting, err
	}
	messages, remaining, err := s.deps.History.NextBatch(ctx, tx, app.ID, model.IDRange{From: state.App.Message, Below: id.Max}, computeBatchSize(len(endpoints)))
	if err != nil {
		return false, err
	}
	if len(messages) > 0 {
		state.App.Message = messages[len(messages)-1]
	}
	if err := s.deps.Queue.DeleteSendKeys(ctx, tx, messages); err != nil {
		return false, err
	}
	if err := s.deps.History.DeleteBatch(ctx, tx, app.ID, endpoints, messages, nil); err != nil || !remaining.Empty() {
		return false, err
	}
	if more, err := s.deps.Queue.DeleteApplicationEventIDs(ctx, tx, app.ID, &state.App.EventID, rowsPerBatch); err != nil || more {
		return false, err
	}
	if more, err := s.deps.Queue.DeleteApplicationKeys(ctx, tx, app.ID, rowsPerBatch); err != nil || more {
		return false, err
	}
	endpointBatch := endpoints[:min(len(endpoints), endpointsPerStep)]
	if waiting, err := s.eraseEndpoints(ctx, tx, endpointBatch); err != nil || waiting || len(endpointBatch) < len(endpoints) {
		return waiting, err
	}
	if err := s.deps.Queue.DeleteRateReservations(ctx, tx, app.ID); err != nil {
		return false, err
	}
	return false, s.deps.Config.EraseApplication(ctx, tx, app.ID)
}

// checkBacklog reports whether the endpoints still have pending rows, and if so notifies their workers periodically.
func (s *Service) checkBacklog(ctx context.Context, tx *store.Tx, endpoints []id.ID, state *deletionState) (bool, error) {
	backlogged, err := s.deps.Queue.FilterBacklogged(ctx, tx, endpoints)
	if err != nil || len(backlogged) == 0 {
		return false, err
	}
	if s.deps.Clock.Now().Sub(state.NotifiedAt).Abs() < renotifyInterval {
		return true, nil
	}
	state.NotifiedAt = s.deps.Clock.Now()
	return true, s.deps.Queue.NotifyEndpointChanged(ctx, tx, backlogged...)
}

// eraseEndpoints waits until no worker leases the endpoints: a delivery that was skipped, or completed by a resend, may
// have an attempt in flight without a pending row.
func (s *Service) eraseEndpoints(ctx context.Context, tx *store.Tx, endpoints []id.ID) (waiting bool, err error) {
	if len(endpoints) == 0 {
		return false, nil
	}
	if leased, err := s.deps.Queue.FilterLeased(ctx, tx, endpoints); err != nil || len(leased) > 0 {
		return true, err
	}
	if err := s.rollUpCounters(ctx); err != nil {
		return false, err
	}
	if err := s.deps.History.DeleteEndpointHistory(ctx, tx, endpoints); err != nil {
		return false, err
	}
	return false, s.deps.Config.EraseEndpoints(ctx, tx, endpoints)
}

// rollUpCounters applies the outstanding counter deltas, which would otherwise recreate the deleted statistics.
func (s *Service) rollUpCounters(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, rollUpTimeout)
	defer cancel()
	return s.deps.Counters.RollUp(ctx)
}

// finishDeletion deletes the remaining tasks and, for a tenant, its own rows.
func (s *Service) finishDeletion(ctx context.Context, tx *store.Tx, task model.Task) (jobs.Progress, error) {
	// A worker may have started a task while canceling the backlog.
	hasOtherTasks, err := s.deps.Queue.DeleteOtherTasks(ctx, tx, model.Scope{Tenant: task.Tenant, App: task.App}, task.ID, rowsPerBatch)
	if err != nil || hasOtherTasks {
		return jobs.Progress{Delay: pollInterval}, err
	}
	if task.Kind == model.TaskEraseApplication {
		return jobs.Progress{Done: true}, nil
	}
	if more, err := s.deps.History.DeleteUsage(ctx, tx, task.Tenant, rowsPerBatch); err != nil || more {
		return jobs.Progress{}, err
	}
	done, err := s.deps.Config.EraseTenant(ctx, tx, task.Tenant, rowsPerBatch)
	return jobs.Progress{Done: done}, err
}
