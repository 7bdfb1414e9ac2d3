package counters

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/surehook/surehook/internal/model/id"
	"github.com/surehook/surehook/internal/store"
)

// One roll-up transaction ends at either limit. A row has about 44 bytes for each endpoint, so a large fan-out's is large.
const (
	maxRollUpRows  = 2000
	maxRollUpBytes = 4 << 20
)

// Aggregator rolls up counter_deltas into endpoint_hourly_stats and tenant_hourly_stats.
type Aggregator struct {
	db       *store.Pool
	lookback store.Lookback
	// semaphore allows one roll-up at a time. Its token is the start time of the last successful one.
	semaphore chan time.Time
}

func NewAggregator(db *store.Pool) *Aggregator {
	a := &Aggregator{db: db, semaphore: make(chan time.Time, 1)}
	a.semaphore <- time.Time{}
	return a
}

// RollUp brings the hourly tables up to date with everything that had committed when it was called.
// It does so in transactions of its own.
func (a *Aggregator) RollUp(ctx context.Context) error {
	requestedAt := time.Now()
	var lastStart time.Time
	select {
	case lastStart = <-a.semaphore:
	case <-ctx.Done():
		return store.Unavailable(ctx.Err())
	}
	defer func() { a.semaphore <- lastStart }()
	if lastStart.After(requestedAt) {
		return nil
	}
	start := time.Now()
	err := a.rollUpAll(ctx)
	if err == nil {
		lastStart = start
	}
	return err
}

func (a *Aggregator) rollUpAll(ctx context.Context) error {
	return a.lookback.Drain(func(age time.Duration) (bool, error) {
		var encodedBatches [][]byte
		opening := store.NewIndexScanBatch()
		opening.Queue(store.LockSQL, store.LockCounterDeltas)
		opening.Queue(`
			DELETE FROM counter_deltas WHERE ctid = ANY (ARRAY(
				SELECT ctid FROM (
					SELECT ctid, sum(size) OVER (ROWS UNBOUNDED PRECEDING) - size AS preceding_bytes FROM (
						SELECT ctid, octet_length(changes) AS size FROM counter_deltas
						WHERE created_at > now() - $1::interval ORDER BY created_at LIMIT $2) oldest) summed
				WHERE preceding_bytes < $3))
			RETURNING changes`, age, maxRollUpRows, maxRollUpBytes).Query(store.Collect(&encodedBatches, pgx.RowTo[[]byte]))

		byteCount := 0
		err := a.db.RunPipelinedTx(ctx, opening, func(_ *store.Tx, closing *pgx.Batch) error {
			var sum DeltaBatch
			for _, deltas := range encodedBatches {
				byteCount += len(deltas)
				if err := sum.addEncoded(deltas); err != nil {
					return err
				}
			}
			sum.queueUpserts(closing)
			return nil
		})
		return len(encodedBatches) == maxRollUpRows || byteCount >= maxRollUpBytes, err
	})
}

const (
	countColumns = `succeeded, pending, failed, sending, canceled, attempts_succeeded, attempts_failed, duration_ms`
	countArrays  = `$1::uuid[], $2::timestamptz[], $3::bigint[], $4::bigint[], $5::bigint[], $6::bigint[], $7::bigint[],
		$8::bigint[], $9::bigint[], $10::bigint[]`
	addCounts = `succeeded = h.succeeded + excluded.succeeded, pending = h.pending + excluded.pending,
		failed = h.failed + excluded.failed, sending = h.sending + excluded.sending, canceled = h.canceled + excluded.canceled,
		attempts_succeeded = h.attempts_succeeded + excluded.attempts_succeeded,
		attempts_failed = h.attempts_failed + excluded.attempts_failed, duration_ms = h.duration_ms + excluded.duration_ms`
)

func (b *DeltaBatch) queueUpserts(batch *pgx.Batch) {
	if len(b.deltas) == 0 {
		return
	}
	var tenants DeltaBatch
	var byEndpoint, byTenant columnSet
	for key, changes := range b.deltas {
		tenants.getCounts(deltaKey{tenant: key.tenant, hour: key.hour}).add(*changes)
		if !key.endpoint.IsZero() {
			byEndpoint.append(key.endpoint, key.getHourStart(), changes)
		}
	}
	for key, changes := range tenants.deltas {
		byTenant.append(key.tenant, key.getHourStart(), changes)
	}
	batch.Queue(`INSERT INTO endpoint_hourly_stats AS h (endpoint_id, hour, `+countColumns+`) SELECT * FROM unnest(`+countArrays+`)
		ON CONFLICT (endpoint_id, hour) DO UPDATE SET `+addCounts, byEndpoint.toArgs(messages)...)
	// A deleted tenant's deltas are discarded, because a late worker could otherwise recreate rows after the tenant's erasure.
	batch.Queue(`INSERT INTO tenant_hourly_stats AS h (tenant_id, hour, `+countColumns+`, messages)
		SELECT * FROM unnest(`+countArrays+`, $11::bigint[]) c (tenant_id) WHERE (SELECT deleted_at IS NULL FROM tenants WHERE id = c.tenant_id)
		ON CONFLICT (tenant_id, hour) DO UPDATE SET `+addCounts+`, messages = h.messages + excluded.messages`, byTenant.toArgs(counterCount)...)
}

// columnSet holds deltas as one array for each column, for unnest.
type columnSet struct {
	owners []id.ID
	hours  []time.Time
	counts [counterCount][]int64
}

func (c *columnSet) append(owner id.ID, hour time.Time, changes *counts) {
	c.owners = append(c.owners, owner)
	c.hours = append(c.hours, hour)
	for i, change := range changes {
		c.counts[i] = append(c.counts[i], change)
	}
}

func (c *columnSet) toArgs(columns int) store.Args {
	args := store.Args{c.owners, c.hours}
	for _, column := range c.counts[:columns] {
		args = append(args, column)
	}
	return args
}
