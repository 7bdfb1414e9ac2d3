package historydb

import (
	"context"
	"strconv"
	"time"

	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/internal/model/id"
	"github.com/surehook/surehook/internal/store"
)

// maxClockSkew is how far the clock of the process that accepts a message may be ahead of the one that sends it.
const maxClockSkew = time.Hour

// getMessageIDBound returns an upper bound on the message ids of attempts below attempt, for partition pruning.
func getMessageIDBound(attempt id.ID) id.ID { return id.Floor(attempt.Time().Add(maxClockSkew)) }

// The values of attempts.status_class are status_code / 100.
const (
	successStatusClass = 2
	maxStatusClass     = 5
)

// listStatusClasses returns the values of status_class that match the query.
func listStatusClasses(q model.AttemptQuery) []int {
	classes := []int{}
	for class := range maxStatusClass + 1 {
		status := model.StatusFailed
		if class == successStatusClass {
			status = model.StatusSucceeded
		}
		if (q.Status == nil || *q.Status == status) && (q.CodeClass == nil || *q.CodeClass == 100*class) {
			classes = append(classes, class)
		}
	}
	return classes
}

func (s *Store) ListEndpointAttempts(ctx context.Context, db store.Querier, app model.Application, endpoint model.Endpoint, query model.AttemptQuery, page model.PageRequest) (model.Page[model.MessageAttempt], error) {
	sources := []candidateSource{func(ctx context.Context, db store.Querier, remaining scanRange, n int) (scanResult, error) {
		_, high := remaining.getBounds()
		args := store.Args{endpoint.ID, listStatusClasses(query), getMessageIDBound(high)}
		ofClass := `SELECT id, message_id, true FROM attempts WHERE endpoint_id = $1 AND status_class = v AND message_id < $3 AND ` + remaining.buildScanClause("id", &args)
		return s.scanCandidates(ctx, db, n, remaining.buildMergeQuery(`$2::smallint[]`, ofClass, n), args)
	}}
	for _, messages := range s.listMessageSources(app, query.MessageFilter) {
		sources = append(sources, s.newAttemptsByMessageSource(messages, endpoint, query))
	}
	return s.listAttempts(ctx, db, app, query, sources, page)
}

// newAttemptsByMessageSource finds the attempts of the messages that another source yields. A resend can occur at any time, so it
// needs all of those messages. If there are more than n, it returns no candidates and does not advance.
func (s *Store) newAttemptsByMessageSource(messages candidateSource, endpoint model.Endpoint, query model.AttemptQuery) candidateSource {
	return func(ctx context.Context, db store.Querier, remaining scanRange, n int) (scanResult, error) {
		_, high := remaining.getBounds()
		found, err := messages(ctx, db, scanRange{Descending: true, Limit: remaining.Limit, after: position{id: getMessageIDBound(high)}}, n)
		if err != nil || !found.exhausted || len(found.candidates) == 0 {
			return scanResult{lastScanned: remaining.after, exhausted: found.exhausted}, err
		}
		args := store.Args{endpoint.ID, listStatusClasses(query)}
		sql := `
			SELECT a.id, c.id, true FROM ` + unnestCandidates(found.candidates, &args) + `, LATERAL (
				SELECT id, endpoint_id, status_class FROM attempts
				WHERE message_id = c.id AND ` + buildPruneCondition("message_id", listIDs(found.candidates), &args) + ` AND ` + remaining.buildScanClause("id", &args) + ` OFFSET 0) a
			WHERE a.endpoint_id = $1 AND a.status_class = ANY ($2) ORDER BY 1` + remaining.Direction() + ` LIMIT ` + strconv.Itoa(n)
		return s.scanCandidates(ctx, db, n, sql, args)
	}
}

// ListMessageAttempts lists a message's attempts: to one endpoint, or to all if that is zero.
func (s *Store) ListMessageAttempts(ctx context.Context, db store.Querier, app model.Application, message model.Message, endpoint id.ID, query model.AttemptQuery, page model.PageRequest) (model.Page[model.MessageAttempt], error) {
	return s.listAttempts(ctx, db, app, query, []candidateSource{func(ctx context.Context, db store.Querier, remaining scanRange, n int) (scanResult, error) {
		args := store.Args{message.ID, listStatusClasses(query)}
		matches := `status_class = ANY ($2)`
		if !endpoint.IsZero() {
			matches += ` AND endpoint_id = ` + args.Add(endpoint)
		}
		sql := `SELECT id, message_id, ` + matches + ` FROM attempts WHERE message_id = $1 AND ` + remaining.buildScanClause("id", &args)
		return s.scanCandidates(ctx, db, n, sql, args)
	}}, page)
}

// GetAttempt returns one of a message's attempts, with its response.
func (s *Store) GetAttempt(ctx context.Context, db store.Querier, app model.Application, message model.Message, attempt id.ID) (model.Attempt, error) {
	args := store.Args{message.ID, attempt}
	sql := `SELECT ` + attemptColumns(app, true, &args) + ` FROM attempts a, messages m
		WHERE a.message_id = $1 AND a.id = $2 AND m.id = $1 AND m.app_id = ` + args.Add(app.ID)
	return store.QueryOne(ctx, db, "attempt", store.RowToTargets(attemptTargets), sql, args...)
}

func (s *Store) listAttempts(ctx context.Context, db store.Querier, app model.Application, query model.AttemptQuery, sources []candidateSource, page model.PageRequest) (model.Page[model.MessageAttempt], error) {
	list := search[model.MessageAttempt]{
		period:      query.Period,
		getPosition: func(item model.MessageAttempt) position { return position{item.Attempt.ID, item.Attempt.Message} },
		sources:     sources,
		readItems: func(ctx context.Context, db store.Querier, candidates []position, limit int) ([]model.MessageAttempt, error) {
			var args store.Args
			messages := listSecondIDs(candidates)
			sql := `SELECT ` + attemptColumns(app, query.WithContent, &args) + `, ` + messageColumns + `
				FROM ` + unnestCandidates(candidates, &args) + `, ` + joinMessage(app, "c.second_id", messages, &args) + `,
				LATERAL (SELECT * FROM attempts WHERE message_id = m.id AND id = c.id AND ` + buildPruneCondition("message_id", messages, &args) + ` ORDER BY id LIMIT 1) a
				WHERE ` + buildFilterCondition(query.MessageFilter, &args) + limitCandidates(limit)
			return queryByBTree(ctx, db, store.RowToTargets(func(item *model.MessageAttempt) []any {
				return append(attemptTargets(&item.Attempt), messageTargets(&item.Message)...)
			}), sql, args)
		},
	}
	if query.WithMessage && query.WithContent {
		list.fillItems = newPayloadFiller(s, app, func(item *model.MessageAttempt) *model.Message { return &item.Message })
	}
	return list.getPage(ctx, db, page)
}

// attemptColumns selects attempt "a" of message "m". The response is NULL unless withResponse is set and neither it nor the
// payload is erased.
func attemptColumns(app model.Application, withResponse bool, args *store.Args) string {
	response := `NULL::bytea`
	if withResponse {
		response = `CASE WHEN ` + buildVisiblePayloadSQL(app, args) + ` IS NOT NULL THEN a.response END`
	}
	return `a.id, a.message_id, a.endpoint_id, a.url, a.manual, a.status_code, a.duration_ms * interval '1 ms', a.failure, a.cause, ` + response
}

func attemptTargets(a *model.Attempt) []any {
	return []any{&a.ID, &a.Message, &a.Endpoint, &a.URL, &a.Manual, &a.StatusCode, &a.Duration, &a.Failure, &a.Cause, &a.Response}
}
