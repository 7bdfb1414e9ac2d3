package ui

import (
	"encoding/base64"
	"strings"

	"github.com/surehook/surehook/internal/lists"
	"github.com/surehook/surehook/internal/model"
)

const (
	cursorKey = "cursor"
	PageSize  = 25
	// backwardPrefix is not in the base64url alphabet.
	backwardPrefix = "~"
)

// GetDescendingPage returns the page that the cursor parameter selects, newest first.
func (f *Form) GetDescendingPage() model.PageRequest {
	page := f.GetAscendingPage(PageSize)
	page.Descending = true
	return page
}

func (f *Form) GetAscendingPage(size int) model.PageRequest {
	text, backward := strings.CutPrefix(f.GetText(cursorKey), backwardPrefix)
	key, err := base64.RawURLEncoding.DecodeString(text)
	if err != nil || len(key) == 0 {
		return model.PageRequest{Limit: size}
	}
	return model.PageRequest{Limit: size, Cursor: model.Cursor{Key: key, Backward: backward}}
}

// pager has the links to the adjacent pages. A link is empty if there is no such page.
type pager struct{ Previous, Next string }

func newPager[T any](rc *RequestContext, page model.Page[T]) (p pager) {
	cursor := rc.Form.GetAscendingPage(PageSize).Cursor
	if cursor.Key != nil && (!cursor.Backward || !page.Done) {
		p.Previous = rc.BuildFilterHref(cursorKey, backwardPrefix+base64.RawURLEncoding.EncodeToString(page.Previous.Key))
	}
	if cursor.Backward || !page.Done {
		p.Next = rc.BuildFilterHref(cursorKey, base64.RawURLEncoding.EncodeToString(page.Next.Key))
	}
	return p
}

// Listing is a page of rows.
type Listing[Row any] struct {
	*RequestContext
	Rows  []Row
	Pager pager
}

// NewListing returns rows with the pagination links of page.
func NewListing[Row, Item any](rc *RequestContext, page model.Page[Item], rows []Row) Listing[Row] {
	return Listing[Row]{rc, rows, newPager(rc, page)}
}

// MapListing is NewListing with one row for each item.
func MapListing[Item, Row any](rc *RequestContext, page model.Page[Item], newRow func(Item) Row) Listing[Row] {
	return NewListing(rc, page, lists.Map(page.Items, newRow))
}
