package historydb

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/surehook/surehook/internal/lists"
	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/internal/model/id"
	"github.com/surehook/surehook/internal/store"
)

// maxLocateRows bounds the applications that LocateMessages checks.
const maxLocateRows = `2000`

// LocateMessages finds a tenant's messages by id or eventId, in whichever applications, without their payloads.
func (s *Store) LocateMessages(ctx context.Context, db store.Querier, tenant id.ID, name string, limit int) ([]model.Message, error) {
	args := store.Args{tenant}
	var positions string
	if message, isID := id.Message.Parse(name); isID {
		// No index of messages starts with id. So other tables supply the application, and the fallback tries the tenant's applications.
		matches := args.Add(message) + `::uuid`
		positions = `SELECT DISTINCT app_id, ` + matches + ` AS message_id FROM (
			(SELECT (SELECT app_id FROM endpoints WHERE id = endpoint_id) FROM attempts WHERE message_id = ` + matches + ` LIMIT 1)
			UNION ALL (SELECT app_id FROM event_ids WHERE message_id = ` + matches + ` LIMIT 1)
			UNION ALL (SELECT app_id FROM outcomes WHERE status = ` + store.StatusFailedSQL + ` AND tenant_id = $1 AND message_id = ` + matches + ` LIMIT 1)
			UNION ALL (SELECT id FROM applications WHERE tenant_id = $1 LIMIT ` + maxLocateRows + `)) candidate (app_id)`
	} else {
		positions = `SELECT app_id, message_id FROM event_ids WHERE event_id = ` + args.Add(name) + ` ORDER BY event_id, app_id LIMIT ` + maxLocateRows
	}
	found, err := queryByBTree(ctx, db, pgx.RowToStructByPos[located], `
		SELECT p.* FROM (`+positions+`) p,
			LATERAL (SELECT tenant_id, deleted_at FROM applications WHERE id = p.app_id LIMIT 1) a
		WHERE a.tenant_id = $1 AND a.deleted_at IS NULL`, args)
	if err != nil || len(found) == 0 {
		return nil, err
	}
	candidates := lists.Map(found, func(at located) position { return position{at.Message, at.App} })
	args = nil
	return queryByBTree(ctx, db, scanMessage, `SELECT `+messageColumns+` FROM `+unnestCandidates(candidates, &args)+`,
		LATERAL (SELECT * FROM messages WHERE app_id = c.second_id AND id = c.id AND `+buildPruneCondition("id", listIDs(candidates), &args)+` LIMIT 1) m`+limitCandidates(limit), args)
}

type located struct{ App, Message id.ID }
