package api

import (
	"bytes"
	"encoding/json"
	"net/url"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/surehook/surehook/api/wire"
	"github.com/surehook/surehook/internal/httpserver"
	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/internal/model/apperr"
)

func FuzzInvalidBodyIsClientError(f *testing.F) {
	f.Add([]byte(`{"eventType":"a","payload":{"z":1.0, "z":"\ud800"},"channels":["b"],"deliverAt":"2030-01-31T12:00:00Z","other":null}`))
	f.Add([]byte(`{"messages":[{"app":"a","payload":[],"application":{"name":"n","metadata":{"k":"v"},"typo":1}},7]}`))
	f.Add([]byte("\uFEFF" + `{"url":"https://example.com","throttleRate":null,"eventTypes":["a"],"schemas":{"1":{}}}`))
	f.Fuzz(func(t *testing.T, body []byte) {
		r := &request{Body: body}
		message, messageErr := decode[wire.MessageIn](r)
		if messageErr == nil && message.Payload != nil {
			require.True(t, json.Valid(message.Payload) && bytes.Contains(body, message.Payload), "the payload's bytes are kept")
		}
		_, endpointErr := decode[wire.EndpointPatch](r)
		_, typeErr := decode[wire.EventTypePatch](r)
		items, batchErr := decodeBatch(r)
		errs := []error{messageErr, endpointErr, typeErr, batchErr}
		for _, item := range items {
			errs = append(errs, item.Err)
		}
		for _, err := range errs {
			if err != nil {
				status := httpserver.GetStatus(apperr.From(err).Code)
				require.Less(t, status, 500, "%v", err)
				_, err = respondError(status, apperr.From(err))
				require.NoError(t, err)
			}
		}
	})
}

func FuzzQueries(f *testing.F) {
	f.Add("limit=5&order=ascending&iterator=-C5H66&types[0]=a,b&types[]=c&after=2030-01-31T12:00:00+01:00")
	f.Fuzz(func(t *testing.T, text string) {
		values, _ := url.ParseQuery(text)
		q := &query{values: values}
		page, items := q.getPageRequest(descending), q.getList("types")
		if q.getTime("after"); q.err() != nil {
			require.True(t, apperr.Is(q.err(), apperr.Invalid))
			return
		}
		require.NoError(t, model.CheckRange(page.Limit, 1, model.MaxPageSize))
		require.LessOrEqual(t, len(items), maxQueryItems)
		require.NotContains(t, strings.Join(items, ""), "\x00")
		if given := encodeIterator(page.Cursor); given != nil {
			require.Equal(t, page.Cursor, (&query{values: url.Values{"iterator": {*given}}}).getPageRequest(descending).Cursor)
		}
	})
}
