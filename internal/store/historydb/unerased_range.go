package historydb

import (
	"context"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/surehook/surehook/internal/lists"
	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/internal/model/id"
	"github.com/surehook/surehook/internal/store"
)

// maxExpiredScanRows bounds the scan of expired payloads, across all applications, that are not yet erased.
const maxExpiredScanRows = 10_000

// upsertErasuresSQL must be part of every statement that erases payloads. It reads their messages from the CTE "erased".
const upsertErasuresSQL = `
	INSERT INTO erasures AS e (app_id, newest) SELECT DISTINCT ON (app_id) app_id, id FROM erased ORDER BY app_id, id DESC
	ON CONFLICT (app_id) DO UPDATE SET newest = excluded.newest WHERE e.newest < excluded.newest`

// FindUnerasedRangeStart returns an id from which none of an application's payloads is erased or has expired.
// That is id.Max if it cannot tell.
func (s *Store) FindUnerasedRangeStart(ctx context.Context, db store.Querier, app model.Application) (id.ID, error) {
	type scanRow struct {
		Erased    []id.ID
		Truncated bool
	}
	found, err := queryByBTree(ctx, db, pgx.RowToStructByPos[scanRow], `
		WITH expired AS MATERIALIZED (
			SELECT app_id, id FROM messages WHERE payload IS NOT NULL AND expires_at <= now() ORDER BY expires_at LIMIT $2)
		SELECT ARRAY(SELECT newest FROM erasures WHERE app_id = $1 UNION ALL (SELECT id FROM expired WHERE app_id = $1 ORDER BY id DESC LIMIT 1)),
			(SELECT count(*) = $2 FROM expired)`, store.Args{app.ID, maxExpiredScanRows})
	if err != nil || found[0].Truncated {
		return id.Max, err
	}
	return slices.MaxFunc(append(lists.Map(found[0].Erased, getNextMicrosecondID), app.ErasedBefore), id.Compare), nil
}

// getNextMicrosecondID returns the lowest id of the microsecond after message's.
func getNextMicrosecondID(message id.ID) id.ID { return id.Floor(message.Time().Add(time.Microsecond)) }
