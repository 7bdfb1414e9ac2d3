package history

import (
	"cmp"
	"context"

	"github.com/surehook/surehook/internal/lists"
	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/internal/model/access"
	"github.com/surehook/surehook/internal/model/apperr"
	"github.com/surehook/surehook/internal/model/id"
)

// maxMergedEndpoints is the maximum number of endpoints whose deliveries one list reads.
const maxMergedEndpoints = 50

// ListMessageSummaries returns a page of an application's messages, filtered by delivery status if query has one.
// counted is false if the application has more than maxMergedEndpoints endpoints.
func (s *Service) ListMessageSummaries(ctx context.Context, caller access.Caller, ref model.AppRef, query model.DeliveryQuery, page model.PageRequest) (found model.Page[model.MessageSummary], counted bool, err error) {
	app, err := s.deps.Applications.Resolve(ctx, s.deps.DB, caller, ref, access.Read)
	if err := cmp.Or(err, checkFilter(query.MessageFilter), checkStatus(query.Status)); err != nil {
		return found, false, err
	}
	activeEndpoints, err := s.deps.Config.ListEndpoints(ctx, s.deps.DB, app, model.PageRequest{Limit: maxMergedEndpoints})
	if err != nil {
		return found, false, err
	}
	var endpoints []id.ID
	if activeEndpoints.Done {
		endpoints = lists.Map(activeEndpoints.Items, func(endpoint model.Endpoint) id.ID { return endpoint.ID })
	} else if query.Status != nil {
		return found, false, apperr.NewInvalidAt([]string{"query", "status"}, "requires an endpoint filter, because the application has more than %d endpoints", maxMergedEndpoints)
	}
	found, err = s.deps.History.ListMessageSummaries(ctx, s.deps.DB, app, endpoints, query, page)
	return found, activeEndpoints.Done, err
}
