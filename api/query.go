package api

import (
	"encoding/base32"
	"errors"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/internal/model/apperr"
)

// query parses query parameters and collects their errors. checkFilters has already rejected unsupported filters.
type query struct {
	values      url.Values
	fieldErrors apperr.FieldErrors
}

func (r *request) query() *query { return &query{values: r.Echo.QueryParams()} }

// err must be checked after all parameters have been read.
func (q *query) err() error { return q.fieldErrors.Err() }

func (q *query) check(name string, err error) {
	if err != nil {
		q.fieldErrors = append(q.fieldErrors, apperr.FieldError{Location: []string{"query", name}, Reason: err.Error()})
	}
}

func (q *query) getString(name string) string {
	value := q.values.Get(name)
	q.check(name, model.CheckText(value, 0, maxQueryValueLength))
	return value
}

func (q *query) getBool(name string, defaultValue bool) bool {
	if !q.values.Has(name) {
		return defaultValue
	}
	if q.values.Get(name) == "" {
		return true
	}
	value, err := strconv.ParseBool(q.values.Get(name))
	if err != nil {
		q.check(name, errors.New("must be true or false"))
	}
	return value
}

// getInt returns nil if the parameter is absent.
func (q *query) getInt(name string, minimum, maximum int) *int {
	if q.values.Get(name) == "" {
		return nil
	}
	value, err := strconv.Atoi(q.values.Get(name))
	if err != nil {
		value = minimum - 1
	}
	q.check(name, model.CheckRange(value, minimum, maximum))
	return &value
}

// getTime returns the zero time if the parameter is absent.
func (q *query) getTime(name string) time.Time {
	if q.values.Get(name) == "" {
		return time.Time{}
	}
	// A + in the zone that was not escaped arrives as a space.
	value, err := time.Parse(time.RFC3339, strings.ReplaceAll(q.values.Get(name), " ", "+"))
	if err != nil {
		q.check(name, errors.New(invalidTimeReason))
	}
	return value
}

func (q *query) getPeriod(since, until string) model.Period {
	return model.Period{Since: q.getTime(since), Until: q.getTime(until)}
}

const (
	maxQueryItems       = 100
	maxQueryValueLength = 2048
)

// getList reads an array, whether it is repeated, comma-separated, or written as name[] or name[0].
func (q *query) getList(name string) []string {
	var items []string
	for _, key := range slices.Sorted(maps.Keys(q.values)) {
		if isArrayKey(key, name) {
			for _, value := range q.values[key] {
				items = append(items, strings.FieldsFunc(value, func(r rune) bool { return r == ',' })...)
			}
		}
	}
	if len(items) > maxQueryItems {
		q.check(name, errors.New("must have at most "+strconv.Itoa(maxQueryItems)+" items"))
	}
	q.check(name, model.CheckText(strings.Join(items, ""), 0, maxQueryItems*model.MaxNameLength))
	return items
}

func isArrayKey(key, name string) bool {
	return key == name || strings.HasPrefix(key, name+"[") && strings.HasSuffix(key, "]")
}

type order bool

const (
	ascending  order = false
	descending order = true
)

// An iterator is a cursor's encoded key, prefixed with "-" if the cursor points backward.
var iteratorEncoding = base32.HexEncoding.WithPadding(base32.NoPadding)

func encodeIterator(cursor model.Cursor) *string {
	if cursor.Key == nil {
		return nil
	}
	text := iteratorEncoding.EncodeToString(cursor.Key)
	if cursor.Backward {
		text = "-" + text
	}
	return &text
}

// getPageRequest reads limit, iterator and order.
func (q *query) getPageRequest(defaultOrder order) model.PageRequest {
	page := model.PageRequest{Limit: model.DefaultPageSize, Descending: bool(defaultOrder)}
	setIfPresent(&page.Limit, q.getInt("limit", 1, model.MaxPageSize))
	switch given := q.values.Get("order"); given {
	case "":
	case "ascending", "descending":
		page.Descending = given == "descending"
	default:
		q.check("order", errors.New("must be ascending or descending"))
	}
	page.Cursor = q.getCursor()
	return page
}

func (q *query) getCursor() model.Cursor {
	given := q.values.Get("iterator")
	if given == "" {
		return model.Cursor{}
	}
	text, backward := strings.CutPrefix(given, "-")
	key, err := iteratorEncoding.DecodeString(text)
	if err != nil || len(key) == 0 {
		q.check("iterator", errors.New("is not an iterator of this list"))
	}
	return model.Cursor{Key: key, Backward: backward}
}
