package webhook

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"net/url"
	"time"

	"github.com/surehook/surehook/internal/destination"
	"github.com/surehook/surehook/internal/model"
)

// responseBodyTimeout bounds reading the response body, since the status has already decided the result.
const responseBodyTimeout = 500 * time.Millisecond

// endpoint implements destination.Destination.
type endpoint struct {
	client  *Client
	timeout time.Duration
	// settingsErr, if set, is the result of every request.
	settingsErr *destination.Error
	url         *requestURL
	basicAuth   string
	auth        model.EndpointAuth
	tlsDigest   digest
	grant       *grant // nil without OAuth2
}

func (c *Client) newEndpoint(target *model.Target, timeout time.Duration) *endpoint {
	e := &endpoint{client: c, timeout: timeout, auth: target.Credentials.Auth}
	e.settingsErr = e.parseSettings(target.Endpoint.URL, target.Credentials.Userinfo)
	return e
}

// parseSettings applies the policy again, because it may have changed since the endpoint was saved.
func (e *endpoint) parseSettings(displayURL, userinfo string) *destination.Error {
	policy := e.client.dialer.Policy
	parsed, err := normalizeURL(policy, displayURL)
	if err != nil {
		return newSettingsError(model.FailureBlocked, err)
	}
	parsed.User = nil
	e.url = newRequestURL(parsed)
	if userinfo != "" {
		credentials, err := url.Parse("//" + userinfo + "@host")
		if err != nil || credentials.User == nil {
			return newSettingsError(model.FailureAuth, errURLMalformed)
		}
		e.basicAuth = destination.FormatBasicAuth(credentials.User)
	}
	if e.auth.ClientCertificate != "" || e.auth.ClientKey != "" || e.auth.CACertificate != "" {
		e.tlsDigest = computeDigest(e.auth.ClientCertificate, e.auth.ClientKey, e.auth.CACertificate)
	}
	if e.auth.OAuth2 != nil {
		e.grant, err = newGrant(policy, e.auth.OAuth2, e.tlsDigest)
		if err != nil {
			return newSettingsError(model.FailureAuth, err)
		}
	}
	return nil
}

func (e *endpoint) Limits() destination.Limits { return destination.Limits{MaxMessages: 1} }

// Close has nothing to release: the connections belong to the Client.
func (e *endpoint) Close() error { return nil }

// Send repeats a request within the attempt if its pooled connection is stale, or a cached OAuth2 token gets a 401.
func (e *endpoint) Send(ctx context.Context, batch []destination.Envelope) []destination.Result {
	results := make([]destination.Result, len(batch))
	for i, envelope := range batch {
		results[i], _ = e.sendEnvelope(ctx, envelope)
	}
	return results
}

// sendEnvelope returns the result and the response headers.
func (e *endpoint) sendEnvelope(ctx context.Context, envelope destination.Envelope) (destination.Result, http.Header) {
	if e.settingsErr != nil {
		return e.settingsErr.ToResult(0), nil
	}
	start := time.Now()
	resp, err := e.post(ctx, envelope, timeLimit{e.timeout, start.Add(e.timeout)})
	if err != nil {
		described, _ := errors.AsType[*destination.Error](err)
		return cmp.Or(described, errInvalidRequest).ToResult(time.Since(start)), nil
	}
	return newResult(resp, time.Since(start), e.client.dialer.Now), resp.header
}

// post takes Authorization from the OAuth2 token, the envelope or the URL, in that order of precedence.
func (e *endpoint) post(ctx context.Context, envelope destination.Envelope, limit timeLimit) (response, error) {
	identity, err := e.client.getTLSIdentity(ctx, e.tlsDigest, &e.auth)
	if err != nil {
		return response{}, err
	}
	headers := envelope.Headers
	if headers == nil {
		headers = map[string]string{}
	}
	roundTrip := func() (response, error) {
		return e.client.roundTrip(ctx, &request{
			timeLimit: limit, url: e.url, identity: identity, headers: headers, body: envelope.Body,
			responseLimit: bodyLimit{destination.MaxResponseBytes, responseBodyTimeout},
		})
	}
	if _, isSet := headers["User-Agent"]; !isSet {
		headers["User-Agent"] = destination.UserAgent
	}
	if e.grant != nil {
		return e.client.getTokenSource(e.grant).sendAuthorized(ctx, tokenTransport{e.client, identity, limit}, headers, roundTrip)
	}
	if _, isSet := headers["Authorization"]; !isSet && e.basicAuth != "" {
		headers["Authorization"] = e.basicAuth
	}
	return roundTrip()
}
