package historydb

import (
	"context"
	"slices"

	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/internal/model/id"
	"github.com/surehook/surehook/internal/store"
)

// No index covers every combination of filters, and more indexes would slow down sends. So a list has several candidate sources,
// each an index scan that is selective for one filter. They alternate in advancing one shared position, so the most selective
// filter determines the cost. The work for a page is bounded: if few rows match all the filters, the page ends early, and its
// cursor resumes where the search stopped.

// The candidate budgets of a page's second and third rounds, shared among its sources.
const (
	secondRoundCandidates = 800
	thirdRoundCandidates  = 4000
)

// position is a row's key in a list that is ordered by id. secondID is the rest of a composite key.
type position struct {
	id, secondID id.ID
}

// scanRange is the part of a list that is still to be searched.
type scanRange struct {
	store.Seek
	// after is the current position, and end is the id at which the search stops. Both are exclusive.
	after position
	end   id.ID
}

// precedes reports whether a comes before b in scan order.
func (s scanRange) precedes(a, b id.ID) bool { return s.compare(a, b) < 0 }

func (s scanRange) compare(a, b id.ID) int {
	if s.Descending {
		return id.Compare(b, a)
	}
	return id.Compare(a, b)
}

// getBounds returns the range's exclusive lower and upper bounds.
func (s scanRange) getBounds() (low, high id.ID) {
	if s.Descending {
		return s.end, s.after.id
	}
	return s.after.id, s.end
}

// scanResult is the result of one call of a candidateSource.
type scanResult struct {
	// candidates are in scan order, and include every row up to lastScanned that can match.
	candidates  []position
	lastScanned position
	// exhausted is set if no later row of the range can match.
	exhausted bool
}

// candidateSource returns up to n candidates from the start of remaining.
type candidateSource func(ctx context.Context, db store.Querier, remaining scanRange, n int) (scanResult, error)

// search describes a list.
type search[T any] struct {
	period      model.Period
	getPosition func(T) position
	// hasSecondID is set if items may share an id, so that cursors must include secondID.
	hasSecondID bool
	// The first round uses only the first source, which must always advance.
	sources []candidateSource
	// readItems returns, in order, the items of the first limit candidates that pass every filter.
	readItems func(ctx context.Context, db store.Querier, candidates []position, limit int) ([]T, error)
	// fillItems is optional. It loads the payloads of as many items as fit in memory, and returns that count.
	fillItems func(ctx context.Context, db store.Querier, items []T) (int, error)
}

func (s search[T]) encodeCursor(at position) []byte {
	if s.hasSecondID {
		return slices.Concat(at.id[:], at.secondID[:])
	}
	return at.id[:]
}

func (s search[T]) getPage(ctx context.Context, db store.Querier, request model.PageRequest) (model.Page[T], error) {
	var stopKey []byte
	key := func(item T) []byte { return s.encodeCursor(s.getPosition(item)) }
	page, err := store.Paginate(request, key, func(seek store.Seek) (items []T, err error) {
		items, stopKey, err = s.findItems(ctx, db, seek)
		if err != nil || s.fillItems == nil || len(items) == 0 {
			return items, err
		}
		shown := items[:min(len(items), request.Limit)]
		filled, err := s.fillItems(ctx, db, shown)
		if err == nil && filled < len(shown) {
			items = items[:filled]
			stopKey = key(items[filled-1])
		}
		return items, err
	})
	return markPartialPage(page, request, stopKey), err
}

// markPartialPage makes page resume at key, unless key is nil.
func markPartialPage[T any](page model.Page[T], request model.PageRequest, key []byte) model.Page[T] {
	if key == nil {
		return page
	}
	page.Done = false
	if request.Cursor.Backward || len(page.Items) == 0 {
		page.Previous.Key = key
	}
	if !request.Cursor.Backward || len(page.Items) == 0 {
		page.Next.Key = key
	}
	return page
}

// findItems returns the items for seek. If it exhausts its budget first, stopKey is the cursor of the last scanned row.
func (s search[T]) findItems(ctx context.Context, db store.Querier, seek store.Seek) (items []T, stopKey []byte, err error) {
	remaining, err := s.newScanRange(seek)
	if err != nil {
		return nil, nil, err
	}
	for round, n := range []int{seek.Limit, secondRoundCandidates / len(s.sources), thirdRoundCandidates / len(s.sources)} {
		sources := s.sources
		if round == 0 {
			sources = sources[:1]
		}
		for _, source := range sources {
			found, err := source(ctx, db, remaining, n)
			if err != nil {
				return nil, nil, err
			}
			found.clipToRange(remaining)
			if len(found.candidates) > 0 {
				matches, err := s.readItems(ctx, db, found.candidates, seek.Limit-len(items))
				if err != nil {
					return nil, nil, err
				}
				items = append(items, matches...)
			}
			if found.exhausted || len(items) == seek.Limit {
				return items, nil, nil
			}
			remaining.after = found.lastScanned
		}
	}
	return items, s.encodeCursor(remaining.after), nil
}

func (s search[T]) newScanRange(seek store.Seek) (scanRange, error) {
	cursor, err := seek.IDs(len(s.encodeCursor(position{})) / len(id.ID{}))
	if err != nil {
		return scanRange{}, err
	}
	begin, end := store.IDRange(s.period)
	if seek.Descending {
		begin, end = end, begin
	}
	remaining := scanRange{Seek: seek, after: position{id: begin}, end: end}
	if remaining.precedes(begin, cursor[0]) {
		remaining.after = position{cursor[0], cursor[len(cursor)-1]}
	}
	return remaining, nil
}

// clipToRange drops the candidates beyond remaining.end, so that sources need not check it.
func (s *scanResult) clipToRange(remaining scanRange) {
	s.candidates = slices.DeleteFunc(s.candidates, func(c position) bool { return !remaining.precedes(c.id, remaining.end) })
	s.exhausted = s.exhausted || !remaining.precedes(s.lastScanned.id, remaining.end)
}
