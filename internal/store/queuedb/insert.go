package queuedb

import (
	"context"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/surehook/surehook/internal/lists"
	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/internal/model/id"
	"github.com/surehook/surehook/internal/store"
	"github.com/surehook/surehook/internal/store/counters"
)

// newDelivery is a row for pending.
type newDelivery struct {
	message  *model.Message
	endpoint *model.Endpoint
}

func (d newDelivery) class() model.QueueClass {
	if d.message.Test {
		return model.ClassManual
	}
	return model.ClassInitial
}

func (d newDelivery) orderKey() *string {
	if d.message.Test {
		return nil
	}
	return d.endpoint.Ordering.OrderKey(d.message.OrderingKey)
}

// Insert stores messages that have a JSON payload, and no key, no eventId and no routing that could be stale.
func (s *Store) Insert(ctx context.Context, tx *store.Tx, submissions ...*model.Submission) error {
	batch := &pgx.Batch{}
	s.queueMessages(tx, batch, submissions)
	return tx.Send(ctx, batch)
}

// queueMessages stores messages with their deliveries, in the order given, and notifies the workers.
func (s *Store) queueMessages(tx *store.Tx, batch *pgx.Batch, submissions []*model.Submission) {
	if len(submissions) == 0 {
		return
	}
	var (
		deltas     counters.DeltaBatch
		deliveries = make([]newDelivery, 0, len(submissions))
		rejected   []outcome
		notified   [model.QueueClassCount][]id.ID
	)
	for _, submission := range submissions {
		message := &submission.Message
		// Operational events and test messages do not count as usage.
		if message.App != model.OperationalApp(submission.Tenant) && !message.Test {
			deltas.AddMessage(submission.Tenant, message.ID)
		}
		for _, recipient := range submission.Recipients {
			status := model.StatusPending
			if recipient.FailureReason != "" {
				status = recipient.FailureReason.Status()
				rejected = append(rejected, outcome{recipient.Endpoint, message.ID, recipient.FailureReason})
			} else {
				delivery := newDelivery{message, recipient.Endpoint}
				deliveries = append(deliveries, delivery)
				notified[delivery.class()] = append(notified[delivery.class()], recipient.Endpoint.ID)
			}
			deltas.AddDelivery(submission.Tenant, recipient.Endpoint.ID, message.ID, status)
		}
	}
	queueDeliveries(batch, deliveries, s.clock.Now())
	queueOutcomes(batch, rejected)
	deltas.Queue(batch)
	for class, endpoints := range notified {
		s.queueNotifications(tx, batch, model.QueueClass(class), endpoints)
	}
	queueMessageRows(batch, submissions) // last, or pgx would copy the payloads each time that its buffer grows
}

func queueMessageRows(batch *pgx.Batch, submissions []*model.Submission) {
	type m = *model.Message
	messages := lists.Map(submissions, func(s *model.Submission) m { return &s.Message })
	// Postgres arrays cannot be ragged, so channels and tags are joined with commas, which they cannot contain.
	batch.Queue(`
		INSERT INTO messages (app_id, id, test, event_type, event_id, content_type, ordering_key, trace_parent,
			channels, tags, deliver_at, expires_at, uncompressed_size, payload_checksum, payload)
		SELECT unnest($1::uuid[]), unnest($2::uuid[]), unnest($3::boolean[]), unnest($4::text[]), nullif(unnest($5::text[]), ''),
			nullif(unnest($6::text[]), ''), nullif(unnest($7::text[]), ''), nullif(unnest($8::text[]), ''),
			string_to_array(nullif(unnest($9::text[]), ''), ','), string_to_array(nullif(unnest($10::text[]), ''), ','),
			unnest($11::timestamptz[]), unnest($12::timestamptz[]), nullif(unnest($13::integer[]), 0), unnest($14::integer[]),
			unnest($15::bytea[])`,
		lists.Map(messages, func(m m) id.ID { return m.App }),
		lists.Map(messages, func(m m) id.ID { return m.ID }),
		lists.Map(messages, func(m m) bool { return m.Test }),
		lists.Map(messages, func(m m) string { return m.EventType }),
		lists.Map(messages, func(m m) string { return m.EventID }),
		lists.Map(messages, func(m m) string { return m.ContentType }),
		lists.Map(messages, func(m m) string { return m.OrderingKey }),
		lists.Map(messages, func(m m) string { return m.TraceParent }),
		lists.Map(messages, func(m m) string { return strings.Join(m.Channels, ",") }),
		lists.Map(messages, func(m m) string { return strings.Join(m.Tags, ",") }),
		timeColumn(messages, func(m m) time.Time { return m.DeliverAt }),
		timeColumn(messages, func(m m) time.Time { return m.ExpiresAt }),
		lists.Map(submissions, func(s *model.Submission) int32 {
			if s.CompressedPayload == nil {
				return 0
			}
			return int32(len(s.Message.Payload))
		}),
		lists.Map(messages, func(m m) int32 { return store.ComputePayloadChecksum(m.Payload) }),
		lists.Map(submissions, func(s *model.Submission) []byte {
			if s.CompressedPayload == nil {
				return s.Message.Payload
			}
			return s.CompressedPayload
		}))
}

func queueDeliveries(batch *pgx.Batch, deliveries []newDelivery, now time.Time) {
	if len(deliveries) == 0 {
		return
	}
	type d = newDelivery
	batch.Queue(`
		INSERT INTO pending (endpoint_id, message_id, size, queue_class, manual, order_key, not_before, due_at, started_at)
		SELECT endpoint_id, message_id, size, queue_class, queue_class = `+store.ClassManualSQL+`, order_key, deliver_at, greatest(now(), deliver_at),
			greatest(now(), deliver_at) - paused_ms * interval '1 ms'
		FROM (SELECT unnest($1::uuid[]), unnest($2::uuid[]), unnest($3::integer[]), unnest($4::smallint[]), unnest($5::text[]),
			unnest($6::timestamptz[]), unnest($7::bigint[])) d (endpoint_id, message_id, size, queue_class, order_key, deliver_at, paused_ms)`,
		lists.Map(deliveries, func(d d) id.ID { return d.endpoint.ID }),
		lists.Map(deliveries, func(d d) id.ID { return d.message.ID }),
		lists.Map(deliveries, func(d d) int32 { return int32(len(d.message.Payload)) }),
		lists.Map(deliveries, func(d d) int16 { return int16(d.class()) }),
		lists.Map(deliveries, d.orderKey),
		timeColumn(deliveries, func(d d) time.Time { return d.message.DeliverAt }),
		lists.Map(deliveries, func(d d) int64 { return d.endpoint.Pause.Total(now).Milliseconds() }))
}

// outcome is a row for outcomes.
type outcome struct {
	endpoint *model.Endpoint
	message  id.ID
	reason   model.Reason
}

// queueOutcomes skips deliveries that already have an outcome.
func queueOutcomes(batch *pgx.Batch, outcomes []outcome) {
	queueOutcomeRows(batch, outcomes, `ON CONFLICT DO NOTHING`)
}

func queueOutcomeRows(batch *pgx.Batch, outcomes []outcome, onConflict string) {
	if len(outcomes) == 0 {
		return
	}
	batch.Queue(`
		INSERT INTO outcomes (endpoint_id, message_id, tenant_id, app_id, status, reason)
		SELECT unnest($1::uuid[]), unnest($2::uuid[]), unnest($3::uuid[]), unnest($4::uuid[]), unnest($5::smallint[]), unnest($6::text[])
		`+onConflict,
		lists.Map(outcomes, func(o outcome) id.ID { return o.endpoint.ID }),
		lists.Map(outcomes, func(o outcome) id.ID { return o.message }),
		lists.Map(outcomes, func(o outcome) id.ID { return o.endpoint.Tenant }),
		lists.Map(outcomes, func(o outcome) id.ID { return o.endpoint.App }),
		lists.Map(outcomes, func(o outcome) int16 { return int16(o.reason.Status()) }),
		lists.Map(outcomes, func(o outcome) string { return string(o.reason) }))
}
