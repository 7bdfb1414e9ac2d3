package history

import (
	"cmp"
	"context"

	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/internal/model/access"
	"github.com/surehook/surehook/internal/model/apperr"
	"github.com/surehook/surehook/internal/model/id"
)

// ListEndpointAttempts returns a page of the attempts to an endpoint.
func (s *Service) ListEndpointAttempts(ctx context.Context, caller access.Caller, ref model.EndpointRef, query model.AttemptQuery, page model.PageRequest) (zero model.Page[model.MessageAttempt], err error) {
	app, endpoint, err := s.deps.Applications.ResolveEndpoint(ctx, s.deps.DB, caller, ref, access.Read)
	if err := cmp.Or(err, checkAttemptQuery(query)); err != nil {
		return zero, err
	}
	return s.deps.History.ListEndpointAttempts(ctx, s.deps.DB, app, endpoint, query, page)
}

// ListMessageAttempts returns a page of a message's attempts: to the endpoint with this id or uid, or to all if that is empty.
func (s *Service) ListMessageAttempts(ctx context.Context, caller access.Caller, ref model.AppRef, name, endpointName string, query model.AttemptQuery, page model.PageRequest) (zero model.Page[model.MessageAttempt], err error) {
	app, message, err := s.resolveMessage(ctx, caller, ref, name, false)
	if err := cmp.Or(err, checkAttemptQuery(query)); err != nil {
		return zero, err
	}
	var endpoint model.Endpoint
	if endpointName != "" {
		endpoint, err = s.deps.Config.GetEndpointIncludingDeleted(ctx, s.deps.DB, app, endpointName)
		if err != nil {
			return zero, err
		}
	}
	return s.deps.History.ListMessageAttempts(ctx, s.deps.DB, app, message, endpoint.ID, query, page)
}

// GetAttempt returns one of a message's attempts.
func (s *Service) GetAttempt(ctx context.Context, caller access.Caller, ref model.AppRef, messageName, name string) (model.Attempt, error) {
	app, message, err := s.resolveMessage(ctx, caller, ref, messageName, false)
	if err != nil {
		return model.Attempt{}, err
	}
	attempt, ok := id.Attempt.Parse(name)
	if !ok {
		return model.Attempt{}, apperr.NewNotFound("attempt")
	}
	return s.deps.History.GetAttempt(ctx, s.deps.DB, app, message, attempt)
}
