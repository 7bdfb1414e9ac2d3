// Package client calls Surehook's REST API. Its types and methods are generated from the API's OpenAPI document.
//
//	surehook, err := client.New("https://hooks.example.com", apiKey)
//	...
//	message, err := surehook.SendMessage(ctx, "acme", client.MessageIn{
//		EventType: "invoice.paid",
//		EventID:   new("invoice-42-paid"),
//		Payload:   json.RawMessage(`{"invoice": 42}`),
//	}, nil)
//
// Every POST carries an Idempotency-Key, so connection errors, 429 and 5xx are retried without duplicating an effect.
// A non-2xx response is an [*Error]. Payloads are preserved byte for byte in both directions.
package client

//go:generate go tool -modfile=../../tools/oapi-codegen/go.mod oapi-codegen -config ../../tools/oapi-codegen/client.yaml ../../openapi/openapi.yaml

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/hashicorp/go-retryablehttp"
)

// maxRetryDelay limits the delay between retries. A response with a longer Retry-After is returned without a retry.
const maxRetryDelay = time.Minute

// Client calls one server with one token. It is safe for concurrent use.
type Client struct {
	serverURL string
	token     string
	http      *retryablehttp.Client
}

// Option changes how a [Client] works.
type Option func(*Client)

// WithTransport makes requests through transport, for a private CA, a proxy or tracing.
func WithTransport(transport http.RoundTripper) Option {
	return func(c *Client) { c.http.HTTPClient.Transport = transport }
}

// WithTimeout limits each attempt, including reading the response. The default is a minute; 0 means no limit but the
// context's.
func WithTimeout(timeout time.Duration) Option {
	return func(c *Client) { c.http.HTTPClient.Timeout = timeout }
}

// WithRetries sets the maximum number of retries and the initial delay, which doubles after each retry. The default is 5
// retries from 250 ms. A Retry-After of up to a minute replaces the delay.
func WithRetries(retries int, initialDelay time.Duration) Option {
	return func(c *Client) { c.http.RetryMax, c.http.RetryWaitMin = retries, initialDelay }
}

// New returns a client for the server at serverURL, which may have a path prefix but does not include /api/v1.
// The token is an API key, a portal token or, for the admin operations, the operator's admin token.
func New(serverURL, token string, options ...Option) (*Client, error) {
	server, err := url.Parse(serverURL)
	if err != nil || (server.Scheme != "http" && server.Scheme != "https") || server.Host == "" || strings.ContainsAny(serverURL, "?#") {
		return nil, fmt.Errorf("server URL %q must be like https://host or https://host/prefix", serverURL)
	}
	c := &Client{
		serverURL: strings.TrimRight(serverURL, "/"),
		token:     token,
		http: &retryablehttp.Client{
			HTTPClient: &http.Client{
				Transport: &http.Transport{
					Proxy:               http.ProxyFromEnvironment,
					ForceAttemptHTTP2:   true,
					MaxIdleConnsPerHost: 256,
					IdleConnTimeout:     time.Minute,
				},
				Timeout: time.Minute,
				// A followed 301 or 302 turns a send into a GET, whose 200 would look like success.
				CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
			},
			RetryMax:     5,
			RetryWaitMin: 250 * time.Millisecond,
			RetryWaitMax: maxRetryDelay,
			CheckRetry:   shouldRetry,
			Backoff:      jitteredBackoff,
			ErrorHandler: retryablehttp.PassthroughErrorHandler,
		},
	}
	for _, option := range options {
		option(c)
	}
	return c, nil
}

func shouldRetry(ctx context.Context, response *http.Response, err error) (bool, error) {
	if err == nil && (response.StatusCode < http.StatusMultipleChoices || parseRetryAfter(response) > maxRetryDelay) {
		return false, nil
	}
	return retryablehttp.DefaultRetryPolicy(ctx, response, err)
}

// jitteredBackoff only adds jitter, so that the delay is never below Retry-After.
func jitteredBackoff(initialDelay, maxDelay time.Duration, retry int, response *http.Response) time.Duration {
	delay := retryablehttp.DefaultBackoff(initialDelay, maxDelay, retry, response)
	return delay + time.Duration(rand.Float64()*float64(delay)/4) //nolint:gosec // Jitter needs no secrecy.
}

// parseRetryAfter returns the Retry-After of a 429 or 503, or 0.
func parseRetryAfter(response *http.Response) time.Duration {
	return retryablehttp.DefaultBackoff(0, 0, 0, response)
}
