package sending

import (
	"context"
	"time"

	"github.com/surehook/surehook/internal/delivery/match"
	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/internal/model/access"
	"github.com/surehook/surehook/internal/model/apperr"
	"github.com/surehook/surehook/internal/model/id"
	"github.com/surehook/surehook/internal/store"
)

// prepareSubmission routes a message by the cached route. A rejection stands only if that route is still current as of
// receivedAt. The caller must call release after the commit, to end the backlog reservation.
func (s *Service) prepareSubmission(
	ctx context.Context, caller access.Caller, request *Request, message model.Message, receivedAt time.Time,
) (submission *model.Submission, release func(), err error) {
	key := routeKey{caller.Scope, request.App}
	cached := s.routes.getCached(key)
	if cached != nil {
		submission, release, err = s.buildSubmission(ctx, cached, request, message)
		if err == nil || apperr.Is(err, apperr.Unavailable) {
			return submission, release, err
		}
	}
	rejection := err
	current, err := s.routes.getCurrent(ctx, s.deps.AcceptDB, key, receivedAt)
	if apperr.Is(err, apperr.NotFound) && request.NewApp != nil {
		err = s.deps.Applications.Ensure(ctx, caller, request.App.Name, *request.NewApp, access.Send)
		if err == nil {
			current, err = s.routes.getCurrent(ctx, s.deps.AcceptDB, key, receivedAt)
		}
	}
	switch {
	case err != nil:
		return nil, nil, err
	case current == cached:
		return nil, nil, rejection
	default:
		return s.buildSubmission(ctx, current, request, message)
	}
}

func (s *Service) buildSubmission(ctx context.Context, r *route, request *Request, message model.Message) (*model.Submission, func(), error) {
	recipients, err := s.routeMessage(ctx, r, request.App.Kind, &message)
	if err != nil {
		return nil, nil, err
	}
	release, err := s.reserveBacklog(ctx, &r.tenant, int64(len(recipients)), request.IgnoreBacklogLimit)
	if err != nil {
		return nil, nil, err
	}

	message.ID = s.deps.Clock.NewID()
	message.App = r.app
	// The erasure boundary can be ahead of this clock: by the error of another node's estimate, or because Postgres's clock
	// stepped back. An id below it would count as erased. Raising the boundary changes the revision, so it is current here.
	if id.Compare(message.ID, r.erasedBefore) < 0 {
		message.ID = id.At(r.erasedBefore.Time().Add(time.Microsecond))
	}
	if days := s.deps.Settings.Effective(r.tenant.Settings).RetentionDays; request.getRetention() < time.Duration(days)*24*time.Hour {
		message.ExpiresAt = message.ID.Time().Add(request.getRetention())
	}
	return &model.Submission{
		Tenant: r.tenant.ID, Revision: r.revision, Message: message, Recipients: recipients, Fingerprint: request.Fingerprint,
		CompressedPayload: store.CompressPayload(message.Payload), // outside the group commit, which other requests wait for
	}, release, nil
}

// routeMessage checks a message against its tenant's catalog, and returns its recipients.
func (s *Service) routeMessage(ctx context.Context, r *route, kind model.AppKind, message *model.Message) ([]model.Recipient, error) {
	if r.tenant.Suspended {
		return nil, apperr.New(apperr.Forbidden, "this tenant is suspended")
	}
	// The catalog describes the tenant's own events, and not a provider's of the same name.
	if kind != model.Source {
		if err := s.checkCatalogRules(ctx, r, message); err != nil {
			return nil, err
		}
	}
	if r.cpuIntensive {
		release, err := s.acquireCPUPermit(ctx, r.tenant.ID)
		if err != nil {
			return nil, err
		}
		defer release()
	}
	return s.selectRecipients(ctx, r, message)
}

func (s *Service) checkCatalogRules(ctx context.Context, r *route, message *model.Message) error {
	rules, err := s.deps.Catalog.GetRules(ctx, s.deps.AcceptDB, r.tenant.ID, r.tenantVersion)
	if err != nil {
		return err
	}
	if err := rules.CheckType(message.EventType); err != nil {
		return err
	}
	if !r.tenant.Settings.ValidatePayloads || !rules.HasSchema(message.EventType) || !isJSON(message.MediaType()) {
		return nil
	}
	release, err := s.acquireCPUPermit(ctx, r.tenant.ID)
	if err != nil {
		return err
	}
	defer release()
	return rules.CheckPayload(ctx, s.deps.AcceptDB, message.EventType, message.Payload)
}

func isSubscribed(endpoint *model.Endpoint, message *model.Message) bool {
	return match.MatchesEventType(endpoint.EventTypes, message.EventType) && match.MatchesChannels(endpoint.Channels, message.Channels)
}

func (s *Service) selectRecipients(ctx context.Context, r *route, message *model.Message) (recipients []model.Recipient, _ error) {
	var subject *match.Subject
	for i := range r.endpoints {
		endpoint := &r.endpoints[i]
		if !isSubscribed(endpoint, message) {
			continue
		}
		if endpoint.Filter == "" {
			recipients = append(recipients, endpoint.AsRecipient())
			continue
		}
		if subject == nil {
			subject = match.NewSubject(message.EventType, message.Channels, message.Payload)
		}
		matches, err := s.evaluateFilter(ctx, endpoint.Filter, subject)
		switch {
		case ctx.Err() != nil:
			return nil, apperr.New(apperr.Unavailable, "the request timed out while evaluating filters (endpoint %d of %d)", i+1, len(r.endpoints))
		case err != nil:
			recipients = append(recipients, model.Recipient{Endpoint: endpoint, FailureReason: model.ReasonFilterError})
		case matches:
			recipients = append(recipients, endpoint.AsRecipient())
		}
	}
	return recipients, nil
}

func (s *Service) evaluateFilter(ctx context.Context, expression string, subject *match.Subject) (bool, error) {
	filter, err := s.filters.Compile(ctx, expression)
	if err != nil {
		return false, err
	}
	return filter.Matches(subject)
}
