package queuedb

import (
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/internal/model/id"
	"github.com/surehook/surehook/internal/store"
)

// erasureCheck keeps RecordResults from storing the response to a message that was erased while its attempt was in flight.
//
// It never waits for an erasure, and usually reads no message. While RecordResults holds an application's store.LockErasure
// shared, a new erasure waits for RecordResults's commit and then erases the new attempts itself, and past erasures affect
// only messages up to erasures.newest. Only the remaining attempts have their message looked up and row-locked.
type erasureCheck struct {
	results []*model.Result
	// contendedKeys are the lock keys that an erasure holds or awaits.
	contendedKeys []int32
	newestErased  map[id.ID]id.ID
}

// beginErasureCheck queues its statements on opening, after all statements that can wait for a lock.
func beginErasureCheck(opening *pgx.Batch, results []*model.Result) *erasureCheck {
	check := &erasureCheck{newestErased: map[id.ID]id.ID{}}
	var apps []id.ID
	var lockKeys []int32
	for _, result := range results {
		if result.Attempt != nil {
			app := result.Target.Endpoint.App
			check.results = append(check.results, result)
			apps = append(apps, app)
			lockKeys = append(lockKeys, store.GetErasureLockKey(app))
		}
	}
	if len(apps) == 0 {
		return check
	}
	slices.Sort(lockKeys)
	slices.SortFunc(apps, id.Compare)
	opening.Queue(`SELECT key FROM unnest($2::integer[]) key WHERE NOT pg_try_advisory_xact_lock_shared($1, key)`,
		store.LockErasure, slices.Compact(lockKeys)).Query(store.Collect(&check.contendedKeys, pgx.RowTo[int32]))
	// A separate statement, so that its snapshot is taken after the locks.
	var app, newest id.ID
	opening.Queue(`SELECT app_id, newest FROM erasures WHERE app_id = ANY ($1)`, slices.Compact(apps)).
		Query(store.ForEachRow([]any{&app, &newest}, func() { check.newestErased[app] = newest }))
	return check
}

func (c *erasureCheck) mayBeErased(result *model.Result) bool {
	app, attempt := result.Target.Endpoint.App, result.Attempt
	// A tenant's own retention deletes messages without the lock.
	retention := time.Duration(result.Target.Tenant.Settings.RetentionDays) * 24 * time.Hour
	pastRetention := retention > 0 && attempt.ID.Time().Sub(attempt.Message.Time()) > retention
	return pastRetention || slices.Contains(c.contendedKeys, store.GetErasureLockKey(app)) || id.Compare(attempt.Message, c.newestErased[app]) <= 0
}

// queueErase erases the responses of attempts, already inserted by closing, whose message is erased, deleted, or
// locked by an erasure in progress.
func (c *erasureCheck) queueErase(closing *pgx.Batch) {
	var apps, messages, attempts []id.ID
	for _, result := range c.results {
		if c.mayBeErased(result) {
			apps = append(apps, result.Target.Endpoint.App)
			messages = append(messages, result.Attempt.Message)
			attempts = append(attempts, result.Attempt.ID)
		}
	}
	if len(messages) == 0 {
		return
	}
	// The range on ids excludes the other partitions. Only the new attempts are updated, since an erasure may have
	// locked older ones; <@ keeps that test from multiplying the index lookups.
	closing.Queue(`
		WITH erased AS MATERIALIZED (
			SELECT message_id FROM unnest($1::uuid[], $2::uuid[]) r (app_id, message_id)
			WHERE (SELECT true FROM messages WHERE app_id = r.app_id AND id = r.message_id AND id BETWEEN $3 AND $4 AND payload IS NOT NULL
				FOR SHARE SKIP LOCKED) IS NULL)
		`+store.EraseResponseSQL+`
		WHERE message_id = ANY (ARRAY(SELECT message_id FROM erased)) AND message_id BETWEEN $3 AND $4
			AND ARRAY[id] <@ $5::uuid[]`,
		apps, messages, slices.MinFunc(messages, id.Compare), slices.MaxFunc(messages, id.Compare), attempts)
}
