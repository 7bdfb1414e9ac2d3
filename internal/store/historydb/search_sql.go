package historydb

import (
	"context"
	"slices"
	"strconv"

	"github.com/jackc/pgx/v5"

	"github.com/surehook/surehook/internal/lists"
	"github.com/surehook/surehook/internal/model/id"
	"github.com/surehook/surehook/internal/store"
)

// rowsPerCandidate is the number of index rows that cost as much to scan as one candidate costs to check.
const rowsPerCandidate = 8

// noSecondID is the SQL value of an unused position.secondID.
const noSecondID = `'00000000-0000-0000-0000-000000000000'::uuid`

// scanCandidates runs the query ordered, whose columns are id, secondID and whether the row is a candidate.
func (s *Store) scanCandidates(ctx context.Context, db store.Querier, n int, ordered string, args store.Args) (found scanResult, err error) {
	maxRows := strconv.Itoa(n * rowsPerCandidate)
	// Row number maxRows is returned even if it does not match, to set lastScanned.
	matches, truncated := true, false
	found.candidates, err = queryByBTree(ctx, db, func(row pgx.CollectableRow) (position, error) {
		err := row.Scan(&found.lastScanned.id, &found.lastScanned.secondID, &matches, &truncated)
		return found.lastScanned, err
	}, `
		SELECT id, second_id, matches IS TRUE, n = `+maxRows+` FROM (
			SELECT *, row_number() OVER () AS n FROM (`+ordered+`) ordered (id, second_id, matches) LIMIT `+maxRows+`) numbered
		WHERE matches OR n = `+maxRows+` LIMIT `+strconv.Itoa(n), args)
	if err != nil {
		return scanResult{}, err
	}
	found.exhausted = len(found.candidates) < n && !truncated
	if !matches {
		found.candidates = found.candidates[:len(found.candidates)-1]
	}
	return found, nil
}

// buildCondition matches the rows whose column is inside the range.
func (s scanRange) buildCondition(column string, args *store.Args) string {
	low, high := s.getBounds()
	return column + ` > ` + args.Add(low) + ` AND ` + column + ` < ` + args.Add(high)
}

// buildScanClause returns the condition and the ORDER BY that scan the range by column.
func (s scanRange) buildScanClause(column string, args *store.Args) string {
	return s.buildCondition(column, args) + ` ORDER BY ` + column + s.Direction()
}

// buildGroupScanClause is buildScanClause for the rows where group equals value, using an index on (group, column). It uses
// BETWEEN, because with "=" the planner may choose the primary key. Postgres would not stop that scan at the range's end, so the
// end is left to clipToRange.
func (s scanRange) buildGroupScanClause(group, value, column string, args *store.Args) string {
	return group + ` BETWEEN ` + value + ` AND ` + value + ` AND ` + column + s.Comparator() + args.Add(s.after.id) +
		` ORDER BY ` + group + s.Direction() + `, ` + column + s.Direction()
}

// buildMergeQuery runs query for each element "v" of array, and returns the first n rows of the merged results.
func (s scanRange) buildMergeQuery(array, query string, n int) string {
	limit := ` LIMIT ` + strconv.Itoa(n)
	return `SELECT each.* FROM unnest(` + array + `) v, LATERAL (` + query + limit + `) each ORDER BY 1` + s.Direction() + `, 2` + s.Direction() + limit
}

// unnestCandidates returns a FROM item "c" of the candidates, whose order is c.n.
func unnestCandidates(candidates []position, args *store.Args) string {
	return `unnest(` + args.Add(listIDs(candidates)) + `::uuid[], ` + args.Add(listSecondIDs(candidates)) + `::uuid[]) WITH ORDINALITY c (id, second_id, n)`
}

func limitCandidates(limit int) string { return ` ORDER BY c.n LIMIT ` + strconv.Itoa(limit) }

// buildPruneCondition bounds column by the lowest and the highest of messages, for partition pruning.
func buildPruneCondition(column string, messages []id.ID, args *store.Args) string {
	return column + ` BETWEEN ` + args.Add(slices.MinFunc(messages, id.Compare)) + ` AND ` + args.Add(slices.MaxFunc(messages, id.Compare))
}

func listIDs(positions []position) []id.ID {
	return lists.Map(positions, func(p position) id.ID { return p.id })
}
func listSecondIDs(positions []position) []id.ID {
	return lists.Map(positions, func(p position) id.ID { return p.secondID })
}
