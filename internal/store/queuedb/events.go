package queuedb

import (
	"context"
	"encoding/json/v2"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/surehook/surehook/internal/delivery/match"
	"github.com/surehook/surehook/internal/lists"
	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/internal/model/id"
	"github.com/surehook/surehook/internal/store"
)

// EmitEvents stores operational events, in the transaction that causes them, for the endpoints that subscribe to them.
func (s *Store) EmitEvents(ctx context.Context, tx *store.Tx, events ...model.Event) error {
	events = slices.DeleteFunc(slices.Clone(events), func(event model.Event) bool { return event.AppKind == model.Operational })
	if len(events) == 0 {
		return nil
	}
	subscribers, err := store.QueryAll(ctx, tx, scanSubscriber, `
		SELECT id, tenant_id, app_id, event_types, ordering, disabled_reason, paused_at, paused_until, paused_before
		FROM endpoints WHERE app_id = ANY ($1) AND deleted_at IS NULL`,
		lists.Map(events, func(event model.Event) id.ID { return model.OperationalApp(event.Tenant) }))
	if err != nil {
		return err
	}

	var submissions []*model.Submission
	for _, event := range events {
		var recipients []model.Recipient
		for _, endpoint := range subscribers {
			if endpoint.Tenant == event.Tenant && match.MatchesEventType(endpoint.EventTypes, string(event.Type)) {
				recipients = append(recipients, endpoint.AsRecipient())
			}
		}
		if len(recipients) == 0 {
			continue
		}
		payload, err := json.Marshal(event)
		if err != nil {
			return err
		}
		message := model.Message{ID: s.clock.NewID(), App: model.OperationalApp(event.Tenant), EventType: string(event.Type), Payload: payload}
		submissions = append(submissions, &model.Submission{Tenant: event.Tenant, Message: message, Recipients: recipients})
	}
	return s.Insert(ctx, tx, submissions...)
}

func scanSubscriber(row pgx.CollectableRow) (*model.Endpoint, error) {
	e := &model.Endpoint{}
	return e, row.Scan(&e.ID, &e.Tenant, &e.App, &e.EventTypes, &e.Ordering, &e.DisabledReason,
		store.NullTime(&e.Pause.Since), store.NullTime(&e.Pause.Until), &e.Pause.PriorDuration)
}
