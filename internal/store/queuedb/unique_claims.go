package queuedb

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/surehook/surehook/internal/lists"
	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/internal/model/id"
	"github.com/surehook/surehook/internal/store"
)

// uniqueClaims claims the idempotency keys and eventIds of one accept.
type uniqueClaims struct {
	keys   map[id.ID]*uniqueClaim
	events map[eventKey]*uniqueClaim
}

type eventKey struct {
	app     id.ID
	eventID string
}

type uniqueClaim struct {
	submission *model.Submission
	acquired   bool
	// The conflicting row's values, if acquired is false. message is zero if that row has since been deleted.
	message, requestHash id.ID
}

// getEventKeys returns the keys of the eventId and the fingerprint. An empty one is never claimed.
func getEventKeys(s *model.Submission) [2]eventKey {
	return [2]eventKey{{s.Message.App, s.Message.EventID}, {s.Message.App, s.Fingerprint}}
}

// add reports false, and claims nothing, if an earlier submission claims the same.
func (c *uniqueClaims) add(s *model.Submission) bool {
	events := getEventKeys(s)
	if c.keys[s.Idempotency.Key] != nil || c.events[events[0]] != nil || c.events[events[1]] != nil {
		return false
	}
	if !s.Idempotency.IsZero() {
		c.keys[s.Idempotency.Key] = &uniqueClaim{submission: s}
	}
	for _, key := range events {
		if key.eventID != "" {
			c.events[key] = &uniqueClaim{submission: s}
		}
	}
	return true
}

// queueInsert inserts in sorted order, so that transactions that claim the same keys cannot deadlock.
func (c *uniqueClaims) queueInsert(batch *pgx.Batch) {
	if len(c.keys) > 0 {
		keys := slices.SortedFunc(maps.Keys(c.keys), id.Compare)
		var key id.ID
		batch.Queue(`
			INSERT INTO idempotency_keys (key, request_hash, message_id) SELECT unnest($2::uuid[]), unnest($3::uuid[]), unnest($4::uuid[])
			`+replaceExpiredKeySQL+` RETURNING key`, model.IdempotencyWindow, keys,
			lists.Map(keys, func(key id.ID) id.ID { return c.keys[key].submission.Idempotency.RequestHash }),
			lists.Map(keys, func(key id.ID) id.ID { return c.keys[key].submission.Message.ID }),
		).Query(store.ForEachRow([]any{&key}, func() { c.keys[key].acquired = true }))
	}
	if len(c.events) > 0 {
		keys := slices.SortedFunc(maps.Keys(c.events), func(a, b eventKey) int {
			return cmp.Or(id.Compare(a.app, b.app), cmp.Compare(a.eventID, b.eventID))
		})
		var key eventKey
		batch.Queue(`
			INSERT INTO event_ids (app_id, event_id, message_id) SELECT unnest($1::uuid[]), unnest($2::text[]), unnest($3::uuid[])
			ON CONFLICT DO NOTHING RETURNING app_id, event_id`,
			lists.Map(keys, func(key eventKey) id.ID { return key.app }),
			lists.Map(keys, func(key eventKey) string { return key.eventID }),
			lists.Map(keys, func(key eventKey) id.ID { return c.events[key].submission.Message.ID }),
		).Query(store.ForEachRow([]any{&key.app, &key.eventID}, func() { c.events[key].acquired = true }))
	}
}

// readConflicts reads the existing row of each claim that was not acquired.
func (c *uniqueClaims) readConflicts(ctx context.Context, tx *store.Tx) error {
	batch := &pgx.Batch{}
	for key, claim := range c.keys {
		if !claim.acquired {
			batch.Queue(`SELECT message_id, request_hash FROM idempotency_keys WHERE key = $1 AND message_id IS NOT NULL`, key).
				Query(store.ForEachRow([]any{&claim.message, &claim.requestHash}, func() {}))
		}
	}
	for key, claim := range c.events {
		if !claim.acquired {
			batch.Queue(`SELECT message_id FROM event_ids WHERE app_id = $1 AND event_id = $2`, key.app, key.eventID).
				Query(store.ForEachRow([]any{&claim.message}, func() {}))
		}
	}
	return tx.Send(ctx, batch)
}

func (c *uniqueClaims) getResult(s *model.Submission) model.AcceptResult {
	if claim := c.keys[s.Idempotency.Key]; claim != nil && !claim.acquired {
		if claim.requestHash != s.Idempotency.RequestHash {
			return model.AcceptResult{Status: model.AcceptKeyReused}
		}
		return model.AcceptResult{Status: model.AcceptReplayed, ExistingID: claim.message}
	}
	for _, key := range getEventKeys(s) {
		if claim := c.events[key]; claim != nil && !claim.acquired {
			if claim.message.IsZero() {
				return model.AcceptResult{Status: model.AcceptDeferred}
			}
			return model.AcceptResult{Status: model.AcceptEventIDTaken, ExistingID: claim.message}
		}
	}
	return model.AcceptResult{Status: model.AcceptStored}
}

// queueRelease deletes the acquired claims of a submission that is not stored.
func (c *uniqueClaims) queueRelease(batch *pgx.Batch, s *model.Submission) {
	if claim := c.keys[s.Idempotency.Key]; claim != nil && claim.acquired {
		batch.Queue(`DELETE FROM idempotency_keys WHERE key = $1`, id.ID(s.Idempotency.Key))
	}
	for _, key := range getEventKeys(s) {
		if claim := c.events[key]; claim != nil && claim.acquired {
			batch.Queue(`DELETE FROM event_ids WHERE app_id = $1 AND event_id = $2`, key.app, key.eventID)
		}
	}
}
