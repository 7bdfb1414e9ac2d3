package history

import (
	"cmp"
	"context"

	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/internal/model/access"
	"github.com/surehook/surehook/internal/model/id"
)

// MessageEndpoint is an endpoint with the progress of one message's delivery to it.
type MessageEndpoint struct {
	Endpoint model.Endpoint
	model.DeliveryProgress
}

// ListEndpointMessages returns a page of the messages routed to an endpoint.
func (s *Service) ListEndpointMessages(ctx context.Context, caller access.Caller, ref model.EndpointRef, query model.DeliveryQuery, page model.PageRequest) (zero model.Page[model.EndpointMessage], err error) {
	app, endpoint, err := s.deps.Applications.ResolveEndpoint(ctx, s.deps.DB, caller, ref, access.Read)
	if err := cmp.Or(err, checkFilter(query.MessageFilter), checkStatus(query.Status)); err != nil {
		return zero, err
	}
	if query.Status != nil {
		if err := s.deps.Counters.RollUp(ctx); err != nil {
			return zero, err
		}
	}
	return s.deps.History.ListEndpointMessages(ctx, s.deps.DB, app, endpoint, query, page)
}

// ListMessageEndpoints returns a page of the endpoints that a message was routed to, including deleted ones.
func (s *Service) ListMessageEndpoints(ctx context.Context, caller access.Caller, ref model.AppRef, name string, page model.PageRequest) (zero model.Page[MessageEndpoint], err error) {
	app, message, err := s.resolveMessage(ctx, caller, ref, name, false)
	if err != nil {
		return zero, err
	}
	deliveries, err := s.deps.History.ListDeliveries(ctx, s.deps.DB, message, page)
	if err != nil {
		return zero, err
	}
	var endpointIDs []id.ID
	progress := map[id.ID]model.DeliveryProgress{}
	for _, delivery := range deliveries.Items {
		endpointIDs = append(endpointIDs, delivery.Endpoint)
		progress[delivery.Endpoint] = delivery.DeliveryProgress
	}
	endpoints, err := s.deps.Config.ListEndpointsIncludingDeleted(ctx, s.deps.DB, app, endpointIDs)
	found := model.Page[MessageEndpoint]{Done: deliveries.Done, Next: deliveries.Next, Previous: deliveries.Previous}
	for _, endpoint := range endpoints {
		found.Items = append(found.Items, MessageEndpoint{endpoint, progress[endpoint.ID]})
	}
	return found, err
}

// ListDeadLetters returns a page of the tenant's failed deliveries, of messages accepted in a period.
func (s *Service) ListDeadLetters(ctx context.Context, caller access.Caller, period model.Period, page model.PageRequest) (zero model.Page[model.DeadLetter], err error) {
	if err := caller.Require(access.ReadTenant); err != nil {
		return zero, err
	}
	return s.deps.History.ListDeadLetters(ctx, s.deps.DB, caller.Scope, period, page)
}

// ListApplicationDeadLetters is ListDeadLetters for one application.
func (s *Service) ListApplicationDeadLetters(ctx context.Context, caller access.Caller, ref model.AppRef, period model.Period, page model.PageRequest) (zero model.Page[model.DeadLetter], err error) {
	app, err := s.deps.Applications.Resolve(ctx, s.deps.DB, caller, ref, access.Read)
	if err != nil {
		return zero, err
	}
	return s.deps.History.ListDeadLetters(ctx, s.deps.DB, model.Scope{Tenant: app.Tenant, App: app.ID}, period, page)
}

// ListBlockedKeys returns a page of an ordered endpoint's blocked ordering keys, or only orderingKey if that is set.
func (s *Service) ListBlockedKeys(ctx context.Context, caller access.Caller, ref model.EndpointRef, orderingKey string, page model.PageRequest) (zero model.Page[model.BlockedKey], err error) {
	_, endpoint, err := s.deps.Applications.ResolveEndpoint(ctx, s.deps.DB, caller, ref, access.Read)
	if err := cmp.Or(err, wrapQueryError("ordering_key", model.CheckText(orderingKey, 0, model.MaxNameLength))); err != nil {
		return zero, err
	}
	return s.deps.History.ListBlockedKeys(ctx, s.deps.DB, endpoint, orderingKey, page)
}
