// Package replay holds the use cases that send again: resend, recover, replay and skip.
package replay

import (
	"context"

	"github.com/surehook/surehook/internal/config"
	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/internal/model/access"
	"github.com/surehook/surehook/internal/model/apperr"
	"github.com/surehook/surehook/internal/model/clock"
	"github.com/surehook/surehook/internal/model/id"
	"github.com/surehook/surehook/internal/service/applications"
	"github.com/surehook/surehook/internal/service/endpoints"
	"github.com/surehook/surehook/internal/service/jobs"
	"github.com/surehook/surehook/internal/store"
	"github.com/surehook/surehook/internal/store/configdb"
	"github.com/surehook/surehook/internal/store/counters"
	"github.com/surehook/surehook/internal/store/historydb"
	"github.com/surehook/surehook/internal/store/queuedb"
)

type Dependencies struct {
	DB           store.Querier
	Clock        *clock.Clock
	Config       *configdb.Store
	Queue        *queuedb.Store
	History      *historydb.Store
	Counters     *counters.Aggregator
	Settings     *config.Settings
	Applications *applications.Service
	Endpoints    *endpoints.Service
}

type Service struct{ deps Dependencies }

func New(deps Dependencies) *Service { return &Service{deps: deps} }

// WithTx returns a Service whose use cases run in tx.
func (s *Service) WithTx(tx *store.Tx) *Service {
	bound := *s
	bound.deps.DB = tx
	return &bound
}

// Steps returns the steps of this package's tasks.
func (s *Service) Steps() jobs.Steps {
	replay := jobs.WithState(s.runReplayStep)
	return jobs.Steps{
		model.TaskRecover: replay, model.TaskReplayMissing: replay, model.TaskBulkReplay: replay,
		model.TaskExpedite: jobs.WithState(s.runExpediteStep),
	}
}

// Resend asks for one more attempt to deliver a message, whatever state its delivery and the endpoint are in.
func (s *Service) Resend(ctx context.Context, caller access.Caller, ref model.EndpointRef, messageName string) error {
	return s.deps.DB.RunTx(ctx, func(tx *store.Tx) error {
		app, endpoint, err := s.deps.Applications.ResolveEndpoint(ctx, tx, caller, ref, access.Replay)
		if err != nil {
			return err
		}
		message, err := s.deps.History.GetMessage(ctx, tx, app, messageName)
		if err != nil {
			return err
		}
		tenant, err := s.deps.Config.GetTenant(ctx, tx, app.Tenant)
		if err != nil {
			return err
		}
		if message.PayloadCorrupt {
			return apperr.New(apperr.BadRequest, "the stored payload of %s is corrupt, so it cannot be sent again", id.Message.Format(message.ID))
		}
		if message.Payload == nil {
			return apperr.New(apperr.BadRequest, "the message's payload has been erased, so it cannot be sent again")
		}
		if !s.getRetainedRange(tenant).Contains(message.ID) {
			return apperr.New(apperr.BadRequest, "the message is past its retention, so it cannot be sent again")
		}
		if err := s.deps.Queue.LockEndpoint(ctx, tx, endpoint.ID); err != nil {
			return err
		}
		if err := s.deps.Queue.Resend(ctx, tx, &endpoint, &message); err != nil {
			return err
		}
		return s.deps.Config.InsertAuditEntry(ctx, tx, caller, "message.resent", app.PublicID(), id.Message.Format(message.ID))
	})
}

// Skip fails a waiting delivery, which unblocks those ordered after it. A recovery can send it again.
func (s *Service) Skip(ctx context.Context, caller access.Caller, ref model.EndpointRef, messageName string) error {
	return s.deps.DB.RunTx(ctx, func(tx *store.Tx) error {
		app, endpoint, err := s.deps.Applications.ResolveEndpoint(ctx, tx, caller, ref, access.Replay)
		if err != nil {
			return err
		}
		message, err := s.deps.History.GetMessageWithoutPayload(ctx, tx, app, messageName)
		if err != nil {
			return err
		}
		if err := s.deps.Queue.LockEndpoint(ctx, tx, endpoint.ID); err != nil {
			return err
		}
		skipped, err := s.deps.Queue.Skip(ctx, tx, &endpoint, message.ID)
		if err != nil {
			return err
		}
		if !skipped {
			return apperr.New(apperr.Conflict, "the message is not waiting to be delivered to this endpoint, so there is nothing to skip")
		}
		return s.deps.Config.InsertAuditEntry(ctx, tx, caller, "message.skipped", app.PublicID(), id.Message.Format(message.ID))
	})
}

// getRetainedRange returns the ids of the messages that may get new pending rows. Retention relies on older ones getting
// none.
func (s *Service) getRetainedRange(tenant model.Tenant) model.IDRange {
	days := s.deps.Settings.Effective(tenant.Settings).RetentionDays
	return model.IDRange{From: id.Floor(s.deps.Clock.Now().UTC().AddDate(0, 0, -days)), Below: id.Max}
}

type expediteState struct {
	Endpoint id.ID
	From     id.ID
}

func (s *Service) runExpediteStep(ctx context.Context, tx *store.Tx, _ model.Task, state *expediteState) (jobs.Progress, error) {
	remaining, err := s.deps.Queue.Expedite(ctx, tx, state.Endpoint, model.IDRange{From: state.From, Below: id.Max}, rowsPerStep)
	state.From = remaining.From
	return jobs.Progress{Done: remaining.Empty()}, err
}
