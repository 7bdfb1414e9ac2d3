package store

import (
	"context"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/internal/model/apperr"
	"github.com/surehook/surehook/internal/model/id"
)

// Seek is a keyset pagination position: it selects up to Limit rows after Key, in the sort direction.
type Seek struct {
	// Key is nil for the start of the list.
	Key        []byte
	Descending bool
	Limit      int
}

// Comparator returns the SQL operator that selects the rows after Key.
func (s Seek) Comparator() string {
	if s.Descending {
		return " < "
	}
	return " > "
}

// Direction returns ASC or DESC for an ORDER BY term.
func (s Seek) Direction() string {
	if s.Descending {
		return " DESC"
	}
	return " ASC"
}

// IDs decodes Key as n ids. If Key is nil, it returns ids that precede every row in the sort direction.
func (s Seek) IDs(n int) ([]id.ID, error) {
	ids := make([]id.ID, n)
	if s.Key != nil && len(s.Key) != n*len(id.ID{}) {
		return nil, NewInvalidCursorError()
	}
	for i := range ids {
		if s.Key != nil {
			ids[i] = id.ID(s.Key[i*len(id.ID{}):])
		} else if s.Descending {
			ids[i] = id.Max
		}
	}
	return ids, nil
}

// ByID returns the end of a query, from AND onwards, for a list that is ordered by one id.
func (s Seek) ByID(column string, args *Args) (string, error) {
	from, err := s.IDs(1)
	if err != nil {
		return "", err
	}
	return " AND " + column + s.Comparator() + args.Add(from[0]) + " ORDER BY " + column + s.Direction() + " LIMIT " + args.Add(s.Limit), nil
}

// NewInvalidCursorError returns the error for a cursor that this list did not issue.
func NewInvalidCursorError() error {
	return apperr.NewInvalidAt([]string{"query", "iterator"}, "is not an iterator of this list")
}

// Paginate reads one page, in either direction, of a list whose items have distinct keys.
func Paginate[T any](request model.PageRequest, getKey func(T) []byte, readItems func(Seek) ([]T, error)) (model.Page[T], error) {
	cursor := request.Cursor
	items, err := readItems(Seek{Key: cursor.Key, Descending: request.Descending != cursor.Backward, Limit: request.Limit + 1})
	if err != nil {
		return model.Page[T]{}, err
	}
	page := model.Page[T]{Items: items[:min(len(items), request.Limit)], Done: len(items) <= request.Limit}
	if cursor.Backward {
		slices.Reverse(page.Items)
	}
	// An empty page keeps the request's cursor, so that polling it returns the rows added later.
	page.Next, page.Previous = model.Cursor{Key: cursor.Key}, model.Cursor{Key: cursor.Key, Backward: true}
	if len(page.Items) > 0 {
		page.Previous.Key, page.Next.Key = getKey(page.Items[0]), getKey(page.Items[len(page.Items)-1])
	}
	return page, nil
}

// IDRange returns the half-open range [from, below) of the ids generated within period.
func IDRange(period model.Period) (from, below id.ID) {
	if period.Until.IsZero() {
		return id.Floor(period.Since), id.Max
	}
	return id.Floor(period.Since), id.Floor(period.Until)
}

// PaginateByID reads one page, ordered by the id in column, of the query sql, which must end in its conditions.
func PaginateByID[T any](
	ctx context.Context, db Querier, request model.PageRequest, column string, getID func(T) id.ID, scan pgx.RowToFunc[T], sql string, args Args,
) (model.Page[T], error) {
	getKey := func(item T) []byte { return new(getID(item))[:] }
	return PaginateQuery(ctx, db, request, getKey, scan, func(seek Seek) (string, Args, error) {
		rest, err := seek.ByID(column, &args)
		return sql + rest, args, err
	})
}

// maxPageRowBytes bounds the memory of a page whose rows are large, such as event types with their schemas.
const maxPageRowBytes = 4 << 20

// PaginateQuery is Paginate for a list that one query reads. The page ends early once its rows reach maxPageRowBytes.
func PaginateQuery[T any](
	ctx context.Context, db Querier, request model.PageRequest, getKey func(T) []byte, scan pgx.RowToFunc[T], buildQuery func(Seek) (string, Args, error),
) (model.Page[T], error) {
	truncated := false
	page, err := Paginate(request, getKey, func(seek Seek) (items []T, _ error) {
		sql, args, err := buildQuery(seek)
		if err != nil {
			return nil, err
		}
		rows, err := db.query(ctx, sql, args...)
		if err != nil {
			return nil, classifyError(err)
		}
		defer rows.Close()
		for byteCount := 0; rows.Next(); {
			if byteCount >= maxPageRowBytes {
				truncated = true
				break
			}
			for _, value := range rows.RawValues() {
				byteCount += len(value)
			}
			item, err := scan(rows)
			if err != nil {
				return nil, classifyError(err)
			}
			items = append(items, item)
		}
		rows.Close()
		return items, classifyError(rows.Err())
	})
	page.Done = page.Done && !truncated
	return page, err
}
