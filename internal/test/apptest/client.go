package apptest

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/surehook/surehook/internal/model/id"
)

// JSON is a request body. Client methods also accept a string, []byte or io.Reader, which they send unchanged.
type JSON = map[string]any

// Client calls the API. Paths are below /api/v1, unless they start with /api/ or /ingest/.
type Client struct {
	URL      string
	Token    string
	TenantID id.ID
	t        testing.TB
	header   http.Header
}

// NewClient returns a client of a server that was started some other way.
func NewClient(t testing.TB, url, token string) *Client { return &Client{t: t, URL: url, Token: token} }

// For returns a client that reports to another test, such as a subtest.
func (c Client) For(t testing.TB) *Client { c.t = t; return &c }

// As returns a client with another token, or with none.
func (c Client) As(token string) *Client { c.Token = token; return &c }

// With returns a client that also sends a header.
func (c Client) With(name, value string) *Client {
	c.header = c.header.Clone()
	if c.header == nil {
		c.header = http.Header{}
	}
	c.header.Set(name, value)
	return &c
}

// Get sends a GET request.
func (c *Client) Get(path string) Response { c.t.Helper(); return c.Do(http.MethodGet, path, nil) }

// Post sends a POST request.
func (c *Client) Post(path string, body any) Response {
	c.t.Helper()
	return c.Do(http.MethodPost, path, body)
}

// Put sends a PUT request.
func (c *Client) Put(path string, body any) Response {
	c.t.Helper()
	return c.Do(http.MethodPut, path, body)
}

// Patch sends a PATCH request.
func (c *Client) Patch(path string, body any) Response {
	c.t.Helper()
	return c.Do(http.MethodPatch, path, body)
}

// Delete sends a DELETE request.
func (c *Client) Delete(path string) Response {
	c.t.Helper()
	return c.Do(http.MethodDelete, path, nil)
}

// Do sends a request, and is safe to call from any goroutine. A transport error fails the test and returns status 0.
func (c *Client) Do(method, path string, body any) Response {
	c.t.Helper()
	response, err := c.Try(method, path, body)
	assert.NoError(c.t, err, "%s %s", method, path)
	return response
}

// Try is like Do, but returns a transport error.
func (c *Client) Try(method, path string, body any) (Response, error) {
	result := Response{t: c.t, requestLine: method + " " + path}
	content, err := encodeBody(body)
	if err != nil {
		return result, err
	}
	if !strings.HasPrefix(path, "/api/") && !strings.HasPrefix(path, "/ingest/") {
		path = "/api/v1" + path
	}
	request, err := http.NewRequestWithContext(c.t.Context(), method, c.URL+path, content)
	if err != nil {
		return result, err
	}
	request.Header = c.With("Content-Type", "application/json").header
	if c.Token != "" {
		request.Header.Set("Authorization", "Bearer "+c.Token)
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return result, err
	}
	defer response.Body.Close()
	result.Status, result.Header = response.StatusCode, response.Header
	result.Body, err = io.ReadAll(response.Body)
	if err != nil {
		return result, err
	}
	assert.NoError(c.t, checkContract(request, result), "%s violates the OpenAPI document", result.requestLine)
	return result, nil
}

func encodeBody(body any) (io.Reader, error) {
	switch body := body.(type) {
	case nil:
		return http.NoBody, nil
	case io.Reader:
		return body, nil
	case string:
		return strings.NewReader(body), nil
	case []byte:
		return bytes.NewReader(body), nil
	default:
		encoded, err := json.Marshal(body)
		return bytes.NewReader(encoded), err
	}
}

// Response is an HTTP response with its body read.
type Response struct {
	Status      int
	Header      http.Header
	Body        []byte
	t           testing.TB
	requestLine string
}

// Expect fails the test immediately unless the response has this status.
func (r Response) Expect(status int) Response {
	r.t.Helper()
	require.Equal(r.t, status, r.Status, "%s returned %.2000s", r.requestLine, r.Body)
	return r
}

// ExpectInvalid fails the test immediately unless the response is a 422 whose first field error has this location, such as
// "body.url".
func (r Response) ExpectInvalid(location string) Response {
	r.t.Helper()
	r.Expect(http.StatusUnprocessableEntity)
	require.Equal(r.t, location, strings.Join(r.Strings("detail.0.loc"), "."), "%s returned %s", r.requestLine, r.Body)
	return r
}

// Get returns the value at a gjson path, such as "data.0.id" or "data.#".
func (r Response) Get(path string) gjson.Result { return gjson.GetBytes(r.Body, path) }

// String returns the value at path as a string.
func (r Response) String(path string) string { return r.Get(path).String() }

// Int returns the value at path as an integer.
func (r Response) Int(path string) int { return int(r.Get(path).Int()) }

// Strings returns the array at path, such as "data.#.id", as strings.
func (r Response) Strings(path string) []string {
	values := []string{}
	for _, item := range r.Get(path).Array() {
		values = append(values, item.String())
	}
	return values
}
