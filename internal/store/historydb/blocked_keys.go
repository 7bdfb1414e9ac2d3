package historydb

import (
	"bytes"
	"context"
	"fmt"

	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/internal/store"
)

const (
	// MaxWaiting caps BlockedKey.Waiting.
	MaxWaiting = 10_000
	// A page ends early after about maxBlockedRows rows are counted. Finding a key costs as much as rowsPerKey rows.
	maxBlockedRows = 100_000
	rowsPerKey     = 40
	// cursorPrefix starts the cursor of an ordering key, which may itself be empty.
	cursorPrefix = "k"
)

func encodeKeyCursor(b model.BlockedKey) []byte { return []byte(cursorPrefix + b.OrderingKey) }

// ListBlockedKeys lists an endpoint's blocked ordering keys. If orderingKey is not empty, it lists only that key.
func (s *Store) ListBlockedKeys(ctx context.Context, db store.Querier, endpoint model.Endpoint, orderingKey string, request model.PageRequest) (model.Page[model.BlockedKey], error) {
	var stopKey []byte
	page, err := store.Paginate(request, encodeKeyCursor, func(seek store.Seek) ([]model.BlockedKey, error) {
		args := store.Args{endpoint.ID}
		matches := `order_key IS NOT NULL`
		if orderingKey != "" {
			matches = `order_key = ` + args.Add(orderingKey)
		}
		first := matches
		if seek.Key != nil {
			key, hasPrefix := bytes.CutPrefix(seek.Key, []byte(cursorPrefix))
			if !hasPrefix || model.CheckText(string(key), 0, len(key)) != nil {
				return nil, store.NewInvalidCursorError()
			}
			first += ` AND order_key` + seek.Comparator() + args.Add(string(key))
		}

		// A loose index scan: each recursion step seeks to the next key.
		var budgetExhausted bool
		keys, err := queryByBTree(ctx, db, store.RowToTargets(func(b *model.BlockedKey) []any {
			return []any{&b.OrderingKey, &b.Message, &b.Attempts, &b.NextAttempt, &b.Waiting, &budgetExhausted}
		}), fmt.Sprintf(`
			WITH RECURSIVE queues AS (
				SELECT queue.*, waiting + %[3]d AS work FROM (%[1]s) queue
				UNION ALL SELECT queue.*, work + queue.waiting + %[3]d FROM queues, LATERAL (%[2]s) queue WHERE work < %[4]d)
			SELECT order_key, message_id, attempts, due_at, waiting, work >= %[4]d FROM queues WHERE waiting > 0 OR work >= %[4]d LIMIT %[5]d`,
			selectKeyQueue(first, seek), selectKeyQueue(matches+` AND order_key`+seek.Comparator()+`queues.order_key`, seek),
			rowsPerKey, maxBlockedRows, seek.Limit), args)
		if err != nil || !budgetExhausted {
			return keys, err
		}
		last := keys[len(keys)-1]
		if last.Waiting == 0 {
			keys = keys[:len(keys)-1]
		}
		if len(keys) < seek.Limit {
			stopKey = encodeKeyCursor(last)
		}
		return keys, nil
	})
	return markPartialPage(page, request, stopKey), err
}

// selectKeyQueue selects the head and the queue length of endpoint $1's first ordering key that matches condition. A resend has
// the same seq as its delivery, so it is not counted twice.
func selectKeyQueue(condition string, seek store.Seek) string {
	const withKey = `FROM pending WHERE endpoint_id = $1 AND order_key = k.order_key`
	return fmt.Sprintf(`
		SELECT k.order_key, head.message_id, head.attempts, head.due_at, behind.waiting
		FROM (SELECT order_key FROM pending WHERE endpoint_id = $1 AND %[1]s ORDER BY order_key %[2]s LIMIT 1) k,
		LATERAL (SELECT * FROM (SELECT * %[3]s ORDER BY seq FETCH FIRST 1 ROW WITH TIES) sends ORDER BY send_number LIMIT 1) head,
		LATERAL (SELECT count(*) AS waiting FROM (SELECT DISTINCT seq %[3]s AND seq > head.seq ORDER BY seq LIMIT %[4]d) rest) behind`,
		condition, seek.Direction(), withKey, MaxWaiting)
}
