package webhook

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/net/http/httpguts"
	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"
	"golang.org/x/sync/singleflight"

	"github.com/surehook/surehook/internal/destination"
	"github.com/surehook/surehook/internal/model"
)

const (
	maxTokenBytes         = 16 << 10
	maxTokenResponseBytes = 256 << 10
)

// grant is an endpoint's validated OAuth2 settings.
type grant struct {
	key    digest
	config clientcredentials.Config
}

func newGrant(policy destination.Policy, o *model.OAuth2, tlsDigest digest) (*grant, error) {
	tokenURL, err := checkOAuth2(policy, o)
	if err != nil {
		return nil, err
	}
	g := &grant{
		// The secret and the TLS identity are in the key, so that knowing a
		// client's id never yields the token that another endpoint fetched.
		key:    computeDigest(tokenURL, o.ClientID, o.ClientSecret, strings.Join(o.Scopes, " "), o.Audience, string(tlsDigest[:])),
		config: clientcredentials.Config{TokenURL: tokenURL, ClientID: o.ClientID, ClientSecret: o.ClientSecret, Scopes: o.Scopes},
	}
	if o.Audience != "" {
		g.config.EndpointParams = url.Values{"audience": {o.Audience}}
	}
	return g, nil
}

// tokenSource caches the token of one grant. The cache in x/oauth2 cannot invalidate
// a token, and makes callers wait for a fetch past their deadlines.
type tokenSource struct {
	config  clientcredentials.Config
	current atomic.Pointer[oauth2.Token]
	fetches singleflight.Group
}

func (c *Client) getTokenSource(g *grant) *tokenSource {
	source, _ := c.tokenSources.ComputeIfAbsent(g.key, func() (*tokenSource, bool) { return &tokenSource{config: g.config}, false })
	return source
}

// sendAuthorized calls send with a token in headers, and again with a new token if a cached one gets a 401.
func (s *tokenSource) sendAuthorized(ctx context.Context, transport tokenTransport, headers map[string]string, send func() (response, error)) (response, error) {
	for isRetry := false; ; isRetry = true {
		token, cached, err := s.getToken(ctx, transport)
		if err != nil {
			return response{}, err
		}
		headers["Authorization"] = "Bearer " + token.AccessToken
		resp, err := send()
		if err != nil || resp.status != http.StatusUnauthorized {
			return resp, err
		}
		s.current.CompareAndSwap(token, nil) // unless it has been replaced already
		if isRetry || !cached {
			return resp, nil
		}
	}
}

// getToken returns a token, and whether it was cached before the call.
func (s *tokenSource) getToken(ctx context.Context, transport tokenTransport) (*oauth2.Token, bool, error) {
	if token := s.current.Load(); token.Valid() {
		return token, true, nil
	}
	fetched := s.fetches.DoChan("", func() (any, error) { return s.fetchToken(ctx, transport) })
	select {
	case result := <-fetched:
		return result.Val.(*oauth2.Token), false, result.Err
	case <-ctx.Done():
		return nil, false, errCanceled
	case <-time.After(time.Until(transport.deadline)):
		return nil, false, describeTokenError(context.DeadlineExceeded, transport.timeout)
	}
}

func (s *tokenSource) fetchToken(ctx context.Context, transport tokenTransport) (*oauth2.Token, error) {
	if token := s.current.Load(); token.Valid() {
		return token, nil
	}
	// Other requests wait on this fetch, so the one that started it must not cancel it.
	ctx = context.WithoutCancel(ctx)
	transport.deadline = time.Now().Add(transport.timeout)
	token, err := s.config.Token(context.WithValue(ctx, oauth2.HTTPClient, &http.Client{
		Transport:     transport,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}))
	if err == nil && (len(token.AccessToken) > maxTokenBytes || !httpguts.ValidHeaderFieldValue(token.AccessToken)) {
		err = errors.New("the access token is too long or is not a valid header value")
	}
	if err != nil {
		if transport.isExpired() {
			err = context.DeadlineExceeded
		}
		return nil, describeTokenError(err, transport.timeout)
	}
	// The copy avoids retaining the whole response.
	token = &oauth2.Token{AccessToken: strings.Clone(token.AccessToken), Expiry: token.Expiry}
	s.current.Store(token)
	return token, nil
}

// tokenTransport sends x/oauth2's requests, which are all POSTs, through the Client's dialer and pool.
type tokenTransport struct {
	client   *Client
	identity *tlsIdentity
	timeLimit
}

func (t tokenTransport) RoundTrip(httpRequest *http.Request) (*http.Response, error) {
	defer func() { _ = httpRequest.Body.Close() }()
	form, err := io.ReadAll(httpRequest.Body)
	if err != nil {
		return nil, err
	}
	headers := map[string]string{"User-Agent": destination.UserAgent, "Accept": "application/json"}
	for name := range httpRequest.Header {
		headers[name] = httpRequest.Header.Get(name)
	}
	resp, err := t.client.roundTrip(httpRequest.Context(), &request{
		timeLimit: t.timeLimit, url: newRequestURL(httpRequest.URL), identity: t.identity, headers: headers, body: form,
		responseLimit: bodyLimit{maxTokenResponseBytes, t.timeout},
	})
	if err != nil {
		return nil, err
	}
	return &http.Response{StatusCode: resp.status, Header: resp.header, Body: io.NopCloser(bytes.NewReader(resp.body))}, nil
}

var oauth2ErrorCode = regexp.MustCompile(`^[a-z_]{1,40}$`)

// describeTokenError includes only the status and error code of the token response,
// since the rest may echo the client secret.
func describeTokenError(err error, timeout time.Duration) *destination.Error {
	const prefix = "No OAuth2 token could be fetched. "
	if described, ok := errors.AsType[*destination.Error](err); ok {
		if described.Failure == model.FailureInternal {
			return described
		}
		return destination.Errorf(model.FailureAuth, prefix+"%s", described.Cause)
	}
	if rejection, ok := errors.AsType[*oauth2.RetrieveError](err); ok {
		status := destination.FormatStatus(rejection.Response.StatusCode)
		if oauth2ErrorCode.MatchString(rejection.ErrorCode) {
			status += " (" + rejection.ErrorCode + ")"
		}
		return destination.Errorf(model.FailureAuth, prefix+"The token URL answered %s.", status)
	}
	if errors.Is(err, context.DeadlineExceeded) {
		return destination.Errorf(model.FailureAuth, prefix+"The token URL did not answer within %s.", timeout)
	}
	return destination.Errorf(model.FailureAuth, prefix+"The token URL's reply held no usable access token.")
}
