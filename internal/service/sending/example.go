package sending

import (
	"context"
	"slices"
	"time"

	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/internal/model/access"
	"github.com/surehook/surehook/internal/model/apperr"
	"github.com/surehook/surehook/internal/service/applications"
	"github.com/surehook/surehook/internal/store"
)

// SendExample sends an event type's example to one endpoint in a single attempt, regardless of the endpoint's
// subscriptions and even if it is paused or disabled.
func (s *Service) SendExample(ctx context.Context, caller access.Caller, ref model.EndpointRef, eventType string, index int) (message model.Message, err error) {
	app, endpoint, err := s.deps.Applications.ResolveEndpoint(ctx, s.deps.DB, caller, ref, access.Replay)
	if err != nil {
		return message, err
	}
	payload, err := s.deps.Catalog.GetExample(ctx, caller, eventType, index)
	if err != nil {
		return message, err
	}
	message = model.Message{ID: s.deps.Clock.NewID(), App: app.ID, EventType: eventType, Payload: payload, Test: true}
	submission := &model.Submission{
		Tenant: app.Tenant, Message: message, CompressedPayload: store.CompressPayload(payload), Recipients: []model.Recipient{{Endpoint: &endpoint}},
	}
	return message, s.deps.DB.RunTx(ctx, func(tx *store.Tx) error { return s.deps.Queue.Insert(ctx, tx, submission) })
}

// Precheck reports whether any enabled endpoint subscribes to such a message. Filters need a payload, so it
// assumes that they would match.
func (s *Service) Precheck(ctx context.Context, caller access.Caller, ref model.AppRef, eventType string, channels []string) (bool, error) {
	r, err := s.routes.getCurrent(ctx, s.deps.AcceptDB, routeKey{caller.Scope, ref}, time.Now())
	if !caller.Can(access.Send) {
		err = applications.Authorize(caller, ref, access.Read, err)
	}
	if err != nil {
		return false, err
	}
	var fieldErrors apperr.FieldErrors
	fieldErrors.Check("eventType", model.CheckName(eventType))
	fieldErrors.Check("channels", model.CheckChannels(channels))
	if err := fieldErrors.Err(); err != nil {
		return false, err
	}
	if r.cpuIntensive {
		release, err := s.acquireCPUPermit(ctx, r.tenant.ID)
		if err != nil {
			return false, err
		}
		defer release()
	}
	message := &model.Message{EventType: eventType, Channels: channels}
	return slices.ContainsFunc(r.endpoints, func(e model.Endpoint) bool { return !e.Disabled() && isSubscribed(&e, message) }), nil
}
