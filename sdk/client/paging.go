package client

import (
	"context"
	"errors"
	"iter"
	"net/http"
	"net/url"
)

// Page is the shape of every list.
type Page[Item any] = struct {
	Data         []Item  `json:"data"`
	Done         bool    `json:"done"`
	Iterator     *string `json:"iterator"`
	PrevIterator *string `json:"prevIterator,omitzero"`
}

// All yields every item of a list, reading each page when it is needed. An error ends it.
//
//	for app, err := range client.All(func(iterator *string) (*client.ApplicationList, error) {
//		return surehook.ListApplications(ctx, &client.ListApplicationsParams{Iterator: iterator})
//	}) {
func All[Item any, List ~Page[Item]](fetchPage func(iterator *string) (*List, error)) iter.Seq2[Item, error] {
	return func(yield func(Item, error) bool) {
		var zero Item
		for iterator := (*string)(nil); ; {
			list, err := fetchPage(iterator)
			if err != nil {
				yield(zero, err)
				return
			}
			page := Page[Item](*list)
			for _, item := range page.Data {
				if !yield(item, nil) {
					return
				}
			}
			if page.Done {
				return
			}
			if page.Iterator == nil || iterator != nil && *iterator == *page.Iterator {
				yield(zero, errors.New("the page has done=false, but its iterator is missing or unchanged"))
				return
			}
			iterator = page.Iterator
		}
	}
}

// Get decodes a GET response into a custom type, for routes and fields that only another implementation of this API has.
// path must be escaped and relative to the server URL, as in /api/v1/app.
func Get[Response any](ctx context.Context, c *Client, path string, query url.Values) (*Response, error) {
	return decode[Response](c.open(ctx, request{method: http.MethodGet, route: path, query: query}))
}
