package sources

import (
	"context"
	"slices"

	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/internal/model/access"
	"github.com/surehook/surehook/internal/model/apperr"
	"github.com/surehook/surehook/internal/model/id"
	"github.com/surehook/surehook/internal/model/providers"
	"github.com/surehook/surehook/internal/service/sending"
)

// buildItems returns one item for each update of a batch, or one for the request's body.
func (h Handle) buildItems(event providers.Event, body []byte, contentType string) []sending.Item {
	updates := event.Updates
	if updates == nil {
		updates = []providers.Update{{ID: event.ID, Type: event.Type, Body: body}}
	}
	items := make([]sending.Item, len(updates))
	for i, update := range updates {
		items[i].Request = sending.Request{
			App: h.source.Ref(), Fingerprint: event.Fingerprint,
			// The provider can only resend the whole batch, so the backlog limit is applied to it once.
			IgnoreBacklogLimit: i > 0,
			Message: model.Message{
				EventID: update.ID, EventType: update.Type, Channels: event.Channels, Payload: update.Body, ContentType: contentType,
			},
		}
	}
	return items
}

// storeItems stores items in order. After an error some may be stored, and are duplicates when the provider retries.
func (h Handle) storeItems(ctx context.Context, items []sending.Item) (IngestResult, error) {
	var result IngestResult
	for len(items) > 0 {
		processed, err := h.sendPrefix(ctx, items)
		if err != nil {
			return IngestResult{}, err
		}
		for _, item := range processed {
			switch {
			case item.Err == nil:
				h.addCounts(Counts{Accepted: 1, LastAcceptedAt: h.service.deps.Clock.Now()})
				if result.MessageID == "" || result.Duplicate {
					result = IngestResult{MessageID: id.Message.Format(item.Message.ID)}
				}
			case apperr.Is(item.Err, apperr.Conflict):
				h.addCounts(Counts{Repeated: 1})
				if result.MessageID == "" {
					result = IngestResult{MessageID: apperr.From(item.Err).ExistingID, Duplicate: true}
				}
			default:
				return IngestResult{}, item.Err
			}
		}
		items = items[len(processed):]
	}
	return result, nil
}

// sendPrefix sends as many of items as fit one transaction, and returns them with their Message or Err set.
func (h Handle) sendPrefix(ctx context.Context, items []sending.Item) ([]sending.Item, error) {
	sender := h.service.deps.Sending
	caller := access.Caller{Scope: model.Scope{Tenant: h.source.Tenant, App: h.source.ID}, Permissions: access.Send}
	// Batches and large payloads stay out of the group commit, which other tenants wait for.
	if item := &items[0]; len(items) == 1 && len(item.Request.Message.Payload) <= model.MaxPayloadBytes {
		item.Message, item.Err = sender.Send(ctx, caller, item.Request, model.Idempotency{})
		return items, nil
	}
	release, err := sender.AcquireBatchSlot(ctx, caller)
	if err != nil {
		return nil, err
	}
	defer release()
	batch := slices.Clone(items[:min(len(items), sending.MaxBatch)])
	if err := sender.SendBatch(ctx, caller, batch); err != nil {
		return nil, err
	}
	// SendBatch defers the items beyond its routing limit. They go in the next transaction.
	if deferredIndex := slices.IndexFunc(batch, func(item sending.Item) bool { return apperr.Is(item.Err, apperr.RateLimited) }); deferredIndex > 0 {
		return batch[:deferredIndex], nil
	}
	return batch, nil
}
