package history

import (
	"cmp"
	"context"

	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/internal/model/access"
)

// GetMessage returns a message, by id or eventId. Its payload is nil if it is erased or withContent is false.
func (s *Service) GetMessage(ctx context.Context, caller access.Caller, ref model.AppRef, name string, withContent bool) (model.Message, error) {
	_, message, err := s.resolveMessage(ctx, caller, ref, name, withContent)
	return message, err
}

func (s *Service) resolveMessage(ctx context.Context, caller access.Caller, ref model.AppRef, name string, withContent bool) (app model.Application, message model.Message, err error) {
	app, err = s.deps.Applications.Resolve(ctx, s.deps.DB, caller, ref, access.Read)
	if err != nil {
		return app, message, err
	}
	if withContent {
		message, err = s.deps.History.GetMessage(ctx, s.deps.DB, app, name)
	} else {
		message, err = s.deps.History.GetMessageWithoutPayload(ctx, s.deps.DB, app, name)
	}
	return app, message, err
}

// ListMessages returns a page of an application's messages.
func (s *Service) ListMessages(ctx context.Context, caller access.Caller, ref model.AppRef, query model.MessageQuery, page model.PageRequest) (zero model.Page[model.Message], err error) {
	app, err := s.deps.Applications.Resolve(ctx, s.deps.DB, caller, ref, access.Read)
	if err := cmp.Or(err, checkFilter(query.MessageFilter)); err != nil {
		return zero, err
	}
	return s.deps.History.ListMessages(ctx, s.deps.DB, app, query, page)
}
