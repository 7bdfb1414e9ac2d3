package client

import (
	"context"
	"crypto/rand"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/hashicorp/go-retryablehttp"

	"github.com/surehook/surehook/sdk/client/rawjson"
)

// RequestOption changes one call.
type RequestOption func(*http.Request)

// WithIdempotencyKey replaces a POST's random key with your own, which makes it safe to repeat the call itself,
// from any process, for 24 hours. An empty key keeps the random one.
func WithIdempotencyKey(key string) RequestOption {
	return func(r *http.Request) { r.Header.Set("Idempotency-Key", key) }
}

// request is one call of an operation, as its generated method describes it.
type request struct {
	method     string
	route      string
	pathValues []string
	query      url.Values
	body       any
	options    []RequestOption
}

// buildTarget returns the route with its parameters substituted, followed by the query string.
func (r request) buildTarget() (string, error) {
	segments, values := strings.Split(r.route, "/"), r.pathValues
	for i, segment := range segments {
		if !strings.HasPrefix(segment, "{") {
			continue
		}
		// Each of these would address the parent resource once a server or proxy cleans the path.
		if values[0] == "" || values[0] == "." || values[0] == ".." {
			return "", fmt.Errorf("%s in %s cannot be %q", segment, r.route, values[0])
		}
		segments[i] = url.PathEscape(values[0])
		values = values[1:]
	}
	return strings.TrimSuffix(strings.Join(segments, "/")+"?"+r.query.Encode(), "?"), nil
}

func setQuery[T any](query url.Values, name string, value *T) {
	if value == nil {
		return
	}
	if timestamp, ok := any(*value).(time.Time); ok {
		query.Set(name, timestamp.UTC().Format(time.RFC3339Nano))
		return
	}
	query.Set(name, fmt.Sprint(*value))
}

// open makes the request, retrying as needed, and returns the body of a 2xx response.
func (c *Client) open(ctx context.Context, r request) (io.ReadCloser, error) {
	target, err := r.buildTarget()
	if err != nil {
		return nil, err
	}
	req, err := retryablehttp.NewRequestWithContext(ctx, r.method, c.serverURL+target, nil)
	if err != nil {
		return nil, err
	}
	if r.body != nil {
		body, err := rawjson.Marshal(r.body)
		if err != nil {
			return nil, fmt.Errorf("encode the request: %w", err)
		}
		if err := req.SetBody(body); err != nil {
			return nil, err
		}
		req.Header.Set("Content-Type", "application/json")
	}
	req.Header.Set("Authorization", "Bearer "+c.token)
	req.Header.Set("User-Agent", "surehook-go")
	for _, option := range r.options {
		option(req.Request)
	}
	if r.method == http.MethodPost && req.Header.Get("Idempotency-Key") == "" {
		req.Header.Set("Idempotency-Key", rand.Text())
	}

	response, err := c.http.Do(req)
	if err != nil {
		return nil, err
	}
	if response.StatusCode >= http.StatusMultipleChoices {
		defer response.Body.Close()
		return nil, readError(response)
	}
	return response.Body, nil
}

func decode[T any](body io.ReadCloser, err error) (*T, error) {
	if err != nil {
		return nil, err
	}
	defer body.Close()
	var response T
	// Payloads may contain duplicate keys and invalid UTF-8.
	if err := json.UnmarshalRead(body, &response, jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)); err != nil {
		return nil, fmt.Errorf("decode the response: %w", err)
	}
	return &response, nil
}

func discard(body io.ReadCloser, err error) error {
	if err != nil {
		return err
	}
	// The call has succeeded; reading to the end only frees the connection for reuse.
	_, _ = io.Copy(io.Discard, body)
	return body.Close()
}
