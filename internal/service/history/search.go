package history

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/surehook/surehook/internal/lists"
	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/internal/model/access"
	"github.com/surehook/surehook/internal/model/id"
)

const (
	maxSearchLength   = 2048
	maxResultsPerKind = 20
)

// SearchResults are the first matches of each kind.
type SearchResults struct {
	Applications []model.Application
	Endpoints    []model.AppEndpoint
	Messages     []AppMessage
}

// AppMessage is a message, without its payload, and its application.
type AppMessage struct {
	App     model.Application
	Message model.Message
}

// Search finds an id, uid or eventId, or a substring of an application's name or an endpoint's URL, in the whole tenant.
func (s *Service) Search(ctx context.Context, caller access.Caller, text string) (found SearchResults, err error) {
	text = strings.TrimSpace(text)
	if err := cmp.Or(caller.Require(access.ReadTenant), wrapQueryError("q", model.CheckText(text, 0, maxSearchLength))); err != nil || text == "" {
		return found, err
	}
	tenant := caller.Scope.Tenant
	found.Applications, err = s.deps.Config.SearchApplications(ctx, s.deps.DB, tenant, text, maxResultsPerKind)
	if err != nil {
		return found, err
	}
	address := strings.TrimPrefix(strings.TrimPrefix(text, "https://"), "http://")
	found.Endpoints, err = s.deps.Config.SearchEndpoints(ctx, s.deps.DB, tenant, address, maxResultsPerKind)
	if err != nil {
		return found, err
	}
	messages, err := s.deps.History.LocateMessages(ctx, s.deps.DB, tenant, text, maxResultsPerKind)
	if err != nil || len(messages) == 0 {
		return found, err
	}
	appIDs := lists.Map(messages, func(message model.Message) id.ID { return message.App })
	apps, err := s.deps.Config.GetApplicationsByID(ctx, s.deps.DB, tenant, appIDs)
	for _, message := range messages {
		if index := slices.IndexFunc(apps, func(app model.Application) bool { return app.ID == message.App }); index >= 0 {
			found.Messages = append(found.Messages, AppMessage{apps[index], message})
		}
	}
	return found, err
}
