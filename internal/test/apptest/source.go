package apptest

import (
	"io"
	"net/http"
	"strings"

	"github.com/stretchr/testify/assert"
)

// Source is an inbound source made for a test. Its Path is "/ingest/api/v1/source/<id>".
type Source struct {
	App
	IngestURL string
}

// NewSource creates a source, which verifies nothing unless the fields say otherwise.
func (c *Client) NewSource(fields ...JSON) Source {
	c.t.Helper()
	const path = "/ingest/api/v1/source"
	created := c.Post(path, mergeFields(JSON{"name": "Provider", "type": "generic-webhook"}, fields)).Expect(http.StatusCreated)
	return Source{ID: created.String("id"), Path: path + "/" + created.String("id"), client: c, IngestURL: created.String("ingestUrl")}
}

// Ingest posts a webhook as a provider would, with exactly these headers. It may be used from any goroutine.
func (s Source) Ingest(header map[string]string, body string) Response {
	s.client.t.Helper()
	return s.Call(http.MethodPost, "", header, strings.NewReader(body))
}

// Call sends a request to the ingest URL. A transport error fails the test and returns status 0.
func (s Source) Call(method, query string, header map[string]string, body io.Reader) Response {
	t := s.client.t
	t.Helper()
	result := Response{t: t, requestLine: method + " to the ingest URL"}
	request, err := http.NewRequestWithContext(t.Context(), method, s.IngestURL+query, body)
	if !assert.NoError(t, err) {
		return result
	}
	for name, value := range header {
		request.Header.Set(name, value)
	}
	response, err := http.DefaultClient.Do(request)
	if !assert.NoError(t, err) {
		return result
	}
	defer response.Body.Close()
	result.Status, result.Header = response.StatusCode, response.Header
	result.Body, err = io.ReadAll(response.Body)
	assert.NoError(t, err)
	return result
}
