package erasure

import (
	"context"
	"slices"

	"github.com/surehook/surehook/internal/lists"
	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/internal/model/access"
	"github.com/surehook/surehook/internal/model/apperr"
	"github.com/surehook/surehook/internal/model/id"
	"github.com/surehook/surehook/internal/store"
	"github.com/surehook/surehook/internal/store/queuedb"
)

const maxNamesPerExpunge = 1000

// ExpungeMessage erases a message's payload and its attempts' responses, which cancels its pending deliveries.
func (s *Service) ExpungeMessage(ctx context.Context, caller access.Caller, ref model.AppRef, name string) error {
	found, err := s.ExpungeMessages(ctx, caller, ref, []string{name})
	if err == nil && !found[0] {
		return apperr.NewNotFound("message")
	}
	return err
}

// ExpungeMessages is ExpungeMessage for several ids or eventIds. It reports which of them it found.
func (s *Service) ExpungeMessages(ctx context.Context, caller access.Caller, ref model.AppRef, names []string) (found []bool, err error) {
	err = s.deps.DB.RunTx(ctx, func(tx *store.Tx) error {
		app, err := s.deps.Applications.Resolve(ctx, tx, caller, ref, access.Administer)
		if err != nil {
			return err
		}
		if len(names) > maxNamesPerExpunge {
			return apperr.NewInvalidField("ids", "must have at most %d items", maxNamesPerExpunge)
		}
		messages, err := s.deps.History.FindMessages(ctx, tx, app.ID, names)
		if err != nil {
			return err
		}
		found = lists.Map(messages, func(message id.ID) bool { return !message.IsZero() })
		messages = slices.DeleteFunc(messages, id.ID.IsZero)
		if len(messages) == 0 {
			return nil
		}
		// A new revision stops a worker using a copy of the payload that it has in memory.
		if _, err := s.deps.Config.ReviseApplication(ctx, tx, caller.Scope, app.Ref()); err != nil {
			return err
		}
		if _, _, err := s.erasePayloads(ctx, tx, app.ID, messages); err != nil {
			return err
		}
		if err := s.eraseResponses(ctx, tx, app, messages); err != nil {
			return err
		}
		if len(messages) == 1 {
			return s.deps.Config.InsertAuditEntry(ctx, tx, caller, "message.expunged", app.PublicID(), id.Message.Format(messages[0]))
		}
		return s.deps.Config.InsertAuditEntry(ctx, tx, caller, "message.bulk_expunged", app.PublicID(), app.PublicID())
	})
	return found, err
}

// erasePayloads returns how many of the messages still had a payload, and the deliveries that are now to be canceled.
func (s *Service) erasePayloads(ctx context.Context, tx *store.Tx, app id.ID, messages []id.ID) (erased int64, pending []queuedb.Delivery, err error) {
	erased, err = s.deps.History.ErasePayloads(ctx, tx, app, messages)
	if err != nil {
		return 0, nil, err
	}
	pending, err = s.deps.Queue.ListPendingDeliveries(ctx, tx, app, messages)
	if err != nil {
		return 0, nil, err
	}
	return erased, pending, s.deps.Queue.ExpediteErased(ctx, tx, pending)
}

// ExpungeResponse erases the response of one attempt.
func (s *Service) ExpungeResponse(ctx context.Context, caller access.Caller, ref model.AppRef, messageName, attemptName string) error {
	return s.deps.DB.RunTx(ctx, func(tx *store.Tx) error {
		app, err := s.deps.Applications.Resolve(ctx, tx, caller, ref, access.Administer)
		if err != nil {
			return err
		}
		message, err := s.deps.History.GetMessageWithoutPayload(ctx, tx, app, messageName)
		if err != nil {
			return err
		}
		attempt, ok := id.Attempt.Parse(attemptName)
		if !ok {
			return apperr.NewNotFound("attempt")
		}
		if err := s.deps.History.EraseResponse(ctx, tx, message, attempt); err != nil {
			return err
		}
		return s.deps.Config.InsertAuditEntry(ctx, tx, caller, "attempt.expunged", app.PublicID(), attemptName)
	})
}
