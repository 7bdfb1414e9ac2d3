package webhook

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"net/http/httptrace"
	"strings"
	"time"

	"golang.org/x/net/http2"

	"github.com/surehook/surehook/internal/destination"
)

const (
	// Pings detect a half-open connection, on which every request would fail.
	pingAfterIdle = 10 * time.Second
	pingTimeout   = 10 * time.Second
	maxFrameBytes = 16 << 10
)

// startHTTP2 passes a connection that has negotiated HTTP/2 to net/http.
func (c *connection) startHTTP2(ctx context.Context) (err error) {
	transport := &http.Transport{
		DialTLSContext:    func(context.Context, string, string) (net.Conn, error) { return c.netConn, nil },
		ForceAttemptHTTP2: true, DisableCompression: true, MaxResponseHeaderBytes: destination.MaxHeaderBytes,
		HTTP2: &http.HTTP2Config{
			SendPingTimeout: pingAfterIdle, PingTimeout: pingTimeout, WriteByteTimeout: pingTimeout,
			MaxReadFrameSize: maxFrameBytes, MaxReceiveBufferPerStream: destination.MaxResponseBytes + maxDrainBytes,
		},
	}
	c.http2, err = transport.NewClientConn(ctx, "https", c.key.hostPort)
	if err == nil {
		_ = c.http2.Reserve() // for the request that opened the connection, which also fails if this does
	}
	return err
}

func (c *connection) sendHTTP2(ctx context.Context, req *request) (resp response, reusable bool, err error) {
	ctx, cancel := context.WithDeadline(ctx, req.deadline)
	defer cancel()
	writeCtx, markWritten := context.WithCancel(ctx)
	defer markWritten()
	ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{
		GotFirstResponseByte: func() { req.responseStarted.Store(true) }, WroteRequest: func(httptrace.WroteRequestInfo) { markWritten() },
	})
	httpRequest := &http.Request{Method: http.MethodPost, URL: req.url.URL, Header: make(http.Header, len(req.headers)), Body: http.NoBody}
	for name, value := range req.headers {
		httpRequest.Header[name] = []string{value}
	}
	if len(req.body) > 0 {
		httpRequest.Body = io.NopCloser(bytes.NewReader(req.body))
		httpRequest.ContentLength = int64(len(req.body))
	}
	httpResponse, err := c.http2.RoundTrip(httpRequest.WithContext(ctx))
	if err == nil {
		if isSuccessStatus(httpResponse.StatusCode) {
			<-writeCtx.Done() // an early 2xx must not truncate the request body
		}
		resp, _ = req.responseLimit.readBody(httpResponse, cancel)
		_ = httpResponse.Body.Close()
	}
	return resp, c.http2.Err() == nil, err
}

// isStreamReset reports whether err affects the request's stream rather than the connection.
func isStreamReset(err error) bool {
	_, isReset := errors.AsType[http2.StreamError](err)
	return isReset
}

// isUnprocessed reports whether the server stated that it did not process the request, as during a graceful shutdown.
// It matches text, because net/http does not export these errors.
func isUnprocessed(err error) bool {
	reset, _ := errors.AsType[http2.StreamError](err)
	return reset.Code == http2.ErrCodeRefusedStream ||
		strings.HasSuffix(err.Error(), "graceful shutdown GOAWAY") || strings.HasSuffix(err.Error(), "client conn not usable")
}
