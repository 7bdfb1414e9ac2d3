package replay

import (
	"context"

	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/internal/model/access"
	"github.com/surehook/surehook/internal/model/apperr"
	"github.com/surehook/surehook/internal/model/id"
	"github.com/surehook/surehook/internal/service/endpoints"
	"github.com/surehook/surehook/internal/service/jobs"
	"github.com/surehook/surehook/internal/store"
)

// Start starts a replay of the messages that have been accepted so far.
func (s *Service) Start(ctx context.Context, caller access.Caller, ref model.EndpointRef, request Request) (task model.Task, err error) {
	err = s.deps.DB.RunTx(ctx, func(tx *store.Tx) error {
		target, selected, err := s.prepareSelection(ctx, tx, caller, ref, request)
		if err != nil {
			return err
		}
		if target.Endpoint.Disabled() {
			return apperr.New(apperr.Conflict, "the endpoint is disabled, so everything sent to it would fail; enable it first")
		}
		scope := model.Scope{Tenant: target.App.Tenant, App: target.App.ID}
		task, err = s.deps.Queue.StartTask(ctx, tx, scope, request.Kind, selected)
		if err != nil {
			return err
		}
		return s.deps.Config.InsertAuditEntry(ctx, tx, caller, getAuditAction(request.Kind), target.App.PublicID(), id.Endpoint.Format(selected.Endpoint))
	})
	return task, err
}

// EnableAndStart enables an endpoint and starts a replay to it: both, or neither.
func (s *Service) EnableAndStart(ctx context.Context, caller access.Caller, ref model.EndpointRef, request Request) (task model.Task, err error) {
	err = s.deps.DB.RunTx(ctx, func(tx *store.Tx) error {
		if _, err := s.deps.Endpoints.WithTx(tx).Update(ctx, caller, ref, func(f *endpoints.Fields) { f.Disabled = false }); err != nil {
			return err
		}
		task, err = s.WithTx(tx).Start(ctx, caller, ref, request)
		return err
	})
	return task, err
}

func getAuditAction(kind model.TaskKind) string {
	switch kind {
	case model.TaskRecover:
		return "endpoint.recovered"
	case model.TaskReplayMissing:
		return "endpoint.replayed_missing"
	default:
		return "endpoint.bulk_replayed"
	}
}

func (s *Service) prepareSelection(ctx context.Context, db store.Querier, caller access.Caller, ref model.EndpointRef, request Request) (*model.Target, selection, error) {
	app, endpoint, err := s.deps.Applications.ResolveEndpoint(ctx, db, caller, ref, access.Replay)
	if err != nil {
		return nil, selection{}, err
	}
	if err := request.validate(); err != nil {
		return nil, selection{}, err
	}
	tenant, err := s.deps.Config.GetTenant(ctx, db, app.Tenant)
	if err != nil {
		return nil, selection{}, err
	}
	accepted, err := s.deps.History.GetMessageRange(ctx, db, app.ID)
	from, below := store.IDRange(request.Period)
	return &model.Target{Tenant: tenant, App: app, Endpoint: endpoint},
		selection{Kind: request.Kind, Endpoint: endpoint.ID, Rest: accepted.Intersect(model.IDRange{From: from, Below: below}), Filter: request.Filter}, err
}

func (s *Service) runReplayStep(ctx context.Context, tx *store.Tx, _ model.Task, selected *selection) (jobs.Progress, error) {
	if err := s.deps.Queue.LockEndpoint(ctx, tx, selected.Endpoint); err != nil {
		return jobs.Progress{}, err
	}
	targets, err := s.deps.Config.GetTargets(ctx, tx, []id.ID{selected.Endpoint})
	if err != nil {
		return jobs.Progress{}, err
	}
	if len(targets) == 0 || targets[0].Endpoint.Deleted || targets[0].Endpoint.Disabled() {
		return jobs.Progress{Done: true, Failed: true}, nil
	}
	endpoint := &targets[0].Endpoint
	next, err := s.readNextPage(ctx, tx, targets[0], selected)
	if err != nil {
		return jobs.Progress{}, err
	}
	if err := s.deps.Queue.InsertFailedDeliveries(ctx, tx, endpoint, next.filterFailures, model.ReasonFilterError); err != nil {
		return jobs.Progress{}, err
	}
	sentCount, err := s.deps.Queue.Replay(ctx, tx, endpoint, next.matched)
	return jobs.Progress{Count: int64(sentCount), Done: selected.Rest.Empty()}, err
}
