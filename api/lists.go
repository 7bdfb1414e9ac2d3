package api

import (
	"net/http"

	"github.com/surehook/surehook/internal/lists"
	"github.com/surehook/surehook/internal/model"
)

// listResponse has the shape of every list in the contract.
type listResponse[Out any] struct {
	Data         []Out   `json:"data"`
	Done         bool    `json:"done"`
	Iterator     *string `json:"iterator"`
	PrevIterator *string `json:"prevIterator,omitzero"`
}

func respondPage[In, Out any](page model.Page[In], err error, convert func(In) Out) (response, error) {
	if err != nil {
		return response{}, err
	}
	return respond(http.StatusOK, listResponse[Out]{
		Data: lists.Map(page.Items, convert), Done: page.Done, Iterator: encodeIterator(page.Next), PrevIterator: encodeIterator(page.Previous),
	})
}

// respondList reads the paging parameters of q, and responds with the page that fetch returns. It calls fetch only if
// every parameter that has been read from q is valid.
func respondList[In, Out any](q *query, defaultOrder order, fetch func(model.PageRequest) (model.Page[In], error), convert func(In) Out) (response, error) {
	request := q.getPageRequest(defaultOrder)
	if err := q.err(); err != nil {
		return response{}, err
	}
	page, err := fetch(request)
	return respondPage(page, err, convert)
}
