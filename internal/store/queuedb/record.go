package queuedb

import (
	"context"
	"encoding/binary"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/surehook/surehook/internal/lists"
	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/internal/model/id"
	"github.com/surehook/surehook/internal/store"
	"github.com/surehook/surehook/internal/store/counters"
)

// RecordResults stores a worker's results in one transaction, and reports which were applied. A result is not applied if the
// worker's lease is lost or its pending row has changed since it was fetched. Its attempt is stored regardless.
func (s *Store) RecordResults(ctx context.Context, worker id.ID, results []*model.Result) (applied []bool, leaseHeld bool, err error) {
	applied = make([]bool, len(results))
	var ended, retried []indexedResult
	var contended []id.ID
	for i, result := range results {
		if result.Retry != nil {
			retried = append(retried, indexedResult{result, i})
			continue
		}
		ended = append(ended, indexedResult{result, i})
		if result.Reason == model.ReasonEndpointDisabled || isSuccessfulResend(result) {
			contended = append(contended, result.Pending.Endpoint)
		}
	}
	opening := store.NewIndexScanBatch()
	opening.Queue(`SELECT FROM workers WHERE id = $1 FOR KEY SHARE`, worker).Query(store.ForEachRow(nil, func() { leaseHeld = true }))
	queueEndpointLocks(opening, contended)
	queueDeletes(opening, worker, ended, applied)
	queueRetries(opening, worker, retried, applied)
	erasures := beginErasureCheck(opening, results)

	err = s.pools.Delivery.RunPipelinedTx(ctx, opening, func(tx *store.Tx, closing *pgx.Batch) error {
		var effects effects
		for i, result := range results {
			effects.add(result, applied[i])
		}
		if err := s.EmitEvents(ctx, tx, effects.events...); err != nil {
			return err
		}
		// A pending delivery has no outcome, so a batch omits ON CONFLICT, which costs a second index lookup. On a conflict the batch
		// fails, and the caller retries its results one at a time.
		if len(results) > 1 {
			queueOutcomeRows(closing, effects.outcomes, "")
		} else {
			queueOutcomes(closing, effects.outcomes)
		}
		if err := s.applySuccessfulResends(ctx, tx, closing, &effects); err != nil {
			return err
		}
		queueAttempts(closing, effects.attempts)
		erasures.queueErase(closing)
		effects.deltas.Queue(closing)
		return nil
	})
	return applied, leaseHeld, err
}

// IsAttemptRecorded reports whether attempt is stored, to find out whether a RecordResults call that failed had committed.
func (s *Store) IsAttemptRecorded(ctx context.Context, attempt *model.Attempt) (bool, error) {
	return store.QueryValue[bool](ctx, s.pools.Delivery, `SELECT EXISTS (SELECT FROM attempts WHERE message_id = $1 AND id = $2)`, attempt.Message, attempt.ID)
}

// LockEndpoint serializes, until tx ends, the operations that move the endpoint's deliveries out of outcomes or end them other
// than by an ordinary attempt. Call it before taking any row lock.
func (s *Store) LockEndpoint(ctx context.Context, tx *store.Tx, endpoint id.ID) error {
	batch := &pgx.Batch{}
	queueEndpointLocks(batch, []id.ID{endpoint})
	return tx.Send(ctx, batch)
}

// endpointLockCount is the number of advisory locks that endpoints are hashed to. Postgres's lock table has a fixed size.
const endpointLockCount = 256

func queueEndpointLocks(batch *pgx.Batch, endpoints []id.ID) {
	if len(endpoints) == 0 {
		return
	}
	keys := lists.Map(endpoints, func(endpoint id.ID) int32 { return int32(binary.BigEndian.Uint16(endpoint[14:]) % endpointLockCount) })
	slices.Sort(keys)
	batch.Queue(`SELECT pg_advisory_xact_lock($1, unnest($2::integer[]))`, store.LockEndpoint, slices.Compact(keys))
}

func isSuccessfulResend(result *model.Result) bool {
	return result.Pending.SendNumber > model.SendReplay && result.Retry == nil && result.Reason == model.ReasonSucceeded
}

type indexedResult struct {
	*model.Result
	n int
}

// unchangedRows finds the pending rows that are unchanged since the fetch, if worker $1 still has its lease. A success also
// applies to a row that was expedited since, as a probe's can be. The subquery and the join on ctid force one primary key lookup
// for each row.
const unchangedRows = `r AS MATERIALIZED (
	SELECT r.*, (SELECT ctid FROM pending p WHERE p.endpoint_id = r.endpoint_id AND p.message_id = r.message_id
		AND p.send_number = r.send_number AND (p.due_at = r.fetched_due_at OR p.seq = r.succeeded_seq)) AS row_ctid
	FROM results r WHERE EXISTS (SELECT FROM workers WHERE id = $1))`

const resultKeys = `unnest($2::integer[]) AS n, unnest($3::uuid[]) AS endpoint_id, unnest($4::uuid[]) AS message_id,
	unnest($5::bigint[]) AS send_number, unnest($6::timestamptz[]) AS fetched_due_at`

func queueChange(batch *pgx.Batch, worker id.ID, results []indexedResult, applied []bool, columns, change string, args ...any) {
	type r = indexedResult
	keys := store.Args{
		worker,
		lists.Map(results, func(r r) int32 { return int32(r.n) }),
		lists.Map(results, func(r r) id.ID { return r.Pending.Endpoint }),
		lists.Map(results, func(r r) id.ID { return r.Pending.Message }),
		lists.Map(results, func(r r) int64 { return int64(r.Pending.SendNumber) }),
		lists.Map(results, func(r r) time.Time { return r.Pending.Due }),
	}
	var n int
	batch.Queue(`WITH results AS (SELECT `+resultKeys+`, `+columns+`), `+unchangedRows+change+` RETURNING r.n`,
		append(keys, args...)...).Query(store.ForEachRow([]any{&n}, func() { applied[n] = true }))
}

func queueDeletes(batch *pgx.Batch, worker id.ID, results []indexedResult, applied []bool) {
	if len(results) == 0 {
		return
	}
	// If the endpoint was enabled since, a recovery may already have run, so the delivery stays pending.
	queueChange(batch, worker, results, applied, `unnest($7::boolean[]) AS if_disabled, unnest($8::bigint[]) AS succeeded_seq`, `
		DELETE FROM pending p USING r WHERE p.ctid = r.row_ctid
			AND (NOT r.if_disabled OR (SELECT disabled_reason <> '' FROM endpoints WHERE id = r.endpoint_id))`,
		lists.Map(results, func(r indexedResult) bool { return r.Reason == model.ReasonEndpointDisabled }),
		lists.Map(results, func(r indexedResult) int64 {
			if r.Reason != model.ReasonSucceeded {
				return 0
			}
			return r.Pending.Seq
		}))
}

func queueRetries(batch *pgx.Batch, worker id.ID, results []indexedResult, applied []bool) {
	if len(results) == 0 {
		return
	}
	type r = indexedResult
	queueChange(batch, worker, results, applied,
		`unnest($7::smallint[]) AS queue_class, unnest($8::timestamptz[]) AS due_at, unnest($9::smallint[]) AS attempts,
			unnest($10::timestamptz[]) AS not_before, 0 AS succeeded_seq`, `
		UPDATE pending p SET queue_class = r.queue_class, due_at = r.due_at, attempts = r.attempts, not_before = r.not_before
		FROM r WHERE p.ctid = r.row_ctid`,
		lists.Map(results, func(r r) int16 { return int16(r.Retry.Class) }),
		lists.Map(results, func(r r) time.Time { return r.Retry.Due }),
		lists.Map(results, func(r r) int16 { return int16(r.Retry.Attempts) }),
		timeColumn(results, func(r r) time.Time { return r.Retry.NotBefore }))
}

// effects collects the rows that a batch of results inserts.
type effects struct {
	attempts []*model.Attempt
	outcomes []outcome
	resends  []*model.Result
	events   []model.Event
	deltas   counters.DeltaBatch
}

func (e *effects) add(result *model.Result, applied bool) {
	endpoint, pending := &result.Target.Endpoint, &result.Pending
	if result.Attempt != nil {
		e.attempts = append(e.attempts, result.Attempt)
		e.deltas.AddAttempt(endpoint.Tenant, result.Attempt)
	}
	if !applied {
		return
	}
	if result.Event != nil {
		e.events = append(e.events, *result.Event)
	}
	previous := model.WaitingStatus(pending.Attempts)
	switch {
	case isSuccessfulResend(result):
		e.resends = append(e.resends, result)
	case pending.SendNumber != model.SendOriginal:
	case result.Retry != nil:
		e.deltas.ChangeStatus(endpoint.Tenant, endpoint.ID, pending.Message, previous, model.WaitingStatus(result.Retry.Attempts))
	default:
		e.outcomes = append(e.outcomes, outcome{endpoint, pending.Message, result.Reason})
		e.deltas.ChangeStatus(endpoint.Tenant, endpoint.ID, pending.Message, previous, result.Reason.Status())
	}
}

// applySuccessfulResends marks each delivery whose resend succeeded as succeeded, whether it was waiting or failed. It also
// deletes the message's pending replay, which is now redundant.
func (s *Store) applySuccessfulResends(ctx context.Context, tx *store.Tx, closing *pgx.Batch, effects *effects) error {
	if len(effects.resends) == 0 {
		return nil
	}
	// The queued outcomes are inserted first, because the delivery itself may have ended in this batch.
	batch := *closing
	*closing = pgx.Batch{}
	var succeeded []outcome
	for _, result := range effects.resends {
		endpoint, message := &result.Target.Endpoint, result.Pending.Message
		var previous model.Status
		batch.Queue(`
			WITH waiting AS (DELETE FROM pending WHERE endpoint_id = $1 AND message_id = $2 AND send_number <= `+store.SendReplaySQL+` RETURNING send_number, attempts),
			ended AS (DELETE FROM outcomes WHERE endpoint_id = $1 AND message_id = $2 AND status <> `+store.StatusSucceededSQL+` RETURNING status)
			SELECT `+store.WaitingStatusSQL+` FROM waiting WHERE `+store.IsOriginalSQL+` UNION ALL SELECT status FROM ended`, endpoint.ID, message,
		).Query(store.ForEachRow([]any{&previous}, func() {
			succeeded = append(succeeded, outcome{endpoint, message, model.ReasonSucceeded})
			effects.deltas.ChangeStatus(endpoint.Tenant, endpoint.ID, message, previous, model.StatusSucceeded)
		}))
	}
	if err := tx.Send(ctx, &batch); err != nil {
		return err
	}
	queueOutcomes(closing, succeeded)
	return nil
}

func queueAttempts(batch *pgx.Batch, attempts []*model.Attempt) {
	if len(attempts) == 0 {
		return
	}
	type a = *model.Attempt
	batch.Queue(`
		INSERT INTO attempts (message_id, id, endpoint_id, duration_ms, status_code, status_class, manual, url, failure, cause, response)
		SELECT unnest($1::uuid[]), unnest($2::uuid[]), unnest($3::uuid[]), unnest($4::integer[]), unnest($5::smallint[]),
			unnest($6::smallint[]), unnest($7::boolean[]), unnest($8::text[]), unnest($9::text[]), unnest($10::text[]),
			unnest($11::bytea[])`,
		lists.Map(attempts, func(a a) id.ID { return a.Message }),
		lists.Map(attempts, func(a a) id.ID { return a.ID }),
		lists.Map(attempts, func(a a) id.ID { return a.Endpoint }),
		lists.Map(attempts, func(a a) int32 { return int32(a.Duration.Milliseconds()) }),
		lists.Map(attempts, func(a a) int16 { return int16(a.StatusCode) }),
		lists.Map(attempts, func(a a) int16 { return int16(a.StatusClass()) }),
		lists.Map(attempts, func(a a) bool { return a.Manual }),
		lists.Map(attempts, func(a a) string { return a.URL }),
		lists.Map(attempts, func(a a) string { return string(a.Failure) }),
		lists.Map(attempts, func(a a) string { return a.Cause }),
		lists.Map(attempts, func(a a) []byte {
			if a.Response == nil {
				return []byte{} // NULL would mean erased
			}
			return a.Response
		}))
}
