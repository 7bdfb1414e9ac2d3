// Package sending holds the use cases that accept messages. A message is accepted only once it and its deliveries
// are durably stored.
package sending

import (
	"context"
	"time"

	"github.com/maypok86/otter/v2"

	"github.com/surehook/surehook/internal/cache"
	"github.com/surehook/surehook/internal/config"
	"github.com/surehook/surehook/internal/delivery/match"
	"github.com/surehook/surehook/internal/delivery/payloadcache"
	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/internal/model/access"
	"github.com/surehook/surehook/internal/model/apperr"
	"github.com/surehook/surehook/internal/model/clock"
	"github.com/surehook/surehook/internal/model/flowcontrol"
	"github.com/surehook/surehook/internal/model/id"
	"github.com/surehook/surehook/internal/service/applications"
	"github.com/surehook/surehook/internal/service/catalog"
	"github.com/surehook/surehook/internal/service/idempotency"
	"github.com/surehook/surehook/internal/store"
	"github.com/surehook/surehook/internal/store/configdb"
	"github.com/surehook/surehook/internal/store/counters"
	"github.com/surehook/surehook/internal/store/historydb"
	"github.com/surehook/surehook/internal/store/queuedb"
	"github.com/surehook/surehook/internal/telemetry"
)

// Dependencies are what a Service uses.
type Dependencies struct {
	DB store.Querier
	// AcceptDB runs the queries that accepting a message waits for.
	AcceptDB  store.Querier
	Clock     *clock.Clock
	Config    *configdb.Store
	Queue     *queuedb.Store
	History   *historydb.Store
	Counters  *counters.Aggregator
	Settings  *config.Settings
	Telemetry *telemetry.Telemetry
	// PayloadCache is nil unless the process also runs a worker.
	PayloadCache *payloadcache.Cache
	Applications *applications.Service
	Catalog      *catalog.Service
}

// Service carries out the use cases.
type Service struct {
	deps       Dependencies
	routes     *routeCache
	filters    match.FilterCache
	tenants    cache.Of[id.ID, *tenantState]
	cpuPermits *flowcontrol.KeyedSemaphore[id.ID]
	// batchPermits limits each tenant's concurrent batches.
	batchPermits *flowcontrol.KeyedSemaphore[id.ID]
	committer    *committer
	// fanOutPermits is shared by the fanOutCommitter of every tenant.
	fanOutPermits chan struct{}
}

// New returns a Service.
func New(deps Dependencies) *Service {
	return &Service{
		deps: deps, routes: newRouteCache(deps.Config), filters: match.NewFilterCache(),
		tenants:    otter.Must(&otter.Options[id.ID, *tenantState]{MaximumSize: maxTenantStates}),
		cpuPermits: newCPUPermits(), batchPermits: flowcontrol.NewKeyedSemaphore[id.ID](maxBatchesPerTenant),
		committer: newCommitter(deps), fanOutPermits: make(chan struct{}, maxFanOutCommits),
	}
}

// WithTx returns a Service whose use cases run in tx. Send is the exception: it always joins a group commit.
func (s *Service) WithTx(tx *store.Tx) *Service {
	bound := *s
	bound.deps.DB = tx
	bound.deps.AcceptDB = tx
	bound.deps.Applications = s.deps.Applications.WithTx(tx)
	bound.deps.Catalog = s.deps.Catalog.WithTx(tx)
	return &bound
}

// Send accepts a message. Repeating the request, with the same idempotency key, returns the same message.
func (s *Service) Send(ctx context.Context, caller access.Caller, request Request, idempotencyKey model.Idempotency) (model.Message, error) {
	if !caller.Can(access.Send) {
		_, err := s.deps.Applications.Resolve(ctx, s.deps.DB, caller, request.App, access.Send)
		return model.Message{}, err
	}
	message, err := request.buildMessage(s.deps.Clock.Now())
	if err != nil {
		return message, err
	}
	receivedAt := time.Now()
	for {
		submission, releaseBacklog, err := s.prepareSubmission(ctx, caller, &request, message, receivedAt)
		if err != nil {
			return s.replayOrReject(ctx, message, idempotencyKey, err)
		}
		submission.Idempotency = idempotencyKey
		result, err := s.commitSubmission(ctx, submission)
		releaseBacklog()
		if err != nil {
			return message, err
		}
		if result.Status != model.AcceptStale {
			return applyAcceptResult(submission.Message, result)
		}
		s.routes.markStale(routeKey{caller.Scope, request.App}, submission.Revision)
	}
}

// commitSubmission repeats the commit until its result is not Deferred.
func (s *Service) commitSubmission(ctx context.Context, submission *model.Submission) (model.AcceptResult, error) {
	committer := s.committer
	if len(submission.Recipients) > maxSharedRecipients {
		committer = s.getTenantState(submission.Tenant).fanOutCommitter
	}
	for {
		if result, err := committer.commit(ctx, submission); err != nil || result.Status != model.AcceptDeferred {
			return result, err
		}
	}
}

// replayOrReject returns the message stored under the idempotency key, or else rejection. A change since the first request,
// such as an archived event type, must not make its retry fail.
func (s *Service) replayOrReject(ctx context.Context, message model.Message, idempotencyKey model.Idempotency, rejection error) (model.Message, error) {
	if idempotencyKey.IsZero() || apperr.Is(rejection, apperr.Unavailable) {
		return message, rejection
	}
	record, err := s.deps.Queue.GetIdempotencyRecord(ctx, s.deps.DB, idempotencyKey)
	if err != nil && !apperr.Is(err, apperr.NotFound) {
		return message, err
	}
	if record.Message == nil || record.RequestHash != idempotencyKey.RequestHash {
		return message, rejection
	}
	s.deps.Telemetry.CountIdempotentReplay()
	message.ID = *record.Message
	return message, nil
}

func applyAcceptResult(message model.Message, result model.AcceptResult) (model.Message, error) {
	switch result.Status {
	case model.AcceptReplayed:
		message.ID = result.ExistingID
	case model.AcceptKeyReused:
		return message, idempotency.ErrReused()
	case model.AcceptEventIDTaken:
		existingID := id.Message.Format(result.ExistingID)
		conflict := apperr.New(apperr.Conflict, "the eventId %q was already accepted, as %s", message.EventID, existingID)
		conflict.ExistingID = existingID
		return message, conflict
	default:
	}
	return message, nil
}
