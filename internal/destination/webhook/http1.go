package webhook

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"io"
	"maps"
	"math"
	"net/http"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/surehook/surehook/internal/destination"
)

// maxInlineBodyBytes fits the socket's send buffer, so writing it cannot block on a server that does not read.
const maxInlineBodyBytes = 8 << 10

// http1Buffers belong to a request, so that an idle connection holds none.
type http1Buffers struct {
	output      bytes.Buffer
	headerNames []string
	limited     io.LimitedReader
	input       *bufio.Reader
}

var http1BufferPool = sync.Pool{New: func() any { return &http1Buffers{input: bufio.NewReaderSize(nil, 1<<10)} }}

var errHeadersTooLong = fmt.Errorf("response headers exceed %d bytes", destination.MaxHeaderBytes)

// sendHTTP1 writes the request and reads the response on the caller's goroutine. It replaces http.Transport, which
// uses three goroutines for a request and costs about 15% more server CPU for each delivery (docs/performance.md). Transport
// also truncates the request body after an early 2xx, and does not retry a POST whose pooled connection was stale.
func (c *connection) sendHTTP1(ctx context.Context, req *request) (resp response, reusable bool, err error) {
	if err := c.netConn.SetDeadline(req.deadline); err != nil {
		return response{}, false, err
	}
	stopCloseOnCancel := context.AfterFunc(ctx, c.close)
	buffers := http1BufferPool.Get().(*http1Buffers)
	defer http1BufferPool.Put(buffers)

	writeResult := c.writeRequest(buffers, req)
	// After a failed write there may still be a response, or a TLS alert, that gives the reason.
	resp, reusable, err = c.readResponse(buffers, req)
	// An early error response cancels the rest of the body. After an early 2xx, the body is still written in full.
	if len(writeResult) == 0 && !isSuccessStatus(resp.status) {
		c.close()
		reusable = false
	}
	writeErr := <-writeResult
	return resp, stopCloseOnCancel() && reusable && writeErr == nil, err
}

// writeRequest returns a channel for the write's result. A body above maxInlineBodyBytes is written concurrently.
func (c *connection) writeRequest(b *http1Buffers, req *request) <-chan error {
	b.output.Reset()
	b.output.WriteString(req.url.http1Prefix)
	b.writeHeader("Content-Length", strconv.Itoa(len(req.body)))
	b.headerNames = slices.AppendSeq(b.headerNames[:0], maps.Keys(req.headers))
	slices.Sort(b.headerNames)
	for _, name := range b.headerNames {
		b.writeHeader(name, req.headers[name])
	}
	b.output.WriteString("\r\n")

	result := make(chan error, 1)
	if len(req.body) <= maxInlineBodyBytes {
		b.output.Write(req.body)
		_, err := c.netConn.Write(b.output.Bytes())
		result <- err
		return result
	}
	go func() {
		_, err := c.netConn.Write(b.output.Bytes())
		if err == nil {
			_, err = c.netConn.Write(req.body)
		}
		result <- err
	}()
	return result
}

func (b *http1Buffers) writeHeader(name, value string) {
	for _, part := range [...]string{name, ": ", value, "\r\n"} {
		b.output.WriteString(part)
	}
}

// readResponse skips interim 1xx responses.
func (c *connection) readResponse(b *http1Buffers, req *request) (resp response, reusable bool, err error) {
	b.limited = io.LimitedReader{R: c.netConn, N: destination.MaxHeaderBytes}
	b.input.Reset(&b.limited)
	if _, err := b.input.Peek(1); err != nil {
		return response{}, false, err
	}
	req.responseStarted.Store(true)

	var parsed *http.Response
	for parsed == nil || parsed.StatusCode/100 == 1 && parsed.StatusCode != http.StatusSwitchingProtocols {
		parsed, err = http.ReadResponse(b.input, nil) //nolint:bodyclose // Close would read the whole body; the connection is closed instead
		if err != nil && b.limited.N == 0 {
			return response{}, false, errHeadersTooLong
		}
		if err != nil {
			return response{}, false, err
		}
	}
	b.limited.N = math.MaxInt64
	resp, complete := req.responseLimit.readBody(parsed, func() { _ = c.netConn.SetReadDeadline(time.Now()) })
	return resp, complete && !parsed.Close && parsed.StatusCode >= http.StatusOK && b.input.Buffered() == 0, nil
}
