package erasure

import (
	"context"
	"slices"

	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/internal/model/id"
	"github.com/surehook/surehook/internal/service/jobs"
	"github.com/surehook/surehook/internal/store"
)

// responsesState is the remaining work of a model.TaskEraseResponses.
type responsesState struct {
	// Messages are erased already, and sorted.
	Messages []id.ID
	// ScanHistory selects every erased message of the application, from Cursor on, in place of Messages.
	ScanHistory bool
	Cursor      id.ID
}

// eraseResponses erases the responses of the first batch of messages, and starts a task for the others, whose
// attempts could be too many for one request. Reads hide those responses meanwhile.
func (s *Service) eraseResponses(ctx context.Context, tx *store.Tx, app model.Application, messages []id.ID) error {
	task := model.Task{Tenant: app.Tenant, App: app.ID}
	state := responsesState{Messages: slices.SortedFunc(slices.Values(messages), id.Compare)}
	progress, err := s.runResponsesStep(ctx, tx, task, &state)
	if err != nil || progress.Done {
		return err
	}
	_, err = s.deps.Queue.StartTask(ctx, tx, model.Scope{Tenant: app.Tenant, App: app.ID}, model.TaskEraseResponses, state)
	return err
}

func (s *Service) runResponsesStep(ctx context.Context, tx *store.Tx, task model.Task, state *responsesState) (jobs.Progress, error) {
	endpoints, err := s.deps.Config.ListEndpointIDs(ctx, tx, model.Application{ID: task.App})
	if err != nil {
		return jobs.Progress{}, err
	}
	batchSize := computeBatchSize(len(endpoints))
	if state.ScanHistory {
		return s.scanForErasedMessages(ctx, tx, task.App, &state.Cursor, batchSize)
	}
	messages := state.Messages[:min(batchSize, len(state.Messages))]
	state.Messages = state.Messages[len(messages):]
	return jobs.Progress{Done: len(state.Messages) == 0}, s.deps.History.EraseResponses(ctx, tx, messages)
}

func (s *Service) scanForErasedMessages(ctx context.Context, tx *store.Tx, app id.ID, cursor *id.ID, batchSize int) (jobs.Progress, error) {
	messages, remaining, err := s.deps.History.NextBatch(ctx, tx, app, model.IDRange{From: *cursor, Below: id.Max}, batchSize)
	if err != nil {
		return jobs.Progress{}, err
	}
	erased, err := s.deps.History.FilterErased(ctx, tx, app, messages)
	if err != nil {
		return jobs.Progress{}, err
	}
	*cursor = remaining.From
	return jobs.Progress{Done: remaining.Empty()}, s.deps.History.EraseResponses(ctx, tx, erased)
}
