package webhook

import (
	"cmp"
	"context"
	"errors"
	"net/url"
	"sync/atomic"
	"time"

	"golang.org/x/net/http/httpguts"

	"github.com/surehook/surehook/internal/destination"
	"github.com/surehook/surehook/internal/model"
)

// maxTries bounds the tries of a request that an HTTP/2 server keeps refusing without processing it.
const maxTries = 4

// timeLimit is the total timeout of an attempt and the resulting deadline.
type timeLimit struct {
	timeout  time.Duration
	deadline time.Time
}

// isExpired reads the clock, because a socket's deadline can fire just before a context's.
func (l timeLimit) isExpired() bool { return !time.Now().Before(l.deadline) }

// requestURL is a validated URL with the values that every request derives from it.
type requestURL struct {
	*url.URL
	server server
	// http1Prefix is the request line and the Host header.
	http1Prefix string
}

func newRequestURL(u *url.URL) *requestURL {
	return &requestURL{
		URL: u, server: server{destination.GetHostPort(u), u.Scheme == "https"},
		http1Prefix: "POST " + u.RequestURI() + " HTTP/1.1\r\nHost: " + u.Host + "\r\n",
	}
}

type requestStage int

const (
	stageDial requestStage = iota
	stageHandshake
	stageSend
)

// request is one POST request. It records its progress, so that an error can say where it failed.
type request struct {
	timeLimit
	url           *requestURL
	identity      *tlsIdentity
	headers       map[string]string
	body          []byte
	responseLimit bodyLimit

	stage           requestStage
	responseStarted atomic.Bool
}

// roundTrip's error is always a *destination.Error.
func (c *Client) roundTrip(ctx context.Context, req *request) (resp response, err error) {
	for name, value := range req.headers {
		if !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(value) {
			return response{}, errInvalidRequest
		}
	}
	key := poolKey{req.url.server, req.identity}
	conn := c.pool.acquire(key)
	for tries := 1; ; tries++ {
		isPooled := conn != nil
		if !isPooled {
			conn, err = c.openConnection(ctx, req, key)
			if err != nil {
				return response{}, c.describeError(ctx, req, err)
			}
		}
		resp, err = c.sendOnConnection(ctx, req, conn)
		if err == nil {
			return resp, nil
		}
		isDisconnect := !req.responseStarted.Load() && !isStreamReset(err)
		isRetryable := isUnprocessed(err) && tries < maxTries || isPooled && isDisconnect
		if isRetryable && !req.isExpired() && ctx.Err() == nil {
			// The server may close a pooled connection just as it is reused. The retry uses a new one: on each idle
			// connection in turn, a request that makes the receiver disconnect would arrive hundreds of times.
			conn = nil
			continue
		}
		// TLS 1.3 rejects a client certificate after the handshake, and the close can arrive before the alert.
		if isDisconnect && conn.certificateRequested && describeTLSAlert(err) == nil {
			err = destination.Errorf(model.FailureTLS, "The server at %s asked for a client certificate and then closed the connection.", req.url.Hostname())
		}
		return response{}, c.describeError(ctx, req, err)
	}
}

// sendOnConnection releases conn.
func (c *Client) sendOnConnection(ctx context.Context, req *request, conn *connection) (response, error) {
	req.stage = stageSend
	send := conn.sendHTTP1
	if conn.http2 != nil {
		send = conn.sendHTTP2
	}
	resp, reusable, err := send(ctx, req)
	c.pool.release(conn, reusable)
	return resp, err
}

func (c *Client) describeError(ctx context.Context, req *request, err error) *destination.Error {
	described, _ := errors.AsType[*destination.Error](err)
	switch {
	case c.pool.isClosed():
		return errCanceled
	case req.isExpired():
		return req.describeTimeout(described)
	case ctx.Err() != nil:
		return errCanceled
	default:
		return cmp.Or(described, describeTLSAlert(err), describeResponseError(err, req.responseStarted.Load()))
	}
}

// describeTimeout names the stage that timed out. dialErr is the dialer's error, or nil.
func (r *request) describeTimeout(dialErr *destination.Error) *destination.Error {
	host := r.url.Hostname()
	switch {
	case r.stage == stageSend:
		return destination.Errorf(model.FailureTimeout, "No reply came within %s.", r.timeout)
	case r.stage == stageHandshake:
		return destination.Errorf(model.FailureTimeout, "The TLS handshake with %s did not finish within %s.", host, r.timeout)
	case dialErr != nil && dialErr.Failure == model.FailureDNS:
		return destination.Errorf(model.FailureDNS, "The name %s could not be looked up within %s.", host, r.timeout)
	case dialErr != nil && dialErr.Failure == model.FailureInternal: // such as an unreachable proxy
		return dialErr
	default:
		return destination.Errorf(model.FailureTimeout, "No connection to %s could be made within %s.", host, r.timeout)
	}
}
