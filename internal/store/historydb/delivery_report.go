package historydb

import (
	"context"
	"slices"
	"strconv"

	"github.com/jackc/pgx/v5"

	"github.com/surehook/surehook/internal/lists"
	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/internal/model/id"
	"github.com/surehook/surehook/internal/store"
)

// Bounds on the rows that one page of a delivery report reads, in addition to its message limit.
const (
	maxReportApps       = 2000
	maxReportDeliveries = 100_000
)

// reportApp is a customer application and its endpoint count, deleted endpoints included.
type reportApp struct {
	ID        id.ID
	Endpoints int
}

// GetDeliveryReport lists the messages inside scope, except test messages, ordered by application and then by id. It is for bulk
// reads: cursors lead only forward, and the limit counts scanned messages, not matching ones.
func (s *Store) GetDeliveryReport(ctx context.Context, db store.Querier, scope model.Scope, query model.DeliveryReportQuery, request model.PageRequest) (page model.Page[model.DeliveryReportEntry], err error) {
	cursor, err := store.Seek{Key: request.Cursor.Key}.IDs(2)
	if err != nil || request.Cursor.Backward {
		return page, store.NewInvalidCursorError()
	}
	from := position{cursor[0], cursor[1]}
	apps, err := s.listReportApps(ctx, db, scope, from.id)
	if err != nil || len(apps) == 0 {
		return model.Page[model.DeliveryReportEntry]{Done: true, Next: request.Cursor}, err
	}
	messages, err := s.listReportMessages(ctx, db, apps, from, query, request.Limit)
	if err != nil {
		return page, err
	}

	lastScanned, deliveries, full := from, 0, len(messages) == request.Limit
	for _, m := range messages {
		if deliveries >= maxReportDeliveries {
			full = true
			break
		}
		lastScanned = position{apps[m.App].ID, m.ID}
		deliveries += apps[m.App].Endpoints
		if m.Matches {
			page.Items = append(page.Items, model.DeliveryReportEntry{App: lastScanned.id, Message: m.ID, EventID: m.EventID})
		}
	}
	page.Done = !full && len(apps) < maxReportApps
	if !full && !page.Done {
		lastScanned = position{apps[len(apps)-1].ID, id.Max}
	}
	page.Next.Key = slices.Concat(lastScanned.id[:], lastScanned.secondID[:])
	return page, s.fillReportDeliveries(ctx, db, page.Items)
}

func (s *Store) listReportApps(ctx context.Context, db store.Querier, scope model.Scope, from id.ID) ([]reportApp, error) {
	args := store.Args{scope.Tenant, model.Customer, from}
	sql := `
		SELECT id, (SELECT count(*) FROM endpoints WHERE app_id = a.id) FROM applications a
		WHERE tenant_id = $1 AND kind = $2 AND id >= $3 AND deleted_at IS NULL`
	if !scope.App.IsZero() {
		sql += ` AND id = ` + args.Add(scope.App)
	}
	return queryByBTree(ctx, db, pgx.RowToStructByPos[reportApp], sql+` ORDER BY id LIMIT `+strconv.Itoa(maxReportApps), args)
}

type reportMessage struct {
	// App is an index into the apps argument of listReportMessages.
	App     int
	ID      id.ID
	EventID string
	Matches bool
}

// listReportMessages returns the period's first messages after from, whose id is an application and secondID a message.
func (s *Store) listReportMessages(ctx context.Context, db store.Querier, apps []reportApp, from position, query model.DeliveryReportQuery, limit int) ([]reportMessage, error) {
	low, high := store.IDRange(query.Period)
	var args store.Args
	starts := lists.Map(apps, func(app reportApp) position {
		if app.ID == from.id {
			return from
		}
		return position{id: app.ID}
	})
	return queryByBTree(ctx, db, func(row pgx.CollectableRow) (m reportMessage, err error) {
		err = row.Scan(&m.App, (*[16]byte)(&m.ID), &m.EventID, &m.Matches)
		return m, err
	}, `
		SELECT c.n - 1, m.id, coalesce(m.event_id, ''), NOT m.test AND `+buildFilterCondition(model.MessageFilter{EventTypes: query.EventTypes}, &args)+`
		FROM `+unnestCandidates(starts, &args)+`, LATERAL (
			SELECT id, event_id, event_type, test FROM messages
			WHERE app_id = c.id AND id > c.second_id AND id >= `+args.Add(low)+` AND id < `+args.Add(high)+` ORDER BY id OFFSET 0) m`+
		limitCandidates(limit), args)
}

// fillReportDeliveries reads the entries' deliveries with one range scan for each endpoint. One statement reads outcomes and
// pending, so a delivery that moves between them is seen exactly once.
func (s *Store) fillReportDeliveries(ctx context.Context, db store.Querier, entries []model.DeliveryReportEntry) error {
	if len(entries) == 0 {
		return nil
	}
	var apps, firsts, lasts []id.ID
	byMessage := make(map[id.ID]*model.DeliveryReportEntry, len(entries))
	for i, entry := range entries {
		if i == 0 || entry.App != entries[i-1].App {
			apps = append(apps, entry.App)
			firsts = append(firsts, entry.Message)
			lasts = append(lasts, entry.Message)
		}
		lasts[len(lasts)-1] = entry.Message
		byMessage[entry.Message] = &entries[i]
	}
	const inRange = `endpoint_id = e.id AND message_id BETWEEN a.first AND a.last`
	args := store.Args{apps, firsts, lasts}
	sql := `
		SELECT d.message_id, e.id, d.status, d.reason FROM unnest($1::uuid[], $2::uuid[], $3::uuid[]) a (id, first, last),
		LATERAL (SELECT id FROM endpoints WHERE app_id = a.id ORDER BY id OFFSET 0) e,
		LATERAL (
			SELECT message_id, status, reason FROM outcomes WHERE ` + inRange + ` AND ` + buildPruneCondition("message_id", slices.Concat(firsts, lasts), &args) + `
			UNION ALL SELECT message_id, ` + store.WaitingStatusSQL + `, '' FROM pending WHERE ` + inRange + ` AND ` + store.IsOriginalSQL + ` OFFSET 0) d`
	type found struct {
		message id.ID
		model.Delivery
	}
	deliveries, err := queryByBTree(ctx, db, func(row pgx.CollectableRow) (d found, err error) {
		err = row.Scan((*[16]byte)(&d.message), (*[16]byte)(&d.Endpoint), (*int16)(&d.Status), (*string)(&d.Reason))
		return d, err
	}, sql, args)
	for _, d := range deliveries {
		switch entry := byMessage[d.message]; {
		case entry == nil: // the message does not match the query
		case d.Status == model.StatusSucceeded:
			entry.Succeeded++
		default:
			entry.Undelivered = append(entry.Undelivered, d.Delivery)
		}
	}
	return err
}
